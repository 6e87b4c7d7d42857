// Places a nest's operands over a box, as a block for its loop. Strides that the types give are constants
// here, and so is the test of whether an operand conforms.
#pragma once

#include "kiln/cpu/copy/peeled_operand.hpp"
#include "kiln/cpu/lower/choose_access.hpp"
#include "kiln/cpu/nest/index_chain.hpp"
#include "kiln/cpu/nest/spaced_reads.hpp"
#include "kiln/simd/isa.hpp"
#include "kiln/util/unrolled.hpp"

namespace kiln::KILN_DETAIL {

template <class Program, int Nest>
class site {
public:
    static constexpr const auto& made = Program::template lowered<simd::native>::lists;
    static constexpr const nest& n = made.nests[Nest];
    static constexpr const loop& l = made.loops[n.loop];
    static constexpr const stage& s = Program::lists.stages[n.stage];
    static constexpr int operands = l.operands(), levels = l.levels();

    [[gnu::always_inline]] site(const frame& f, const box& b, const partial_totals* partial)
        : site(f, b, partial, std::make_integer_sequence<int, l.loads + l.stores>{},
               std::make_integer_sequence<int, l.totals>{}, std::make_integer_sequence<int, levels>{}) {}

    /// Makes the inner levels as long as the strides allow.
    [[gnu::always_inline]] void merge_levels() {
        if constexpr (!l.is_running) merge_into<levels - 1, l.kept>();
        // Whether terms are joined must not depend on where the results lie, or on how threads share them.
        if constexpr (l.totals > 0 && may_lengthen) {
            is_worth_lengthening = is_worth_lengthening && has_rows_to_join();
            if (is_worth_lengthening) return;
        }
        if constexpr (!s.is_stencil) merge_into<l.kept - (n.pins_rows ? 2 : 1), n.mapped_levels>();
        if constexpr (may_merge_past_rows)
            if (are_one(l.row_level() - 1, l.column_level()))
                extents[l.column_level()] *= std::exchange(extents[l.row_level() - 1], 1);
        if constexpr (may_peel_planes_as_rows)
            if (extents[l.row_level()] == 1) swap_with_outer(l.row_level());
        // The longest kept level but the columns becomes the rows.
        if constexpr (!n.pins_rows && !n.peels() && n.axes[0] != none)
            for_each_below<l.row_level()>(0, [&](int outer) KILN_FOLDED {
                if (is_better_outside(outer + 1)) swap_with_outer(outer + 1);
            });
        if constexpr (l.totals == 0 && may_lengthen) is_worth_lengthening = has_rows_to_join();
    }

    [[gnu::always_inline]] index rows_in_all() const {
        index rows = 1;
        for_each_below<levels - 1>(0, [&](int level) KILN_FOLDED { rows *= extents[level]; });
        return rows;
    }

    /// Planes that have become single rows are peeled together.
    static constexpr bool may_peel_planes_as_rows =
        n.peels() && !n.pins_rows && n.mapped_levels == l.row_level();

    /// Whether only an operand that all rows share, or their being terms, may keep short rows from being one.
    static constexpr bool may_lengthen = [] {
        const int joined = n.axes[l.joined_level()], column = n.axes[l.column_level()];
        const bool sums_down = l.form == loop_form::down && l.stores == 0 && l.is_cut_into_blocks();
        if ((l.form != loop_form::map && !sums_down) || n.pins_columns || n.peels() || s.has_pixels ||
            s.is_stencil || joined == none || column == none || has_few_elements(s.loop) ||
            (sums_down && s.loop.extents[greater_of(column, 0)] > most_joined_results))
            return false;
        bool shares = sums_down;
        for (int k = 0; k < operands; ++k) {
            const loop_operand& o = made.operand(l, k);
            if (k >= l.loads + l.stores && o.bytes() != l.total_bytes) return false;
            if (k >= l.loads + l.stores || o.how <= access::table) continue;
            if (o.how != access::dense || o.step != 1) return false;
            shares = shares || !has_axis(axes_covered(Program::lists.operand(s, k)), joined);
        }
        return shares;
    }();

