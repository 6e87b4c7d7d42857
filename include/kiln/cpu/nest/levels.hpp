// The loops over a block's outer levels: one for each, generated at compile time.
#pragma once

#include "kiln/cpu/nest/loop_step.hpp"
#include "kiln/simd/enter.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

/// A block's place in each operand. Its extents and strides are read where they are used: copies would be
/// spilled, with all that follows from them, and a small call would spend most of its time on that.
template <class Lowered, int Loop,
          class = std::make_integer_sequence<int, Lowered::lists.loops[Loop].operands()>>
struct block_window;

template <class Lowered, int Loop, int... K>
struct block_window<Lowered, Loop, std::integer_sequence<int, K...>> {
    static constexpr const loop& l = Lowered::lists.loops[Loop];
    static constexpr int operands = sizeof...(K), first_total = l.loads + l.stores;
    using totals = loop_totals<Lowered, Loop>;

    operand_place c[operands];
    const index* strides;

    static KILN_INLINE block_window at_start(const block& b) { return {{start<K>(b)...}, b.strides}; }

    static KILN_INLINE index rows_of(const block& b) { return b.extents[l.row_level()]; }
    static KILN_INLINE index columns_of(const block& b) { return b.extents[l.column_level()]; }

    static constexpr int outer_levels = l.row_level();

    /// How far a loop has come on each level outside the rows.
    struct plane_count {
        index done[outer_levels + 1] = {};
    };

    /// Moves to the next point of those levels, or returns false. None of them is empty.
    template <int Level = outer_levels - 1>
    KILN_INLINE bool next_plane([[maybe_unused]] const block& b, [[maybe_unused]] plane_count& count) {
        if constexpr (Level < 0) {
            return false;
        } else {
            if (++count.done[Level] != b.extents[Level]) return move<Level>(1), true;
            if constexpr (Level > 0) move<Level>(1 - count.done[Level]), count.done[Level] = 0;
            return next_plane<Level - 1>(b, count);
        }
    }

    /// Calls `Steps::run(b, w, numbers...)` as a function of its own, which has all the registers. Within the
    /// outer loops, g++ would spill the inner loop's pointers, and optimise its body again for each level.
    template <class Steps, bool IsInlined, class... Numbers>
    static KILN_INLINE void call(const block& b, const block_window& w, Numbers... numbers) {
        if constexpr (IsInlined) {
            Steps::run(b, w, numbers...);
        } else {
            // Or g++ gathers them into vectors to store them, and the callee waits.
            std::byte* const volatile at[] = {w.c[K].at...};
            enter<typename Lowered::isa, resumed<Steps>>(&b, +at, numbers...);
        }
    }

    /// With the strides that a body needs, for the inner loop that comes next.
    KILN_INLINE block_window with_strides() const {
        block_window w = *this;
        (void)each_of{(w.c[K].row = stride<K, l.row_level()>(), w.c[K].step = stride<K, l.column_level()>(),
                       char{})...};
        return w;
    }

    template <int Level>
    KILN_INLINE void move(index count) {
        (void)each_of{(c[K].at += count * stride<K, Level>(), char{})...};
    }
    KILN_INLINE void move_rows(index count) { move<l.row_level()>(count); }
    /// The same for a window `with_strides`.
    KILN_INLINE void step_rows(index count) { (void)each_of{(c[K].at += count * c[K].row, char{})...}; }

    /// For a loop of masked loads and stores, which AMD's processors do not follow by themselves.
    KILN_INLINE void fetch_ahead() const { (void)each_of{(fetch_ahead_of<K>(), char{})...}; }

    /// An offset for each operand.
    struct offsets {
        index of[operands];
    };

    KILN_INLINE offsets strides_of_rows(index count) const { return {{count * c[K].row...}}; }
    KILN_INLINE void move_by(const offsets& by) { (void)each_of{(c[K].at += by.of[K], char{})...}; }

    static constexpr bool spreads_scalars = step_memory<Lowered, Loop, false>::spreads_scalars;
    static constexpr bool may_have_adjacent_rows = [] {
        for (int k = 0; k < first_total; ++k)
            if (const access own = Lowered::lists.operand(l, k).how;
                own > access::table && own != access::dense && (own != access::scalar || !spreads_scalars))
                return false;
        return true;
    }();

