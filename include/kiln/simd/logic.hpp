// Bit operations, comparisons, masks and selection.
#pragma once

#include "kiln/simd/isa/avx512.hpp"
#include "kiln/simd/isa/neon.hpp"
#include "kiln/util/index.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

/// Under -ffast-math, hides a float operation's operands and result, which leaves nothing to rewrite.
/// Unlike a function attribute, this holds in whatever function the operation is inlined into.
/// A second operand takes the tag 1, or `x - x` and `x != x` would still be folded.
template <int Tag = 0, class V>
KILN_INLINE V exact(V v) {
    if constexpr (KILN_RELAXED_MATH)
        return leaves_of<V>::template opaque<Tag>(v);
    else
        return v;
}

/// Tested on the bits.
template <class V>
KILN_INLINE signed_vec<V> either_is_nan(V a, V b) {
    using S = signed_vec<V>;
    constexpr auto magnitude = static_cast<lane_of<S>>(~unsigned_of<lane_bytes<V>>{0} >> 1);
    constexpr auto infinite = static_cast<lane_of<S>>(lane_bytes<V> == 4 ? 0x7f800000 : 0x7ff0000000000000);
    return {((infinite - (as<S>(a).raw & magnitude)) | (infinite - (as<S>(b).raw & magnitude))) >>
            (8 * lane_bytes<V> - 1)};
}

/// Under -ffast-math, g++ ignores NaN in a comparison that it has to carry out lane by lane.
template <relation R, class V>
KILN_INLINE signed_vec<V> compare_relaxed(V a, V b) {
    const auto holds = exact(leaves_of<V>::template compare<R>(exact(a), exact<1>(b)));
    if constexpr (!std::is_same_v<typename V::isa, simd::portable<V::isa::bytes>>)
        return holds;
    else if constexpr (R == relation::not_equal)
        return {holds.raw | either_is_nan(a, b).raw};
    else
        return {holds.raw & ~either_is_nan(a, b).raw};
}

template <relation R, class V>
KILN_INLINE signed_vec<V> compare(V a, V b) {
    if constexpr (is_wide<V>)
        return {compare<R>(a.low, b.low), compare<R>(a.high, b.high)};
    else if constexpr (KILN_RELAXED_MATH && simd::float_vector<V>)
        return compare_relaxed<R>(a, b);
    else
        return leaves_of<V>::template compare<R>(a, b);
}

template <class M, class V>
KILN_INLINE V blend(M m, V a, V b) {
    if constexpr (is_wide<V>)
        return {blend(m.low, a.low, b.low), blend(m.high, a.high, b.high)};
    else if constexpr (KILN_RELAXED_MATH && simd::float_vector<V>)  // or the two zeros would be taken for one
        return as<V>(blend(m, as<M>(a), as<M>(b)));
    else
        return leaves_of<V>::select(m, a, b);
}

/// `a < b ? a : b`, in one instruction: a tie or a NaN gives `b`.
template <class V>
KILN_INLINE V lesser(V a, V b) {
    if constexpr (is_wide<V>)
        return {lesser(a.low, b.low), lesser(a.high, b.high)};
    else
        return leaves_of<V>::min(a, b);
}

/// `a > b ? a : b`, in one instruction: a tie or a NaN gives `b`.
template <class V>
KILN_INLINE V greater(V a, V b) {
    if constexpr (is_wide<V>)
        return {greater(a.low, b.low), greater(a.high, b.high)};
    else
        return leaves_of<V>::max(a, b);
}

template <class V>
KILN_INLINE V lanes_below(int count) {
    if constexpr (is_wide<V>) {
        return {lanes_below<decltype(V::low)>(count), lanes_below<decltype(V::low)>(count - V::lanes / 2)};
    } else {
        const V numbers = lane_numbers<V>(std::make_integer_sequence<int, register_lanes<V>>{});
        if constexpr (lane_bytes<V> == 1) count = count < 0 ? 0 : count > V::lanes ? V::lanes : count;
        return compare<relation::less>(numbers, simd::splat<V>(static_cast<lane_of<V>>(count)));
    }
}

}  // namespace kiln::KILN_DETAIL::lanewise

namespace kiln::simd {

// On floats these act on the bits.
#define KILN_BIT_OPERATION(name, op)                                                     \
    template <vector V>                                                                  \
    KILN_INLINE V name(V a, V b) {                                                       \
        if constexpr (detail::lanewise::is_wide<V>) {                                    \
            return {name(a.low, b.low), name(a.high, b.high)};                           \
        } else {                                                                         \
            using bits = decltype(detail::lanewise::signed_vec<V>::raw);                 \
            return {decltype(a.raw)(bits(a.raw) op bits(b.raw))};                        \
        }                                                                                \
    }                                                                                    \
    template <int Bytes, int N, class Isa>                                               \
    KILN_INLINE mask<Bytes, N, Isa> name(mask<Bytes, N, Isa> a, mask<Bytes, N, Isa> b) { \
        return {name(a.bits, b.bits)};                                                   \
    }
KILN_BIT_OPERATION(bit_and, &)
KILN_BIT_OPERATION(bit_or, |)
KILN_BIT_OPERATION(bit_xor, ^)
#undef KILN_BIT_OPERATION

template <integer_vector V>
KILN_INLINE V bit_not(V a) {
    if constexpr (detail::lanewise::is_wide<V>)
        return {bit_not(a.low), bit_not(a.high)};
    else
        return {~a.raw};
}

template <int Bytes, int N, class Isa>
KILN_INLINE mask<Bytes, N, Isa> bit_not(mask<Bytes, N, Isa> a) {
    return {bit_not(a.bits)};
}

template <vector V>
KILN_INLINE typename V::mask_type equal(V a, V b) {
    return {detail::lanewise::compare<detail::lanewise::relation::equal>(a, b)};
}

template <vector V>
KILN_INLINE typename V::mask_type not_equal(V a, V b) {
    return {detail::lanewise::compare<detail::lanewise::relation::not_equal>(a, b)};
}

template <vector V>
KILN_INLINE typename V::mask_type less(V a, V b) {
    return {detail::lanewise::compare<detail::lanewise::relation::less>(a, b)};
}

template <vector V>
KILN_INLINE typename V::mask_type less_equal(V a, V b) {
    return {detail::lanewise::compare<detail::lanewise::relation::less_equal>(a, b)};
}

template <vector V>
KILN_INLINE V where(typename V::mask_type m, V a, V b) {
    return detail::lanewise::blend(m.bits, a, b);
}

template <int Bytes, int N, class Isa>
KILN_INLINE mask<Bytes, N, Isa> where(mask<Bytes, N, Isa> m, mask<Bytes, N, Isa> a, mask<Bytes, N, Isa> b) {
    return {detail::lanewise::blend(m.bits, a.bits, b.bits)};
}

/// True in the first `count` lanes, for `count` from 0 to the number of lanes.
template <class Mask>
KILN_INLINE Mask first_lanes(index count) {
    return {detail::lanewise::lanes_below<decltype(Mask::bits)>(static_cast<int>(count))};
}

template <int Bytes, int N, class Isa>
KILN_INLINE bool any(mask<Bytes, N, Isa> m) {
    using leaves = detail::lanewise::leaves<Isa>;
    if constexpr (Bytes * N > Isa::bytes)
        return any(mask<Bytes, N / 2, Isa>{bit_or(m.bits.low, m.bits.high)});
    else if constexpr (Bytes * N < 16)
        return leaves::any(bit_and(m, first_lanes<decltype(m)>(N)).bits);
    else
        return leaves::any(m.bits);
}

}  // namespace kiln::simd

KILN_END_EXACT_MATH
