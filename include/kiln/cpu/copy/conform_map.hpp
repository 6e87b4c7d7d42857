// Cuts the loops of a stage that stores what it computes into blocks, and runs them.
#pragma once

#include "kiln/cpu/copy/border_cuts.hpp"
#include "kiln/cpu/copy/run_block.hpp"
#include "kiln/util/bookkeeping.hpp"

KILN_BEGIN_BOOKKEEPING

namespace kiln::KILN_DETAIL {

class map_driver {
public:
    explicit map_driver(loop_order& loops)
        : loops_(loops), s_(loops.s), unit_(greater_of(s_.wide.lanes, 16)) {}

    /// Unless the stage is a stencil, its axes are sorted and merged.
    [[gnu::noinline]] void run() {
        const bool transposes = choose_axes();
        loops_.aim_prefetches();
        const staging_need need(loops_);
        choose_block(need, transposes);
        index outer[max_rank];
        for (int axis = 0; axis < loops_.whole.rank; ++axis)
            outer[axis] = axis == loops_.row || axis == loops_.column || axis == loops_.channel
                              ? 1
                              : loops_.extent(axis);
        const index tallest = rows_ + s_.wide.rows - 1;
        const index arena = s_.is_copy ? 0
                                       : lesser_of(need.bytes(tallest, loops_.extent(loops_.column)),
                                                   need.bytes(tallest, unit_) + staging_bytes * 5 / 4);
        block_runner::with(loops_, arena, [&](block_runner& runner) {
            index extents[max_rank];
            for (int i = 0; i < loops_.count; ++i) extents[i] = outer[loops_.axes[i]];
            const auto step = [&](int i, index by) { at_[loops_.axes[i]] += by; };
            const index rows = loops_.extent(loops_.row);
            const index strip = strip_rows();
            for (index row = 0; row < rows; row += strip)
                walk(loops_.count, extents, step,
                     [&](const index*) { run_rows(runner, need, {row, lesser_of(row + strip, rows)}); });
        });
        if (stores_ != store_mode::cached && !loops_.f.fences_later) loops_.f.code.fence();
    }

private:
    static constexpr index short_row = 512;  // bytes

    /// Returns whether some operand is densest along the rows.
    bool choose_axes() {
        if (s_.is_stencil) {
            loops_.row = s_.row_axis, loops_.column = s_.column_axis, loops_.channel = s_.channel_axis;
            return false;
        }
        loops_.column = loops_.innermost(~0U);
        if (loops_.column == none) return false;
        loops_.row = loops_.innermost(~only_axis(loops_.column));
        // A few channels would leave most of a vector idle, so they become the rows.
        const index columns = loops_.extent(loops_.column);
        if (columns <= most_channels && !s_.has_pixels && gathers_pixels()) {
            loops_.channel = loops_.column, loops_.column = loops_.row;
            loops_.row = loops_.innermost(~only_axis(loops_.channel) & ~only_axis(loops_.column));
            return false;
        }
        if (columns <= most_channels && loops_.extent(loops_.row) >= 4 * columns) {
            const int channels = loops_.column;
            loops_.column = loops_.row, loops_.row = channels;
            return true;
        }
        for (int k = 0; k < s_.loads; ++k) {
            if (!loops_.is_strided(k) || loops_.denser_axis(k) == none) continue;
            loops_.row = loops_.denser_axis(k);
            return true;
        }
        return false;
    }

    /// Whether the axis outside the channels is scattered or skips pixels, and the output's pixels are dense.
    bool gathers_pixels() const {
        const index bytes = loops_.operands[s_.loads].bytes;
        if (loops_.stride(s_.loads, loops_.column) != bytes ||
            loops_.stride(s_.loads, loops_.row) != loops_.extent(loops_.column) * bytes)
            return false;
        for (int k = 0; k < s_.loads; ++k) {
            const placed_operand& o = loops_.operands[k];
            if (loops_.is_irregular(k, loops_.row) && has_axis(o.operand->scattered, loops_.row)) return true;
            const index step = loops_.stride(k, loops_.row);
            if (loops_.stride(k, loops_.column) == o.bytes && step != 0 &&
                step != loops_.extent(loops_.column) * o.bytes && loops_.f.code.permute != nullptr)
                return true;
        }
        return false;
    }

    void choose_block(const staging_need& need, bool transposes) {
        const index rows = loops_.extent(loops_.row);
        const index columns = loops_.extent(loops_.column);
        bool scatters_rows = false;
        bool scatters_columns = false;
        for (int k = 0; k < s_.loads; ++k) {
            const axis_set scattered = loops_.operands[k].irregular & loops_.operands[k].operand->scattered;
            scatters_rows = scatters_rows || (loops_.row != none && has_axis(scattered, loops_.row));
            if (loops_.column != none && has_axis(scattered, loops_.column))
                scatters_columns = scatters_columns || loops_.f.parts->needs_offsets(loops_, k);
            has_borders_ = has_borders_ || loops_.operands[k].irregular != 0;
        }
        is_staged_ = need.has_staged_operand;
        // Short rows are staged whole, which is quicker than cutting off their ends.
        for (int k = 0; k < s_.loads; ++k)
            if (loops_.is_irregular(k, loops_.column) && columns * loops_.pixel_bytes(k) <= short_row)
                is_staged_ = true, has_borders_ = false;
        if (s_.is_copy) {
            rows_ = scatters_columns ? 32 * greater_of(512 / columns, 1) : rows;
            has_borders_ = false;
            return;
        }
        // Long rows go a few at a time, so that a tail finds its row still in the cache.
        const bool has_tails = columns % s_.wide.lanes != 0 &&
                               (loops_.f.memory_use.streams || !goes_back_for_tail(loops_.f, s_, columns));
        rows_ = !has_tails && !has_borders_ ? rows : greater_of((has_borders_ ? 32768 : 4096) / columns, 1);
        rows_ = lesser_of(rows_, need.rows_for(is_staged_     ? columns
                                               : has_borders_ ? lesser_of(columns, unit_)
                                                              : 0));
        if (transposes || scatters_columns)
            rows_ = greater_of(rows_, transposes ? 16 : 24);
        else if (scatters_rows && columns >= 2 * unit_)
            rows_ = 1;
        rows_ = lesser_of(greater_of(rows_ / s_.wide.rows, 1) * s_.wide.rows, rows);

        if (loops_.f.memory_use.streams) choose_stores(need, transposes);
    }