    /// Whether a step may run on from a row into the next, once the row that all share is written out.
    KILN_INLINE bool has_adjacent_rows(index columns) const {
        bool are_adjacent = true;
        (void)each_of{(are_adjacent = are_adjacent && runs_on<K>(columns), char{})...};
        return are_adjacent;
    }

    /// Reads each row that all share from a copy, in which it is repeated for so many `elements`.
    template <std::size_t Room>
    KILN_INLINE void repeat_shared_rows(std::byte (&room)[operands][Room], index elements, index columns) {
        (void)each_of{(repeat_if_shared<K>(room[K], elements, columns), char{})...};
    }

    /// Calls `f(window)` at each point of the reduced levels from `Level` up to `Stop`.
    template <int Level, int Stop, class F>
    KILN_INLINE void for_each(const block& b, const F& f) const {
        if constexpr (Level >= Stop) {
            f(*this);
        } else {
            block_window w = *this;
            index left = b.extents[Level];
            if (left <= 0) return;
            do {
                w.template for_each<Level + 1, Stop>(b, f);
                w.template move<Level>(1);
            } while (--left != 0);
        }
    }

    /// The same for all the reduced levels, with `Count` calls in each turn of the inner loop.
    template <int Count, class F>
    KILN_INLINE void for_each_unrolled(const block& b, const F& f) const {
        constexpr int level = l.levels() - 1;
        for_each<l.kept, level>(b, [&](block_window w) KILN_INLINE_LAMBDA {
            index left = b.extents[level];
            for (; left >= Count; left -= Count) {
#pragma GCC unroll 16
                for (int i = 0; i < Count; ++i) f(w), w.template move<level>(1);
            }
            for (; left > 0; --left) f(w), w.template move<level>(1);
        });
    }

    /// Whether the sliding load has more than `gap` adjacent terms on the last level.
    KILN_INLINE bool slides_past(const block& b, index gap) const {
        return b.extents[l.levels() - 1] > gap &&
               stride<l.sliding, l.levels() - 1>() == Lowered::lists.operand(l, l.sliding).bytes();
    }

    /// Calls `f(window, place)` for each of those. Two that lie `Gap` apart follow each other, with the
    /// places 0 and 1, and the compiler can see that they share loads. Any other has none.
    template <int Gap, class F>
    KILN_INLINE void for_each_in_pairs(const block& b, const F& f) const {
        constexpr int level = l.levels() - 1;
        constexpr index bytes = Gap * Lowered::lists.operand(l, l.sliding).bytes();
        block_window w = *this;
        for (index left = b.extents[level]; left > 0; left -= 2 * Gap, w.template move<level>(Gap)) {
            index done = 0;
            for (; done < lesser_of(left - Gap, Gap); ++done, w.template move<level>(1)) {
                block_window second = w;
                second.template move<level>(Gap);
                second.c[l.sliding].at = w.c[l.sliding].at + bytes;
                f(w, 0), f(second, 1);
            }
            for (; done < lesser_of(left, Gap); ++done, w.template move<level>(1)) f(w, none);
        }
    }

    /// Stores totals whose first lane is `rows` down and `columns` along, and whose lanes run along the rows
    /// or else the columns.
    template <bool AlongRows, int Count, class Bundle>
    KILN_INLINE void deliver(const Bundle& t, index rows, index columns, index count) const {
        totals::template write<Count>(
            t, [&](int i) KILN_INLINE_LAMBDA { return total_address(i, rows, columns); },
            [&](int i) KILN_INLINE_LAMBDA { return total_stride(AlongRows ? l.row_level() : l.kept - 1, i); },
            count);
    }

    /// Totals that were folded, as they are stored.
    template <class Bundle>
    KILN_INLINE auto finished(const Bundle& t) const {
        return totals::finished(
            t, [&](int k) KILN_INLINE_LAMBDA { return static_cast<index>(c[k].scalar - position_origin); });
    }

