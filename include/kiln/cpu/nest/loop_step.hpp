// Unrolls a stage's instructions into one step of a loop over vectors. Nothing is left of them at run time.
#pragma once

#include <utility>

#include "kiln/cpu/code.hpp"
#include "kiln/cpu/nest/lane_format.hpp"
#include "kiln/emit/reducers.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

template <class Format, element E, int Count>
struct slot_array {
    typename Format::template value<E> of[Count];
};
template <class Format, element E>
struct slot_array<Format, E, 0> {};

/// `Program::lists` is the frozen program. `Lanes`, unless 0, replaces the length of a step.
template <class Program, int Stage, bool IsWide, int Lanes = 0>
struct loop_step {
    static constexpr const stage& s = Program::lists.stages[Stage];
    static constexpr stage_body body = [] {
        stage_body chosen = IsWide ? s.wide : s.narrow;
        if (Lanes > 0) chosen.lanes = Lanes;
        return chosen;
    }();

    using format = lane_format<typename Program::isa, body.lanes, s.mask_bytes>;

    template <int E>
    using slots_of = slot_array<format, static_cast<element>(E), body.slots[E]>;
    template <int... E>
    struct slots : slots_of<E>... {};
    template <int... E>
    static slots<E...> all_slots(std::integer_sequence<int, E...>);
    using registers = decltype(all_slots(std::make_integer_sequence<int, element_count>{}));

    struct cursor {
        std::byte* at;
        index row, step, ahead;
        std::uint64_t scalar;  // read before the loop, so that what depends on it alone can be hoisted
    };

    template <int K>
    static constexpr int operand_bytes =
        bytes_of(Program::lists.buffers[Program::lists.operand(s, K).buffer].type.element) *
        Program::lists.operand(s, K).pixel.channels;

    template <int K>
    static constexpr int channels_of = Program::lists.operand(s, K).pixel.channels;

    static constexpr index known_channels = s.channel_axis == none ? 1 : s.loop.extents[s.channel_axis];

    template <int K>
    static constexpr bool shares_taps =
        IsWide && ir::is_constant(known_channels) && Program::lists.operand(s, K).has_close_taps &&
        channels_of<K> == 1 &&
        lanewise::shares_taps<typename format::template in_memory<
            Program::lists.buffers[Program::lists.operand(s, K).buffer].type.element>>;

    template <element E>
    static KILN_INLINE void store_term(std::byte* at, typename format::template value<E> term, index count,
                                       bool combines) {
        if (combines) {
            decltype(term) total;
            format::template load<E>(total, at, count);
            term = typename reduction_loops<s.reduction, E, typename Program::isa>::combine{}(total, term);
        }
        format::template store<E>(at, term, count, false);
    }

    /// The stores of a pixel's channels follow each other, so at the last their sources are all still in
    /// place.
    template <int Last, int... C>
    static KILN_INLINE void store_pixels(const registers& r, std::byte* at, index count, bool streams,
                                         std::integer_sequence<int, C...>) {
        constexpr const instruction* first =
            &Program::lists.instructions[body.first + Last + 1 - sizeof...(C)];
        using own [[maybe_unused]] = slots_of<static_cast<int>(first->type)>;
        format::template store_pixels<first->type>(
            at, count, streams, r.own::of[std::integral_constant<int, first[C].sources[0]>::value]...);
    }

