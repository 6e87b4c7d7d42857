// What is known of each value, for the choice of what to store.
#pragma once

#include "kiln/ir/builder.hpp"
#include "kiln/schedule/cost_model.hpp"
#include "kiln/schedule/integer_range.hpp"

namespace kiln::KILN_DETAIL {

struct value_facts {
    axis_set varying = 0;   // along the other axes, all elements are equal
    axis_set bordered = 0;  // computing it applies a border along these
    axis_set gathered = 0;  // and a `repeat` or a `take` along these
    bool is_taken = false;  // One of those is a `take`.
    int cost = 1;           // of computing it from stored values
    bool is_stored = false;
    bool is_whole = false;  // and never a tile at a time
    bool follows_reduction = false;
    bool mixes_channels = false;  // computing it treats a pixel's channels unalike
    bool picks_channel = false;   // and is possible only for one given channel at a time
    bool counts = false;          // computing it reads the loop's index
    bool looks_up = false;
    bool picks_rows = false;      // of a table, which only a stage that steps evenly along them can do
    bool reshapes_tiles = false;  // unless a later user needs its source whole
    bool keeps_type = false;      // in memory, even if its range would fit a narrower one
    bool is_stencil = false;      // It is stored, and computing it applies a border.
    bool is_slid = false;         // It is part of a filter down the rows that one along them reads.
    integer_range range = {};
    bool is_irregular = false;  // computing it reads memory at positions that are not evenly spaced
    bool gathers_columns =
        false;                // and those are staged, in blocks that shrink with each such load of a stage
    bool is_in_step = false;  // of a loop that is one stage, so it is never stored
    bool is_product = false;  // a sum that is computed in blocks, as a matrix product
    bool is_idle = false;     // a sum, as in `stage`
    bool is_summary = false;  // or is computed from one: see split_summary.hpp
    bool sums_areas = false;  // a running sum that takes the one under it into its stage
    int plane_axis = none;    // an outer axis that a transpose has made of a pixel's channels
    // Whether it is a stored value seen through views that keep every axis, and the constant that they pad
    // with.
    bool is_plain = true;
    bool has_fill = false;
    word fill = 0;
    index checked_when = 0;  // of an index check's key, as in `index_check`; else 0
};

/// A product is recomputed if its factors have other users too: storing the factors then takes fewer buffers.
constexpr bool has_shared_factors(ir::operation op, const list<value_facts>& facts) {
    if (op.code() != ir::opcode::multiply) return false;
    for (int i = 0; i < 2; ++i) {
        ir::operand other = op.source(i).first_use();
        while (other && other.owner() == op) other = other.next_use();
        if (!other && facts[op.source(i).id()].cost > 1) return false;
    }
    return true;
}

/// A stepped slice of a computed value is stored in its stead, so that what it skips is never computed.
constexpr bool may_be_stored_for_cost(ir::operation op, const value_facts& own) {
    if (!op || own.is_stored) return false;
    if (op.code() == ir::opcode::slice)
        return !own.is_plain && own.cost > 1 && distance_from_zero(op.attribute(2)) > 1;
    // Narrow integers are as quick to widen as wide ones are to load.
    if (op.code() == ir::opcode::cast && own.cost <= 2 && is_integer(op.result().element()) &&
        is_integer(op.source(0).element()))
        return false;
    return ir::is_pointwise(op.code());
}

}  // namespace kiln::KILN_DETAIL
