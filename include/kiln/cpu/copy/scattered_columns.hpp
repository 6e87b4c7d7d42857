// Copies columns whose positions jump about, as they do behind `take`, `resize` and `repeat`.
#pragma once

#include "kiln/cpu/copy/placed_operand.hpp"
#include "kiln/schedule/index_map.hpp"

namespace kiln::KILN_DETAIL {

inline constexpr index batched_rows = 128;

/// Where up to `batched_rows` rows go. A null source is a row of the constant border.
struct scattered_rows {
    std::byte* to;
    index to_row, to_column;
    const std::byte* const* from;
    index count;
};

/// As `locate_slots`, for `count` indices. A slot outside is negative.
inline void locate_each_slot(const frame& f, const stage_operand& o, int axis, index first, index count,
                             index* slots) {
    const index n = f.extent(o.buffer, axis);
    f.locate_each(o.at[axis], first, count, n, slots);
    if (n == 0 || f.slot_of(o.buffer, axis, 0) == 0) return;
    for (index i = 0; i < count; ++i)
        if (slots[i] >= 0) slots[i] = f.slot_of(o.buffer, axis, slots[i]);
}

class scattered_columns {
public:
    /// The loop's `indices` along the buffer's `axis`, whose elements are `stride` bytes apart. Each is a
    /// pixel of so many `channels`.
    scattered_columns(const frame& f, const stage_operand& o, int axis, interval indices, index stride,
                      index channels)
        : f_(f),
          operand_(o),
          axis_(axis),
          bytes_(bytes_of(f.p.buffers[o.buffer].type.element)),
          first_(indices.start),
          count_(indices.stop - indices.start),
          stride_(stride),
          channels_(channels) {
        const coordinate& c = o.at[axis];
        const index_step& last = f.p.steps[c.chain];
        if (last.kind != step_kind::divide || has_step(f.p.steps, last.previous, step_kind::lookup)) return;
        const run before = f.follow(last.previous, first_ + c.offset);
        const index times = f.size(last.a);
        if (times >= 2 && !before.is_outside && before.slope == 1 && before.length >= count_ &&
            before.position >= 0 && before.position + count_ <= times * f.extent(o.buffer, axis))
            times_ = times, first_repeated_ = before.position;
    }

    /// Whether they only repeat each pixel, in a way that needs no table of offsets.
    bool repeat_plainly() const {
        constexpr index half_register = 8;
        return spreads_in_registers() || (times_ > 0 && f_.code.copies.permute != nullptr &&
                                          times_ * channels_ * bytes_ <= half_register);
    }

    void copy(const scattered_rows& rows) const {
        for (index y = 0, run = 0; y < rows.count; y += run) {
            const bool is_outside = rows.from[y] == nullptr;
            for (run = 1; y + run < rows.count && (rows.from[y + run] == nullptr) == is_outside;) ++run;
            const scattered_rows part{rows.to + y * rows.to_row, rows.to_row, rows.to_column, rows.from + y,
                                      run};
            if (is_outside)
                fill(part, count_);
            else if (times_ == 0 || !repeat(part))
                gather(part);
        }
    }

private:
    /// A copy interleaves a few repeats of an element, and fills long runs.
    bool spreads_in_registers() const {
        constexpr index least_filled_bytes = 32;
        return times_ > 0 && channels_ == 1 &&
               (times_ <= most_channels || times_ * bytes_ >= least_filled_bytes);
    }

    void fill(const scattered_rows& rows, index columns) const {
        for (index c = 0; c < channels_; ++c)
            f_.copy(bytes_, {rows.to + c * bytes_, rows.to_row, rows.to_column,
                             reinterpret_cast<const std::byte*>(&operand_.fill), 0, 0, rows.count, columns});
    }

    bool may_permute(const scattered_rows& rows) const {
        return f_.code.copies.permute != nullptr && rows.to_column == channels_ * bytes_;
    }

    /// Returns false if a table of offsets is the better way.
    bool repeat(const scattered_rows& rows) const {
        const index pixel = channels_ * bytes_;
        const index source = quotient_of(first_repeated_, times_);
        const index skipped = first_repeated_ - source * times_;
        const index offset = f_.slot_of(operand_.buffer, axis_, source) * stride_;
        // The pixels at the ends may appear fewer times than the rest.
        const index head = skipped == 0 ? 0 : lesser_of(times_ - skipped, count_);
        const index whole = quotient_of(count_ - head, times_);
        const index middle = offset + (head == 0 ? 0 : stride_);
        const std::byte* from[batched_rows];
        for (index y = 0; y < rows.count; ++y) from[y] = rows.from[y] + middle;
        const bool is_permuted =
            may_permute(rows) && f_.code.copies.permute({rows.to + head * pixel, rows.to_row, from,
                                                         rows.count, pixel, stride_, whole, times_});
        if (!is_permuted && !spreads_in_registers() && rows.count >= few_rows) return false;
        const index done = head + whole * times_, step = rows.to_column;
        for (index y = 0; y < rows.count && !(is_permuted && whole * times_ == count_); ++y) {
            std::byte* const to = rows.to + y * rows.to_row;
            spread(to, step, rows.from[y] + offset, 1, head);
            if (!is_permuted) spread(to + head * step, step, from[y], whole, times_);
            spread(to + done * step, step, from[y] + whole * stride_, 1, count_ - done);
        }
        return true;
    }

