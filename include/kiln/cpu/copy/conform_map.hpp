// Cuts a map whose operands do not conform into blocks that are small enough to stage.
#pragma once

#include "kiln/cpu/copy/run_block.hpp"
#include "kiln/util/bookkeeping.hpp"

KILN_BEGIN_BOOKKEEPING

namespace kiln::KILN_DETAIL {

class map_blocks {
public:
    /// Unless the nest pins its rows, its axes are sorted and merged.
    explicit map_blocks(placed_nest& loops)
        : loops_(loops),
          s_(loops.s),
          wide_rows_(loops.l.wide.rows),
          unit_(greater_of(loops.l.wide.lanes, 16)),
          budget_(lesser_of(most_staging_bytes, loops.f.stack_room)) {}

    /// Returns none when it is done. Else it has done nothing, and the box is better cut `inside` that axis.
    [[gnu::noinline]] int run(index& inside) {
        const bool transposes = choose_axes();
        if (const int axis = outer_axis_with_border(inside); axis != none) return axis;
        const staging_need need(loops_, budget_);
        choose_block(need, transposes);
        if (s_.is_copy) return for_each_block([&](const block_place& place) { copy(place); }), none;
        block_runner::with(loops_, loops_.l.row_level(), need.bytes(rows_, columns_),
                           [&](block_runner& runner) {
                               loops_.set_stores(runner.options);
                               for_each_block([&](const block_place& place) { runner.run(place); });
                           });
        return none;
    }

private:
    /// Blocks take such an axis one index at a time. Between its borders it may merge with their rows or
    /// columns.
    int outer_axis_with_border(index& inside) const {
        const axis_set in_block =
            axis_or_none(loops_.row) | axis_or_none(loops_.column) | axis_or_none(loops_.channel);
        for (int k = 0; k < s_.loads && (!loops_.n.pins_rows || s_.is_copy); ++k) {
            const placed_operand& o = loops_.operands[k];
            const int axis = last_axis(o.irregular & ~o.operand->scattered & ~in_block);
            if (loops_.extent(axis) < 2 * few_rows) continue;
            inside = locate_slots(loops_.f, *o.operand, o.buffer_axis[axis], loops_.whole.start[axis]).length;
            if (inside < loops_.extent(axis)) return axis;
        }
        return none;
    }

    template <class F>
    void for_each_block(const F& f) {
        index extents[max_rank];
        for (int i = 0; i < loops_.count; ++i) {
            const int axis = loops_.axes[i];
            extents[i] = axis == loops_.row || axis == loops_.column || axis == loops_.channel
                             ? 1
                             : loops_.extent(axis);
        }
        const auto step = [&](int i, index by) { at_[loops_.axes[i]] += by; };
        walk(loops_.count, extents, step, [&](const index*) {
            for (index y = 0; y < loops_.extent(loops_.row); y += rows_)
                for (index x = 0; x < loops_.extent(loops_.column); x += columns_) f(block_at(y, x));
        });
    }

    block_place block_at(index y, index x) {
        if (loops_.row != none) at_[loops_.row] = y;
        if (loops_.column != none) at_[loops_.column] = x;
        return {at_, lesser_of(rows_, loops_.extent(loops_.row) - y),
                lesser_of(columns_, loops_.extent(loops_.column) - x)};
    }

    void copy(const block_place& place) const {
        if (loops_.operands[1].is_dropped) return;
        if (loops_.operands[0].irregular != 0 || loops_.channels(0) > 1)
            return operand_patch(loops_, 0, place).copy_to(operand_patch(loops_, 1, place));
        const block_move move{loops_.address(1, place.at),
                              loops_.stride(1, loops_.row),
                              loops_.stride(1, loops_.column),
                              loops_.address(0, place.at),
                              loops_.stride(0, loops_.row),
                              loops_.stride(0, loops_.column),
                              place.rows,
                              place.columns};
        if (move.to != move.from || move.to_row != move.from_row || move.to_column != move.from_column)
            loops_.f.copy(loops_.operands[0].bytes, move);
    }

