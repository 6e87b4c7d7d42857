// The routine of `sort` and `argsort`: takes a block's lines to the method that suits their length.
#pragma once

#include "kiln/cpu/routine/routine_block.hpp"
#include "kiln/cpu/routine/sort_select.hpp"
#include "kiln/cpu/routine/sort_short.hpp"
#include "kiln/window/box.hpp"

namespace kiln::KILN_DETAIL {

/// The first place among sorted codes that `code` could have.
template <class Code>
index first_place_of(Code code, const Code* codes, index count) {
    index low = 0;
    while (low < count) {
        const index middle = (low + count) / 2;
        (codes[middle] < code ? low : count) = codes[middle] < code ? middle + 1 : middle;
    }
    return low;
}

template <element Key, class Isa>
void sort_values(const key_run& keys, result_run result, const sort_job& job, std::byte* scratch) {
    using coding = key_coding<Key>;
    using code = typename coding::code;
    auto* const codes = reinterpret_cast<code*>(scratch);
    bool is_lossy = false;
    enter<Isa, key_encoder<Key, Isa>>(&keys, job.length, codes, &is_lossy);
    sort_integers<Isa>(codes, reinterpret_cast<code*>(scratch + job.array_bytes()), job.length, job.kept);
    index next_zero = is_lossy ? first_place_of<code>(keys.flip, codes, job.kept) : job.kept;
    index next_nan = is_lossy ? first_place_of<code>(coding::nan ^ keys.flip, codes, job.kept) : job.kept;
    enter<Isa, key_decoder<Key, Isa>>(codes, job.kept, keys.flip, result.data, result.step);
    if constexpr (is_float(Key)) {
        // Zeros and NaNs get their own bits back, in the order in which they came.
        for (index i = 0; i < job.length && is_lossy; ++i) {
            const code bits = coding::bits_at(keys, i), magnitude = bits & ~coding::sign;
            if (magnitude == 0 && next_zero < job.kept) result.set(next_zero++, bits);
            if (magnitude >= coding::nan && next_nan < job.kept) result.set(next_nan++, bits);
        }
    }
}

template <element Key, bool GivesPositions, class Isa>
void sort_line(const key_run& keys, result_run result, const sort_job& job, std::byte* scratch) {
    auto* const positions = reinterpret_cast<index*>(scratch);
    if (job.selects()) {
        select_positions<Key, Isa>(keys, job, scratch);
    } else if constexpr (GivesPositions) {
        for (index i = 0, length = job.length; i < length; ++i) positions[i] = i;
        position_sort<Key, Isa>(keys, job.length)
            .run(positions, reinterpret_cast<index*>(scratch + job.array_bytes()), job.length, job.kept);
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
