// Shows the error that a traced module holds, as the arguments of a template.
#pragma once

#include <string_view>
#include <utility>

#include "kiln/kernel/phases.hpp"

namespace kiln::KILN_DETAIL {

/// clang prints a template argument as text only if it is short, and has no spare room.
template <std::size_t Length>
struct words {
    char text[Length + 1];
};

/// Piece `i` of a message, or nothing. It cuts at spaces, so that a search of the compiler's output finds
/// each word.
constexpr std::string_view piece_of(std::string_view message, int i) {
    constexpr std::size_t longest = 31;
    for (;; --i) {
        std::size_t length = message.size() <= longest ? message.size() : message.rfind(' ', longest - 1) + 1;
        if (length == 0) length = longest;
        if (i == 0 || message.empty()) return message.substr(0, length);
        message.remove_prefix(length);
    }
}

template <auto... Message>
struct mistake {
    static_assert(sizeof...(Message) == 0,
                  "kiln: this kernel cannot take these arguments; the cause is in mistake<...>");
};

template <class Simplified>
struct diagnosis {
    static constexpr std::string_view message{outcome<Simplified>.error.items,
                                              static_cast<std::size_t>(outcome<Simplified>.error.count)};

    static constexpr int count_pieces() {
        int count = 0;
        while (!piece_of(message, count).empty()) ++count;
        return count;
    }
    template <int I>
    static constexpr auto piece() {
        constexpr std::string_view text = piece_of(message, I);
        return [&]<std::size_t... K>(std::index_sequence<K...>) {
            return words<sizeof...(K)>{{text[K]..., '\0'}};
        }(std::make_index_sequence<text.size()>{});
    }
    template <int... I>
    static mistake<piece<I>()...> name(std::integer_sequence<int, I...>);
    using type = decltype(name(std::make_integer_sequence<int, count_pieces()>{}));
};

}  // namespace kiln::KILN_DETAIL
