// Integer functions that each instruction set has its own way to.
#pragma once

#include "kiln/simd/logic.hpp"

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
