#pragma once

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

/// Calls `f(i)` for each `i` below `count`, which is `Room` if that is small. The calls are then written out,
/// so that the optimiser folds whatever `f` reads from constant tables.
template <int Room, class F>
[[gnu::always_inline]] constexpr void for_each_below(int count, const F& f) {
    if constexpr (Room > most_unrolled_numbers) {
        for (int i = 0; i < count; ++i) f(i);
    } else if constexpr (Room > 0) {
        for_each_below<Room - 1>(count, f);
        f(Room - 1);
    }
}

}  // namespace kiln::KILN_DETAIL
