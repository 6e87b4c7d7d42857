#pragma once

#include <type_traits>
#include <utility>

#include "kiln/util/abi.hpp"

/// For a lambda that only folds away once it is inlined: `[&](int i) KILN_FOLDED { ... }`.
#define KILN_FOLDED __attribute__((always_inline))

/// For a function that sets up loops. g++ would gather its numbers into vectors to store them, and whoever
/// reads one back would wait.
#if defined(__clang__) || !defined(__OPTIMIZE__)
#define KILN_LAUNCHER __attribute__((noinline, flatten))
#else
#define KILN_LAUNCHER_OPTIONS "no-tree-vectorize", "no-tree-slp-vectorize"
#define KILN_LAUNCHER __attribute__((noinline, flatten, optimize(KILN_LAUNCHER_OPTIONS)))
#endif

/// For a thin layer around much code, within such a function. g++ optimises an `always_inline` function with
/// all that it calls, so each layer would repeat that work. Its `flatten` takes all the layers at once,
/// but stops at a clone.
#if defined(__clang__) || !defined(__OPTIMIZE__) || defined(__NO_INLINE__)
#define KILN_LAYER __attribute__((always_inline))
#else
#define KILN_LAYER __attribute__((noclone))
#endif

namespace kiln::KILN_DETAIL {

// Not [[unlikely]]: where g++ folds a test that is marked so, it may take all the code after it for cold.
[[gnu::always_inline]] constexpr bool is_rare(bool is_so) {
    return __builtin_expect(static_cast<long>(is_so), 0) != 0;
}
[[gnu::always_inline]] constexpr bool is_usual(bool is_so) { return !is_rare(!is_so); }

inline constexpr int most_unrolled_numbers = 32;

template <class Numbers>
struct numbered_calls {
    template <class F>
    [[gnu::always_inline]] constexpr void operator()(int count, const F& f) const {
        for (int i = 0; i < count; ++i) f(i);
    }
    template <class Test, class F>
    [[gnu::always_inline]] constexpr void operator()(int count, Test test, const F& f) const {
        for (int i = 0; i < count; ++i)
            if (test(i)) f(i);
    }
};

template <int... I>
struct numbered_calls<std::integer_sequence<int, I...>> {
    template <class F>
    [[gnu::always_inline]] constexpr void operator()(int /*count*/, [[maybe_unused]] const F& f) const {
        (static_cast<void>(f(I)), ...);
    }
    template <class Test, class F>
    [[gnu::always_inline]] constexpr void operator()(int /*count*/, Test, [[maybe_unused]] const F& f) const {
        ((std::bool_constant<Test{}(I)>::value ? f(I) : void()), ...);
    }
};

/// `for_each_below<Room>(count, f)` calls `f(i)` for each `i` below `count`, which is `Room` if that is at
/// most `Most`. The calls are then written out, so that the optimiser folds whatever `f` reads from constant
/// tables. With a `test(i)` before `f`, which captures nothing, the calls that fail it are never compiled.
template <int Room, int Most = most_unrolled_numbers>
inline constexpr numbered_calls<std::conditional_t<
    (Room > Most), void, std::make_integer_sequence<int, (Room > Most || Room < 0 ? 0 : Room)>>>
    for_each_below{};

}  // namespace kiln::KILN_DETAIL
