// Unrolls a stage's instructions into a loop over vectors. Nothing is left of the instructions at run time.
#pragma once

#include <utility>

#include "kiln/emit/code.hpp"
#include "kiln/simd/simd.hpp"
#include "kiln/window/vector_steps.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::detail {

/// How a stage's values are held. A bool is a mask as wide as the stage's widest element.
template <class Isa, int Lanes, int MaskBytes>
struct lane_format {
    using isa = Isa;
    using mask = simd::mask<MaskBytes, Lanes, Isa>;
    template <class T>
    using vec = simd::vec<T, Lanes, Isa>;
    template <element E>
    using value = std::conditional_t<E == element::boolean, mask, vec<std::conditional_t<E == element::boolean, std::uint8_t, type_of<E>>>>;
    template <element E>
    using in_memory = vec<std::conditional_t<E == element::boolean, std::uint8_t, type_of<E>>>;

    template <class V>
    static KILN_INLINE mask is_nonzero(const V& v) {
        return simd::mask_cast<MaskBytes>(simd::not_equal(v, V{}));
    }
    template <class V>
    static KILN_INLINE V zero_or_one(const mask& m) {
        return simd::where(simd::mask_cast<sizeof(typename V::value_type)>(m), simd::splat<V>(1), V{});
    }

    template <element E>
    static KILN_INLINE value<E> from_memory(const in_memory<E>& v) {
        if constexpr (E == element::boolean) return is_nonzero(v);
        else return v;
    }

    /// Bits, so that -ffast-math cannot doubt an infinity.
    template <element E>
    static KILN_INLINE value<E> repeat(std::uint64_t bits) {
        using V = in_memory<E>;
        return from_memory<E>(lanewise::splat_bits<V>(static_cast<lanewise::unsigned_of<bytes_of(E)>>(bits)));
    }

    template <element E>
    static KILN_INLINE void load(value<E>& to, const std::byte* from, index count) {
        using V = in_memory<E>;
        const auto* const p = reinterpret_cast<const typename V::value_type*>(from);
        to = from_memory<E>(count == Lanes ? simd::load<V>(p) : simd::load_first<V>(p, count));
    }

    template <element E>
    static KILN_INLINE void store(std::byte* to, const value<E>& from, index count, bool streams) {
        using V = in_memory<E>;
        auto* const p = reinterpret_cast<typename V::value_type*>(to);
        V v;
        if constexpr (E == element::boolean) v = zero_or_one<V>(from);
        else v = from;
        if (count != Lanes) simd::store_first(p, v, count);
        else if (streams) simd::stream(p, v);
        else simd::store(p, v);
    }

    template <ir::opcode Code, class A, class... Rest>
    static KILN_INLINE auto apply(const A& a, const Rest&... rest) {
#define KILN_ROW(name, operands, cost) \
    if constexpr (Code == ir::opcode::name) return simd::name(a, rest...);
        KILN_PRIMITIVES(KILN_ROW)
        KILN_FLOAT_FUNCTIONS(KILN_ROW)
#undef KILN_ROW
    }

    template <ir::opcode Code, element To, class A, class... Rest>
    static KILN_INLINE void compute(value<To>& to, const A& a, const Rest&... rest) {
        using enum ir::opcode;
        if constexpr (Code == cast || Code == saturate) {
            if constexpr (std::is_same_v<A, value<To>>) to = a;
            else if constexpr (To == element::boolean) to = is_nonzero(a);
            else if constexpr (std::is_same_v<A, mask>) to = zero_or_one<value<To>>(a);
            else if constexpr (Code == cast) to = simd::cast<type_of<To>>(a);
            else to = simd::saturate<type_of<To>>(a);
        } else if constexpr (Code == where) {
            to = simd::where(simd::mask_cast<To == element::boolean ? MaskBytes : bytes_of(To)>(a), rest...);
        } else if constexpr (ir::is_predicate(Code)) {
            to = simd::mask_cast<MaskBytes>(apply<Code>(a, rest...));
        } else {
            to = apply<Code>(a, rest...);
        }
    }
};