    /// Writes each of so many `pixels` of a row so many `times`.
    void spread(std::byte* to, index to_column, const std::byte* from, index pixels, index times) const {
        for (index c = 0; c < channels_ && pixels * times > 0; ++c)
            f_.copy(bytes_, {to + c * bytes_, times * to_column, to_column, from + c * bytes_, stride_, 0,
                             pixels, times});
    }

    /// A few columns at a time, so that their offsets stay in registers.
    template <int Bytes>
    static void pick(const scattered_rows given, const index* offsets, index count) {
        constexpr int group = 8;
        index x = 0;
        for (; given.to_column == Bytes && x + group <= count; x += group) {
            index held[group];
#pragma GCC unroll 8
            for (int i = 0; i < group; ++i) held[i] = offsets[x + i];
            std::byte* to = given.to + x * Bytes;
            for (index y = 0; y < given.count; ++y, to += given.to_row) {
                const std::byte* const from = given.from[y];
#pragma GCC unroll 8
                for (int i = 0; i < group; ++i) __builtin_memcpy(to + i * Bytes, from + held[i], Bytes);
            }
        }
        for (; x < count; ++x)
            for (index y = 0; y < given.count; ++y)
                __builtin_memcpy(given.to + y * given.to_row + x * given.to_column,
                                 given.from[y] + offsets[x], Bytes);
    }

    bool permute(const scattered_rows& rows, const void* slots, index count, index last) const {
        return may_permute(rows) &&
               f_.code.copies.permute({rows.to, rows.to_row, rows.from, rows.count, rows.to_column, stride_,
                                       count, 1, static_cast<const std::byte*>(slots), last});
    }

    /// For columns that are all inside. Overwrites `slots`.
    void pick_each(const scattered_rows& rows, index* slots, index count) const {
        // By the element's size and the number of channels.
        static constexpr void (*pickers[4][most_channels])(scattered_rows, const index*, index) = {
            {pick<1>, pick<2>, pick<3>, pick<4>},
            {pick<2>, pick<4>, pick<6>, pick<8>},
            {pick<4>, pick<8>, pick<12>, pick<16>},
            {pick<8>, pick<16>, pick<24>, pick<32>}};
        const index stride = stride_;
        for (index x = 0; x < count; ++x) slots[x] *= stride;
        pickers[__builtin_ctz(bytes_)][channels_ - 1](rows, slots, count);
    }

    void gather(scattered_rows rows) const {
        const index n = f_.extent(operand_.buffer, axis_);
        const int tile = f_.p.tile_under(operand_.buffer);
        const bool holds_all = tile == none || (tile == operand_.buffer && f_.held(tile, axis_).length == n &&
                                                f_.held(tile, axis_).start == 0);
        std::byte* const to = rows.to;
        index slots[most_picked_pixels];
        for (index done = 0; done < count_; done += most_picked_pixels) {
            const index count = lesser_of(most_picked_pixels, count_ - done);
            const std::byte* const table =
                holds_all ? f_.dense_indices(operand_.at[axis_], first_ + done, count, n) : nullptr;
            rows.to = to + done * rows.to_column;
            if (table != nullptr && permute(rows, table, count, n - 1)) continue;
            locate_each_slot(f_, operand_, axis_, first_ + done, count, slots);
            for (index x = 0, stop = 0; x < count; x = stop) {
                rows.to = to + (done + x) * rows.to_column;
                const bool is_outside = slots[x] < 0;
                index last = holds_all ? n - 1 : 0;
                for (; stop < count && (slots[stop] < 0) == is_outside; ++stop)
                    last = greater_of(last, slots[stop]);
                if (is_outside)
                    fill(rows, stop - x);
                else if (table != nullptr || !permute(rows, slots + x, stop - x, last))
                    pick_each(rows, slots + x, stop - x);
            }
        }
    }

    const frame& f_;
    const stage_operand& operand_;
    int axis_, bytes_;
    index first_, count_, stride_, channels_;
    index times_ = 0, first_repeated_ = 0;
};

}  // namespace kiln::KILN_DETAIL
