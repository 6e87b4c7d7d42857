// Powers whose exponent is a small constant, whole or half way between: products and a root, with no
// logarithm.
#pragma once

#include "kiln/simd/math/approximate.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

template <int N, class V>
KILN_INLINE V rounded_power(V x) {
    if constexpr (N == 1) {
        return x;
    } else {
        const V root = rounded_power<N / 2>(x), square = root * root;
        return N % 2 == 0 ? square : square * x;
    }
}

// No pair here is const or is copied whole. Where the -m flags lack its width, g++ would keep it on the
// stack.
template <class V>
KILN_INLINE long_number<V> long_product(const long_number<V>& a, const long_number<V>& b) {
    auto [high, low] = long_product(a.high, b.high);
    return {high, fma(a.high, b.low, fma(a.low, b.high, low))};
}

template <int N, class V>
KILN_INLINE long_number<V> long_power(const long_number<V>& x) {
    if constexpr (N == 1) {
        return {x.high, x.low};
    } else if constexpr (N % 2 != 0) {
        return long_product(long_power<N - 1>(x), x);
    } else {
        auto root = long_power<N / 2>(x);
        return long_product(root, root);
    }
}

template <class V>
KILN_INLINE long_number<V> long_sqrt(V x) {
    const V root = sqrt(x);
    auto back = long_product(root, root);
    return {root, ((x - back.high) - back.low) / (root + root)};
}

template <class V>
KILN_INLINE long_number<V> long_reciprocal(const long_number<V>& x) {
    const V inverse = 1 / x.high;
    auto back = long_product(inverse, x.high);
    return {inverse, inverse * fma(-inverse, x.low, (1 - back.high) - back.low)};
}

/// `x` to the power `Halves / 2`, as `pow` gives it.
template <int Halves>
struct constant_power {
    static constexpr int inlined_up_to = 8;

    template <class V>
    static KILN_INLINE V of(V x) {
        if constexpr (has_root)
            return where((x < 0) & !isinf(x), not_a_number<V>(), of_base(abs(x)));
        else
            return of_base(x);
    }

private:
    static constexpr bool has_root = Halves % 2 != 0;
    static constexpr int factors = (Halves < 0 ? -Halves : Halves) / (has_root ? 1 : 2);

    template <bool IsInverted, class V>
    static KILN_INLINE long_number<V> factor_of(V x) {
        if constexpr (IsInverted)
            return long_reciprocal(factor_of<false>(x));
        else if constexpr (has_root)
            return long_sqrt(x);
        else
            return {x, V{}};
    }

    /// Up to four roundings stay within the bound of `pow`. More are made up for by a low part.
    template <class V>
    static KILN_INLINE V of_base(V x) {
        if constexpr (Halves == 1) {
            return sqrt(x);
        } else if constexpr (Halves == -1 || Halves == -2) {
            return 1 / (has_root ? sqrt(x) : x);
        } else if constexpr (Halves > 0 && !has_root && factors <= 4) {
            return rounded_power<factors>(x);
        } else {
            auto [high, low] = long_power<factors>(factor_of<(Halves < 0)>(x));
            // Beside a zero or an infinity the low part means nothing, and may be NaN.
            return where(abs(low) < abs(high), high + low, high);
        }
    }
};

}  // namespace kiln::KILN_DETAIL::lanewise

KILN_END_EXACT_MATH
