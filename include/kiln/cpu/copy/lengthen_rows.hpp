// Short rows of terms leave much of a vector idle. Where they follow one another in memory, as pixels do,
// many can be taken as one. Each of them gets totals of its own, which are merged at the end. An operand that
// all rows share is written out as many times.
#pragma once

#include "kiln/cpu/code.hpp"
#include "kiln/cpu/copy/copy_stretch.hpp"
#include "kiln/util/unrolled.hpp"

namespace kiln::KILN_DETAIL {

/// The fewest rows that fill whole vectors and a wide step.
[[gnu::always_inline]] inline index rows_to_join(const loop& l, index columns) {
    index together = greater_of(l.narrow.lanes >> __builtin_ctzll(columns), 1);
    while (together * columns < l.wide.lanes) together *= 2;
    return together;
}

/// Each dense operand's rows are adjacent, or it has one row for the whole block. The block's arrays are
/// given again, since they are changed.
class lengthened_rows {
public:
    [[gnu::always_inline]] lengthened_rows(const frame& f, int id, block& whole, block_operand* places,
                                           index* extents, index* strides)
        : loop_(f.code.lowered.loop_of(id)),
          code_(f.code.loops[f.code.lowered.nests[id].loop]),
          operands_(&f.code.lowered.operand(loop_, 0)),
          whole_(whole),
          places_(places),
          extents_(extents),
          strides_(strides),
          pitches_(strides + loop_.joined_level() * loop_.operands()),
          rows_(extents[loop_.joined_level()]),
          columns_(extents[loop_.column_level()]),
          shift_(__builtin_ctzll(rows_to_join(loop_, columns_))) {}

    KILN_LAUNCHER void run() {
        index bytes = loop_.totals * width();
        for (int k = 0; k < loop_.loads; ++k)
            if (is_shared(k)) bytes += room_for(k);
        auto* spare = static_cast<std::byte*>(__builtin_alloca_with_align(bytes + 1, 8 * line_bytes));
        for (int k = 0; k < loop_.loads + loop_.stores; ++k) {
            pitches_[k] *= index{1} << shift_;
            if (!is_shared(k)) continue;
            const index length = columns_ * operands_[k].bytes();
            copy_byte_rows(spare, length, places_[k].data, 0, index{1} << shift_, length);
            places_[k].data = spare, spare += room_for(k);
        }
        total_each(spare);
    }

private:
    bool is_shared(int k) const { return operands_[k].how == access::dense && pitches_[k] == 0; }

    index room_for(int k) const { return round_up((columns_ << shift_) * operands_[k].bytes(), line_bytes); }

    /// Of one total's array. A merge may run a line past its end.
    index width() const {
        return round_up((columns_ << shift_) * loop_.total_bytes, line_bytes) + line_bytes;
    }

    void move_operands(const index* strides, index count) {
        for (int k = 0; k < loop_.loads + loop_.stores; ++k) places_[k].data += count * strides[k];
    }

    void run_joined() {
        index &rows = extents_[loop_.joined_level()], &columns = extents_[loop_.column_level()];
        rows = rows_ >> shift_, columns = columns_ << shift_;
        code_.run(&whole_);
        rows = 1, columns = (rows_ & ((index{1} << shift_) - 1)) * columns_;
        if (columns == 0) return;
        move_operands(pitches_, rows_ >> shift_);
        code_.run(&whole_);
        move_operands(pitches_, -(rows_ >> shift_));
    }

    void total_each(std::byte* spare) {
        const int count = loop_.operands(), first = loop_.loads;
        const bool takes_in = std::exchange(whole_.holds_totals, true);
        auto* const targets = static_cast<target*>(__builtin_alloca(loop_.totals * sizeof(target)));
        for (int c = 0; c < loop_.totals; ++c)
            targets[c] = {
                std::exchange(places_[first + c].data, spare + c * width()), 0,
                std::exchange(strides_[loop_.column_level() * count + first + c], loop_.total_bytes)};
        index counts[most_levels];
        for (int level = 0; level < loop_.column_level(); ++level)
            counts[level] = std::exchange(extents_[level], 1);
        const auto step = [&](int level, index by) {
            move_operands(strides_ + level * count, by);
            for (int c = 0; c < loop_.totals; ++c)
                targets[c].offset += by * strides_[level * count + first + c];
        };
        walk(loop_.column_level(), counts, step, [&](const index*) { total(spare, targets, takes_in); });
    }

    /// Where one total belongs.
    struct target {
        std::byte* data;
        index offset, stride;
    };

    /// With one short row of results. All totals have elements of one size.
    void total(std::byte* spare, const target* targets, bool takes_in) {
        const index bytes = loop_.total_bytes;
        code_.merge(spare, nullptr, columns_ << shift_, width());
        for (int c = 0; c < loop_.totals && takes_in; ++c)
            copy_byte_rows(spare + c * width(), 0, targets[c].data + targets[c].offset, 0, 1,
                           columns_ * bytes);
        run_joined();
        for (index half = columns_ << shift_ >> 1; half >= columns_; half /= 2)
            code_.merge(spare, spare + half * bytes, half, width());
        for (int c = 0; c < loop_.totals; ++c)
            if (const target& t = targets[c]; t.data != nullptr)
                copy_byte_rows(t.data + t.offset, t.stride, spare + c * width(), bytes, columns_, bytes);
    }

    const loop& loop_;
    const loop_code& code_;
    const loop_operand* operands_;
    block& whole_;
    block_operand* places_;
    index *extents_, *strides_, *pitches_;
    index rows_, columns_;
    int shift_;  // Two to this power are joined.
};

}  // namespace kiln::KILN_DETAIL