    void choose_stores(const staging_need& need, bool transposes) {
        const placed_operand& output = loops_.operands[s_.loads];
        if (loops_.f.p.buffers[output.operand->buffer].kind != buffer_kind::result ||
            is_always_staged(loops_, s_.loads))
            return;
        // Lines that several rows fill bit by bit would be flushed half empty.
        for (int k = s_.loads; k < s_.operands(); ++k)
            if (s_.wide.rows > 1 && s_.wide.lanes * loops_.operands[k].bytes < line_bytes) return;
        const index row_bytes = loops_.extent(loops_.column) * loops_.pixel_bytes(s_.loads);
        const bool keeps_alignment = rows_ == 1 || loops_.stride(s_.loads, loops_.row) % line_bytes == 0;
        const bool is_long = row_bytes >= 64 * line_bytes;
        if (keeps_alignment && (is_long || (output_address() | row_bytes) % line_bytes == 0)) {
            stores_ = store_mode::streamed;
        } else if (s_.wide.rows == 1 && !transposes && is_long) {
            stores_ = store_mode::streamed, rows_ = 1;
        } else if (can_stream_by_row(s_) && !transposes && row_bytes >= 8 * line_bytes) {
            stores_ = store_mode::streamed_by_row;
            if (!is_staged_ && !has_borders_)
                rows_ = lesser_of(parts_of(64 * 1024, row_bytes), need.rows_for(0));
        }
    }

    std::uintptr_t output_address() const {
        return reinterpret_cast<std::uintptr_t>(loops_.address(s_.loads, at_));
    }

    /// Where planes are read more than once, as by a 3-D stencil, a strip of each stays in the cache until
    /// then.
    index strip_rows() const {
        constexpr index strip_elements = 32 * 1024;
        for (int k = 1; k < s_.loads && s_.is_stencil && loops_.count > 2; ++k)
            for (int earlier = 0; earlier < k; ++earlier)
                if (loops_.operands[k].operand->buffer == loops_.operands[earlier].operand->buffer)
                    return round_up(greater_of(strip_elements / loops_.extent(loops_.column), 16), rows_);
        return loops_.extent(loops_.row);
    }

    void run_rows(block_runner& runner, const staging_need& need, interval rows) {
        const index columns = loops_.extent(loops_.column);
        index unused = 0;
        index& y = loops_.row == none ? unused : at_[loops_.row];
        index& x = loops_.column == none ? unused : at_[loops_.column];
        block_cut b{at_, 0, 0, unit_, false};
        for (index row = rows.start; row < rows.stop; row += b.rows) {
            // Too few rows for the wide loop are made up with some that are done.
            if (rows.stop - row < s_.wide.rows && rows.stop - row > 1 && rows.stop >= s_.wide.rows &&
                may_store_twice(loops_.f, s_))
                row = rows.stop - s_.wide.rows;
            y = row;
            b.rows = rows.stop - row < rows_ + s_.wide.rows ? rows.stop - row : rows_;
            if (has_borders_) loops_.f.parts->cut_rows(loops_, b);
            for (index column = 0; column < columns; column += b.columns) {
                x = column;
                b.columns = columns - column, b.is_staged = is_staged_;
                if (has_borders_) loops_.f.parts->cut_columns(loops_, b);
                if (b.is_staged && !s_.is_copy && need.bytes(b.rows, b.columns) > staging_bytes * 5 / 4)
                    b.columns = lesser_of(b.columns, need.columns_for(b.rows, unit_));
                if (stores_ == store_mode::streamed && column == 0 && columns > 4 * unit_)
                    end_where_aligned(b);
                runner.store({at_, b.rows, b.columns}, stores_);
            }
        }
    }

    void end_where_aligned(block_cut& b) const {
        const std::uintptr_t address = output_address();
        const index step = loops_.pixel_bytes(s_.loads);
        index head = 0;
        while (head < line_bytes && (address + head * step) % line_bytes != 0) ++head;
        if (head % line_bytes > 0) b.columns = lesser_of(b.columns, head);
    }

    loop_order& loops_;
    const stage& s_;
    index unit_;  // of a block's columns
    index at_[max_rank] = {};
    index rows_ = 1;
    bool is_staged_ = false, has_borders_ = false;
    store_mode stores_ = store_mode::cached;
};

}  // namespace kiln::KILN_DETAIL

KILN_END_BOOKKEEPING
