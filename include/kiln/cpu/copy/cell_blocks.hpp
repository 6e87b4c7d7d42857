// Whatever an odd operand does within one cell, it does in all. So many cells are staged end to end, and the
// loop takes them as one long row.
#pragma once

#include <new>

#include "kiln/cpu/copy/cell_pattern.hpp"
#include "kiln/cpu/copy/cell_shape.hpp"
#include "kiln/cpu/copy/run_block.hpp"

KILN_BEGIN_BOOKKEEPING

namespace kiln::KILN_DETAIL {

class cell_blocks {
public:
    /// A `copy_code::cells`.
    static bool run(placed_nest& loops, const partial_totals& partial, block_call call) {
        const cell_shape cell(loops.f, loops.id);
        if (cell.along == none) return false;
        cell_blocks blocks(loops, cell, partial);
        return blocks.suits_operands() && blocks.choose_block() && blocks.run_all(call);
    }

private:
    cell_blocks(placed_nest& loops, const cell_shape& cell, const partial_totals& partial)
        : loops_(loops),
          l_(loops.l),
          cell_(cell),
          partial_(partial),
          count_(loops.l.operands()),
          column_(loops.n.axes[loops.l.column_level()]) {
        loops.column = column_;
    }

    bool is_map() const { return l_.form == loop_form::map; }
    bool is_in_memory(int k) const { return loops_.how(k) >= access::scalar; }

    axis_set axes_of(int k) const {
        return loops_.how(k) == access::scalar && !loops_.s.is_copy ? cell_.axes & ~only_axis(column_)
                                                                    : cell_.axes;
    }

    /// The stride that an operand has once it is staged.
    index dense_stride(int k, int axis) const {
        if (axis != cell_.along && !has_axis(axes_of(k), axis)) return 0;
        index stride = index{loops_.operands[k].bytes} * loops_.operands[k].step;
        while (++axis <= column_) stride *= has_axis(axes_of(k), axis) ? loops_.extent(axis) : 1;
        return stride;
    }

    bool is_dense(int k) const {
        bool is_so = loops_.operands[k].irregular == 0 && !loops_.operands[k].is_dropped;
        for (int axis = cell_.along; axis <= column_ && is_so; ++axis)
            is_so = loops_.extent(axis) == 1 || loops_.stride(k, axis) == dense_stride(k, axis);
        return is_so;
    }

    /// A map has other copies, which are better unless it can become one row.
    bool suits_map(int k) const {
        const placed_operand& o = loops_.operands[k];
        if (k >= l_.loads) return is_dense(k);
        return loops_.how(k) != access::position &&
               (!loops_.is_irregular(k, cell_.along) ||
                (!has_axis(o.operand->scattered, cell_.along) &&
                 loops_.f.extent(o.operand->buffer, o.buffer_axis[cell_.along]) >= least_parted_rows));
    }

    /// Whether the cells are pixels that every load takes as they lie. Those are gathered many rows at a
    /// time.
    bool has_whole_pixels() const {
        bool are_whole = cell_.axes == only_axis(column_) && cell_.elements <= most_channels &&
                         loops_.f.code.copies.permute != nullptr;
        for (int k = 0; k < l_.loads && are_whole; ++k)
            are_whole = !is_in_memory(k) || (!loops_.is_irregular(k, column_) &&
                                             loops_.stride(k, column_) == loops_.operands[k].bytes);
        return are_whole;
    }

    bool suits_operands() const {
        for (int k = 0; k < loops_.placed; ++k)
            if (loops_.how(k) == access::rows || (is_map() && !suits_map(k)) ||
                (k >= l_.loads && loops_.is_always_staged(k)))
                return false;
        if (!is_map()) return true;
        // A copy of dense cells may be onto themselves.
        const bool has_work = loops_.s.is_copy ? is_in_memory(0) && !is_dense(0) : !loops_.n.pins_rows;
        return has_work && !has_whole_pixels();
    }

    /// Of a whole cell, whatever the box holds of it.
    index staged_elements(int k) const {
        return cell_.elements * distance_from_zero(loops_.operands[k].step);
    }

    index pattern_bytes(int k) const {
        return index{sizeof(cell_pattern)} +
               cell_pattern::room_for(staged_elements(k), loops_.operands[k].bytes);
    }

