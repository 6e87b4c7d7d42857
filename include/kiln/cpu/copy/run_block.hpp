// Runs a stage's body on one block, with whatever staging its operands need.
#pragma once

#include "kiln/cpu/copy/staging.hpp"
#include "kiln/emit/call_loops.hpp"
#include "kiln/util/bookkeeping.hpp"

KILN_BEGIN_BOOKKEEPING

namespace kiln::KILN_DETAIL {

/// Staged blocks should stay in the first-level cache, beside the data that is read in place.
inline constexpr index staging_bytes = 20 * 1024;

inline bool is_repeated(const loop_order& loops, int k) {
    return k < loops.s.loads && !loops.s.is_stencil && loops.channel == none &&
           !loops.is_irregular(k, loops.column) && loops.stride(k, loops.column) == 0;
}

/// Whether every block of the operand is staged at its full width.
inline bool is_always_staged(const loop_order& loops, int k) {
    const placed_operand& o = loops.operands[k];
    const bool feeds_loop = loops.s.kind == stage_kind::map || !loops.s.is_copy;  // which can repeat a vector
    if (k >= loops.s.loads && loops.s.kind != stage_kind::map) return !loops.s.is_copy;
    if (feeds_loop && (o.operand->is_uniform || is_repeated(loops, k))) return false;
    if (o.is_dropped || loops.is_irregular(k, loops.channel)) return true;
    if (loops.is_irregular(k, loops.column) && has_axis(o.operand->scattered, loops.column)) return true;
    return (loops.extent(loops.column) + o.operand->column_span > 1 &&
            loops.stride(k, loops.column) != loops.pixel_bytes(k)) ||
           (loops.channels(k) > 1 && loops.channel_stride(k) != o.bytes);
}

/// The most staging memory that a block takes: `(rows * per_row + extra) * columns + rows * per_row_fixed +
/// fixed`.
class staging_need {
public:
    /// With `reduces_in_loop`, at most the ragged ends of a reduction's terms are stored.
    explicit staging_need(const loop_order& loops, bool reduces_in_loop = false)
        : lanes_(loops.s.wide.lanes) {
        for (int k = 0; k < loops.s.operands(); ++k) {
            const placed_operand& o = loops.operands[k];
            const index pixel = loops.pixel_bytes(k);
            const bool always = is_always_staged(loops, k);
            has_staged_operand = has_staged_operand || always;
            const bool is_load = k < loops.s.loads;
            const bool may_repeat = is_load && (is_repeated(loops, k) || o.irregular != 0) &&
                                    !o.operand->is_uniform && !loops.is_scalar_along(k, loops.column);
            const bool is_wide = is_load ? always || o.irregular != 0 : always && !reduces_in_loop;
            if (!always && !is_wide && !may_repeat) continue;
            const index slack = line_bytes + pixel * (is_wide ? o.operand->column_span : lanes_);
            const bool is_one_row = is_load && loops.row != none && !loops.is_irregular(k, loops.row) &&
                                    loops.stride(k, loops.row) == 0;
            const index further_rows = is_one_row ? 1 : o.operand->row_span;
            fixed_ += slack * further_rows, per_column_ += is_wide ? pixel * further_rows : 0;
            if (!is_one_row) fixed_per_row_ += slack, per_point_ += is_wide ? pixel : 0;
        }
    }

    index bytes(index rows, index columns) const {
        return (rows * per_point_ + per_column_) * greater_of(columns, lanes_) + rows * fixed_per_row_ +
               fixed_;
    }
    /// A multiple of `unit`, and at least that.
    index columns_for(index rows, index unit) const {
        if (per_point_ + per_column_ == 0) return endless;
        const index room = staging_bytes - lesser_of(rows * fixed_per_row_ + fixed_, staging_bytes / 2);
        return greater_of(room / (rows * per_point_ + per_column_) / unit, 1) * unit;
    }
    index rows_for(index columns) const {
        const index each = per_point_ * greater_of(columns, lanes_) + fixed_per_row_;
        return each == 0 ? endless : greater_of(staging_bytes / each, 1);
    }

    bool has_staged_operand = false;

private:
    index lanes_;  // a repeated vector takes this many columns
    index per_point_ = 0, per_column_ = 0, fixed_per_row_ = 0, fixed_ = 0;
};

class block_runner {
public:
    /// Calls `use(runner)` with a runner whose memory is on this function's stack.
    template <class Use>
    [[gnu::noinline]] static void with(const loop_order& loops, index arena_bytes, const Use& use) {
        const auto count = static_cast<std::size_t>(loops.s.operands());
        auto* const operands =
            static_cast<block_operand*>(__builtin_alloca(2 * count * sizeof(block_operand)));
        auto* const arena =
            static_cast<std::byte*>(__builtin_alloca_with_align(arena_bytes + 1, 8 * line_bytes));
        block_runner runner(loops, operands, arena);
        use(runner);
    }

