// Unrolls a body's instructions into one step of a loop over vectors. Nothing is left of them at run time.
#pragma once

#include "kiln/cpu/lower/pair_lookups.hpp"
#include "kiln/cpu/nest/step_memory.hpp"
#include "kiln/cpu/nest/totals.hpp"
#include "kiln/launch/launch.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

template <class Format, element E, int Count>
struct slot_array {
    typename Format::template value<E> of[Count];
};
template <class Format, element E>
struct slot_array<Format, E, 0> {};

// Braced lists, since clang limits the length of a fold expression.
using each_of = const char[];

/// `Lowered::lists` are the frozen nests. The operand `Held`, if given, is not loaded: it is in `totals`.
template <class Lowered, int Loop, bool IsWide, int Held = none>
class loop_step {
public:
    static constexpr const loop& l = Lowered::lists.loops[Loop];
    static constexpr loop_body body = IsWide ? l.wide : l.narrow;
    using reach = step_memory<Lowered, Loop, IsWide>;
    using format = typename reach::format;

    template <int E>
    using slots_of = slot_array<format, static_cast<element>(E), body.slots[E]>;
    template <int... E>
    struct slots : slots_of<E>... {
        bool goes_on;
    };
    template <int... E>
    static slots<E...> all_slots(std::integer_sequence<int, E...>);
    using registers = decltype(all_slots(std::make_integer_sequence<int, element_count>{}));

    /// Takes the columns from `x` on. `totals` has a bundle for each row.
    template <class Totals>
    static KILN_INLINE void take(const operand_place* row, index x, step_options options, Totals* totals) {
        registers r;
        take<0>(r, row, x, options, totals, std::make_integer_sequence<int, body.count>{}, each_operand{});
    }

    /// The same with some of the instructions, whose values stay in `r`.
    template <int First, int Count, class Totals>
    static KILN_INLINE void take_part(registers& r, const operand_place* row, index x, step_options options,
                                      Totals* totals) {
        take<First>(r, row, x, options, totals, std::make_integer_sequence<int, Count>{}, each_operand{});
    }

private:
    using each_operand = std::make_integer_sequence<int, l.loads + l.stores>;

    template <int K>
    static constexpr loop_operand operand = Lowered::lists.operand(l, K);

    static constexpr bool is_position(int k) { return Lowered::lists.operand(l, k).how == access::position; }

    static constexpr bool reads_along_rows(int k) {
        return Lowered::lists.operand(l, k).how == access::rows && Lowered::lists.operand(l, k).step == 1;
    }
    /// A scan carries its sum as soon as it has it.
    static constexpr bool is_running_sum(int n) {
        return l.is_running && n + 1 < body.count &&
               Lowered::lists.instructions[body.first + n + 1].kind == instruction_kind::carry;
    }

    template <int First, class Totals, int... I, int... K>
    static KILN_INLINE void take(registers& r, [[maybe_unused]] const operand_place* row,
                                 [[maybe_unused]] index x, step_options options, Totals* totals,
                                 std::integer_sequence<int, I...>, std::integer_sequence<int, K...>) {
        const operand_place c[] = {
            reach::template moved<K>(row[operand<K>.follows == none ? K : operand<K>.follows], x)..., {}};
        // Where memory is the limit, a jump costs nothing.
        if (options.fetching != nullptr && is_rare(options.fetching->prefetches))
            (void)each_of{(reach::template prefetch<K>(c[K], options), char{})..., char{}};
        if constexpr (body.parts() == 1) {
            (void)each_of{(execute<First + I>(r, c, options, totals), char{})...};
        } else {
            const auto for_each_part = [&](const auto& f) KILN_INLINE_LAMBDA {
                for_each_below<body.parts()>(body.parts(), [&](int part) KILN_INLINE_LAMBDA {
                    step_options own = options;
                    own.part = part,
                    own.count = lesser_of(options.count * body.channels - part * body.lanes, body.lanes);
                    if (own.count > 0) f(own);
                });
            };
            registers of[stores_last ? body.parts() : 1]{};
            for_each_part([&](step_options own) KILN_INLINE_LAMBDA {
                registers& held = of[stores_last ? own.part : 0];
                (void)each_of{
                    (execute_if<!is_held_back(First + I), First + I>(held, c, own, totals), char{})...};
            });
            for_each_part([&](step_options own) KILN_INLINE_LAMBDA {
                (void)each_of{(execute_if<is_held_back(First + I), First + I>(of[stores_last ? own.part : 0],
                                                                              c, own, totals),
                               char{})...};
            });
        }
    }

