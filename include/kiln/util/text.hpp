#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include "kiln/util/list.hpp"

namespace kiln::KILN_DETAIL {

/// A string that is built with `<<`, in constant expressions too. Inlining would only lengthen builds.
class text {
public:
    [[gnu::noinline]] constexpr text& operator<<(std::string_view part) {
        const char* const from = part.data();
        const int first = chars_.count, count = static_cast<int>(part.size());
        chars_.resize(first + count);
        for (int i = 0; i < count; ++i) chars_.items[first + i] = from[i];
        return *this;
    }
    constexpr text& operator<<(const char* part) { return *this << std::string_view(part); }
    constexpr text& operator<<(const text& part) { return *this << part.view(); }
    [[gnu::noinline]] constexpr text& operator<<(char c) {
        chars_.push_back(c);
        return *this;
    }
    template <std::integral T>
    [[gnu::noinline]] constexpr text& operator<<(T number) {
        auto magnitude = static_cast<std::uint64_t>(number);
        if (number < T{}) {
            *this << '-';
            magnitude = 0 - magnitude;
        }
        char digits[20] = {};
        int count = 0;
        do {
            digits[count++] = static_cast<char>('0' + magnitude % 10);
            magnitude /= 10;
        } while (magnitude != 0);
        while (count > 0) *this << digits[--count];
        return *this;
    }

    constexpr bool empty() const { return chars_.empty(); }
    constexpr std::string_view view() const {
        return empty() ? std::string_view("") : std::string_view(chars_.data(), chars_.size());
    }
    std::string str() const { return std::string(view()); }

private:
    list<char> chars_;
};

template <class... Parts>
constexpr text join(const Parts&... parts) {
    text joined;
    (joined << ... << parts);
    return joined;
}

}  // namespace kiln::KILN_DETAIL
