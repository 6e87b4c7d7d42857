// Runs a map that loads a short pattern, as behind `tile`. Rows that lie a cycle apart read the same row of
// it, so that is written out once and they run together.
#pragma once

#include "kiln/cpu/copy/peeled_operand.hpp"
#include "kiln/util/bookkeeping.hpp"

KILN_BEGIN_BOOKKEEPING

namespace kiln::KILN_DETAIL {

class pattern_rows {
public:
    /// `maps` is laid out as the block's strides are. The nest is no stencil.
    pattern_rows(const frame& f, int id, const block& whole, const mapped_level* maps)
        : f_(f),
          id_(f.code.lowered.nests[id].loop),
          loop_(f.code.lowered.loops[id_]),
          whole_(whole),
          maps_(maps),
          count_(loop_.operands()),
          row_(loop_.row_level()),
          column_(row_ + 1) {}

    /// Returns false, having done nothing, unless every load that is uneven is such a pattern.
    [[gnu::noinline]] bool run_all() {
        for (int k = 0; k < loop_.loads; ++k)
            if (!add_load(k)) return false;
        if (!choose_width()) return false;
        places_ = static_cast<block_operand*>(__builtin_alloca(count_ * sizeof(block_operand)));
        strides_ = static_cast<index*>(__builtin_alloca(count_ * loop_.kept * sizeof(index)));
        arena_ = static_cast<std::byte*>(
            __builtin_alloca_with_align(width_ * column_bytes_ + loop_.loads * line_bytes, 8 * line_bytes));
        for (int k = 0; k < count_; ++k) {
            places_[k] = whole_.operands[k];
            for (int level = 0; level < loop_.kept; ++level) strides_[level * count_ + k] = stride(level, k);
            strides_[row_ * count_ + k] *= map(row_, k).cycle > 0 ? 0 : phases_;
        }
        for (int level = 0; level < row_; ++level) extents_[level] = 1;
        // Neighbouring rows share lines, which a strip keeps in the cache for the next phase.
        const index rows = whole_.extents[row_],
                    strip = phases_ * greater_of(most_strip_elements / (phases_ * width_), 16);
        walk(
            row_, whole_.extents, [](int, index) {},
            [&](const index* plane) {
                for (index first = 0; first < rows; first += strip)
                    for (index y = first, stop = lesser_of(first + strip, rows);
                         y < lesser_of(first + phases_, stop); ++y)
                        run_phase(plane, y, parts_of(stop - y, phases_));
            });
        return true;
    }

private:
    const mapped_level& map(int level, int k) const { return maps_[level * count_ + k]; }
    index stride(int level, int k) const { return whole_.strides[level * count_ + k]; }
    index bytes(int k) const { return f_.code.lowered.operand(loop_, k).bytes(); }

    bool add_load(int k) {
        for (int level = 0; level < loop_.kept; ++level)
            if (map(level, k).locate != nullptr && map(level, k).cycle == 0) return false;
        const index down = map(row_, k).cycle, across = map(column_, k).cycle;
        if (down > 1 && phases_ > 1 && down != phases_) return false;
        phases_ = greater_of(phases_, down);
        if (across == 0) return true;
        column_bytes_ += bytes(k), cycle_ = across;
        return f_.code.lowered.operand(loop_, k).step == 1 &&
               (down > 0 || stride(row_, k) == 0 || whole_.extents[row_] == 1);
    }

    /// Chooses how many columns are written out at once, and returns whether that is worth it.
    bool choose_width() {
        const index columns = width_ = whole_.extents[column_];
        if (cycle_ == 0) return phases_ > 1 && whole_.extents[row_] >= least_cycles * phases_;
        const index fitting = lesser_of(most_staging_bytes, f_.stack_room) / column_bytes_;
        const index unit = line_bytes * (line_bytes * cycle_ <= fitting ? cycle_ : 1);
        if (columns > fitting) width_ = fitting / unit * unit;
        return width_ > 0 && columns >= least_cycles * cycle_;
    }

    /// Takes so many rows, a cycle apart, from `y` on.
    void run_phase(const index* plane, index y, index rows) {
        extents_[row_] = rows;
        for (index x = 0; x < whole_.extents[column_]; x += width_) {
            extents_[column_] = lesser_of(width_, whole_.extents[column_] - x);
            std::byte* room = arena_;
            for (int k = 0; k < count_; ++k) {
                std::byte* row = whole_.operands[k].data + offset(row_, k, y);
                for (int level = 0; level < row_; ++level) row += offset(level, k, plane[level]);
                const index cycle = map(column_, k).cycle;
                places_[k].data = cycle == 0 ? row + x * stride(column_, k) : room;
                if (cycle == 0) continue;
                if (x == 0 || width_ % cycle != 0) write_out(room, row, k, x);
                room += round_up(width_ * bytes(k), line_bytes);
            }
            const block part{places_,           extents_,       strides_,         1,
                             whole_.prefetches, whole_.streams, whole_.may_repeat};
            f_.code.loops[id_].run(&part);
        }
    }

    index offset(int level, int k, index i) const {
        const mapped_level& own = map(level, k);
        return (own.locate == nullptr ? i : own.locate(f_, own.first + i).position) * stride(level, k);
    }

    /// Copies one cycle from the column `x` on, and doubles it until the row is full.
    void write_out(std::byte* to, const std::byte* row, int k, index x) const {
        const mapped_level& own = map(column_, k);
        const index pixel = bytes(k), all = extents_[column_] * pixel;
        index done = 0;
        for (const index first = lesser_of(own.cycle, extents_[column_]); done < first;) {
            const run r = own.locate(f_, own.first + x + done);
            const index count = r.slope == 1 ? lesser_of(r.length, first - done) : 1;
            __builtin_memcpy(to + done * pixel, row + r.position * stride(column_, k), count * pixel);
            done += count;
        }
        for (done *= pixel; done < all; done *= 2)
            __builtin_memcpy(to + done, to, lesser_of(done, all - done));
    }

    const frame& f_;
    int id_;
    const loop& loop_;
    const block& whole_;
    const mapped_level* maps_;
    int count_, row_, column_;
    index phases_ = 1;        // the cycle of the rows
    index cycle_ = 0;         // of some load's columns
    index column_bytes_ = 0;  // of all that are written out
    index width_ = 0;
    block_operand* places_ = nullptr;
    index* strides_ = nullptr;
    std::byte* arena_ = nullptr;
    index extents_[most_levels];
};

}  // namespace kiln::KILN_DETAIL

KILN_END_BOOKKEEPING
