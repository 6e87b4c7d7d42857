// The part of the window layer whose rank is a run-time value. Typed windows and compiled kernels share it.
#pragma once

#include "kiln/util/index.hpp"

namespace kiln::KILN_DETAIL {

/// The points `start[axis] <= i < start[axis] + extent[axis]` on each of `rank` axes.
struct box {
    int rank;
    index start[max_rank];
    index extent[max_rank];
};

constexpr bool is_empty(const box& b) {
    for (int axis = 0; axis < b.rank; ++axis) {
        if (b.extent[axis] <= 0) return true;
    }
    return false;
}

struct interval {
    index start;
    index stop;
};

/// Part `part` of `[0, n)` cut into `parts`. Lengths differ by 1 at most, and the longer ones come first.
constexpr interval balanced_part(index n, index part, index parts) {
    const index length = n / parts;
    const index longer = n % parts;
    const index start = part * length + (part < longer ? part : longer);
    return {start, start + length + (part < longer ? 1 : 0)};
}

/// The points that two boxes of one rank share. It starts inside `whole`, or at its end, even if empty.
constexpr box clip_to(const box& whole, box part) {
    for (int axis = 0; axis < whole.rank; ++axis) {
        const index limit = whole.start[axis] + whole.extent[axis];
        const auto clamp = [limit](index i, index least) {
            return i < least ? least : i > limit ? limit : i;
        };
        const index start = clamp(part.start[axis], whole.start[axis]);
        part.extent[axis] = clamp(part.start[axis] + part.extent[axis], start) - start;
        part.start[axis] = start;
    }
    return part;
}

/// Calls `f(piece)` for non-empty boxes that cover each point of `whole` outside `interior` once. Outer
/// axes are peeled first, so that the pieces keep the longest rows.
template <class Function>
constexpr void for_each_border_piece(box whole, const box& interior, Function&& f) {
    if (is_empty(whole)) return;
    const box inside = clip_to(whole, interior);
    if (is_empty(inside)) {
        f(whole);
        return;
    }
    for (int axis = 0; axis < whole.rank; ++axis) {
        const interval sides[] = {
            {whole.start[axis], inside.start[axis]},
            {inside.start[axis] + inside.extent[axis], whole.start[axis] + whole.extent[axis]}};
        for (const interval side : sides) {
            whole.start[axis] = side.start;
            whole.extent[axis] = side.stop - side.start;
            if (side.stop > side.start) f(static_cast<const box&>(whole));
        }
        whole.start[axis] = inside.start[axis];
        whole.extent[axis] = inside.extent[axis];
    }
}

/// Whether a step on the outer axis carries on where the inner axis ends, so that the two are one axis.
constexpr bool can_merge(index outer_stride, index inner_stride, index inner_extent) {
    index length = 0;
    return !__builtin_mul_overflow(inner_stride, inner_extent, &length) && length == outer_stride;
}

/// Calls `body(at)` at each point of `extents` in row-major order, and `step(axis, delta)` whenever an index
/// changes. No step leaves the box, and the steps add up to 0, so pointers end where they began.
template <class Step, class Body>
constexpr void walk(int rank, const index* extents, Step&& step, Body&& body) {
    for (int axis = 0; axis < rank; ++axis) {
        if (extents[axis] <= 0) return;
    }
    index at[max_rank] = {};
    for (;;) {
        body(static_cast<const index*>(at));
        int axis = rank - 1;
        for (; axis >= 0 && at[axis] + 1 == extents[axis]; --axis) {
            if (at[axis] != 0) step(axis, -at[axis]);
            at[axis] = 0;
        }
        if (axis < 0) return;
        ++at[axis];
        step(axis, index{1});
    }
}

}  // namespace kiln::KILN_DETAIL
