// Copies columns whose positions jump about, as they do behind `take`, `resize` and `repeat`.
#pragma once

#include "kiln/emit/placed_operand.hpp"
#include "kiln/passes/index_map.hpp"

namespace kiln::KILN_DETAIL {

/// Where some rows go. A null source is a row of the constant border.
struct scattered_rows {
    std::byte* to;
    index to_row, to_column;
    const std::byte* const* from;
    index count;
};

class scattered_columns {
public:
    static constexpr index most_rows = 32;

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
        if (channels > 1 || last.kind != step_kind::divide ||
            has_step(f.p.steps, last.previous, step_kind::lookup))
            return;
        const run before = f.follow(last.previous, first_ + c.offset);
        const index times = f.size(last.a);
        if (times >= 2 && times <= most_channels && before.slope == 1 && before.length >= count_ &&
            before.position >= 0 && before.position + count_ <= times * f.extent(o.buffer, axis))
            times_ = times, first_repeated_ = before.position;
    }

    /// Whether they only repeat each element a few times, which needs no table of offsets.
    bool repeat() const { return times_ > 0; }

    void copy(const scattered_rows& rows) const {
        for (index y = 0; y < rows.count; ++y) {
            std::byte* const to = rows.to + y * rows.to_row;
            if (rows.from[y] == nullptr)
                fill(to, rows.to_column, 1, 0, count_);
            else if (repeat())
                interleave(to, rows.to_column, rows.from[y]);
        }
        if (repeat()) return;
        for (index y = 0, run = 0; y < rows.count; y += run + 1) {
            for (run = 0; y + run < rows.count && rows.from[y + run] != nullptr;) ++run;
            if (run > 0) gather({rows.to + y * rows.to_row, rows.to_row, rows.to_column, rows.from + y, run});
        }
    }

private:
    void fill(std::byte* to, index to_column, index rows, index to_row, index columns) const {
        for (index c = 0; c < channels_; ++c)
            f_.copy(bytes_, {to + c * bytes_, to_row, to_column,
                             reinterpret_cast<const std::byte*>(&operand_.fill), 0, 0, rows, columns});
    }

    /// A row interleaved with itself.
    void interleave(std::byte* to, index to_column, const std::byte* row) const {
        alignas(line_bytes) std::byte dense[1024];
        alignas(line_bytes) std::byte repeated[most_channels * sizeof(dense)];
        const index skipped = first_repeated_ % times_;
        const index sources = parts_of(skipped + count_, times_);
        row += slot_of(f_, operand_.buffer, axis_, first_repeated_ / times_) * stride_;
        for (index x = 0, batch = index{sizeof(dense)} / bytes_; x < sources; x += batch) {
            const index n = lesser_of(batch, sources - x);
            f_.copy(bytes_, {dense, 0, bytes_, row + x * stride_, 0, stride_, 1, n});
            f_.copy(bytes_, {repeated, bytes_, times_ * bytes_, dense, 0, bytes_, times_, n});
            const index from = greater_of(x * times_, skipped);
            f_.copy(bytes_,
                    {to + (from - skipped) * to_column, 0, to_column, repeated + (from - x * times_) * bytes_,
                     0, bytes_, 1, lesser_of((x + n) * times_, skipped + count_) - from});
        }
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

    void gather(scattered_rows rows) const {
        constexpr index batch = 256;
        const index n = f_.extent(operand_.buffer, axis_);
        const bool is_tile = f_.p.buffers[operand_.buffer].kind == buffer_kind::tile;
        const index start = is_tile ? f_.regions[operand_.buffer].along[axis_].start : 0;
        // By the element's size and the number of channels.
        static constexpr void (*pickers[4][most_channels])(scattered_rows, const index*, index) = {
            {pick<1>, pick<2>, pick<3>, pick<4>},
            {pick<2>, pick<4>, pick<6>, pick<8>},
            {pick<4>, pick<8>, pick<12>, pick<16>},
            {pick<8>, pick<16>, pick<24>, pick<32>}};
        const auto pick_any = pickers[__builtin_ctz(bytes_)][channels_ - 1];
        std::byte* const to = rows.to;
        const index stride = stride_;
        index offsets[batch];
        for (index done = 0; done < count_; done += batch) {
            const index count = lesser_of(batch, count_ - done);
            f_.locate_each(operand_.at[axis_], first_ + done, count, n, offsets);
            for (index x = 0, stop = 0; x < count; x = stop) {
                rows.to = to + (done + x) * rows.to_column;
                const bool is_outside = offsets[x] < 0;
                for (; stop < count && (offsets[stop] < 0) == is_outside; ++stop)
                    offsets[stop] =
                        is_outside ? 0 : (offsets[stop] - start + (offsets[stop] < start ? n : 0)) * stride;
                if (is_outside)
                    fill(rows.to, rows.to_column, rows.count, rows.to_row, stop - x);
                else
                    pick_any(rows, offsets + x, stop - x);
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
