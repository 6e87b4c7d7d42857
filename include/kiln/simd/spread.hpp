// Permutes for short rows that follow one another in a vector.
#pragma once

#include "kiln/simd/permute.hpp"
#include "kiln/simd/spaced.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

/// Moves the rows to runs of lanes whose length is a power of two.
template <class Isa, int Lanes, int LaneBytes>
struct spreader {
    static constexpr bool exists = false;

    KILN_INLINE spreader(int /*run*/, int /*columns*/) {}
};

#if defined(__x86_64__)
/// The rest of each run takes the last lane, which no row reaches.
template <class Isa, int Lanes, int LaneBytes>
    requires(Lanes* LaneBytes == Isa::bytes && LaneBytes >= 4 &&
             requires { typename word_permute<Isa>::type; })
struct spreader<Isa, Lanes, LaneBytes> {
    static constexpr bool exists = true;

    KILN_INLINE spreader(int run, int columns) {
        const int shift = __builtin_ctz(run * words);
        const auto word = counted<order>().raw, place = word & (run * words - 1);
        const order inside{(word >> shift) * (columns * words) + place}, last{word | (Lanes - 1) * words};
        order_ = simd::where(simd::less(order{place}, simd::splat<order>(columns * words)), inside, last);
    }

    template <class V>
    KILN_INLINE V pick(V v) const {
        return {decltype(V::raw)(word_permute<Isa>::pick(order_, {decltype(order::raw)(v.raw)}).raw)};
    }

private:
    static constexpr int words = LaneBytes / 4;
    using order = typename word_permute<Isa>::type;

    order order_;
};
#endif

/// How many times each lane is repeated. A loop finds the reciprocal beforehand, since a division is never
/// hoisted. It is exact for up to 64 lanes.
struct lane_repeats {
    static constexpr int most = 16, bits = 10;
    int reciprocal = 0;

    static KILN_INLINE lane_repeats of(index times) { return {(1 << bits) / static_cast<int>(times) + 1}; }
};

template <has_permute V>
KILN_INLINE V lanes_repeated(V v, lane_repeats times) {
    using order = typename permute_of<V>::type;
    using wide = rebind<std::conditional_t<lane_bytes<order> == 1, std::uint16_t, std::int32_t>, order>;
    constexpr int parts = lane_bytes<V> / lane_bytes<order>;
    const auto reciprocal = simd::splat<wide>(static_cast<lane_of<wide>>(times.reciprocal));
    const order place = counted<order>();
    const wide scaled = simd::multiply(simd::cast<lane_of<wide>>(order{place.raw / parts}), reciprocal);
    const auto row =
        simd::cast<lane_of<order>>(simd::shift_right(scaled, simd::splat<wide>(lane_repeats::bits)));
    return as<V>(permute_of<V>::pick({row.raw * parts + place.raw % parts}, as<order>(v)));
}

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
