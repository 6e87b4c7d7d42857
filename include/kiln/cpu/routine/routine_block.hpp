// What a routine is given: a box of its stage's loop, and where each operand lies over it.
#pragma once

#include "kiln/cpu/code.hpp"

namespace kiln::KILN_DETAIL {

/// Strides are in bytes. They may be negative, and an input's may be 0.
struct routine_operand {
    std::byte* data;
    index strides[max_rank];  // along the loop's axes
    index own_stride;         // of a scatter's base and result, along the axis that the indices name
};

struct routine_block {
    int rank;
    index extents[max_rank];
    const routine_operand* operands;  // the IR's, and then the result, which overlaps none of them
    int inputs;
    routine_call call;
    int result_rank;
    index result_extent;     // along the call's axis, which a box always spans
    bool is_first, is_last;  // of a scatter's boxes, which run in order on one thread
    std::byte* scratch;      // starts a line
    foreign_function foreign;
};

struct routine_code {
    void (*run)(const routine_block*) = nullptr;
    foreign_function foreign = nullptr;
};

inline void place_for_routine(const frame& f, const stage_operand& o, const box& b, routine_operand& placed) {
    placed = {f.data_of(o.buffer), {}, 0};
    for (int axis = 0; axis < f.p.buffers[o.buffer].type.rank; ++axis) {
        if (f.extent(o.buffer, axis) == 1) continue;
        const int along = o.at[axis].axis;
        const index stride = f.memories[o.buffer].strides[axis];
        (along == none ? placed.own_stride : placed.strides[along]) = stride;
        if (along != none) placed.data += f.slot_of(o.buffer, axis, b.start[along]) * stride;
    }
}

/// Only a scatter has work in an empty box, since it copies its base.
[[gnu::noinline]] inline void run_routine(const frame& f, int id, const box& b, routine_code code) {
    const stage& s = f.p.stages[id];
    auto* const operands =
        static_cast<routine_operand*>(__builtin_alloca(s.operands() * sizeof(routine_operand)));
    const int result = f.p.operand(s, s.loads).buffer, result_rank = f.p.buffers[result].type.rank;
    const index result_extent = result_rank == 0 ? 1 : f.extent(result, s.routine.axis);
    routine_block all{b.rank,        {},   operands, s.loads,   s.routine,   result_rank,
                      result_extent, true, true,     f.scratch, code.foreign};
    for (int axis = 0; axis < b.rank; ++axis) {
        if (b.extent[axis] <= 0 && s.routine.code != ir::opcode::scatter) return;
        all.extents[axis] = b.extent[axis];
        all.is_first = all.is_first && b.start[axis] == 0;
        all.is_last = all.is_last && b.start[axis] + b.extent[axis] == f.size(s.loop.extents[axis]);
    }
    for (int k = 0; k < s.operands(); ++k) place_for_routine(f, f.p.operand(s, k), b, operands[k]);
    if (result_extent > 0) code.run(&all);
}

}  // namespace kiln::KILN_DETAIL
