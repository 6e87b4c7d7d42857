// Permutes whose order is known only at run time.
#pragma once

#include <concepts>

#include "kiln/simd/memory.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

/// Lane `i` of `pick(order, a)` is lane `order[i]` of `a`, and `pick(order, a, b)` goes on into `b`. A lane
/// whose order is out of range is unspecified. Where a set has no such thing, there is no `type`.
template <int LaneBytes, class Isa>
struct run_time_permute {};

/// As `run_time_permute<4, Isa>`, even where bytes would serve.
template <class Isa>
struct word_permute {};

template <int LaneBytes, class Isa>
concept permutes_at_run_time = requires { typename run_time_permute<LaneBytes, Isa>::type; };

#if defined(__x86_64__)
/// `pshufb` gives 0 where the order's top bit is set.
template <class Isa>
struct byte_shuffles {
    using type = simd::vec<std::uint8_t, 16, Isa>;

    static KILN_LEAF_AVX2 type pick(type order, type a) { return leaves<simd::avx2>::pick_bytes(a, order); }
    static KILN_LEAF_AVX2 type pick(type order, type a, type b) {
        return {pick({order.raw + 0x70}, a).raw | pick({order.raw - 16}, b).raw};
    }
};

template <std::same_as<simd::avx2> Isa>
struct run_time_permute<1, Isa> : byte_shuffles<Isa> {};

template <std::same_as<simd::avx2> Isa>
struct word_permute<Isa> {
    using type = simd::vec<std::int32_t, 8, Isa>;

    static KILN_LEAF_AVX2 type pick(type order, type a) {
        KILN_VEX_2("permd", a, order, a);
        return a;
    }
    static KILN_LEAF_AVX2 type pick(type order, type a, type b) {
        return {order.raw > 7 ? pick(order, b).raw : pick(order, a).raw};
    }
};

template <std::same_as<simd::avx2> Isa>
struct run_time_permute<4, Isa> : word_permute<Isa> {};

template <std::same_as<simd::avx512> Isa>
struct word_permute<Isa> {
    using type = simd::vec<std::int32_t, 16, Isa>;

    static KILN_LEAF_AVX512 type pick(type order, type a) {
        KILN_VEX_2("permd", a, order, a);
        return a;
    }
    static KILN_LEAF_AVX512 type pick(type order, type a, type b) {
        asm("vpermt2d {%2, %1, %0|%0, %1, %2}" : "+v"(a.raw) : "v"(order.raw), KILN_X86_SOURCE(b.raw));
        return a;
    }
};

#if defined(__AVX512VBMI__)
/// Bytes serve every size here.
template <std::same_as<simd::avx512> Isa>
struct run_time_permute<1, Isa> {
    using type = simd::vec<std::uint8_t, 64, Isa>;

    static KILN_LEAF_AVX512 type pick(type order, type a) {
        KILN_VEX_2("permb", a, order, a);
        return a;
    }
    static KILN_LEAF_AVX512 type pick(type order, type a, type b) {
        asm("vpermt2b {%2, %1, %0|%0, %1, %2}" : "+v"(a.raw) : "v"(order.raw), KILN_X86_SOURCE(b.raw));
        return a;
    }
};
#else
template <std::same_as<simd::avx512> Isa>
struct run_time_permute<1, Isa> : byte_shuffles<Isa> {};

template <std::same_as<simd::avx512> Isa>
struct run_time_permute<4, Isa> : word_permute<Isa> {};
#endif
#elif KILN_HAS_NEON
/// `tbl` gives 0 where the order is out of range. Its form for two registers needs them adjacent, which
/// assembly cannot ask for.
template <std::same_as<simd::neon> Isa>
struct run_time_permute<1, Isa> {
    using type = simd::vec<std::uint8_t, 16, Isa>;

    static KILN_INLINE type pick(type order, type a) {
        asm("tbl %0.16b, {%1.16b}, %2.16b" : "=w"(a.raw) : "w"(a.raw), "w"(order.raw));
        return a;
    }
    static KILN_INLINE type pick(type order, type a, type b) {
        return {pick(order, a).raw | pick({order.raw - 16}, b).raw};
    }
};
#endif

/// A run-time permute of all of a `V`'s register, if there is one. Else it has no `type`.
template <class V>
using permute_of = std::conditional_t<lane_bytes<V> >= 4 && used_bytes<V> == V::isa::bytes,
                                      word_permute<typename V::isa>, run_time_permute<1, typename V::isa>>;

template <class V>
concept has_permute = !is_wide<V> && sizeof(typename permute_of<V>::type) == sizeof(V);

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
