// Sums across the lanes of a register.
#pragma once

#include "kiln/simd/arithmetic.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

/// The lanes of a second vector, moved up by `By` behind the last of a first. A processor does that in one
/// step.
template <int Lanes, int Room, int By>
constexpr int moved_up(int i) {
    return i % Lanes < By ? Lanes - By + i % Lanes : Room + i % Lanes - By;
}

template <int Lanes>
constexpr int last_of(int) {
    return Lanes - 1;
}

/// Each lane is added to all that follow it.
template <int By = 1, class V>
KILN_INLINE V running_sums(V v) {
    if constexpr (By >= V::lanes)
        return v;
    else
        return running_sums<2 * By>(
            simd::add(v, shuffle<V, moved_up<V::lanes, register_lanes<V>, By>>(V{}, v)));
}

template <class V>
KILN_INLINE V last_in_all(V v) {
    return shuffle<V, last_of<V::lanes>>(v, v);
}

/// Wider lanes whose total is that of the bytes, which fill registers. Most of them are 0, and none exceeds
/// the sum of eight bytes.
template <class R, class V>
KILN_INLINE R byte_sums(V bytes) {
    if constexpr (sizeof(R) > sizeof(V))
        return {byte_sums<decltype(R::low)>(bytes), decltype(R::low){}};
    else if constexpr (is_wide<V>)
        return {byte_sums<decltype(R::low)>(bytes.low), byte_sums<decltype(R::low)>(bytes.high)};
    else
        return as<R>(
            leaves_of<V>::add_bytes(as<simd::vec<std::uint64_t, V::lanes / 8, typename V::isa>>(bytes)));
}

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
