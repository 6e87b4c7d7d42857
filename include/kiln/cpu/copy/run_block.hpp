// Runs a nest's loop on one block, after staging each operand that the loop cannot reach where it lies.
#pragma once

#include "kiln/cpu/copy/staging.hpp"
#include "kiln/cpu/prefetch.hpp"
#include "kiln/util/bookkeeping.hpp"

KILN_BEGIN_BOOKKEEPING

namespace kiln::KILN_DETAIL {

/// A nest's operands over a box.
struct placed_nest : loop_order {
    int id;
    const nest& n;
    const loop& l;

    placed_nest(const frame& in, int nest, const box& b, placed_operand* placed)
        : loop_order(in, in.p.stages[in.code.lowered.nests[nest].stage], b, placed),
          id(nest),
          n(in.code.lowered.nests[nest]),
          l(in.code.lowered.loop_of(nest)) {
        for (int k = 0; k < l.loads + l.stores; ++k)
            add(s, k, b).step = s.is_copy ? 1 : f.code.lowered.operand(l, k).step;
    }

    access how(int k) const { return f.code.lowered.operand(l, k).how; }

    /// For an operand that the loop does not step through.
    void set_unmoving(int k, block_operand& place) const {
        const int buffer = operands[k].operand->buffer;
        place.data = operands[k].data;
        if (operands[k].operand->is_table)
            place.entry_stride = f.memories[buffer].strides[0], place.last_entry = f.extent(buffer, 0) - 1;
    }

    /// Says how a map may store.
    void set_stores(block& options) const {
        const int buffer = operands[s.loads].operand->buffer;
        options.streams = f.memory_use.streams && f.p.buffers[buffer].kind == buffer_kind::result;
        options.may_repeat = may_store_twice(f.p.buffers[buffer], buffer, f.memory_use);
    }

    /// Whether every block of the operand is staged at its full width.
    bool is_always_staged(int k) const {
        const placed_operand& o = operands[k];
        if (how(k) < access::dense) return false;
        if (o.is_dropped || is_irregular(k, channel)) return true;
        if (is_irregular(k, column) && has_axis(o.operand->scattered, column)) return true;
        if (how(k) == access::spaced && channel == none) return false;
        return (extent(column) + o.operand->column_span > 1 && stride(k, column) != column_bytes(k)) ||
               (channels(k) > 1 && channel_stride(k) != o.bytes);
    }
};

/// The most staging memory that a block takes.
class staging_need {
public:
    [[gnu::noinline]] staging_need(const placed_nest& loops, index budget) : budget_(budget) {
        for (int k = 0; k < loops.placed; ++k) {
            const placed_operand& o = loops.operands[k];
            const bool always = loops.is_always_staged(k);

            if (!always && (o.irregular == 0 || loops.how(k) < access::scalar)) continue;
            const index pixel =
                loops.how(k) == access::scalar ? 0 : distance_from_zero(loops.column_bytes(k));
            const index slack = line_bytes + pixel * o.operand->column_span;
            const bool is_one_row = k < loops.s.loads && loops.row != none &&
                                    !loops.is_irregular(k, loops.row) && loops.stride(k, loops.row) == 0;
            const index further_rows = is_one_row ? 1 : o.operand->row_span;
            fixed_ += slack * further_rows, per_column_ += pixel * further_rows;
            if (!is_one_row) per_row_ += slack, per_point_ += pixel;
        }
    }

    index bytes(index rows, index columns) const {
        return (rows * per_point_ + per_column_) * columns + rows * per_row_ + fixed_;
    }

    /// A multiple of `unit`, and at least that.
    index columns_for(index rows, index unit) const {
        if (per_point_ + per_column_ == 0) return endless;
        const index room = budget_ - lesser_of(rows * per_row_ + fixed_, budget_ / 2);
        return greater_of(room / (rows * per_point_ + per_column_) / unit, 1) * unit;
    }