    /// Chooses how many cells a block has, and returns whether any fit the stack.
    bool choose_block() {
        for (int k = 0; k < l_.loads; ++k)
            if (is_in_memory(k))
                cell_bytes_ += staged_elements(k) * loops_.operands[k].bytes,
                    pattern_bytes_ += pattern_bytes(k);
        const index budget = is_map() ? lesser_of(most_staging_bytes, loops_.f.stack_room) - pattern_bytes_ -
                                            l_.loads * line_bytes
                                      : reduction_staging_bytes;
        most_cells_ = budget / greater_of(cell_bytes_, 1);
        return most_cells_ > 0 && pattern_bytes_ <= most_pattern_bytes;
    }

    [[gnu::noinline]] bool run_all(block_call call) {
        const auto count = static_cast<std::size_t>(count_);
        patterns_ = static_cast<cell_pattern**>(__builtin_alloca(count * sizeof(cell_pattern*)));
        if (!find_patterns(static_cast<std::byte*>(__builtin_alloca(pattern_bytes_ + 1)))) return false;
        places_ = static_cast<block_operand*>(__builtin_alloca(count * sizeof(block_operand)));
        strides_ = static_cast<index*>(__builtin_alloca(count * l_.levels() * sizeof(index)));
        for (int axis = cell_.along - 1; is_map() && axis >= 0 && loops_.absorb(axis, cell_.along);) --axis;
        most_cells_ = loops_.s.is_copy ? loops_.extent(cell_.along)
                                       : lesser_of(most_cells_, loops_.extent(cell_.along));
        const index staged = loops_.s.is_copy ? 0 : most_cells_ * cell_bytes_ + l_.loads * line_bytes;
        arena_ = static_cast<std::byte*>(__builtin_alloca_with_align(staged + 1, 8 * line_bytes));
        lay_out_levels();
        loops_.row = none, loops_.column = cell_.along;
        index at[max_rank] = {};
        walk(
            cell_.along, loops_.whole.extent, [&](int axis, index by) { at[axis] += by; },
            [&](const index*) {
                const index all = loops_.extent(cell_.along);
                for (index first = 0; first < all; first += most_cells_) {
                    at[cell_.along] = first;
                    run_block({at, 1, lesser_of(most_cells_, all - first)}, call);
                }
            });
        return true;
    }

    /// Returns false, having changed nothing, if a map is better off with the copies of planes and pixels.
    bool find_patterns(std::byte* room) {
        for (int k = 0; k < count_; ++k) {
            patterns_[k] = nullptr;
            if (k >= l_.loads || !is_in_memory(k) || is_dense(k)) continue;
            const placed_operand& o = loops_.operands[k];
            patterns_[k] = new (room) cell_pattern(loops_, k, axes_of(k), room + sizeof(cell_pattern));
            room += pattern_bytes(k);
            const index stride = loops_.stride(k, cell_.along);
            if (!patterns_[k]->plan_permutes(loops_.f.code.copies, o.step < 0 ? -stride : stride) &&
                is_map() && (cell_.elements <= most_channels || !patterns_[k]->is_compact()))
                return false;
        }
        for (int k = 0; k < l_.loads; ++k)
            if (patterns_[k] != nullptr) loops_.operands[k].irregular &= ~cell_.axes;
        return true;
    }

    index total_bytes(int k) const {
        return bytes_of(loops_.f.p.carried[loops_.s.first_carried + k - loops_.placed].type);
    }

    index stride_in_block(int k, int axis) const {
        if (axis == none) return 0;
        if (k >= loops_.placed)
            return has_axis(loops_.s.reduced, axis) ? 0 : partial_.steps[axis] * total_bytes(k);
        return k < l_.loads && is_in_memory(k) ? dense_stride(k, axis) : loops_.stride(k, axis);
    }

