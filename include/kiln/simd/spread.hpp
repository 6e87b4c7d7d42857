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

/// Gives each lane its row's number. It exists where a `spreader` does.
template <class Isa, int LaneBytes>
class row_numbers {
    static constexpr int words = LaneBytes / 4;

public:
    KILN_INLINE explicit row_numbers(int columns) {
        // This reciprocal is exact for so few lanes.
        using order = typename word_permute<Isa>::type;
        const auto word = counted<order>().raw;
        write(order_, order{((word / words * (256 / columns + 1)) >> 8) * words + word % words});
    }

    KILN_INLINE const std::byte* order() const { return order_; }

    /// `numbers` has one for each row.
    template <class V>
    static KILN_INLINE V spread(V numbers, const std::byte* order) {
        using words_type = typename word_permute<Isa>::type;
        return as<V>(word_permute<Isa>::pick(read<words_type>(order), as<words_type>(numbers)));
    }

private:
    alignas(Isa::bytes) std::byte order_[Isa::bytes];
};

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