    template <int Lanes>
    KILN_INLINE auto held_totals(index rows, index columns, index count) const {
        return totals::template read<Lanes>(
            [&](int i) KILN_INLINE_LAMBDA { return total_address(i, rows, columns); }, count);
    }

private:
    template <class Steps>
    struct resumed {
        template <class... Numbers>
        static KILN_INLINE void run(const block* b, std::byte* const volatile* at, Numbers... numbers) {
            block_window w = at_start(*b);
            (void)each_of{(w.c[K].at = at[K], char{})...};
            Steps::run(*b, w, numbers...);
        }
    };

    KILN_INLINE index total_stride(int level, int i) const {
        return strides[level * operands + first_total + i];
    }

    KILN_INLINE std::byte* total_address(int i, index rows, index columns) const {
        return c[first_total + i].at +
               (rows * total_stride(l.row_level(), i) + columns * total_stride(l.kept - 1, i));
    }

    template <int I>
    static constexpr access how = Lowered::lists.operand(l, I).how;
    template <int I>
    static constexpr bool is_follower = Lowered::lists.operand(l, I).follows != none;

    template <int I>
    KILN_INLINE void fetch_ahead_of() const {
        if constexpr (Lowered::lists.operand(l, I).is_prefetched)
            fetch_line<3>(reinterpret_cast<std::uintptr_t>(c[I].at) + prefetch_distance);
    }

    template <int I>
    KILN_INLINE bool is_shared() const {
        constexpr const loop_operand& o = Lowered::lists.operand(l, I);
        return I < l.loads && l.loads > 1 && o.how == access::dense && o.step == 1 && o.channels == 1 &&
               c[I].row == 0;
    }

    template <int I>
    KILN_INLINE void repeat_if_shared(std::byte* to, index elements, index columns) {
        constexpr index bytes = bytes_of(Lowered::lists.operand(l, I).type);
        if (!is_shared<I>()) return;
        for (index i = 0, from = 0; i < elements; ++i, from = from + 1 == columns ? 0 : from + 1)
            __builtin_memcpy(to + i * bytes, c[I].at + from * bytes, bytes);
        c[I].at = to;
    }

    template <int I>
    KILN_INLINE bool runs_on([[maybe_unused]] index columns) const {
        constexpr const loop_operand& o = Lowered::lists.operand(l, I);
        if constexpr (I >= first_total || o.how <= access::table)
            return true;
        else if constexpr (o.how == access::scalar)
            return spreads_scalars && c[I].row == o.bytes();
        else
            return o.how == access::dense && (c[I].row == columns * (o.bytes() * o.step) || is_shared<I>());
    }

    template <int I, int Level>
    KILN_INLINE index stride() const {
        if constexpr (how<I> <= access::table || is_follower<I> || (I >= first_total && Level >= l.kept))
            return 0;
        else if constexpr (Level == l.row_level() && Lowered::lists.operand(l, I).pitch != dynamic)
            return std::integral_constant<index, Lowered::lists.operand(l, I).pitch>::value;
        else if constexpr (Level == l.column_level() && Lowered::lists.operand(l, I).has_dense_rows)
            return bytes_of(Lowered::lists.operand(l, I).type);
        else
            return strides[Level * operands + I];
    }

    template <int I>
    static KILN_INLINE operand_place start(const block& b) {
        constexpr const loop_operand& o = Lowered::lists.operand(l, I);
        const block_operand& given = b.operands[I];
        operand_place own{given.data, 0, 0, 0, 0};
        if constexpr (o.how == access::table || o.how == access::rows) {
            constexpr index entries = o.entries, stride = o.entry_stride;
            own.entry = stride == dynamic ? given.entry_stride : stride;
            own.scalar = entries == dynamic ? given.last_entry : entries - 1;
        }
        if constexpr (o.how == access::position) own.scalar = reinterpret_cast<std::uintptr_t>(given.data);
        if constexpr (o.how == access::uniform) {
            lanewise::unsigned_of<bytes_of(o.type)> bits;
            __builtin_memcpy(&bits, given.data, sizeof(bits));
            own.scalar = bits;
        }
        return own;
    }
};

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