    /// A pixel that lies across two parts may be read by both, and its result may be stored over it.
    static constexpr bool stores_last = [] {
        for (int n = 0; n < body.count && body.parts() > 1; ++n)
            if (const instruction& i = Lowered::lists.instructions[body.first + n];
                i.kind == instruction_kind::load)
                if (const loop_operand& o = Lowered::lists.operand(l, i.operand);
                    o.channels == body.channels && o.step == 1 && !is_in_order(o, body.channels, i.bits))
                    return true;
        return false;
    }();

    static constexpr bool is_held_back(int n) {
        return stores_last && Lowered::lists.instructions[body.first + n].kind == instruction_kind::store;
    }

    template <bool IsDue, int I, class Totals>
    static KILN_INLINE void execute_if([[maybe_unused]] registers& r, [[maybe_unused]] const operand_place* c,
                                       [[maybe_unused]] step_options options,
                                       [[maybe_unused]] Totals* totals) {
        if constexpr (IsDue) execute<I>(r, c, options, totals);
    }

    template <int I, class Totals>
    static KILN_INLINE void execute(registers& r, [[maybe_unused]] const operand_place* c,
                                    [[maybe_unused]] step_options options, [[maybe_unused]] Totals* totals) {
        using enum instruction_kind;
        constexpr const instruction& i = Lowered::lists.instructions[body.first + I];
        constexpr element type = i.type;
        constexpr int target = i.target, x = i.sources[0], k = i.operand;
        constexpr int row [[maybe_unused]] = i.row;
        using own [[maybe_unused]] = slots_of<static_cast<int>(type)>;
        using theirs [[maybe_unused]] = slots_of<static_cast<int>(i.source_type)>;

        if constexpr (sums_bytes(i))
            r.own::of[target] = lanewise::byte_sums<typename format::template value<type>>(r.theirs::of[x]);
        else if constexpr (is_widened_load(i))
            format::template load_widened<type, i.source_type, operand<k>.channels, i.channel>(
                r.own::of[target],
                reach::template tap_at<k, i.column>(reach::template row_at<k, row>(c[k]), options));
        else if constexpr (is_running_sum(I))
            add_along_lanes(r.own::of[target], total_at<0>(*totals),
                            r.own::of[std::integral_constant<int, i.sources[1]>::value], options.count);
        else if constexpr (i.kind == compute)
            calculate<I>(r);
        else if constexpr (i.kind == constant)
            r.own::of[target] = format::template repeat<type>(std::integral_constant<word, i.bits>::value);
        else if constexpr (i.kind == uniform)
            r.own::of[target] = format::template repeat<type>(c[k].scalar);
        else if constexpr (i.kind == look_up)
            read_table<I>(r, c[k], options.count);
        else if constexpr (moves_lanes(i))
            r.own::of[target] = with_moved_lanes<I>(
                r.own::of[x], r.own::of[std::integral_constant<int, i.sources[1]>::value]);
        else if constexpr (i.kind == channel)
            r.own::of[target] = format::template lanes_of_channel<body.channels, i.channel>(
                options.part * body.lanes % body.channels, std::make_integer_sequence<int, body.parts()>{});
        else if constexpr (i.kind == load && body.channels > 1)
            reach::template read_rolled<I>(r.own::of[target], c[k], options);
        else if constexpr (i.kind == load && k == Held)
            r.own::of[target] = *totals;
        else if constexpr (i.kind == load && is_position(k))
            format::count_from(r.own::of[target], position_in<i.is_from_block>(c[k], row), c[k].step);
        else if constexpr (i.kind == load)
            reach::template read<k, i.row, i.column, i.channel, i.further_columns>(r.own::of[target], c[k],
                                                                                   options);
        else if constexpr (i.kind == carried)
            r.own::of[target] = total_at<k>(totals[row]);
        else if constexpr (i.kind == go_on)
            r.goes_on |= simd::any(
                simd::bit_and(r.own::of[x], simd::first_lanes<typename format::mask>(options.count)));
        else if constexpr (i.kind >= carry)
            keep(total_at<k>(totals[row]), r.own::of[x], options.count);
        else
            write_out<I>(r, c[k].at + row * c[k].row, c[k].step, options);
        if constexpr (i.is_hidden || may_share_load(i))
            if (i.is_hidden || options.shares_loads) format::hide(r.own::of[target]);
    }

    static constexpr bool moves_lanes(const instruction& i) {
        return i.kind == instruction_kind::shuffle || i.kind == instruction_kind::slide;
    }

    template <int I, class V>
    static KILN_INLINE V with_moved_lanes(const V& a, const V& b) {
        constexpr const instruction& i = Lowered::lists.instructions[body.first + I];
        if constexpr (i.kind == instruction_kind::slide)
            return lanewise::slid_between<i.column, i.bits>(a, b);
        else
            return format::template shuffled<i.bits>(a, b);
    }

