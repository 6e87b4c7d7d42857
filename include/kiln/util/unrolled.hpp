#pragma once

#include <utility>

#include "kiln/util/abi.hpp"

/// For a lambda that only folds away once it is inlined: `[&](int i) KILN_FOLDED { ... }`.
#define KILN_FOLDED __attribute__((always_inline))

/// For a function that sets up loops. g++ would gather its numbers into vectors to store them, and whoever
/// reads one back would wait.
#if defined(__clang__) || !defined(__OPTIMIZE__)
#define KILN_LAUNCHER __attribute__((noinline, flatten))
#else
#define KILN_LAUNCHER \
    __attribute__((noinline, flatten, optimize("no-tree-vectorize", "no-tree-slp-vectorize")))
#endif

namespace kiln::KILN_DETAIL {

// Not [[unlikely]]: where g++ folds a test that is marked so, it may take all the code after it for cold.
[[gnu::always_inline]] constexpr bool is_rare(bool is_so) {
    return __builtin_expect(static_cast<long>(is_so), 0) != 0;
}
[[gnu::always_inline]] constexpr bool is_usual(bool is_so) { return !is_rare(!is_so); }

inline constexpr int most_unrolled_numbers = 32;

template <class F, int... I>
[[gnu::always_inline]] constexpr void call_with_each([[maybe_unused]] const F& f,
                                                     std::integer_sequence<int, I...>) {
    (static_cast<void>(f(I)), ...);
}

/// Calls `f(i)` for each `i` below `count`, which is `Room` if that is at most `Most`. The calls are then
/// written out, so that the optimiser folds whatever `f` reads from constant tables.
template <int Room, int Most = most_unrolled_numbers, class F>
[[gnu::always_inline]] constexpr void for_each_below([[maybe_unused]] int count,
                                                     [[maybe_unused]] const F& f) {
    if constexpr (Room > Most) {
        for (int i = 0; i < count; ++i) f(i);
    } else if constexpr (Room > 0) {
        call_with_each(f, std::make_integer_sequence<int, Room>{});
    }
}

}  // namespace kiln::KILN_DETAIL