    /// A few terms' results, and what the terms share, are written out on the stack for each lane.
    static constexpr index most_joined_columns = [] {
        index bytes = 1;
        for (int k = 0; k < operands && may_lengthen; ++k)
            if (k >= l.loads || made.operand(l, k).how == access::dense) bytes += made.operand(l, k).bytes();
        const index fitting = most_joined_bytes / (bytes * line_bytes / l.widest_bytes);
        return fitting < most_joined_results / 2 ? 0 : lesser_of(fitting, most_joined_results);
    }();

    block_operand places[operands];
    index extents[levels];
    index strides[levels][operands];
    std::conditional_t<n.peels(), mapped_level[levels][operands], bool> maps;
    index channels = 1;
    bool conforms = true;
    bool is_worth_lengthening = false;  // once the levels are merged

private:
    /// Whether a stencil's rows were taken from further out, and its columns may run on into the axis that
    /// they left.
    static constexpr bool may_merge_past_rows = [] {
        if (!s.is_stencil || l.row_level() == 0 || n.axes[greater_of(l.row_level() - 1, 0)] < s.row_axis ||
            s.has_pixels)
            return false;
        for (int k = 0; k < l.loads; ++k)
            if (last_axis(uneven_axes(Program::view, Program::lists.operand(s, k))) > s.row_axis)
                return false;
        return true;
    }();

    /// Whether the rows are short and many, and each operand's are adjacent or the same.
    [[gnu::always_inline]] bool has_rows_to_join() const {
        constexpr int row = l.joined_level(), column = l.column_level();
        const index columns = extents[column];
        if (l.totals > 0
                ? extents[row] < least_joined_terms || columns > most_joined_columns
                : extents[row] < least_lengthened_rows || columns * l.widest_bytes > most_lengthened_bytes ||
                      columns % l.narrow.lanes == 0)
            return false;
        bool suits = true;
        for_each_below<l.loads + l.stores>(l.loads + l.stores, [&](int k) KILN_FOLDED {
            bool is_shared = k < l.loads;
            for_each_below<levels>(levels, [&](int level) KILN_FOLDED {
                is_shared = is_shared && (level == column || strides[level][k] == 0 ||
                                          (l.totals == 0 && extents[level] == 1));
            });
            suits = suits && (is_shared || strides[row][k] == columns * strides[column][k]);
        });
        return suits;
    }

    template <int... K, int... C, int... Level>
    [[gnu::always_inline]] site(const frame& f, const box& b, [[maybe_unused]] const partial_totals* partial,
                                std::integer_sequence<int, K...>, std::integer_sequence<int, C...>,
                                std::integer_sequence<int, Level...>)
        : extents{extent_of<n.axes[Level]>(b)...}, strides{} {
        if constexpr (n.channel_axis != none)
            extents[l.column_level()] *= channels = b.extent[n.channel_axis];
        const char placed[] = {(place<K, K>(f, b), char{})..., (place_total<C>(f, b, partial), char{})...};
        static_cast<void>(placed);
        if constexpr (n.spaces_operands) expect(spaced_reads<site>::beat_copies(*this));
        if constexpr (n.picks_lanes) expect(are_results_close(f));
        if constexpr (n.lists_rows)
            expect(extents[levels - 1] > most_channels && extents[levels - 1] <= most_listed_columns);
        if constexpr (l.totals > 0 && may_lengthen)
            is_worth_lengthening =
                extents[l.column_level()] == size_of<s.loop.extents[n.axes[l.column_level()]]>(f);
    }

    /// Whether a map has one element in each of a few rows, as at an image's edge. Any stride then conforms.
    [[gnu::always_inline]] bool is_short_column() const {
        if constexpr (l.form != loop_form::map || s.is_stencil || n.peels()) return false;
        return extents[levels - 1] == 1 && rows_in_all() < least_short_rows;
    }

    /// Whether the terms of several results in a row lie within the reach of a permute. Only an input is
    /// asked: any other load may lie in an output, whose strides must not change the order of the terms.
    [[gnu::always_inline]] bool are_results_close(const frame& f) const {
        const bool has_short_rows = size_of<s.loop.extents[n.axes[l.column_level()]]>(f) < most_picked_terms;
        bool are_close = true;
        for_each_below<l.loads>(l.loads, [&](int k) KILN_FOLDED {
            constexpr const program_view& p = Program::view;
            if (p.buffers[p.base_of(p.operand(s, k).buffer)].kind != buffer_kind::input) return;
            const index most = most_picked_terms * made.operand(l, k).bytes();
            are_close = are_close && distance_from_zero(strides[l.column_level()][k]) <= most &&
                        (!has_short_rows || distance_from_zero(strides[l.row_level()][k]) <= 3 * most);
        });
        return are_close;
    }