template <class Format, element E, int Count>
struct slot_array {
    typename Format::template value<E> of[Count];
};
template <class Format, element E>
struct slot_array<Format, E, 0> {};

/// `Program::lists` is the frozen program. The narrow loop takes a row's last elements with the same code.
template <class Program, int Stage, bool IsWide>
class block_loop {
    static constexpr const stage& s = Program::lists.stages[Stage];
    static constexpr stage_body body = IsWide ? s.wide : s.narrow;
    static constexpr int operands = s.operands();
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
        index row, step;
        std::uint64_t scalar;  // read before the loop, so that what depends on it alone can be hoisted
    };

    template <int K>
    static constexpr int operand_bytes = bytes_of(Program::lists.buffers[Program::lists.operand(s, K).buffer].type.element);

    template <int I>
    static KILN_INLINE void execute(registers& r, const cursor* c, index count, bool streams) {
        constexpr instruction i = Program::lists.instructions[body.first + I];
        constexpr element type = i.type;
        constexpr int target = i.target, x = i.sources[0], y = i.sources[1], z = i.sources[2], k = i.operand;
        using own = slots_of<static_cast<int>(type)>;
        using theirs = slots_of<static_cast<int>(i.source_type)>;
        if constexpr (i.kind == instruction_kind::compute) {
            using first = std::conditional_t<i.code == ir::opcode::where, slots_of<0>, theirs>;
            auto& to = r.own::of[target];
            if constexpr (y == none) format::template compute<i.code, type>(to, r.first::of[x]);
            else if constexpr (z == none) format::template compute<i.code, type>(to, r.first::of[x], r.theirs::of[y]);
            else format::template compute<i.code, type>(to, r.first::of[x], r.theirs::of[y], r.theirs::of[z]);
        } else if constexpr (i.kind == instruction_kind::constant) {
            constexpr auto bits = static_cast<std::uint64_t>(i.number);
            r.own::of[target] = format::template repeat<type>(bits);
        } else if constexpr (i.kind == instruction_kind::uniform) {
            r.own::of[target] = format::template repeat<type>(c[k].scalar);
        } else {
            constexpr index row = i.row, column = index{i.column} * bytes_of(type);
            std::byte* const at = c[k].at + row * c[k].row + column;
            if constexpr (i.kind == instruction_kind::load) format::template load<type>(r.own::of[target], at, count);
            else format::template store<type>(at, r.own::of[x], count, streams);
        }
    }

    template <int K>
    static KILN_INLINE cursor start(const block_operand& o) {
        constexpr index bytes = operand_bytes<K>;
        constexpr bool is_uniform = Program::lists.operand(s, K).is_uniform;
        constexpr bool may_repeat = K < s.loads && !s.is_stencil;
        cursor c{o.data, o.row, is_uniform ? 0 : bytes * body.lanes * (may_repeat ? o.step : 1), 0};
        if constexpr (is_uniform) __builtin_memcpy(&c.scalar, o.data, bytes);
        return c;
    }

    // Braced lists, since clang limits the length of a fold expression.
    template <int... I, int... K>
    static KILN_INLINE void run(const block& b, std::integer_sequence<int, I...>, std::integer_sequence<int, K...>) {
        cursor rows[] = {start<K>(b.operands[K])...};
        const index columns = b.columns;
        const bool streams = IsWide && b.streams;
        for (index left = b.rows; left > 0; left -= body.rows) {
            cursor c[] = {rows[K]...};
            for (index count = columns; count > 0; count -= body.lanes) {
                registers r;
                const index lanes = IsWide || count >= body.lanes ? body.lanes : count;
                [[maybe_unused]] const char done[] = {(execute<I>(r, c, lanes, streams), char{})...};
                [[maybe_unused]] const char moved[] = {(c[K].at += c[K].step, char{})...};
            }
            [[maybe_unused]] const char moved[] = {(rows[K].at += body.rows * rows[K].row, char{})...};
        }
    }

public:
    static KILN_INLINE void run(const block* b) {
        run(*b, std::make_integer_sequence<int, body.count>{}, std::make_integer_sequence<int, operands>{});
    }
};

}  // namespace kiln::detail

KILN_END_EXACT_MATH