    /// Returns whether some operand is densest along the rows.
    bool choose_axes() {
        const nest& n = loops_.n;
        if (n.pins_rows && !s_.is_copy) {
            loops_.row = n.axes[loops_.l.row_level()], loops_.column = n.axes[loops_.l.column_level()];
            loops_.channel = n.channel_axis;
            return false;
        }
        const bool is_free = !n.pins_columns || s_.is_copy;
        loops_.column = is_free ? loops_.innermost(~0U) : n.axes[loops_.l.column_level()];
        if (loops_.column == none) return false;
        loops_.row = loops_.innermost(~only_axis(loops_.column));
        const index columns = loops_.extent(loops_.column);
        if (is_free && columns < few_rows && loops_.extent(loops_.row) < few_rows)
            take_rows_across_planes(few_rows * few_rows);
        if (is_free && columns <= most_channels && !s_.has_pixels && gathers_pixels()) {
            loops_.channel = loops_.column, loops_.column = loops_.row;
            loops_.row = loops_.innermost(~only_axis(loops_.channel) & ~only_axis(loops_.column));
            return false;
        }
        // A few channels would leave most of a vector idle, so they become the rows.
        if (is_free && columns <= most_channels && loops_.extent(loops_.row) >= 4 * columns) {
            std::swap(loops_.column, loops_.row);
            return true;
        }
        for (int k = 0; k < s_.loads; ++k) {
            if (loops_.how(k) < access::dense || !loops_.is_strided(k) || loops_.denser_axis(k) == none)
                continue;
            // A few short rows would make tiny blocks.
            if (loops_.extent(loops_.denser_axis(k)) <= most_channels && columns < least_split_columns &&
                loops_.extent(loops_.row) >= few_rows)
                continue;
            loops_.row = loops_.denser_axis(k);
            return true;
        }
        if (loops_.extent(loops_.row) * columns < least_block_elements) take_rows_across_planes(0);
        return false;
    }

    /// A block for each small plane would be mostly set-up, so a block takes one row of many: at `least` so
    /// many.
    void take_rows_across_planes(index least) {
        for (int i = 0; i < loops_.count; ++i)
            if (const int axis = loops_.axes[i];
                axis != loops_.column &&
                loops_.extent(axis) >= greater_of(least, loops_.extent(loops_.row) + 1))
                loops_.row = axis;
    }

    /// Whether the axis outside the channels is scattered or skips pixels, and the output's pixels are dense.
    bool gathers_pixels() const {
        const index bytes = loops_.operands[s_.loads].bytes;
        if (loops_.f.code.copies.irregular == nullptr || loops_.stride(s_.loads, loops_.column) != bytes ||
            loops_.stride(s_.loads, loops_.row) != loops_.extent(loops_.column) * bytes)
            return false;
        bool gathers = false;
        for (int k = 0; k < loops_.placed; ++k) {
            const placed_operand& o = loops_.operands[k];
            if (o.step != 1 || loops_.how(k) == access::position ||
                (loops_.how(k) == access::spaced && !s_.is_copy))
                return false;
            const index step = loops_.stride(k, loops_.row);
            gathers =
                gathers ||
                (loops_.is_irregular(k, loops_.row) && has_axis(o.operand->scattered, loops_.row)) ||
                (loops_.stride(k, loops_.column) == o.bytes && step != 0 &&
                 step != loops_.extent(loops_.column) * o.bytes && loops_.f.code.copies.permute != nullptr);
        }
        return gathers;
    }

    void choose_block(const staging_need& need, bool transposes) {
        const index rows = loops_.extent(loops_.row), columns = loops_.extent(loops_.column);
        bool scatters_rows = false, scatters_columns = false;
        for (int k = 0; k < s_.loads; ++k) {
            const axis_set scattered = loops_.operands[k].irregular & loops_.operands[k].operand->scattered;
            scatters_rows = scatters_rows || (loops_.row != none && has_axis(scattered, loops_.row) &&
                                              !loops_.is_always_staged(k));
            if (loops_.column != none && has_axis(scattered, loops_.column))
                scatters_columns = scatters_columns || loops_.f.code.copies.needs_offsets(loops_, k);
        }
        rows_ = rows, columns_ = columns;
        if (s_.is_copy && scatters_columns) rows_ = 32 * greater_of(512 / columns, 1);
        if (s_.is_copy || need.bytes(rows, columns) <= budget_) return;
        rows_ = need.rows_for(columns);
        if (transposes || scatters_columns)
            rows_ = greater_of(rows_, transposes ? 16 : 24);
        else if (scatters_rows && columns >= least_lone_columns)
            rows_ = 1;
        rows_ = lesser_of(greater_of(rows_ / wide_rows_, 1) * wide_rows_, rows);
        if (need.bytes(rows_, columns) > budget_)
            columns_ = lesser_of(columns, need.columns_for(rows_, unit_));
        // With many operands, even the least block that is quick may not fit the stack.
        while (need.bytes(rows_, columns_) > loops_.f.stack_room && (columns_ > 16 || rows_ > 1))
            columns_ > 16 ? columns_ = round_up(columns_ / 2, 16) : rows_ = parts_of(rows_, 2);
    }

    placed_nest& loops_;
    const stage& s_;
    index wide_rows_;
    index unit_;  // of a block's columns
    index budget_;
    index at_[max_rank] = {};
    index rows_ = 1, columns_ = 1;  // of a block
};

}  // namespace kiln::KILN_DETAIL

KILN_END_BOOKKEEPING