    template <int I>
    static KILN_INLINE void execute(registers& r, const cursor* c, index count, bool streams,
                                    index channels) {
        constexpr instruction i = Program::lists.instructions[body.first + I];
        constexpr element type = i.type;
        constexpr int target = i.target, x = i.sources[0], y = i.sources[1], z = i.sources[2], k = i.operand;
        using own [[maybe_unused]] = slots_of<static_cast<int>(type)>;
        using theirs [[maybe_unused]] = slots_of<static_cast<int>(i.source_type)>;
        if constexpr (i.kind == instruction_kind::compute) {
            using first [[maybe_unused]] =
                std::conditional_t<i.code == ir::opcode::where, slots_of<0>, theirs>;
            auto& to = r.own::of[target];
            if constexpr (i.code == ir::opcode::exp && i.number != 0)
                to = lanewise::on_registers<lanewise::exp_of_non_positive>(r.first::of[x]);
            else if constexpr (y == none)
                format::template compute<i.code, type>(to, r.first::of[x]);
            else if constexpr (z == none)
                format::template compute<i.code, type>(to, r.first::of[x], r.theirs::of[y]);
            else if constexpr (i.code == ir::opcode::divide)
                to = lanewise::refined_quotient<(i.number != 0), static_cast<std::uint32_t>(i.number >> 1)>(
                    r.first::of[x], r.theirs::of[y], r.theirs::of[z]);
            else
                format::template compute<i.code, type>(to, r.first::of[x], r.theirs::of[y], r.theirs::of[z]);
        } else if constexpr (i.kind == instruction_kind::constant) {
            constexpr auto bits = static_cast<std::uint64_t>(i.number);
            r.own::of[target] = format::template repeat<type>(bits);
        } else if constexpr (i.kind == instruction_kind::uniform) {
            r.own::of[target] = format::template repeat<type>(c[k].scalar);
        } else if constexpr (i.kind == instruction_kind::look_up) {
            format::template look_up<type, i.source_type>(r.own::of[target], r.theirs::of[x], c[k].at,
                                                          c[k].scalar, c[k].ahead);
        } else {
            constexpr int packed = channels_of<k>;
            constexpr index row = i.row, column = index{i.column} * packed * bytes_of(type);
            std::byte* line = c[k].at + row * c[k].row;
            // Or g++ keeps each tap's offset on the stack.
            constexpr int span = Program::lists.operand(s, k).column_span;
            if constexpr (row > 0 && span > 0) asm("" : "+r"(line));
            std::byte* const at = line + column * channels;
            if constexpr (Program::lists.operand(s, k).is_row_scalar) {
                if (IsWide || c[k].step == 0) {
                    lanewise::unsigned_of<bytes_of(type)> bits;
                    __builtin_memcpy(&bits, at, sizeof(bits));
                    r.own::of[target] = format::template repeat<type>(bits);
                } else {
                    format::template load<type>(r.own::of[target], at, count);
                }
            } else if constexpr (i.kind == instruction_kind::load && shares_taps<k>)
                format::template load_tap<type, i.column * known_channels, span * known_channels>(
                    r.own::of[target], line);
            else if constexpr (i.kind == instruction_kind::load && packed == 1)
                format::template load<type>(r.own::of[target], at, count);
            else if constexpr (i.kind == instruction_kind::load)
                format::template load_channel<type, packed, i.number>(r.own::of[target], at, count);
            else if constexpr (s.kind == stage_kind::reduce)
                store_term<type>(at, r.own::of[x], count, streams);
            else if constexpr (packed == 1)
                format::template store<type>(at, r.own::of[x], count, streams);
            else if constexpr (i.number + 1 == packed)
                store_pixels<I>(r, at, count, streams, std::make_integer_sequence<int, packed>{});
        }
    }

    template <int K>
    static KILN_INLINE cursor start(const block_operand& o) {
        constexpr index bytes = operand_bytes<K>;
        constexpr bool is_uniform = Program::lists.operand(s, K).is_uniform;
        constexpr bool stays = is_uniform || (IsWide && Program::lists.operand(s, K).is_row_scalar);
        constexpr bool may_repeat = K < s.loads && !s.is_stencil;
        cursor c{o.data, is_uniform ? 0 : o.row, stays ? 0 : bytes * (may_repeat ? o.step : 1), o.ahead, 0};
        if constexpr (Program::lists.operand(s, K).is_table)
            c.scalar = o.row;
        else if constexpr (is_uniform)
            __builtin_memcpy(&c.scalar, o.data, bytes);
        return c;
    }

    /// `Locality` is 3 for the first-level cache, and 2 for the second.
    template <int Locality>
    static KILN_INLINE void fetch_line(const cursor& c, index offset) {
        const auto address = reinterpret_cast<std::uintptr_t>(c.at) + c.ahead + offset;
        // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie outside the buffer
        __builtin_prefetch(reinterpret_cast<const void*>(address), 0, Locality);
    }

    /// One request for each line that a step brings in.
    template <int K>
    static KILN_INLINE void prefetch(const cursor& c, bool streams) {
        constexpr stage_operand o = Program::lists.operand(s, K);
        if constexpr (o.is_prefetched) {
            constexpr int lines = (body.lanes * operand_bytes<K> + line_bytes - 1) / line_bytes;
            constexpr index first_row = o.row_span;
            constexpr bool is_far = s.wide.rows > 1 || Program::lists.sweeps[s.sweep].has_tile_buffers;
            if (K >= s.loads && streams) return;
#pragma GCC unroll 32
            for (int i = 0; i < body.rows * lines; ++i)
                fetch_line<is_far ? 2 : 3>(c, (first_row + i / lines) * c.row + i % lines * line_bytes);
            // The hardware does not bring so many rows at once from the second-level cache to the first.
            if constexpr (K < s.loads && body.rows > 1) {
                const cursor soon{c.at, c.row, c.step, 3 * line_bytes, 0};
#pragma GCC unroll 32
                for (int i = 0; i < body.rows + o.row_span; ++i) fetch_line<3>(soon, i * c.row);
            }
        }
    }

    // Braced lists, since clang limits the length of a fold expression.
    using each = const char[];
};

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