    template <int Axis>
    [[gnu::always_inline]] static index extent_of([[maybe_unused]] const box& b) {
        if constexpr (Axis == none)
            return 1;
        else
            return b.extent[Axis];
    }

    static constexpr int level_of(int axis) {
        for (int level = 0; level < levels && axis != none; ++level)
            if (n.axes[level] == axis) return level;
        return none;
    }

    /// The stage's operand `K` becomes the loop's operand `To`.
    template <int K, int To>
        requires(made.operand(l, To).follows != none)
    [[gnu::always_inline]] void place(const frame& /*f*/, const box& /*b*/) {
        places[To].data = nullptr;
    }
    template <int K, int To>
    [[gnu::always_inline]] void place(const frame& f, const box& b) {
        constexpr const stage_operand& o = Program::lists.operand(s, K);
        constexpr int id = o.buffer, tile = Program::lists.tile_under(id),
                      rank = Program::lists.buffers[id].type.rank;
        std::byte* const data =
            tile == none ? f.memories[id].data : f.scratch + f.offsets[tile == none ? 0 : tile];
        index channel_stride = 0;
        places[To].data = data + offset_of<K, To, rank>(f, b, channel_stride);
        if constexpr (o.is_table) {
            places[To].entry_stride = f.memories[id].strides[0];
            places[To].last_entry = size_of<Program::lists.buffers[id].type.extents[0]>(f) - 1;
        }
        if constexpr (made.operand(l, To).how == access::dense && n.axes[l.column_level()] != none) {
            // Under a border, the stride is the buffer's own.
            constexpr index bytes = made.operand(l, To).bytes() *
                                    (has_axis(uneven_axes(Program::view, o), n.axes[l.column_level()])
                                         ? 1
                                         : made.operand(l, To).step);
            index& step = strides[l.column_level()][To];
            expect((step == bytes * channels && (n.channel_axis == none || channel_stride == bytes)) ||
                   is_short_column());
            step = bytes;
        }
    }

    [[gnu::always_inline]] void expect([[maybe_unused]] bool is_so) {
        if constexpr (n.conforms != conformity::always) conforms = conforms && is_so;
    }

    /// Of the box's first element, along the buffer's first `Axes` axes. Sets the strides of their levels.
    template <int K, int To, int Axes>
    [[gnu::always_inline]] index offset_of([[maybe_unused]] const frame& f, [[maybe_unused]] const box& b,
                                           [[maybe_unused]] index& channel_stride) {
        constexpr const stage_operand& o = Program::lists.operand(s, K);
        if constexpr (Axes <= (o.is_table ? 1 : 0)) {
            return 0;
        } else if constexpr (Program::lists.buffers[o.buffer].type.extents[Axes - 1] == 1 &&
                             is_affine(Program::view, o.at[Axes - 1])) {  // One element still has borders.
            return offset_of<K, To, Axes - 1>(f, b, channel_stride);
        } else {
            constexpr int axis = Axes - 1, along = o.at[axis].axis, level = level_of(along);
            const index stride = stride_of<K, axis>(f);
            constexpr bool is_mapped = !is_affine(Program::view, o.at[axis]);
            const index slope = slope_of<is_mapped ? none : o.at[axis].chain>(f);
            if constexpr (level != none) strides[level][To] = slope * stride;
            if constexpr (along != none && along == n.channel_axis) channel_stride = slope * stride;
            index position = std::integral_constant<index, o.at[axis].offset>::value;
            if constexpr (along != none) position += b.start[along];
            if constexpr (is_mapped && n.lists_rows)
                expect(size_of<Program::lists.buffers[o.buffer].type.extents[axis]>(f) > 0);
            if constexpr (is_mapped)
                maps[level][To] = {locate_in<Program, o.buffer, axis, o.at[axis].chain>,
                                   std::exchange(position, 0), period_of<Program, o.at[axis].chain>(f),
                                   cycle_of<Program, o.at[axis].chain, s.loop.extents[along]>(f)};
            else
                position = slot_in<Program, o.buffer, axis>(
                    f, follow_chain<Program, o.at[axis].chain>(f, position).position);
            return position * stride + offset_of<K, To, axis>(f, b, channel_stride);
        }
    }