    void lay_out_levels() {
        for (int level = 0; level < l_.levels(); ++level) {
            const int axis = loops_.n.axes[level];
            if (axis == cell_.along) cells_level_ = level;
            extents_[level] = axis != none && has_axis(cell_.axes, axis) ? loops_.extent(axis) : 1;
            for (int k = 0; k < count_; ++k) strides_[level * count_ + k] = stride_in_block(k, axis);
        }
        if (!loops_.n.pins_rows) merge_levels(0, l_.kept);
        // Whether terms on both sides of a kept axis merge would depend on how threads share that.
        const axis_set block = cell_.axes | only_axis(cell_.along), terms = block & loops_.s.reduced;
        if (terms != 0 && ((block & ~terms & (only_axis(last_axis(terms)) - 1)) >> first_axis(terms)) == 0)
            merge_levels(l_.kept, l_.levels());
        if (l_.form != loop_form::along || cells_level_ < l_.kept || cells_level_ == l_.column_level())
            return;
        // Each run of terms takes a step, of which a total may have only so many.
        index runs = 1;
        for (int level = l_.kept; level < l_.column_level(); ++level) runs *= extents_[level];
        most_cells_ = lesser_of(most_cells_, greater_of(rounded_terms / runs, 1));
    }

    /// Makes the inner ones of these levels as long as the strides allow.
    void merge_levels(int first, int stop) {
        for (int inner = stop - 1, outer = stop - 2; outer >= first; --outer) {
            if (extents_[outer] == 1 && outer != cells_level_) continue;
            const index* const from = strides_ + outer * count_;
            bool are_one = inner != cells_level_;
            for (int k = 0; k < count_ && are_one; ++k)
                are_one = can_merge(from[k], strides_[inner * count_ + k], extents_[inner]);
            const index extent = std::exchange(extents_[outer], 1);
            if (!are_one) --inner;
            extents_[inner] *= extent;
            for (int k = 0; k < count_ && !are_one; ++k) strides_[inner * count_ + k] = from[k];
            if (outer == cells_level_) cells_level_ = inner;
        }
    }

    /// Returns where the loop finds the first cell.
    std::byte* stage(int k, const block_place& place, std::byte* to) const {
        const operand_patch patch(loops_, k, place);
        const patch_lines& p = patch.lines();
        const index cell = patterns_[k]->cell_bytes();
        const bool is_reversed = loops_.operands[k].step < 0;
        for (index x = 0; x < place.columns;) {
            const stretch s = p.stretch_at(p.columns, x);
            const index first = s.offset + (is_reversed ? (s.count - 1) * s.stride : 0);
            patterns_[k]->copy(loops_.f, to + (is_reversed ? place.columns - x - s.count : x) * cell,
                               s.is_outside || p.data == p.fill() ? nullptr : p.data + first,
                               is_reversed ? -s.stride : s.stride, s.count);
            x += s.count;
        }
        return is_reversed ? to + (place.columns * cell - p.bytes) : to;
    }

    void run_block(const block_place& place, block_call call) {
        if (loops_.s.is_copy) return static_cast<void>(stage(0, place, loops_.address(1, place.at)));
        std::byte* arena = arena_;
        for (int k = 0; k < loops_.placed; ++k) {
            if (loops_.how(k) <= access::table) {
                loops_.set_unmoving(k, places_[k]);
            } else if (patterns_[k] == nullptr) {
                places_[k].data = loops_.address(k, place.at);
            } else {
                places_[k].data = stage(k, place, arena);
                arena += round_up(place.columns * patterns_[k]->cell_bytes(), line_bytes);
            }
        }
        for (int k = loops_.placed; k < count_; ++k)
            places_[k].data =
                partial_.address(k - loops_.placed, total_bytes(k), place.at, loops_.whole.rank);
        index extents[most_levels];
        for (int level = 0; level < l_.levels(); ++level) extents[level] = extents_[level];
        extents[cells_level_] *= place.columns;
        call(loops_, places_, extents, strides_);
    }

    placed_nest& loops_;
    const loop& l_;
    const cell_shape& cell_;
    const partial_totals& partial_;
    int count_, column_;
    int cells_level_ = none;  // whose extent grows with the cells of a block
    index most_cells_ = 0, pattern_bytes_ = 0, cell_bytes_ = 0;
    cell_pattern** patterns_ = nullptr;  // null for an operand that is read where it lies
    block_operand* places_ = nullptr;
    std::byte* arena_ = nullptr;
    index* strides_ = nullptr;
    index extents_[most_levels] = {};
};

}  // namespace kiln::KILN_DETAIL

KILN_END_BOOKKEEPING
