// Masks as bits of an integer, and moving the lanes that such bits name to the back.
#pragma once

#include "kiln/simd/arithmetic.hpp"
#include "kiln/simd/permute.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

/// For each set of `Lanes` lanes, their order with that set last. An entry names `Parts` pieces of a lane.
template <int Lanes, int Parts>
struct parting_orders {
    alignas(8) std::uint8_t of[1 << Lanes][Lanes * Parts] = {};

    constexpr parting_orders() {
        for (int bits = 0; bits < 1 << Lanes; ++bits)
            for (int i = 0, at = 0; i < 2 * Lanes; ++i)
                for (int part = 0; part < Parts && (bits >> i % Lanes & 1) == i / Lanes; ++part)
                    of[bits][at++] = static_cast<std::uint8_t>(i % Lanes * Parts + part);
    }
};

template <int Lanes, int Parts>
inline constexpr parting_orders<Lanes, Parts> parting_order{};

/// On one whole register of signed lanes of 4 or 8 bytes. Bit `i` of `above(a, b)` is `a[i] > b[i]`.
/// `parted(v, bits)` has the lanes that `bits` lacks first, and the others last.
template <class V, class Isa = typename V::isa>
struct lane_parting {
    static constexpr bool has_parted = permutes_at_run_time<1, Isa>;

    static KILN_INLINE unsigned above(V a, V b) {
        const V m = compare<relation::less>(b, a);
#if defined(__x86_64__)
        if constexpr (sizeof(V) == 16 && V::lanes == 4)
            return static_cast<unsigned>(__builtin_ia32_movmskps(raw_of<float, sizeof(V)>(m.raw)));
#endif
        return bits_of(m, std::make_integer_sequence<int, V::lanes>{});
    }

    static KILN_INLINE V parted(V v, unsigned bits) {
        using bytes = typename run_time_permute<1, Isa>::type;
        const auto order = read<bytes>(parting_order<V::lanes, lane_bytes<V>>.of[bits]);
        return as<V>(run_time_permute<1, Isa>::pick(order, as<bytes>(v)));
    }

private:
    template <int... I>
    static KILN_INLINE unsigned bits_of(V m, std::integer_sequence<int, I...> /*lanes*/) {
        const V weighted{m.raw & decltype(m.raw){(1 << I)...}};
        return static_cast<unsigned>(
            simd::fold(weighted, [](auto a, auto b) KILN_INLINE_LAMBDA { return simd::add(a, b); }));
    }
};

#if defined(__x86_64__)
template <class V>
struct lane_parting<V, simd::avx2> {
    static constexpr bool has_parted = true;

    static KILN_LEAF_AVX2 unsigned above(V a, V b) {
        if constexpr (lane_bytes<V> == 4)
            return static_cast<unsigned>(__builtin_ia32_movmskps256(raw_of<float, sizeof(V)>(a.raw > b.raw)));
        else
            return static_cast<unsigned>(
                __builtin_ia32_movmskpd256(raw_of<double, sizeof(V)>(a.raw > b.raw)));
    }

    static KILN_LEAF_AVX2 V parted(V v, unsigned bits) {
        V order, r;
        asm("vpmovzxbd {%1, %0|%0, %1}"
            : "=x"(order.raw)
            : "m"(*reinterpret_cast<const std::uint64_t*>(
                parting_order<V::lanes, lane_bytes<V> / 4>.of[bits])));
        KILN_VEX_2("permd", r, order, v);
        return {r.raw};
    }
};

template <class V>
struct lane_parting<V, simd::avx512> {
    static constexpr bool has_parted = true;

    static KILN_LEAF_AVX512 unsigned above(V a, V b) {
        constexpr int greater = 6;
        if constexpr (lane_bytes<V> == 4)
            return __builtin_ia32_cmpd512_mask(raw_of<int, sizeof(V)>(a.raw), raw_of<int, sizeof(V)>(b.raw),
                                               greater, 0xffff);
        else
            return __builtin_ia32_cmpq512_mask(raw_of<long long, sizeof(V)>(a.raw),
                                               raw_of<long long, sizeof(V)>(b.raw), greater, 0xff);
    }

    static KILN_LEAF_AVX512 V parted(V v, unsigned bits) {
        if constexpr (lane_bytes<V> == 4) {
            const auto all = raw_of<int, sizeof(V)>(v.raw);
            const auto last = __builtin_ia32_compresssi512_mask(all, all, static_cast<std::uint16_t>(bits));
            const auto turned =
                __builtin_shufflevector(last, last, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
            return {decltype(v.raw)(
                __builtin_ia32_compresssi512_mask(all, turned, static_cast<std::uint16_t>(~bits)))};
        } else {
            V order, r;
            asm("vpmovzxbq {%1, %0|%0, %1}"
                : "=v"(order.raw)
                : "m"(*reinterpret_cast<const std::uint64_t*>(parting_order<V::lanes, 1>.of[bits])));
            KILN_VEX_2("permq", r, order, v);
            return {r.raw};
        }
    }
};
#endif

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