    template <int K, int Axis>
    [[gnu::always_inline]] index stride_of(const frame& f) {
        constexpr const stage_operand& o = Program::lists.operand(s, K);
        constexpr const ir::type& t = Program::lists.buffers[o.buffer].type;
        constexpr index known = known_layouts{Program::view, Program::layouts}.stride(o.buffer, Axis);
        constexpr index bytes = bytes_of(t.element), extent = t.extents[Axis];
        constexpr int id = o.buffer;
        index stride = known == dynamic ? f.memories[id].strides[Axis] : known;
        // A value that does not vary along an axis is stored once, though a border lies round all of it.
        if constexpr (K < s.loads && (extent == 1 || may_broadcast(s, o.at[Axis], extent)))
            if (size_of<extent>(f) == 1) stride = 0;
        if constexpr (may_be_smaller_than_loop(Program::view, s, K, Axis))
            expect(size_of<extent>(f) == size_of<s.loop.extents[o.at[Axis].axis]>(f));
        if constexpr (Axis == o.pixel.inner) expect(stride == bytes);
        if constexpr (Axis == o.pixel.outer) expect(stride == bytes * size_of<t.extents[o.pixel.inner]>(f));
        return stride;
    }

    template <int Chain>
    [[gnu::always_inline]] static index slope_of([[maybe_unused]] const frame& f) {
        if constexpr (Chain == none)
            return 1;
        else
            return size_of<Program::lists.steps[Chain].a>(f);
    }

    template <int C>
    [[gnu::always_inline]] void place_total(const frame& f, const box& b, const partial_totals* partial) {
        constexpr int to = l.loads + l.stores + C;
        constexpr const carried_value& value = Program::lists.carried[s.first_carried + C];
        constexpr index bytes = bytes_of(value.type);
        if (partial != nullptr && partial->data != nullptr) {
            places[to].data = partial->data + C * partial->width;
            for_each_below<l.kept>(l.kept, [&](int level) KILN_FOLDED {
                if (n.axes[level] != none) strides[level][to] = partial->steps[n.axes[level]] * bytes;
            });
        } else if constexpr (value.operand == none) {
            places[to].data = nullptr;
        } else {
            place<value.operand, to>(f, b);
        }
    }

    /// Merges the levels from `First` on into `Level`, then what is left into the level before, and so on.
    template <int Level, int First>
    [[gnu::always_inline]] void merge_into() {
        if constexpr (Level > First) {
            constexpr int real = [] {
                int count = 0;
                for (int level = First; level < Level; ++level) count += n.axes[level] != none ? 1 : 0;
                return count;
            }();
            for (int left = real; left > 0 && are_one(Level - 1, Level); --left) {
                extents[Level] *= extents[Level - 1];
                for_each_below<Level - 1 - First>(0, [&](int i) KILN_FOLDED { shift_into(Level - 1 - i); });
                extents[First] = 1;
            }
            merge_into<Level - 1, First>();
        }
    }

    [[gnu::always_inline]] bool are_one(int outer, int inner) const {
        bool run_on = true;
        for_each_below<operands>(operands, [&](int k) KILN_FOLDED {
            run_on = run_on && strides[outer][k] == strides[inner][k] * extents[inner];
        });
        return run_on || extents[outer] == 1;
    }

    /// A product's few vectors stay inside a long row, which they all read.
    [[gnu::always_inline]] bool is_better_outside(int level) const {
        return extents[level] < few_rows && extents[level - 1] >= few_rows * extents[level] &&
               (extents[l.column_level()] <= short_row || (n.if_single != 0 && extents[level] == 1));
    }

    [[gnu::always_inline]] void swap_with_outer(int level) {
        std::swap(extents[level], extents[level - 1]);
        for_each_below<operands>(operands, [&](int k) KILN_FOLDED {
            std::swap(strides[level][k], strides[level - 1][k]);
            if constexpr (n.peels()) std::swap(maps[level][k], maps[level - 1][k]);
        });
    }

    [[gnu::always_inline]] void shift_into(int level) {
        extents[level] = extents[level - 1];
        for_each_below<operands>(operands,
                                 [&](int k) KILN_FOLDED { strides[level][k] = strides[level - 1][k]; });
    }
};

}  // namespace kiln::KILN_DETAIL
