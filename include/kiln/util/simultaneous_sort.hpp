#pragma once

#include <array>
#include <boost/hana/tuple.hpp>
#include <concepts>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include "kiln/util/entries.hpp"
#include "kiln/util/error.hpp"
#include "kiln/util/index.hpp"
#include "kiln/util/small_buffer.hpp"
#include "kiln/util/stable_order.hpp"

namespace kiln {
namespace KILN_DETAIL {

/// Keys in falling order of weight. An lvalue is held by reference, and a temporary such as a span by value.
template <class... Keys>
struct key_chain {};

template <class First, class... Rest>
struct key_chain<First, Rest...> {
    First first;
    key_chain<Rest...> rest;
};

constexpr key_chain<> chain_keys() { return {}; }

template <class First, class... Rest>
constexpr key_chain<First, Rest...> chain_keys(First&& first, Rest&&... rest) {
    return {std::forward<First>(first), detail::chain_keys(std::forward<Rest>(rest)...)};
}

template <class T>
inline constexpr bool is_key_chain = false;
template <class... Keys>
inline constexpr bool is_key_chain<key_chain<Keys...>> = true;

/// Calls `f` with the keys of the chain as its arguments.
template <class Chain, class F, class... Seen>
constexpr decltype(auto) unpack_keys(Chain& chain, const F& f, Seen&... seen) {
    if constexpr (requires { chain.first; })
        return detail::unpack_keys(chain.rest, f, seen..., chain.first);
    else
        return f(seen...);
}

/// Whether a comparison's answer (a bool, an ordering or a signed integer) says "before".
template <class Answer>
constexpr bool says_before(const Answer& answer) {
    static_assert(std::is_same_v<Answer, bool> || !std::is_unsigned_v<Answer>,
                  "simultaneous_sort: compare must give a bool, an ordering or a signed integer");
    if constexpr (std::is_same_v<Answer, bool>)
        return answer;
    else if constexpr (requires { Answer::value; })
        return detail::says_before(Answer::value);
    else
        return answer < 0;
}

template <class Compare, class Key, class... Rest>
constexpr bool row_before(Compare& compare, index a, index b, Key& key, Rest&... rest) {
    const auto items = std::begin(key);
    const bool before = detail::says_before(compare(items[a], items[b]));
    if constexpr (sizeof...(Rest) == 0)
        return before;
    else
        return before || (!detail::says_before(compare(items[b], items[a])) &&
                          detail::row_before(compare, a, b, rest...));
}

/// Sorts row numbers first and moves rows afterwards, so a comparison that throws leaves every range as it
/// was.
template <class Before, class First, class... Rest>
constexpr void sort_rows(const Before& before, First& first, Rest&... rest) {
    const index count = detail::length_of(first);
    if (((detail::length_of(rest) != count) || ...)) {
        const index lengths[] = {count, detail::length_of(rest)...};
        fail("simultaneous_sort: the ranges have unequal lengths ", std::span<const index>(lengths));
    }
    if (count < 2) return;  // Or g++ may warn of a swap past the end of an array of one.
    small_buffer<index, 2 * 64> buffer(2 * count);
    index* const source = buffer.data();
    detail::stable_order(count, source, source + count, before);

    // Each cycle of the permutation is walked once, carrying its first row along by swaps.
    for (index start = 0; start < count; ++start) {
        index to = start;
        for (index from = source[to]; from != start; to = from, from = source[to]) {
            std::ranges::swap(std::begin(first)[to], std::begin(first)[from]);
            (std::ranges::swap(std::begin(rest)[to], std::begin(rest)[from]), ...);
            source[to] = to;
        }
        source[to] = to;
    }
}

template <class T>
inline constexpr index hana_length = -1;
template <class... T>
inline constexpr index hana_length<boost::hana::tuple<T...>> = sizeof...(T);

template <class Compare, class A, class B>
constexpr bool type_before() {
    using answer =
        std::remove_cvref_t<decltype(std::declval<Compare&>()(std::declval<A&>(), std::declval<B&>()))>;
    if constexpr (requires { answer::value; }) {
        return detail::says_before(answer::value);
    } else {
        static_assert(std::is_empty_v<Compare> && std::is_empty_v<A> && std::is_empty_v<B>,
                      "simultaneous_sort: the order of a tuple's keys must follow from their types");
        return detail::says_before(Compare{}(A{}, B{}));
    }
}

/// `table[a][b]` tells whether key `a` goes before key `b`.
template <class Compare, class Tuple>
struct before_table;

template <class Compare, class... Key>
struct before_table<Compare, boost::hana::tuple<Key...>> {
    using row_type = std::array<bool, sizeof...(Key)>;
    template <class A>
    static constexpr row_type row = {type_before<Compare, A, Key>()...};
    static constexpr std::array<row_type, sizeof...(Key)> table = {row<Key>...};
};

template <std::size_t Count, class Compare, class... KeyTuples>
inline constexpr std::array<index, Count> tuple_order = [] {
    std::array<index, Count> order{};
    std::array<index, Count> spare{};
    detail::stable_order(Count, order.data(), spare.data(), [](index a, index b) {
        for (const auto* table : {&before_table<Compare, KeyTuples>::table...})
            if ((*table)[a][b] || (*table)[b][a]) return (*table)[a][b];
        return false;
    });
    return order;
}();

template <const auto& Order, class Tuple, std::size_t... I>
constexpr auto reorder_tuple([[maybe_unused]] Tuple&& tuple, std::index_sequence<I...>) {
    // NOLINTNEXTLINE(bugprone-use-after-move): each takes another element
    return boost::hana::make_tuple(boost::hana::at_c<Order[I]>(std::forward<Tuple>(tuple))...);
}

template <class Compare, class Chain, class... Companions>
constexpr auto sort_tuples(Chain& chain, Companions&&... companions) {
    return detail::unpack_keys(chain, [&]<class... Key>(Key&... key) {
        constexpr index count = hana_length<std::remove_cvref_t<decltype(chain.first)>>;
        constexpr bool same_length = ((hana_length<std::remove_const_t<Key>> == count) && ...) &&
                                     ((hana_length<std::remove_cvref_t<Companions>> == count) && ...);
        static_assert(same_length, "simultaneous_sort: needs Hana tuples of one length");
        if constexpr (same_length) {
            constexpr auto& order = tuple_order<count, Compare, std::remove_const_t<Key>...>;
            constexpr std::make_index_sequence<count> all;
            return boost::hana::make_tuple(
                detail::reorder_tuple<order>(key, all)...,
                detail::reorder_tuple<order>(std::forward<Companions>(companions), all)...);
        }
    });
}

}  // namespace KILN_DETAIL

/// Several keys for `simultaneous_sort`: a tie in one falls to the next.
template <class First, class... Rest>
KILN_ABI constexpr auto keys(First&& first, Rest&&... rest) {
    return detail::chain_keys(std::forward<First>(first), std::forward<Rest>(rest)...);
}

/// Sorts random-access ranges in place by `keys`, moving each companion's elements the same way. Stable and
/// O(n log n), with no allocation up to 64 elements. No two ranges may share an element.
///
/// Hana tuples are sorted at compile time instead. Their types change, so they are returned: a Hana tuple of
/// the sorted keys, then the sorted companions.
template <class Compare, class Keys, class... Companions>
KILN_ABI constexpr auto simultaneous_sort(Compare compare, Keys&& keys, Companions&&... companions) {
    if constexpr (detail::iterable<Keys>) {
        detail::sort_rows([&](index a, index b) { return detail::row_before(compare, a, b, keys); }, keys,
                          companions...);
    } else if constexpr (!detail::is_key_chain<std::remove_cvref_t<Keys>>) {
        return kiln::simultaneous_sort(compare, kiln::keys(keys), std::forward<Companions>(companions)...);
    } else if constexpr (detail::iterable<decltype(keys.first)>) {
        detail::unpack_keys(keys, [&](auto&... key) {
            detail::sort_rows([&](index a, index b) { return detail::row_before(compare, a, b, key...); },
                              key..., companions...);
        });
    } else {
        constexpr bool tuples = detail::hana_length<std::remove_cvref_t<decltype(keys.first)>> >= 0;
        static_assert(tuples, "simultaneous_sort: keys must be random-access ranges or Hana tuples");
        if constexpr (tuples)
            return detail::sort_tuples<Compare>(keys, std::forward<Companions>(companions)...);
    }
}

}  // namespace kiln
