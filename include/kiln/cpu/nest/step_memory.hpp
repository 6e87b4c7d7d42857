// How one step of a loop reads, writes and prefetches its operands.
#pragma once

#include "kiln/cpu/code.hpp"
#include "kiln/cpu/nest/lane_format.hpp"
#include "kiln/util/opaque.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

/// Where a loop stands in one operand.
struct operand_place {
    std::byte* at;
    index row, step;       // strides, of which a dense operand needs only the first
    index entry;           // the stride of a table
    std::uint64_t scalar;  // read before the loop, so that what depends on it alone can be hoisted
};

/// `Locality` is 3 for the first-level cache, and 2 for the second. The address may lie outside any buffer.
template <int Locality>
KILN_INLINE void fetch_line(std::uintptr_t address) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch(reinterpret_cast<const void*>(address), 0, Locality);
}

/// For the test of the loop that takes most of the time. g++ would guess the most deeply nested loop to be
/// that, and give it the registers.
KILN_INLINE bool keeps_going(bool is_so) {
    return __builtin_expect_with_probability(static_cast<long>(is_so), 1, 0.98) != 0;
}

/// What a step needs beside its operands.
struct step_options {
    index count;  // of the lanes that are in use
    index channels = 1;
    bool streams = false;
    const block* fetching = nullptr;  // if given, the step prefetches whenever this block does
    int part = 0;                     // see `loop_body::parts`
    bool shares_loads = false;        // with another step, for which g++ would read them again
    index pixels = count;             // of all the parts
    index again = 0;                  // of the first lanes, which an earlier step has done
    // If given, the step runs on through so many rows.
    index rows = 0;
    lanewise::lane_repeats columns = {};
};

template <class Lowered, int Loop, bool IsWide>
struct step_memory {
    static constexpr const loop& l = Lowered::lists.loops[Loop];
    static constexpr loop_body body = IsWide ? l.wide : l.narrow;
    using format = lane_format<typename Lowered::isa, body.vector_lanes(), l.mask_bytes>;

    template <int K>
    static constexpr loop_operand operand = Lowered::lists.operand(l, K);

    /// Whether some operand has one element for each row, and a step can take those of several rows. A lookup
    /// may count on such an element being the same in all lanes.
    static constexpr bool spreads_scalars = []<int... K>(std::integer_sequence<int, K...>) {
        const bool permutes[] = {
            lanewise::has_permute<typename format::template in_memory<operand<K>.type>>..., false};
        bool has_scalars = false;
        for (int k = 0; k < l.loads; ++k) {
            const access how = Lowered::lists.operand(l, k).how;
            if (how == access::table || (how == access::scalar && !permutes[k])) return false;
            has_scalars = has_scalars || how == access::scalar;
        }
        return has_scalars && !IsWide && body.channels == 1;
    }(std::make_integer_sequence<int, l.loads>{});

    template <int K>
    static KILN_INLINE operand_place moved(operand_place c, [[maybe_unused]] index x) {
        constexpr const loop_operand& o = operand<K>;
        constexpr index bytes = o.bytes() * o.step;
        if constexpr (o.repeats > 1) x >>= c.step == repeating_stride ? __builtin_ctz(o.repeats) : 0;
        if constexpr (o.how == access::dense) c.at += x * bytes;
        if constexpr (o.how == access::position && o.step == 0) c.step = 0;
        if constexpr (o.how == access::spaced || o.how == access::position || o.how == access::rows)
            c.at += x * c.step;
        return c;
    }

    static KILN_INLINE index part_offset(element type, step_options options) {
        return index{options.part} * body.lanes * bytes_of(type);
    }

    template <int K, index Row>
    static KILN_INLINE const std::byte* row_at(const operand_place& c) {
        std::byte* line = c.at + Row * c.row;
        // Or g++ keeps each tap's offset on the stack.
        if constexpr (Row > 0 && operand<K>.column_span > 0) asm("" : "+r"(line));
        return line + std::integral_constant<index, operand<K>.distance>::value;
    }

    template <int K, int Column>
    static KILN_INLINE const std::byte* tap_at(const std::byte* line, step_options options) {
        constexpr index tap = Column * operand<K>.bytes(), channels = l.channels;
        return line + tap * (channels == dynamic ? options.channels : channels);
    }

