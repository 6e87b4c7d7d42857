// Rounding to whole numbers. Zeros keep their sign, and integers are returned as they are.
#pragma once

#include "kiln/simd/arithmetic.hpp"

namespace kiln::KILN_DETAIL::lanewise {

template <class V>
inline constexpr int fraction_bits = lane_bytes<V> == 4 ? 23 : 52;

/// From this magnitude up, every float is a whole number.
template <class V>
inline constexpr lane_of<V> whole_from = static_cast<lane_of<V>>(std::int64_t{1} << fraction_bits<V>);

template <rounding Mode, class V>
KILN_INLINE V to_whole(V a) {
    using namespace simd;
    if constexpr (integer_vector<V>) {
        return a;
    } else if constexpr (!leaves_of<V>::has_rounding) {
        const V size = simd::abs(a), one = splat<V>(1), limit = splat<V>(whole_from<V>);
        const V shift = zero_unless(less(size, limit), limit);
        const V nearest = subtract(add(size, shift), shift), r = with_sign_of(nearest, a);
        if constexpr (Mode == rounding::nearest)
            return r;
        else if constexpr (Mode == rounding::down)
            return subtract(r, zero_unless(less(a, r), one));
        else if constexpr (Mode == rounding::up)
            return with_sign_of(add(r, zero_unless(less(r, a), one)), a);
        else
            return with_sign_of(subtract(nearest, zero_unless(less(size, nearest), one)), a);
    } else if constexpr (is_wide<V>) {
        return {to_whole<Mode>(a.low), to_whole<Mode>(a.high)};
    } else {
        return exact(leaves_of<V>::template round<Mode>(exact(a)));
    }
}

}  // namespace kiln::KILN_DETAIL::lanewise

namespace kiln::simd {

template <vector V>
KILN_INLINE V floor(V a) {
    return detail::lanewise::to_whole<detail::lanewise::rounding::down>(a);
}

template <vector V>
KILN_INLINE V ceil(V a) {
    return detail::lanewise::to_whole<detail::lanewise::rounding::up>(a);
}

/// Halves go to the even neighbour.
template <vector V>
KILN_INLINE V round(V a) {
    return detail::lanewise::to_whole<detail::lanewise::rounding::nearest>(a);
}

template <vector V>
KILN_INLINE V trunc(V a) {
    return detail::lanewise::to_whole<detail::lanewise::rounding::toward_zero>(a);
}

}  // namespace kiln::simd
