// Moves short rows, which follow one another in a vector, to runs of lanes whose length is a power of two.
#pragma once

#include "kiln/simd/permute.hpp"
#include "kiln/simd/spaced.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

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

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
