// Integer functions that each instruction set has its own way to.
#pragma once

#include "kiln/simd/arithmetic.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::simd {

/// The set bits of each lane, a sign bit among them.
template <integer_vector V>
KILN_INLINE V bitwise_count(V a) {
    using namespace detail::lanewise;
    using leaf = leaves_of<V>;
    if constexpr (is_wide<V>) {
        return {bitwise_count(a.low), bitwise_count(a.high)};
    } else if constexpr (leaf::template counts_bits<lane_bytes<V>>) {
        return leaf::count_bits(a);
    } else {
        using words = vec<std::uint64_t, sizeof(V) / 8, typename V::isa>;
        return as<V>(leaf::add_bytes(as<unsigned_vec<V>>(leaf::count_in_bytes(as<words>(a)))));
    }
}

/// The whole product of the lanes' low halves, which are taken as unsigned.
template <integer_vector V>
KILN_INLINE V multiply_low_halves(V a, V b) {
    using namespace detail::lanewise;
    if constexpr (is_wide<V>)
        return {multiply_low_halves(a.low, b.low), multiply_low_halves(a.high, b.high)};
    else
        return as<V>(leaves_of<V>::multiply_low_halves(as<unsigned_vec<V>>(a), as<unsigned_vec<V>>(b)));
}

}  // namespace kiln::simd

namespace kiln::KILN_DETAIL::lanewise {

/// Shifts by each bit of the counts in turn, from `Bit` down.
template <bool IsLeft, int Bit, class V>
KILN_INLINE V shifted_bit_by_bit(V a, V counts) {
    const V moved = IsLeft ? shift_up<Bit>(a) : shift_down<Bit>(a);
    a = simd::where(simd::equal(simd::bit_and(counts, simd::splat<V>(Bit)), V{}), a, moved);
    if constexpr (Bit == 1)
        return a;
    else
        return shifted_bit_by_bit<IsLeft, Bit / 2>(a, counts);
}

/// `shift_left` or `shift_right`, for counts that may differ. A compiler would take narrow lanes one by one.
template <bool IsLeft, class V>
KILN_INLINE V shifted_by_lanes(V a, V counts) {
    using U = unsigned_vec<V>;
    constexpr int bits = 8 * lane_bytes<V>;
    if constexpr (leaves_of<V>::template shifts_lanes_apart<lane_bytes<V>>)
        return IsLeft ? simd::shift_left(a, counts) : simd::shift_right(a, counts);
    else if constexpr (!IsLeft && std::is_signed_v<lane_of<V>>)
        return shifted_bit_by_bit<false, bits / 2>(a, as<V>(lesser(as<U>(counts), simd::splat<U>(bits - 1))));
    else
        return zero_unless(simd::less(as<U>(counts), simd::splat<U>(bits)),
                           shifted_bit_by_bit<IsLeft, bits / 2>(a, counts));
}

/// The product of 64-bit lanes that each fit an i32.
template <class V>
KILN_INLINE V multiply_signed_halves(V a, V b) {
    if constexpr (is_wide<V>)
        return {multiply_signed_halves(a.low, b.low), multiply_signed_halves(a.high, b.high)};
    else if constexpr (leaves_of<V>::has_signed_halves)
        return leaves_of<V>::multiply_signed_halves(a, b);
    else
        return simd::multiply(a, b);
}

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