    /// It fills so many `Further` lanes, if the step leaves them idle.
    template <int K, index Row, int Column, int Channel, int Further = 0, class Value>
    static KILN_INLINE void read(Value& to, const operand_place& c, step_options options) {
        if constexpr (Further > 0) options.count = lesser_of(options.count + Further, body.lanes);
        constexpr const loop_operand& o = operand<K>;
        constexpr index channels = l.channels;
        const std::byte *const line = row_at<K, Row>(c), *const at = tap_at<K, Column>(line, options);
        if constexpr (o.how == access::scalar) {
            if constexpr (spreads_scalars)
                if (options.rows != 0)
                    return format::template load_for_rows<o.type>(to, at, options.rows, options.columns);
            lanewise::unsigned_of<bytes_of(o.type)> bits;
            __builtin_memcpy(&bits, at, sizeof(bits));
            to = format::template repeat<o.type>(bits);
        } else if constexpr (o.how == access::spaced) {
            if (o.may_be_adjacent && c.step == o.bytes())
                format::template load<o.type>(to, at, options.count);
            else
                format::template load_spaced<o.type>(to, at, c.step, options.count);
        } else if constexpr (o.repeats > 1) {
            if (is_usual(c.step == repeating_stride))
                format::template load_repeats<o.type, o.repeats, o.channels, Channel>(to, at, options.count);
            else
                format::template load<o.type, o.channels, Channel>(to, at, options.count);
        } else if constexpr (o.step != 1 && o.channels > 1) {
            read_pixels<K, 1, Channel>(to, at, options.count, 0);
        } else if constexpr (o.step != 1) {
            format::template load_stepped<o.type, o.step>(to, at, options.count);
        } else if constexpr (o.channels > 1) {
            format::template load<o.type, o.channels, Channel>(to, at, options.count);
        } else if constexpr (IsWide && body.columns == body.lanes && channels != dynamic &&
                             o.has_close_taps &&
                             lanewise::shares_taps<typename format::template in_memory<o.type>,
                                                   o.column_span*(channels == dynamic ? 0 : channels)>) {
            format::template load_tap<o.type, Column * channels, o.column_span * channels>(to, line);
        } else {
            format::template load<o.type>(to, at, options.count);
        }
    }

    template <int K, class Value>
    static KILN_INLINE void write(std::byte* at, [[maybe_unused]] index step, const Value& from,
                                  step_options options) {
        constexpr const loop_operand& o = operand<K>;
        if constexpr (o.may_be_adjacent)
            if (step == o.bytes()) return format::template store<o.type>(at, from, options.count, false);
        if constexpr (!IsWide && bytes_of(o.type) >= 4)
            if (is_rare(options.streams))
                return lanewise::stream_first(at, format::template to_memory<o.type>(from), options.count);
        if constexpr (o.how == access::spaced)
            lanewise::write_spaced(at, step, format::template to_memory<o.type>(from), options.count);
        else if constexpr (body.columns < body.lanes)
            lanewise::write_first<body.columns>(at, format::template to_memory<o.type>(from));
        else
            format::template store<o.type>(at, from, options.count, options.streams);
    }

    /// A load into lanes that run over channels too.
    template <int I, class Value>
    static KILN_INLINE void read_rolled(Value& to, const operand_place& c, step_options options) {
        constexpr const instruction& i = Lowered::lists.instructions[body.first + I];
        constexpr int k = i.operand, row = i.row;
        [[maybe_unused]] const std::byte* const at = c.at + row * c.row;
        if constexpr (operand<k>.how == access::scalar)
            read<k, row, 0, 0>(to, c, options);
        else if constexpr (operand<k>.channels == 1)
            format::template load_repeated<i.type, body.channels>(
                to, at, options.pixels, options.part, std::make_integer_sequence<int, body.parts()>{});
        else if constexpr (body.parts() > 1 && is_in_order(operand<k>, body.channels, i.bits))
            format::template load<i.type>(to, at + part_offset(i.type, options), options.count);
        else
            read_pixels<k, body.channels, static_cast<std::uint64_t>(i.bits)>(to, at, options.pixels,
                                                                              options.part);
    }

    /// So many `Channels` of each of `count` pixels. `Order` is as in `place_in_pixels`.
    template <int K, int Channels, std::uint64_t Order, class Value>
    static KILN_INLINE void read_pixels(Value& to, const std::byte* at, index count, int part) {
        constexpr element type = operand<K>.type;
        constexpr int channels = operand<K>.channels, pitch = channels * operand<K>.step;
        constexpr int apart = pitch < 0 ? -pitch : pitch, span = (body.lanes - 1) * apart,
                      origin = pitch < 0 ? span : 0;
        format::template load_pattern<type, lanewise::place_in_pixels<Channels, origin, pitch, Order>,
                                      span + channels, (pitch < 0)>(
            to, at - origin * bytes_of(type), (count - 1) * apart + channels, part,
            std::make_integer_sequence<int, body.parts()>{});
    }

    /// One request for each line that a step brings in.
    template <int K>
    static KILN_INLINE void prefetch([[maybe_unused]] const operand_place& c,
                                     [[maybe_unused]] step_options options) {
        constexpr const loop_operand& o = operand<K>;
        if constexpr (o.is_prefetched && o.how == access::dense &&
                      !(KILN_TUNED_FOR_ZEN && l.reads_plain_rows())) {
            constexpr int lines = (body.lanes * o.bytes() * o.step + line_bytes - 1) / line_bytes;
            constexpr int rows = body.rows, span = o.row_span;
            if (K >= l.loads && options.streams) return;
            const auto at = opaque(reinterpret_cast<std::uintptr_t>(c.at));
            const index row = rows + span > 1 ? opaque(c.row) : 0;
            const std::uintptr_t ahead = at + options.fetching->operands[K].ahead;
#pragma GCC unroll 32
            for (int i = 0; i < rows * lines; ++i)
                fetch_line<l.prefetches_far ? 2 : 3>(ahead + (span + i / lines) * row +
                                                     i % lines * line_bytes);
            // The hardware does not bring so many rows at once from the second-level cache to the first.
            if constexpr (K < l.loads && rows > 1) {
#pragma GCC unroll 32
                for (int i = 0; i < rows + span; ++i) fetch_line<3>(at + 3 * line_bytes + i * row);
            }
        }
    }
};

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
