// Where an operand's elements lie within each cell, and the copy that makes them adjacent.
#pragma once

#include "kiln/cpu/copy/copy_stretch.hpp"
#include "kiln/cpu/copy/patch_lines.hpp"
#include "kiln/util/bookkeeping.hpp"

KILN_BEGIN_BOOKKEEPING

namespace kiln::KILN_DETAIL {

class cell_pattern {
public:
    /// The memory that the pattern of so many elements takes.
    static index room_for(index elements, index bytes) {
        const index lanes = round_up(elements * bytes, line_bytes) + line_bytes;
        return elements * index{sizeof(index)} + 2 * lanes + lanes / least_width * index{sizeof(cell_window)};
    }

    /// Of operand `k`, along those axes.
    cell_pattern(const loop_order& loops, int k, axis_set axes, std::byte* room)
        : offsets_(reinterpret_cast<index*>(room)), bytes_(loops.operands[k].bytes) {
        const placed_operand& o = loops.operands[k];
        offsets_[0] = 0;
        for (int axis = 0; axis < loops.whole.rank; ++axis) {
            if (!has_axis(axes, axis)) continue;
            add_axis(loops.extent(axis), [&](index i) {
                if (!has_axis(o.irregular, axis)) return i * o.strides[axis];
                const run r =
                    locate_slots(loops.f, *o.operand, o.buffer_axis[axis], loops.whole.start[axis] + i);
                return r.is_outside != 0 ? outside : r.position * o.strides[axis];
            });
        }
        // A loop that steps over elements, or back through them, finds the copy laid out for that.
        add_axis(distance_from_zero(o.step), [](index) { return index{0}; });
        for (index i = 0; o.step < 0 && 2 * i < count_; ++i) std::swap(offsets_[i], offsets_[count_ - 1 - i]);
        move_.cell = count_ * bytes_, move_.fill = repeated_fill(o.operand->fill, bytes_);
        even_step_ = find_even_step();
    }

    index cell_bytes() const { return move_.cell; }

    bool is_compact() const { return window_of(0, count_).bytes <= most_cell_reach; }

    /// Finds the permutes for cells that lie `stride` bytes apart. Returns whether there are any.
    [[gnu::noinline]] bool plan_permutes(const copy_code& copies, index stride) {
        const cell_window all = window_of(0, count_);
        if (all.bytes == 0 || all.bytes > most_cell_reach || distance_from_zero(stride) > most_cell_reach)
            return false;
        index bits = stride | bytes_;
        for (index i = 0; i < count_; ++i) bits |= offsets_[i];
        const cell_picker& picker =
            bits % 4 == 0 && copies.word_cells.run != nullptr ? copies.word_cells : copies.byte_cells;
        if (picker.run == nullptr) return false;
        move_.stride = stride, move_.end = all.start + all.bytes,
        move_.steps = parts_of(move_.cell, picker.width);
        move_.group = greater_of(picker.width / move_.cell, 1);
        if (stride != 0)
            move_.group = lesser_of(
                move_.group, greater_of(2 * picker.width - all.bytes, 0) / distance_from_zero(stride) + 1);
        // A pixel for each step would be no quicker than its channels one by one.
        if (move_.group * count_ <= most_channels || !plan_steps(picker, all.start)) return false;
        pick_ = picker.run;
        return true;
    }

    /// From the constant border if `from` is null.
    [[gnu::noinline]] void copy(const frame& f, std::byte* to, const std::byte* from, index stride,
                                index cells) {
        if (from == nullptr)
            return fill_long_rows(to, 0, reinterpret_cast<const std::byte*>(&move_.fill), 0, 1,
                                  cells * move_.cell);
        const bool is_long_run = even_step_ == 0 && move_.cell > line_bytes;
        if (pick_ != nullptr && !is_long_run && cells >= move_.group &&
            (stride == move_.stride || cells == 1)) {
            move_.to = to, move_.from = from, move_.count = cells;
            return pick_(&move_);
        }
        if (is_long_run || (stride == bytes_ && even_step_ != outside))
            return f.copy(bytes_,
                          {to, move_.cell, bytes_, from + offsets_[0], stride, even_step_, cells, count_});
        constexpr void (*by_size[])(const cell_pattern&, std::byte*, const std::byte*, index, index) = {
            copy_each<1>, copy_each<2>, copy_each<4>, copy_each<8>};
        // Each element is taken from all the cells, so those have to stay in the nearest cache.
        const index most = most_staging_bytes /
                           lesser_of(greater_of(distance_from_zero(stride), move_.cell), most_cell_reach);
        for (index done = 0; done < cells; done += most)
            by_size[__builtin_ctz(bytes_)](*this, to + done * move_.cell, from + done * stride, stride,
                                           lesser_of(most, cells - done));
    }

private:
    static constexpr index outside = INT64_MIN, least_width = 16;