    static constexpr bool sums_bytes(const instruction& i) {
        return i.may_mix_lanes && i.source_type == element::u8 && IsWide && body.lanes >= Lowered::isa::bytes;
    }

    static constexpr bool may_share_load(const instruction& i) {
        return i.kind == instruction_kind::load && i.operand == l.sliding && i.type != element::boolean &&
               !is_half(i.type);
    }

    /// Whether it casts a load to several registers, with no idle lane.
    static constexpr bool is_widened_load(const instruction& i) {
        return i.kind == instruction_kind::compute && IsWide && i.operand != none && body.channels == 1 &&
               body.columns == body.lanes && body.lanes * bytes_of(i.type) > Lowered::isa::bytes &&
               (Lowered::lists.operand(l, i.operand).channels != 3 ||
                lanewise::leaves<typename Lowered::isa>::picks_bytes);
    }

    template <int I>
    static KILN_INLINE void calculate(registers& r) {
        constexpr const instruction& i = Lowered::lists.instructions[body.first + I];
        constexpr element type = i.type;
        constexpr int target = i.target, x = i.sources[0], y = i.sources[1], z = i.sources[2];
        using own [[maybe_unused]] = slots_of<static_cast<int>(type)>;
        using theirs [[maybe_unused]] = slots_of<static_cast<int>(i.source_type)>;
        using first [[maybe_unused]] = std::conditional_t<i.code == ir::opcode::where, slots_of<0>, theirs>;

        if constexpr (i.code == ir::opcode::exp && i.is_bounded)
            r.own::of[target] = lanewise::on_registers<lanewise::exp_of_non_positive>(r.first::of[x]);
        else if constexpr (i.code == ir::opcode::pow && i.bits != 0)
            r.own::of[target] = lanewise::on_registers<lanewise::constant_power<i.bits>>(r.own::of[x]);
        else if constexpr (i.is_uneven_shift)
            r.own::of[target] =
                lanewise::shifted_by_lanes<(i.code == ir::opcode::shift_left)>(r.own::of[x], r.own::of[y]);
        else if constexpr (i.takes_bound)
            r.own::of[target] = lanewise::bounded_by<(i.code == ir::opcode::maximum), (i.bits == 0)>(
                r.own::of[x], r.own::of[y]);
        else if constexpr (i.code == ir::opcode::floor_divide && i.bits != 0)
            r.own::of[target] = lanewise::quotient_by<i.bits>(r.own::of[x]);
        else if constexpr (i.code == ir::opcode::remainder && i.bits != 0)
            r.own::of[target] = simd::subtract(
                r.own::of[x], simd::multiply(lanewise::quotient_by<i.bits>(r.own::of[x]), r.own::of[y]));
        else if constexpr (i.code == ir::opcode::multiply && i.bits > 0)
            r.own::of[target] = simd::multiply_low_halves(r.own::of[x], r.own::of[y]);
        else if constexpr (i.code == ir::opcode::multiply && i.bits < 0)
            r.own::of[target] = lanewise::multiply_signed_halves(r.own::of[x], r.own::of[y]);
        else if constexpr (y == none)
            format::template compute<i.code, type>(r.own::of[target], r.first::of[x]);
        else if constexpr (z == none)
            format::template compute<i.code, type>(r.own::of[target], r.first::of[x], r.theirs::of[y]);
        else if constexpr (i.code == ir::opcode::divide)
            r.own::of[target] = lanewise::refined_quotient<i.is_bounded, i.reciprocal_rest>(
                r.first::of[x], r.theirs::of[y], r.theirs::of[z]);
        else
            format::template compute<i.code, type>(r.own::of[target], r.first::of[x], r.theirs::of[y],
                                                   r.theirs::of[z]);
    }

    template <int I>
    static KILN_INLINE void write_out([[maybe_unused]] const registers& r, [[maybe_unused]] std::byte* at,
                                      [[maybe_unused]] index step, [[maybe_unused]] step_options options) {
        constexpr const instruction& i = Lowered::lists.instructions[body.first + I];
        constexpr int x = i.sources[0], k = i.operand;
        using own [[maybe_unused]] = slots_of<static_cast<int>(i.type)>;
        if constexpr (body.parts() > 1)
            format::template store<i.type>(at + reach::part_offset(i.type, options), r.own::of[x],
                                           options.count, options.streams);
        else if constexpr (body.channels > 1)
            format::template store<i.type>(at, r.own::of[x], options.count * body.channels, options.streams);
        else if constexpr (operand<k>.channels == 1)
            reach::template write<k>(at, step, r.own::of[x], options);
        else if constexpr (i.channel + 1 == operand<k>.channels)
            write_pixels<I>(r, at, options, std::make_integer_sequence<int, operand<k>.channels>{});
    }

