#pragma once

#include <functional>
#include <numeric>
#include <string>

#include "kiln/kiln.hpp"
#include "support/error_of.hpp"
#include "support/test.hpp"

namespace checks {

/// 0, 1, 2 and so on, in row-major order.
template <class T, class... Extents>
auto counting(Extents... extents) {
    auto t = kiln::empty<T>(kiln::shape(extents...));
    std::iota(t.data(), t.data() + t.size(), T{});
    return t;
}

/// Whether two things that are indexed (row, column) name the very same memory, element by element.
bool same_cells(auto&& a, auto&& b, kiln::index rows, kiln::index columns) {
    for (kiln::index y = 0; y < rows; ++y)
        for (kiln::index x = 0; x < columns; ++x)
            if (&a(y, x) != &b(y, x)) return false;
    return rows * columns > 0;
}

template <class View>
inline constexpr bool is_read_only = std::is_const_v<typename View::element_type>;

using harness::error_of;

/// A function, because each of Catch2's macros is slow to compile.
inline void check_fails(int line, const std::function<void()>& f, const char* expected) {
    const std::string said = error_of(f);
    CAPTURE(line, said, expected);
    CHECK(said.find(expected) != std::string::npos);
}

}  // namespace checks

#define CHECK_FAILS(expression, text) checks::check_fails(__LINE__, [&] { expression; }, text)
