// Binary search, in the same steps for every element, so that each step is one lookup for a whole vector.
#pragma once

#include "kiln/ops/flat_table.hpp"
#include "kiln/ops/loop.hpp"

namespace kiln {
namespace KILN_DETAIL {

/// How often `n` is halved, rounding up, until it is 1.
constexpr size halvings_of(const size& n) {
    size rest = kiln::maximum(n - 1, 0), count = 0;
    for (int bits = 32; bits > 0; bits /= 2) {
        const size has_more = kiln::minimum(rest / (index{1} << bits), 1);
        rest = rest / (has_more * ((index{1} << bits) - 1) + 1);
        count = count + has_more * bits;
    }
    return count + rest;
}

/// In the order of `sort`, where NaN is last.
constexpr value comes_before(const value& a, const value& b) {
    if (!is_float(element_in(b))) return a < b;
    if (!is_float(element_in(a))) return ~(b <= a);
    return ~((b <= a) | kiln::isnan(a));
}

}  // namespace KILN_DETAIL

/// For each of `values`, the number of elements of the ascending vector `sorted` that come before it, as i64.
constexpr value searchsorted(const value& sorted, const value& values) {
    detail::op_site at("searchsorted", sorted, values);
    if (detail::rank_in(sorted) != 1)
        return at.report("the sorted values must have rank 1, not ", detail::rank_in(sorted));
    detail::flat_table table(at, sorted, 1);
    table.allow_empty();
    const size n = table.extent(0);
    // The answer lies from `first` to `first + length`, and each step takes `half` off that length.
    const auto step = [&](const value& first, const value& half) {
        return kiln::where(detail::comes_before(table.read(first + (half - 1)), values), first + half, first);
    };
    value first = at.spread(table.number(0), traced_type(values));
    if (!ir::is_constant(symbol_of(n))) {
        const value last = table.number(n - 1), least = table.number(kiln::minimum(n, 1));
        const auto halve = [&](const value& i, const value& known) {
            return step(known, kiln::maximum(((last >> i) + 1) >> 1, least));
        };
        return kiln::fori_loop(0, detail::halvings_of(n) + 1, halve, first);
    }
    for (index length = symbol_of(n); length > 1; length -= length / 2) first = step(first, length / 2);
    if (symbol_of(n) > 0) first = step(first, 1);
    // The clip shows the range to a later `take`.
    return detail::converted(at, kiln::clip(first, 0, n), element::i64);
}

}  // namespace kiln