    template <int I>
    static KILN_INLINE void read_table(registers& r, const operand_place& table,
                                       [[maybe_unused]] index count) {
        constexpr const instruction& i = Lowered::lists.instructions[body.first + I];
        constexpr int target = i.target, x = i.sources[0], y = i.sources[1], row = i.row;
        constexpr int pixel_reads = i.channel + 1 == i.joined ? i.joined : 0;
        using own [[maybe_unused]] = slots_of<static_cast<int>(i.type)>;
        using theirs [[maybe_unused]] = slots_of<static_cast<int>(i.source_type)>;
        [[maybe_unused]] const std::byte* const at = table.at + row * table.row;

        if constexpr (reads_along_rows(i.operand))
            format::template load_row<i.type, i.source_type, i.counts_from_end>(
                r.own::of[target], r.theirs::of[x], table.at, table.entry, table.scalar, table.step, count);
        else if constexpr (i.joined > 0)
            look_up_pixels<I>(r, table, count, std::make_integer_sequence<int, pixel_reads>{});
        else if constexpr (i.is_even)
            format::template load_entry<i.type, i.source_type, i.counts_from_end, i.bits>(
                r.own::of[target], r.theirs::of[x], at, table.entry, table.scalar);
        else
            format::template look_up<i.type, i.source_type, i.counts_from_end, i.bits>(
                r.own::of[target], r.theirs::of[x], r.theirs::of[y], at, table.entry, table.scalar, count);
    }

    /// The last of the joined lookups does the work of all.
    template <int Last, int... C>
    static KILN_INLINE void look_up_pixels([[maybe_unused]] registers& r,
                                           [[maybe_unused]] const operand_place& table,
                                           [[maybe_unused]] index count, std::integer_sequence<int, C...>) {
        if constexpr (sizeof...(C) > 0) {
            constexpr const instruction* first =
                &Lowered::lists.instructions[body.first + Last + 1 - sizeof...(C)];
            using own [[maybe_unused]] = slots_of<static_cast<int>(first->type)>;
            using theirs [[maybe_unused]] = slots_of<static_cast<int>(first->source_type)>;
            constexpr int indices = first->sources[0];
            typename format::template value<first->type> found[4];
            if constexpr (is_paired_lookup(*first))
                lanewise::look_up_byte_pairs(found, r.theirs::of[indices], table.at, table.scalar, count);
            else
                lanewise::look_up_pixels<sizeof...(C), first->counts_from_end>(
                    found, r.theirs::of[indices], table.at, table.entry, table.scalar);
            ((r.own::of[std::integral_constant<int, first[C].target>::value] = found[C]), ...);
        }
    }

    template <bool IsFromBlock>
    static KILN_INLINE index position_in(const operand_place& c, index row) {
        const auto at = reinterpret_cast<std::uintptr_t>(c.at + row * c.row);
        return static_cast<index>(at - (IsFromBlock ? c.scalar : position_origin));
    }

    /// The stores of a pixel's channels follow each other, so at the last their sources are all still in
    /// place.
    template <int Last, int... C>
    static KILN_INLINE void write_pixels(const registers& r, std::byte* at, step_options options,
                                         std::integer_sequence<int, C...>) {
        constexpr const instruction* first =
            &Lowered::lists.instructions[body.first + Last + 1 - sizeof...(C)];
        using own [[maybe_unused]] = slots_of<static_cast<int>(first->type)>;
        format::template store_pixels<first->type>(
            at, options.count, options.streams,
            r.own::of[std::integral_constant<int, first[C].sources[0]>::value]...);
    }

    /// The next step waits for only one addition.
    template <class V>
    static KILN_INLINE void add_along_lanes(V& sums, V& total, V terms, index count) {
        if (count != V::lanes)
            terms = lanewise::zero_unless(simd::first_lanes<typename V::mask_type>(count), terms);
        terms = lanewise::running_sums(terms);
        sums = simd::add(total, terms);
        total = simd::add(total, lanewise::last_in_all(terms));
    }

    /// Idle lanes matter only where they will be folded with the others.
    template <class V>
    static KILN_INLINE void keep([[maybe_unused]] V& total, [[maybe_unused]] const V& next,
                                 [[maybe_unused]] index count) {
        if constexpr (l.form != loop_form::along || (IsWide && !l.is_running))
            total = next;
        else if constexpr (!l.is_running)
            total = simd::where(simd::first_lanes<typename V::mask_type>(count), next, total);
    }
};

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
