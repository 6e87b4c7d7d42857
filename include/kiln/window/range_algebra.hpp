// The arithmetic behind a window's members, one axis at a time.
#pragma once

#include <utility>

#include "kiln/util/error.hpp"
#include "kiln/util/index.hpp"
#include "kiln/window/box.hpp"
#include "kiln/window/range.hpp"

namespace kiln::KILN_DETAIL {

/// Holds any product of two indices, so that only results need an overflow check.
__extension__ using wide_index = __int128;

constexpr range<> checked_range(const char* operation, wide_index start, wide_index stop, wide_index step) {
    const auto fit = [operation](wide_index n) {
        if (n != static_cast<index>(n)) fail(operation, ": the window overflows 64 bits");
        return static_cast<index>(n);
    };
    return {fit(start), fit(stop), fit(step)};
}

/// `count` points of `r`, from its point number `first`. Both may reach outside `r`.
constexpr range<> take_points(const char* operation, const range<>& r, wide_index first, wide_index count) {
    if (count <= 0) return {r.start(), r.start(), r.step()};
    const wide_index start = r.start() + first * r.step();
    const wide_index last = r.start() + (first + count - 1) * r.step();
    return checked_range(operation, start, last + (r.step() > 0 ? 1 : -1), r.step());
}

constexpr range<> split_range(const range<>& r, index part, index parts) {
    if (part < 0 || part >= parts) fail("split: there is no part ", part, " of ", parts);
    const interval points = balanced_part(r.size(), part, parts);
    return take_points("split", r, points.start, points.stop - points.start);
}

constexpr wide_index wide_quotient(wide_index a, wide_index b) {
    return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

/// For `m > 0`.
constexpr wide_index wide_remainder(wide_index a, wide_index m) { return a - wide_quotient(a, m) * m; }

/// The point numbers of `r` whose values lie in `[low, high]`.
constexpr interval points_between(const range<>& r, wide_index low, wide_index high) {
    const auto clamp = [](wide_index n, index least, index most) {
        return n < least ? least : n > most ? most : static_cast<index>(n);
    };
    const wide_index entry = r.step() > 0 ? low : high;
    const wide_index exit = r.step() > 0 ? high : low;
    const index count = r.size();
    const index first = clamp(-wide_quotient(r.start() - entry, r.step()), 0, count);
    return {first, clamp(wide_quotient(exit - r.start(), r.step()) + 1, first, count)};
}

/// The points that both ranges have, in the order of `a`.
constexpr range<> intersect_ranges(const range<>& a, const range<>& b) {
    const range<> none = take_points("intersect", a, 0, 0);
    if (a.size() == 0 || b.size() == 0) return none;
    const index b_last = b.start() + (b.size() - 1) * b.step();
    const interval inside =
        b.step() > 0 ? points_between(a, b.start(), b_last) : points_between(a, b_last, b.start());

    // Point k of `a` is on b's grid if k * a.step = b.start - a.start modulo b.step. Euclid's algorithm
    // gives `factor`, with factor * a.step = divisor modulo b.step.
    const wide_index modulus = b.step() > 0 ? b.step() : -wide_index{b.step()};
    wide_index divisor = modulus;
    wide_index factor = 0;
    for (wide_index rest = wide_remainder(a.step(), modulus), next = 1; rest != 0;) {
        const wide_index quotient = divisor / rest;
        divisor = std::exchange(rest, divisor - quotient * rest);
        factor = std::exchange(next, factor - quotient * next);
    }
    const wide_index gap = wide_remainder(wide_index{b.start()} - a.start(), modulus);
    if (gap % divisor != 0) return none;

    const wide_index period = modulus / divisor;
    const wide_index first = inside.start + wide_remainder(gap / divisor * factor - inside.start, period);
    const range<> span = take_points("intersect", a, first, inside.stop - first);
    if (inside.stop - first <= period) return span.size() == 0 ? none : take_points("intersect", a, first, 1);
    return checked_range("intersect", span.start(), span.stop(), a.step() * period);
}

}  // namespace kiln::KILN_DETAIL
