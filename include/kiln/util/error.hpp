#pragma once

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <span>
#include <string_view>
#include <type_traits>

#include "kiln/util/index.hpp"

namespace kiln {
namespace KILN_DETAIL {

/// The text of an error. It has a fixed capacity, so that a failed allocation can be reported too.
class message {
public:
    [[gnu::cold, gnu::noinline]] void append(std::string_view text) {
        for (const char c : text) {
            if (length_ + 1 < sizeof(text_)) text_[length_++] = c;
        }
    }

    template <class Integer>
        requires std::is_integral_v<Integer>
    [[gnu::cold, gnu::noinline]] void append(Integer n) {
        char digits[24];
        if constexpr (std::is_signed_v<Integer>) {
            std::snprintf(digits, sizeof(digits), "%lld", static_cast<long long>(n));
        } else {
            std::snprintf(digits, sizeof(digits), "%llu", static_cast<unsigned long long>(n));
        }
        append(digits);
    }

    [[gnu::cold, gnu::noinline]] void append(std::span<const index> shape) {
        append("(");
        for (std::size_t i = 0; i < shape.size(); ++i) {
            if (i > 0) append(", ");
            append(shape[i]);
        }
        append(")");
    }

    [[gnu::always_inline]] const char* c_str() const noexcept { return text_; }

private:
    char text_[1024] = {};
    std::size_t length_ = 0;
};

}  // namespace KILN_DETAIL

/// What kiln throws for bad input. `what()` names the operation and the values at fault.
class error : public std::exception {
public:
    KILN_ABI explicit error(std::string_view text) { text_.append(text); }
    const char* what() const noexcept override { return text_.c_str(); }

private:
    detail::message text_;
};

/// Gets the message of an error in a program built without exceptions. If it returns, kiln aborts.
using error_handler = void (*)(const char* message);

// Outside `detail`, which each set of flags has a copy of.
namespace detail_shared {
inline error_handler installed_error_handler = nullptr;
}

namespace KILN_DETAIL {

[[noreturn, gnu::cold]] inline void report(const char* text) {
#if defined(__cpp_exceptions)
    throw error(text);
#else
    if (const error_handler handler =
            __atomic_load_n(&detail_shared::installed_error_handler, __ATOMIC_ACQUIRE)) {
        handler(text);
    } else {
        std::fprintf(stderr, "kiln: %s\n", text);
    }
    std::abort();
#endif
}

/// Reports an error made of strings, integers and shapes (anything that converts to a span of indices).
/// It is not constexpr, so a constant expression that reaches it fails to compile and shows the call.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(Parts... parts) {
    message text;
    (text.append(parts), ...);
    report(text.c_str());
}

}  // namespace KILN_DETAIL

/// Replaces the handler and returns the old one. A null handler is the default, which prints and aborts.
KILN_ABI inline error_handler set_error_handler(error_handler handler) noexcept {
    return __atomic_exchange_n(&detail_shared::installed_error_handler, handler, __ATOMIC_ACQ_REL);
}

}  // namespace kiln
