#pragma once

#include "kiln/cpu/routine/foreign.hpp"
#include "kiln/cpu/routine/scatter.hpp"
#include "kiln/cpu/routine/sort.hpp"
#include "kiln/simd/dispatch.hpp"

namespace kiln::KILN_DETAIL {

/// The code of a routine's stage, for its element types and the best instruction set.
template <class Program, int Stage>
routine_code routine_of() {
    constexpr stage s = Program::lists.stages[Stage];
    constexpr routine_call call = s.routine;
    if constexpr (call.code == ir::opcode::foreign) {
        constexpr foreign_function own = Program::module.foreign[call.option];
        return {foreign_block, own};
    } else if constexpr (call.code == ir::opcode::scatter) {
        constexpr bool adds = call.option != 0;
        constexpr element update = s.loop.element,
                          place = Program::lists.buffers[Program::lists.operand(s, 0).buffer].type.element;
        return {with_best_isa([]<class Isa>(Isa) { return &scatter_block<update, place, adds, Isa>; })};
    } else {
        constexpr element key = s.loop.element;
        constexpr bool gives_positions = call.code == ir::opcode::argsort;
        return {with_best_isa([]<class Isa>(Isa) { return &sort_block<key, gives_positions, Isa>; })};
    }
}

}  // namespace kiln::KILN_DETAIL
