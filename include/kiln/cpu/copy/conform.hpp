// The one way in which an odd operand is made to conform: a gather, or a stride that is not what
// the loop was compiled for. It is copied to the stack a block at a time, and the same loop runs on the copy.
#pragma once

#include "kiln/cpu/copy/cell_shape.hpp"
#include "kiln/cpu/copy/conform_map.hpp"

KILN_BEGIN_BOOKKEEPING

namespace kiln::KILN_DETAIL {

/// A `block_call`.
inline void call_plainly(const placed_nest& loops, block_operand* places, index* extents,
                         const index* strides) {
    block options{places, extents, strides};
    options.holds_totals = loops.l.totals > 0;
    if (loops.l.totals == 0) loops.set_stores(options);
    loops.f.code.loops[loops.n.loop].run(&options);
}

/// The same for a sum that has `cells_to_join`.
inline void call_lengthened(const placed_nest& loops, block_operand* places, index* extents,
                            const index* strides) {
    const loop& l = loops.l;
    const auto bytes = static_cast<std::size_t>(l.levels() * l.operands()) * sizeof(index);
    auto* const own = static_cast<index*>(__builtin_memcpy(__builtin_alloca(bytes), strides, bytes));
    for (int k = 0; k < l.loads; ++k)
        if (own[l.joined_level() * l.operands() + k] !=
            extents[l.column_level()] * own[l.column_level() * l.operands() + k])
            return call_plainly(loops, places, extents, strides);
    block options{.operands = places, .extents = extents, .strides = own, .holds_totals = true};
    lengthened_rows(loops.f, loops.id, options, places, extents, own).run();
}

/// A result that is smaller than the others of its stage is stored in some boxes and dropped in the rest.
/// Returns the first axis along which one ends inside the box, and leaves `inside` with how far in.
inline int axis_with_end(const frame& f, const stage& s, const box& b, index& inside) {
    for (int k = s.loads; k < s.operands() && s.has_unlike_results; ++k)
        for (int axis = 0; axis < b.rank; ++axis) {
            inside = f.extent(f.p.operand(s, k).buffer, axis) - b.start[axis];
            if (inside > 0 && inside < b.extent[axis]) return axis;
        }
    return none;
}

/// As `map_blocks::run`.
[[gnu::noinline]] inline int conform_uncut(const frame& f, int id, const box& b, index& inside) {
    const nest& n = f.code.lowered.nests[id];
    const stage& s = f.p.stages[n.stage];
    if (const int axis = axis_with_end(f, s, b, inside); axis != none) return axis;
    placed_nest loops(f, id, b,
                      static_cast<placed_operand*>(__builtin_alloca(s.operands() * sizeof(placed_operand))));
    if (f.code.copies.cells != nullptr && f.code.copies.cells(loops, {}, call_plainly)) return none;
    if (!n.pins_rows || s.is_copy) {
        loops.sort_axes(s.loads);
        if (n.pins_columns && !s.is_copy) loops.make_innermost(n.axes[loops.l.column_level()]);
        loops.merge_axes(~0U);
    }
    return map_blocks(loops).run(inside);
}

/// A `piece_runner` for a map.
[[gnu::noinline]] inline void conform_map(const frame& f, int id, const box& b,
                                          const partial_totals& unused) {
    index inside = 0;
    int axis = conform_uncut(f, id, b, inside);
    if (axis == none) return;
    for (box rest = b; axis != none; axis = conform_uncut(f, id, rest, inside)) {
        box part = rest;
        part.extent[axis] = inside;
        conform_map(f, id, part, unused);
        rest.start[axis] += inside, rest.extent[axis] -= inside;
    }
}

/// Chooses a block's rows and columns, and returns the level of the rows. Its length along a reduced axis
/// decides how terms are grouped, so that depends on nothing that a pool changes.
inline int choose_block_of_terms(placed_nest& loops, index& rows, index& columns) {
    const loop& l = loops.l;
    int level = l.form == loop_form::along ? l.row_level() : l.levels() - 1;
    if (l.form == loop_form::along && loops.n.axes[level] == none && l.reduced > 1) level = l.levels() - 2;
    loops.row = loops.n.axes[level], loops.column = loops.n.axes[l.column_level()];
    index point_bytes = 1;
    for (int k = 0; k < loops.placed; ++k)
        point_bytes += loops.how(k) >= access::dense ? loops.pixel_bytes(k) : 0;
    const auto fitting = [&](index others) {
        return greater_of(reduction_staging_bytes / point_bytes / others, 1);
    };
    const staging_need need(loops, reduction_staging_bytes);
    if (l.form != loop_form::along) {
        rows = lesser_of(lesser_of(fitting(64), 16), loops.extent(loops.row)),
        columns = need.columns_for(rows, 16);
    } else {
        columns = lesser_of(round_up(fitting(loops.row == none ? 1 : 4), 64), loops.extent(loops.column));
        rows =
            level < l.kept ? need.rows_for(columns) : lesser_of(fitting(columns + line_bytes), rounded_terms);
    }
    rows = lesser_of(rows, loops.extent(loops.row)), columns = lesser_of(columns, loops.extent(loops.column));
    return level;
}

/// Takes the kept axes before the columns into those, as far as the strides allow.
inline void merge_columns(placed_nest& loops, const partial_totals& partial) {
    const int column = loops.n.axes[loops.l.column_level()];
    for (int level = loops.l.column_level() - 1; level >= 0 && column != none; --level) {
        const int axis = loops.n.axes[level];
        if (loops.extent(axis) == 1) continue;
        if (partial.steps[axis] != partial.steps[column] * loops.extent(column) ||
            !loops.absorb(axis, column))
            return;
    }
}

/// How many terms from the start of a place need no copy, if they are one long row. That has no kept axis, so
/// no pool changes the answer.
inline index even_terms(const placed_nest& loops, const block_place& place) {
    index even = count_axes(long_axes(loops.s.loop)) == 1 ? place.columns : 0;
    for (int k = 0; k < loops.placed && even > 0; ++k) {
        if (loops.is_always_staged(k)) return 0;
        if (!loops.is_irregular(k, loops.column)) continue;
        const operand_patch patch(loops, k, place);
        const stretch first = patch.lines().stretch_at(patch.lines().columns, 0);
        even = first.is_outside || first.stride != loops.column_bytes(k) ? 0 : lesser_of(even, first.count);
    }
    return even;
}

/// Runs whole rows of terms, so many `columns` at a time where they are copied. `x` is the place's column.
inline void run_along_terms(const placed_nest& loops, block_runner& runner, const block_place& place,
                            index& x, index columns) {
    for (index count = 0; x < place.columns; x += count) {
        const index rest = place.columns - x;
        count = greater_of(lesser_of(columns, rest), even_terms(loops, {place.at, 1, rest}));
        runner.run({place.at, place.rows, count});
    }
    x = 0;
}

[[gnu::noinline]] inline void conform_terms(const frame& f, int id, const box& b,
                                            const partial_totals& partial, block_call call) {
    const stage& s = f.p.stages[f.code.lowered.nests[id].stage];
    placed_nest loops(f, id, b,
                      static_cast<placed_operand*>(__builtin_alloca(s.operands() * sizeof(placed_operand))));
    if (f.code.copies.cells != nullptr && f.code.copies.cells(loops, partial, call)) return;
    if (loops.l.form != loop_form::along) merge_columns(loops, partial);
    index rows = 1, columns = 1;
    const int row_level = choose_block_of_terms(loops, rows, columns);
    const bool runs_along = loops.l.form == loop_form::along && loops.column != none;
    index lengths[max_rank];
    for (int axis = 0; axis < b.rank; ++axis) lengths[axis] = axis == loops.row ? rows : 1;
    if (loops.column != none) lengths[loops.column] = runs_along ? loops.extent(loops.column) : columns;
    index counts[max_rank], at[max_rank] = {};
    for (int axis = 0; axis < b.rank; ++axis)
        counts[axis] = parts_of(loops.whole.extent[axis], lengths[axis]);
    const auto step = [&](int axis, index by) { at[axis] += by * lengths[axis]; };
    const auto left = [&](int axis) {
        return axis == none ? 1 : lesser_of(lengths[axis], loops.whole.extent[axis] - at[axis]);
    };
    const index arena = staging_need(loops, 0).bytes(rows, columns);
    block_runner::with(loops, row_level, arena, [&](block_runner& runner) {
        runner.options.holds_totals = true;
        walk(b.rank, counts, step, [&](const index*) {
            for (int c = 0; c < s.carried; ++c) {
                const index bytes = bytes_of(f.p.carried[s.first_carried + c].type);
                const auto stride = [&](int axis) { return axis == none ? 0 : partial.steps[axis] * bytes; };
                runner.set(loops.placed + c, partial.address(c, bytes, at, b.rank), stride(loops.row),
                           stride(loops.column));
            }
            const block_place place{at, left(loops.row), left(loops.column)};
            runs_along ? run_along_terms(loops, runner, place, at[loops.column], columns) : runner.run(place);
        });
    });
}

/// A `piece_runner` for a nest with totals, which `partial` holds.
inline void conform_totals(const frame& f, int id, const box& b, const partial_totals& partial) {
    conform_terms(f, id, b, partial, call_plainly);
}

/// The same for a sum that has `cells_to_join`.
inline void conform_joined_totals(const frame& f, int id, const box& b, const partial_totals& partial) {
    conform_terms(f, id, b, partial, call_lengthened);
}

}  // namespace kiln::KILN_DETAIL

KILN_END_BOOKKEEPING