    /// Computes the block and stores it.
    void store(const block_place& place, store_mode how) {
        const stage& s = loops_.s;
        if (s.is_copy) {
            if (!loops_.operands[1].is_dropped)
                operand_patch(loops_, 0, place).copy_to(operand_patch(loops_, 1, place));
            return;
        }
        std::byte* arena = fetch(place);
        const std::byte* const first_staged = arena;
        bool is_aligned = true;
        for (int k = s.loads; k < s.operands(); ++k) {
            const operand_patch patch(loops_, k, place);
            operands_[k] =
                patch.is_dense() && !loops_.operands[k].is_dropped ? patch.in_place() : patch.reserve(arena);
            const auto bits =
                reinterpret_cast<std::uintptr_t>(operands_[k].data) | (place.rows > 1 ? operands_[k].row : 0);
            is_aligned = is_aligned && bits % line_bytes == 0;
        }
        call_loops(
            loops_, operands_, place.rows, place.columns,
            arena != first_staged || (how == store_mode::streamed && !is_aligned) ? store_mode::cached : how);
        for (int k = s.loads; k < s.operands() && arena != first_staged; ++k)
            if (const operand_patch patch(loops_, k, place);
                !patch.is_dense() && !loops_.operands[k].is_dropped)
                patch.stage_out(operands_[k]);
    }

    /// Computes the block, and combines each of its rows with the totals.
    void combine_rows(const block_place& place, std::byte* totals) {
        fetch(place);
        operands_[loops_.s.loads] = {totals, 0, 1};
        call_loops(loops_, operands_, place.rows, place.columns, store_mode::combined);
    }

    /// Computes the block for a reduction, and says where it is. If there are `totals`, whole wide steps of
    /// each row are reduced to them at once, and `place` is left with the other columns.
    block_operand values(block_place& place, std::byte* totals = nullptr, bool is_first = false) {
        if (loops_.s.is_copy) {
            std::byte* arena = arena_;
            operand_patch patch(loops_, 0, place);
            return patch.is_dense() ? patch.in_place() : patch.stage_in(arena);
        }
        const int k = loops_.s.loads;
        std::byte* const arena = fetch(place);
        if (const index wide = place.columns & -index{loops_.s.wide.lanes}; totals != nullptr && wide > 0) {
            operands_[k].data = totals;
            const block b{
                operands_, place.rows, wide, loops_.f.id_of(loops_.s), false, loops_.f.memory_use.prefetches};
            loops_.f.code_of(loops_.s).reduce_wide(&b, is_first);
            for (int i = 0; i < k; ++i) operands_[i].data += wide * operands_[i].step * loops_.pixel_bytes(i);
            place.columns -= wide;
        }
        operands_[k] = {arena, round_up(place.columns * loops_.operands[k].bytes, line_bytes), 1};
        if (place.columns > 0) call_loops(loops_, operands_, place.rows, place.columns, store_mode::cached);
        return operands_[k];
    }

private:
    block_runner(const loop_order& loops, block_operand* operands, std::byte* arena)
        : loops_(loops), operands_(operands), arena_(arena) {}

    /// Returns the arena's unused rest.
    [[gnu::noinline]] std::byte* fetch(const block_place& place) {
        const stage& s = loops_.s;
        std::byte* arena = arena_;
        for (int k = 0; k < s.loads; ++k) {
            if (loops_.operands[k].operand->is_uniform) {
                operands_[k] = loops_.uniform(k);
                continue;
            }
            operand_patch patch(loops_, k, place);
            if (loops_.is_scalar_along(k, loops_.column))
                operands_[k] = patch.in_place(0);
            else if (patch.is_dense())
                operands_[k] = patch.in_place();
            else if (patch.repeats_columns() && !s.is_stencil && loops_.channel == none)
                operands_[k] = patch.stage_repeated(arena, s.wide.lanes);
            else
                operands_[k] = patch.stage_in(arena);
        }
        return arena;
    }

    const loop_order& loops_;
    block_operand* operands_;  // the block's, then room for those of a part of it
    std::byte* arena_;
};

}  // namespace kiln::KILN_DETAIL

KILN_END_BOOKKEEPING
