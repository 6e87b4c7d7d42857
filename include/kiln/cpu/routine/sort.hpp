// The routine of `sort` and `argsort`: takes a block's lines to the method that suits their length.
#pragma once

#include "kiln/cpu/routine/routine_block.hpp"
#include "kiln/cpu/routine/sort_ranks.hpp"
#include "kiln/cpu/routine/sort_select.hpp"
#include "kiln/window/box.hpp"

namespace kiln::KILN_DETAIL {

/// Gives the zeros and NaNs of a sorted line their own bits back, in the order in which they came.
template <element Key>
void restore_twins(key_run keys, result_run result, const sort_job& job,
                   typename key_coding<Key>::code* twins) {
    using coding = key_coding<Key>;
    // The zeros gather at the front, and the NaNs at the back. The slot to spare keeps them apart.
    const index length = job.length;
    index zeros = 0, nans = 0, negatives = 0;
    for (index i = 0; i < length; ++i) {
        const auto bits = coding::bits_at(keys, i), magnitude = bits & ~coding::sign;
        twins[zeros] = twins[length - nans] = bits;
        zeros += magnitude == 0, nans += magnitude >= coding::nan;
        negatives += bits > coding::sign && bits < (coding::sign | coding::nan);
    }
    const index first_zero = keys.flip == 0 ? negatives : length - negatives - zeros;
    const index first_nan = keys.flip == 0 ? length - nans : 0;
    for (index i = 0, count = lesser_of(zeros, job.kept - first_zero); i < count; ++i)
        result.set(first_zero + i, twins[i]);
    for (index i = 0, count = lesser_of(nans, job.kept - first_nan); i < count; ++i)
        result.set(first_nan + i, twins[length - i]);
}

template <element Key, class Isa>
void sort_values(const key_run& keys, result_run result, const sort_job& job, std::byte* scratch) {
    using code = typename key_coding<Key>::code;
    auto* const codes = reinterpret_cast<code*>(scratch);
    bool is_lossy = false;
    enter<Isa, key_encoder<Key, Isa>>(&keys, job.length, codes, &is_lossy);
    sort_integers<Isa>(codes, reinterpret_cast<code*>(scratch + job.spare_offset()), job.length, job.kept);
    enter<Isa, key_decoder<Key, Isa>>(codes, job.kept, keys.flip, result.data, result.step);
    if constexpr (is_float(Key))
        if (is_lossy) restore_twins<Key>(keys, result, job, codes);
}

template <element Key, bool GivesPositions, class Isa>
void sort_line(const key_run& keys, result_run result, const sort_job& job, std::byte* scratch) {
    auto* const positions = reinterpret_cast<index*>(scratch);
    if (job.selects()) {
        select_positions<Key, Isa>(keys, job, scratch);
    } else if constexpr (GivesPositions) {
        for (index i = 0, length = job.length; i < length; ++i) positions[i] = i;
        position_sort<Key, Isa>(keys, job.length)
            .run(positions, reinterpret_cast<index*>(scratch + job.spare_offset()), job.length, job.kept);
    } else {
        return sort_values<Key, Isa>(keys, result, job, scratch);
    }
    for (index i = 0, kept = job.kept; i < kept; ++i) {
        if constexpr (GivesPositions)
            result.set(i, positions[i]);
        else
            result.set(i, key_coding<Key>::bits_at(keys, positions[i]));
    }
}

/// The axis along which lines are batched: of those that fill the lanes, the one whose keys are closest.
template <class Block>
int batch_axis(const Block& b, const index* extents) {
    constexpr index filling = 16;
    const auto gap = [&](int axis) { return distance_from_zero(b.operands[0].strides[axis]); };
    int best = 0;
    for (int axis = 1; axis < b.rank; ++axis)
        if (lesser_of(extents[axis], extents[best]) >= filling ? gap(axis) <= gap(best)
                                                               : extents[axis] >= extents[best])
            best = axis;
    return best;
}

template <element Key, bool GivesPositions, class Isa>
void sort_block(const routine_block* b) {
    const routine_operand &keys = b->operands[0], &result = b->operands[1];
    const int axis = b->call.axis;
    const sort_job job{b->extents[axis], b->result_extent, sizeof(typename key_coding<Key>::code),
                       GivesPositions};
    index extents[max_rank];
    for (int i = 0; i < max_rank; ++i) extents[i] = i == axis ? 1 : b->extents[i];
    const int across = batch_axis(*b, extents);
    line_batch lines{{keys.data, keys.strides[axis], b->call.option != 0 ? -1 : 0},
                     {result.data, result.strides[axis]},
                     extents[across],
                     keys.strides[across],
                     result.strides[across]};
    extents[across] = 1;
    const auto step = [&](int along, index by) {
        lines.keys.data += by * keys.strides[along], lines.result.data += by * result.strides[along];
    };
    walk(b->rank, extents, step, [&](const index*) {
        if (job.length <= longest_ranked_line)
            return enter<Isa, short_line_sort<Key, GivesPositions, Isa>>(&lines, job.length, job.kept,
                                                                         b->scratch);
        for (index i = 0; i < lines.count; ++i) {
            const line_batch one = lines.part(i, 1);
            sort_line<Key, GivesPositions, Isa>(one.keys, one.result, job, b->scratch);
        }
    });
}

}  // namespace kiln::KILN_DETAIL
