#pragma once

#include <cstdint>

#include "kiln/tensor/offset_equation.hpp"

KILN_BEGIN_BOOKKEEPING

namespace kiln::KILN_DETAIL {

/// The bytes that a view touches. `base` is the address of the element whose indices are all 0.
struct footprint {
    std::uintptr_t base;
    int element_bytes;
    int rank;
    const index* extents;
    const index* byte_strides;
};

/// The addresses `[first, stop)` that hold a footprint. They are equal if it has no elements.
struct byte_range {
    std::uintptr_t first;
    std::uintptr_t stop;
};

constexpr std::uint64_t step_size(const footprint& f, int axis) {
    const auto step = static_cast<std::uint64_t>(f.byte_strides[axis]);
    return f.byte_strides[axis] < 0 ? 0 - step : step;
}

constexpr std::uint64_t last_index(const footprint& f, int axis) {
    return static_cast<std::uint64_t>(f.extents[axis] - 1);
}

constexpr byte_range bounds_of(const footprint& f) {
    byte_range bounds{f.base, f.base + static_cast<std::uintptr_t>(f.element_bytes)};
    for (int axis = 0; axis < f.rank; ++axis) {
        if (f.extents[axis] == 0) return {0, 0};
        const std::uint64_t reach = step_size(f, axis) * last_index(f, axis);
        if (f.byte_strides[axis] < 0) {
            bounds.first -= reach;
        } else {
            bounds.stop += reach;
        }
    }
    return bounds;
}

constexpr bool find_shared_byte(const footprint& a, const footprint& b, std::uint64_t budget) {
    const byte_range in_a = bounds_of(a);
    const byte_range in_b = bounds_of(b);
    if (in_a.stop <= in_b.first || in_b.stop <= in_a.first) return false;
    // Count up from a's first byte and down from b's last: a shared byte is where the two meet.
    offset_equation equation(static_cast<std::uint64_t>(a.element_bytes + b.element_bytes - 2));
    for (int axis = 0; axis < a.rank; ++axis) equation.add_term(step_size(a, axis), last_index(a, axis));
    for (int axis = 0; axis < b.rank; ++axis) equation.add_term(step_size(b, axis), last_index(b, axis));
    return equation.has_solution(in_b.stop - 1 - in_a.first, budget);
}

/// Whether some byte belongs to both. Exact, however long the search takes.
constexpr bool shares_bytes(const footprint& a, const footprint& b) {
    return find_shared_byte(a, b, offset_equation::no_limit);
}

/// Like `shares_bytes`, in bounded time: strides too tangled to settle count as overlapping.
constexpr bool may_overlap(const footprint& a, const footprint& b) { return find_shared_byte(a, b, 256); }

/// Whether two elements of `f` share a byte. Exact.
constexpr bool overlaps_itself(const footprint& f) {
    if (bounds_of(f).stop == 0) return false;
    const auto spare = static_cast<std::uint64_t>(f.element_bytes - 1);
    // Of the axes on which two such elements differ, let `top` have the largest step. Its index differs by
    // 1 or more, and the smaller axes, which may differ either way, have to make that up.
    for (int top = 0; top < f.rank; ++top) {
        if (f.extents[top] == 1) continue;
        const std::uint64_t step = step_size(f, top);
        const auto is_below = [&](int axis) {
            return step_size(f, axis) < step || (step_size(f, axis) == step && axis < top);
        };
        std::uint64_t reach = spare;
        for (int axis = 0; axis < f.rank; ++axis) {
            if (is_below(axis)) reach += step_size(f, axis) * last_index(f, axis);
        }
        if (reach < step) continue;
        offset_equation equation(2 * spare);
        equation.add_term(step, last_index(f, top) - 1);
        for (int axis = 0; axis < f.rank; ++axis) {
            if (is_below(axis)) equation.add_term(step_size(f, axis), 2 * last_index(f, axis));
        }
        if (equation.has_solution(reach - step, offset_equation::no_limit)) return true;
    }
    return false;
}

}  // namespace kiln::KILN_DETAIL

KILN_END_BOOKKEEPING
