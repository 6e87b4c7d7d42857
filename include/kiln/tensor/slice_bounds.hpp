#pragma once

#include "kiln/tensor/end.hpp"
#include "kiln/tensor/literals.hpp"
#include "kiln/util/index.hpp"

namespace kiln::KILN_DETAIL {

/// The stop of a slice: an integer or `kiln::end`.
struct slice_stop {
    template <integer_like E>
    constexpr slice_stop(E n) : at(static_cast<index>(n)) {}
    constexpr slice_stop(end_t) : is_open(true) {}

    index at = 0;
    bool is_open = false;
};

struct slice_bounds {
    index first;
    index count;
};

/// What `[start:stop:step]` takes from an axis of length `extent`, by Python's rules. `step` is not 0.
constexpr slice_bounds resolve_slice(index extent, index start, slice_stop stop, index step) {
    const index lowest = step > 0 ? 0 : -1;
    const index highest = step > 0 ? extent : extent - 1;
    const auto resolve = [&](index bound) {
        if (bound < 0) bound += extent;
        return bound < lowest ? lowest : bound > highest ? highest : bound;
    };
    const index first = resolve(start);
    const index last = !stop.is_open ? resolve(stop.at) : step > 0 ? highest : lowest;
    if (step > 0 ? first >= last : first <= last) return {0, 0};
    return {first, (last - first + (step > 0 ? -1 : 1)) / step + 1};
}

}  // namespace kiln::KILN_DETAIL