    index rows_for(index columns) const {
        const index each = per_point_ * columns + per_row_;
        const index room = budget_ - lesser_of(per_column_ * columns + fixed_, budget_ / 2);
        return each == 0 ? endless : greater_of(room / each, 1);
    }

private:
    index budget_;
    index per_point_ = 0, per_column_ = 0, per_row_ = 0, fixed_ = 0;
};

class block_runner {
public:
    /// Calls `use(runner)` with a runner whose memory is on this function's stack. A block's rows are the
    /// loop's level `row_level`.
    template <class Use>
    [[gnu::noinline]] static void with(const placed_nest& loops, int row_level, index arena_bytes,
                                       const Use& use) {
        const auto count = static_cast<std::size_t>(loops.l.operands());
        const std::size_t stride_bytes = count * loops.l.levels() * sizeof(index);
        auto* const places = static_cast<block_operand*>(__builtin_alloca(count * sizeof(block_operand)));
        auto* const strides = static_cast<index*>(__builtin_alloca(stride_bytes));
        auto* const arena =
            static_cast<std::byte*>(__builtin_alloca_with_align(arena_bytes + 1, 8 * line_bytes));
        __builtin_memset(strides, 0, stride_bytes);
        block_runner runner(loops, row_level, places, strides, arena);
        use(runner);
    }

    /// Sets where one of the loop's operands lies in the next block.
    void set(int k, std::byte* data, index row, index step) {
        places_[k].data = data, row_strides_[k] = row, column_strides_[k] = step;
    }

    /// Runs the loop on operands that are set.
    void call(index rows, index columns) {
        extents_[row_level_] = rows, extents_[loops_.l.column_level()] = columns;

        loops_.f.code.loops[loops_.n.loop].run(&options);
    }

    /// Any totals are set.
    [[gnu::noinline]] void run(const block_place& place) {
        const loop& l = loops_.l;
        std::byte* arena = arena_;
        for (int k = 0; k < l.loads; ++k) fetch(k, place, arena);
        const std::byte* const first_staged = arena;
        for (int k = l.loads; k < loops_.placed; ++k) {
            const operand_patch patch(loops_, k, place);
            set(k, can_use(k, patch) ? patch.in_place() : patch.reserve(arena));
        }
        const bool streams = options.streams;
        options.streams = streams && arena == first_staged;
        call(place.rows, place.columns * options.channels);
        options.streams = streams;
        for (int k = l.loads; k < loops_.placed && arena != first_staged; ++k)
            if (const operand_patch patch(loops_, k, place);
                !can_use(k, patch) && !loops_.operands[k].is_dropped)
                patch.stage_out({places_[k].data, row_strides_[k], column_strides_[k]});
    }

    block options;

private:
    block_runner(const placed_nest& loops, int row_level, block_operand* places, index* strides,
                 std::byte* arena)
        : options{places, extents_, strides, loops.extent(loops.channel), loops.f.memory_use.prefetches},
          loops_(loops),
          row_level_(row_level),
          places_(places),
          row_strides_(strides + row_level * loops.l.operands()),
          column_strides_(strides + loops.l.column_level() * loops.l.operands()),
          arena_(arena) {
        for (int level = 0; level < loops.l.levels(); ++level) extents_[level] = 1;
        if (!options.prefetches) return;
        int axes[most_levels];
        for (int& axis : axes) axis = none;
        axes[row_level] = loops.row, axes[loops.l.column_level()] = loops.column;
        extents_[loops.l.column_level()] = loops.extent(loops.column) * options.channels;
        for (int k = 0; k < loops.placed; ++k)
            set(k, nullptr, loops.stride(k, loops.row), loops.stride(k, loops.column));
        aim_prefetches(loops.f, loops.id, axes, options, places_);
    }

    void set(int k, const laid_rows& rows) { set(k, rows.data, rows.row, rows.step); }

    bool can_use(int k, const operand_patch& patch) const {
        if (loops_.operands[k].is_dropped) return false;
        return loops_.how(k) == access::spaced && loops_.channel == none ? patch.is_regular()
                                                                         : patch.is_dense();
    }

    void fetch(int k, block_place place, std::byte*& arena) {
        const access how = loops_.how(k);
        if (how <= access::rows) loops_.set_unmoving(k, places_[k]);
        if (how <= access::table) return;
        if (how <= access::position)
            return set(k, loops_.address(k, place.at), loops_.stride(k, loops_.row),
                       loops_.stride(k, loops_.column));
        if (how == access::scalar) place.columns = 1;
        operand_patch patch(loops_, k, place);
        if (how == access::scalar) patch.drop_channels();
        set(k, can_use(k, patch) ? patch.in_place() : patch.stage_in(arena));
    }

    const placed_nest& loops_;
    int row_level_;
    block_operand* places_;
    index *row_strides_, *column_strides_;
    std::byte* arena_;
    index extents_[most_levels];
};

}  // namespace kiln::KILN_DETAIL

KILN_END_BOOKKEEPING