    /// From each element to the next, if that is the same for all, as in a transposed row. Else `outside`.
    index find_even_step() const {
        if (count_ < 2 || offsets_[0] == outside) return outside;
        for (index i = 1; i < count_; ++i)
            if (offsets_[i] == outside || offsets_[i] - offsets_[i - 1] != offsets_[1] - offsets_[0])
                return outside;
        return offsets_[1] - offsets_[0];
    }

    template <int Bytes>
    static void copy_each(const cell_pattern& p, std::byte* to, const std::byte* from, index stride,
                          index cells) {
        const index cell = p.move_.cell;
        for (index i = 0; i < p.count_; ++i) {
            const bool is_inside = p.offsets_[i] != outside;
            const std::byte* source =
                is_inside ? from + p.offsets_[i] : reinterpret_cast<const std::byte*>(&p.move_.fill);
            const index step = is_inside ? stride : 0;
#pragma GCC unroll 4
            for (index at = i * Bytes; at < cells * cell; at += cell, source += step)
                __builtin_memcpy(to + at, source, Bytes);
        }
    }

    /// Gives the pattern a further, inner axis.
    template <class Offset>
    void add_axis(index extent, const Offset& offset_of) {
        index own[most_cell_elements];
        for (index i = 0; i < extent; ++i) own[i] = offset_of(i);
        for (index outer = count_ - 1; outer >= 0; --outer) {
            const index first = offsets_[outer];
            for (index i = 0; i < extent; ++i)
                offsets_[outer * extent + i] =
                    first == outside || own[i] == outside ? outside : first + own[i];
        }
        count_ *= extent;
    }

    /// The bytes that hold some of a cell's elements.
    cell_window window_of(index first, index stop) const {
        index low = endless, high = outside;
        for (index i = first; i < stop; ++i)
            if (offsets_[i] != outside)
                low = lesser_of(low, offsets_[i]), high = greater_of(high, offsets_[i]);
        return high == outside ? cell_window{0, 0} : cell_window{low, high - low + bytes_};
    }

    bool plan_steps(const cell_picker& picker, index lowest) {
        const index room = move_.steps * picker.width + index{sizeof(std::uint64_t)},
                    each = picker.width / bytes_;
        auto* const windows = reinterpret_cast<cell_window*>(offsets_ + count_);
        auto *const orders = reinterpret_cast<std::byte*>(windows + move_.steps), *const masks =
                                                                                      orders + room;
        __builtin_memset(orders, 0, static_cast<std::size_t>(2 * room));
        const index further = (move_.group - 1) * move_.stride;
        for (index step = 0; step < move_.steps; ++step) {
            cell_window& own = windows[step] = window_of(step * each, lesser_of((step + 1) * each, count_));
            if (own.bytes == 0) own.start = lowest;
            own = {own.start + lesser_of(further, 0), own.bytes + distance_from_zero(further)};
            if (own.bytes > most_window_registers * picker.width) return false;
        }
        // All of an element's lanes are written at once, with some that the next overwrites.
        const std::uint64_t ones = picker.unit == 1 ? 0x0101010101010101 : 0x100000001,
                            places = picker.unit == 1 ? 0x0706050403020100 : 0x100000000;
        const int step_bits = __builtin_ctzll(picker.width), unit_bits = __builtin_ctzll(picker.unit);
        for (index cell = 0, at = 0; cell < move_.group; ++cell)
            for (index i = 0; i < count_; ++i, at += bytes_) {
                const std::uint64_t mask = offsets_[i] == outside ? 0 : UINT64_MAX;
                const index lane =
                    mask == 0
                        ? 0
                        : (offsets_[i] + cell * move_.stride - windows[at >> step_bits].start) >> unit_bits;
                const std::uint64_t order = static_cast<std::uint64_t>(lane) * ones + places;
                __builtin_memcpy(orders + at, &order, sizeof(order));
                __builtin_memcpy(masks + at, &mask, sizeof(mask));
            }
        move_.windows = windows, move_.orders = orders, move_.masks = masks;
        return true;
    }

    index* offsets_;  // in bytes, or `outside`
    index count_ = 1, even_step_ = outside;
    int bytes_;
    cell_move move_{};
    void (*pick_)(const cell_move*) = nullptr;
};

}  // namespace kiln::KILN_DETAIL

KILN_END_BOOKKEEPING
