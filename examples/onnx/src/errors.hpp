// The two ways in which an import ends early, and the text of their messages.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace importer {

/// The model may be right, but the importer cannot translate it exactly.
struct unsupported : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// A file is damaged, or breaks ONNX's specification.
struct invalid : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// The digits, or the formula of an open extent. See extents.hpp.
std::string integer_code(std::int64_t n);

/// Strings and integers, end to end.
template <class... Parts>
std::string join(const Parts&... parts) {
    std::string text;
    const auto append = [&]<class Part>(const Part& part) {
        if constexpr (std::is_same_v<Part, std::int64_t>) {
            text += integer_code(part);
        } else if constexpr (std::is_integral_v<Part>) {
            text += std::to_string(part);
        } else {
            text += part;
        }
    };
    (append(parts), ...);
    return text;
}

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
    throw unsupported(join(parts...));
}

template <class... Parts>
void require(bool holds, const Parts&... otherwise) {
    if (!holds) throw invalid(join(otherwise...));
}

/// A name from a model, for a message: short, on one line, and with nothing that a terminal would obey.
inline std::string quote(std::string_view name) {
    constexpr std::size_t longest = 100;
    constexpr const char* digits = "0123456789abcdef";
    std::string text = "'";
    for (const unsigned char c : name.substr(0, longest)) {
        if (c >= ' ' && c <= '~' && c != '\\' && c != '\'') {
            text += static_cast<char>(c);
        } else {
            text += {'\\', 'x', digits[c / 16], digits[c % 16]};
        }
    }
    return text + (name.size() > longest ? "...'" : "'");
}

}  // namespace importer
