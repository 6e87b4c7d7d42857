// Runs a scatter over a block: it finds the longest runs of places, and gives each to a loop.
#pragma once

#include "kiln/cpu/copy/copy_box.hpp"
#include "kiln/cpu/routine/routine_block.hpp"
#include "kiln/cpu/routine/scatter_run.hpp"
#include "kiln/simd/enter.hpp"

namespace kiln::KILN_DETAIL {

/// The block's axes from `axis` up to this one are those of the places.
inline int end_of_places(const routine_block& b) { return b.call.axis + b.rank - b.result_rank + 1; }

inline void copy_scatter_base(const routine_block& b, index bytes) {
    const routine_operand &base = b.operands[2], &result = b.operands[3];
    memory to{result.data, {}}, from{base.data, {}};
    index extents[max_rank] = {}, filled = bytes;
    bool is_zeros = true;
    for (int axis = b.result_rank - 1; axis >= 0; --axis) {
        const bool is_own = axis == b.call.axis;
        const int along = axis < b.call.axis ? axis : axis + b.rank - b.result_rank;
        extents[axis] = is_own ? b.result_extent : b.extents[along];
        to.strides[axis] = is_own ? result.own_stride : result.strides[along];
        from.strides[axis] = is_own ? base.own_stride : base.strides[along];
        if (extents[axis] <= 0) return;
        is_zeros = is_zeros && from.strides[axis] == 0 && (extents[axis] == 1 || to.strides[axis] == filled);
        filled *= extents[axis];
    }
    for (index i = 0; i < bytes; ++i) is_zeros = is_zeros && from.data[i] == std::byte{};
    if (is_zeros)
        __builtin_memset(to.data, 0, static_cast<std::size_t>(filled));
    else
        copy_box(to, from, b.result_rank, extents, bytes);
}

/// Takes the axes before `end`, back to `first`, into one while every operand steps evenly across them. Their
/// `extents` become 1.
inline scatter_axis merge_scatter_axes(const routine_block& b, index* extents, int first, int end) {
    scatter_axis merged;
    for (int axis = end - 1; axis >= first; --axis) {
        if (extents[axis] == 1) continue;
        const scatter_axis own{extents[axis], b.operands[0].strides[axis], b.operands[1].strides[axis],
                               b.operands[3].strides[axis]};
        const index n = merged.extent;
        if (n == 1)
            merged = own;
        else if (own.place == n * merged.place && own.update == n * merged.update &&
                 own.target == n * merged.target)
            merged.extent *= own.extent;
        else
            break;
        extents[axis] = 1;
    }
    return merged;
}

inline void scatter_runs(const routine_block& b, index bytes, void (*run)(const scatter_run*)) {
    if (b.is_first) copy_scatter_base(b, bytes);
    index extents[max_rank] = {};
    for (int axis = 0; axis < b.rank; ++axis) {
        if (b.extents[axis] <= 0) return;
        extents[axis] = b.extents[axis];
    }
    const routine_operand &places = b.operands[0], &updates = b.operands[1], &result = b.operands[3];
    scatter_run each{places.data,
                     updates.data,
                     result.data,
                     merge_scatter_axes(b, extents, b.call.axis, end_of_places(b)),
                     merge_scatter_axes(b, extents, end_of_places(b), b.rank),
                     b.result_extent,
                     result.own_stride,
                     b.scratch};
    // Updates of one element differ only on the places' axes, and those keep their order.
    const auto step = [&](int axis, index by) {
        each.places += by * places.strides[axis], each.updates += by * updates.strides[axis];
        each.targets += by * result.strides[axis];
    };
    walk(b.rank, extents, step, [&](const index*) { run(&each); });
}

template <element Update, element Place, bool Adds, class Isa>
void scatter_block(const routine_block* b) {
    constexpr int bytes = bytes_of(Update);
    // Only a sum of floats is more than work on bits.
    using bits = lanewise::unsigned_of<bytes>;
    using number =
        std::conditional_t<Adds && is_float(Update), std::conditional_t<bytes == 4, float, double>, bits>;
    scatter_runs(*b, bytes, enter<Isa, scatter_loop<number, type_of<Place>, Adds, Isa>, const scatter_run*>);
}

}  // namespace kiln::KILN_DETAIL
