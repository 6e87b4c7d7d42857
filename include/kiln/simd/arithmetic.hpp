// Arithmetic. Integers wrap, and floats round once for each call: only `fma` fuses.
#pragma once

#include "kiln/simd/logic.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

/// The register as unsigned lanes, whose overflow is defined.
template <class V>
using wrapping = decltype(unsigned_vec<V>::raw);

template <class V>
KILN_INLINE V sign_bit() {
    return splat_bits<V>(unsigned_of<lane_bytes<V>>{1} << (8 * lane_bytes<V> - 1));
}

template <class V>
KILN_INLINE V infinity() {
    if constexpr (lane_bytes<V> == 4)
        return splat_bits<V>(0x7f800000);
    else
        return splat_bits<V>(0x7ff0000000000000);
}

/// `magnitude`, whose sign bit is clear, with the sign of `source`.
template <class V>
KILN_INLINE V with_sign_of(V magnitude, V source) {
    return simd::bit_or(magnitude, simd::bit_and(source, sign_bit<V>()));
}

/// `a` where `m` is true, and zero elsewhere.
template <class V>
KILN_INLINE V zero_unless(typename V::mask_type m, V a) {
    if constexpr (V::isa::bytes == 64)
        return simd::where(m, a, V{});
    else
        return simd::bit_and(as<V>(m.bits), a);
}

/// Shifts by a count that is less than the width. To the right, signed lanes keep their sign.
template <int Count, class V>
KILN_INLINE V shift_up(V a) {
    if constexpr (is_wide<V>)
        return {shift_up<Count>(a.low), shift_up<Count>(a.high)};
    else
        return {decltype(a.raw)(wrapping<V>(a.raw) << Count)};
}

template <int Count, class V>
KILN_INLINE V shift_down(V a) {
    if constexpr (is_wide<V>)
        return {shift_down<Count>(a.low), shift_down<Count>(a.high)};
    else
        return {a.raw >> Count};
}

}  // namespace kiln::KILN_DETAIL::lanewise

namespace kiln::simd {

template <vector V>
KILN_INLINE V add(V a, V b) {
    using namespace detail::lanewise;
    if constexpr (is_wide<V>)
        return {add(a.low, b.low), add(a.high, b.high)};
    else if constexpr (integer_vector<V>)
        return {decltype(a.raw)(wrapping<V>(a.raw) + wrapping<V>(b.raw))};
    else if constexpr (KILN_RELAXED_MATH)
        return exact(V{exact(a).raw + exact<1>(b).raw});
    else
        return {a.raw + b.raw};
}

template <vector V>
KILN_INLINE V subtract(V a, V b) {
    using namespace detail::lanewise;
    if constexpr (is_wide<V>)
        return {subtract(a.low, b.low), subtract(a.high, b.high)};
    else if constexpr (integer_vector<V>)
        return {decltype(a.raw)(wrapping<V>(a.raw) - wrapping<V>(b.raw))};
    else if constexpr (KILN_RELAXED_MATH)
        return exact(V{exact(a).raw - exact<1>(b).raw});
    else
        return {a.raw - b.raw};
}

template <vector V>
KILN_INLINE V multiply(V a, V b) {
    using namespace detail::lanewise;
    if constexpr (is_wide<V>)
        return {multiply(a.low, b.low), multiply(a.high, b.high)};
    else if constexpr (integer_vector<V>)
        return {decltype(a.raw)(wrapping<V>(a.raw) * wrapping<V>(b.raw))};
    else if constexpr (KILN_RELAXED_MATH)
        return exact(V{exact(a).raw * exact<1>(b).raw});
    // The compiler may contract wherever the flags or the set have FMA, unless the product is hidden.
    else if constexpr (V::isa::has_fma || portable<16>::has_fma)
        return leaves_of<V>::opaque(V{a.raw * b.raw});
    else
        return {a.raw * b.raw};
}

template <float_vector V>
KILN_INLINE V divide(V a, V b) {
    using namespace detail::lanewise;
    if constexpr (is_wide<V>)
        return {divide(a.low, b.low), divide(a.high, b.high)};
    else
        return exact(leaves_of<V>::divide(exact(a), exact<1>(b)));
}

/// `a * b + c`. Floats round once if the set has FMA, and twice otherwise.
template <vector V>
KILN_INLINE V fma(V a, V b, V c) {
    using namespace detail::lanewise;
    if constexpr (integer_vector<V> || !V::isa::has_fma)
        return add(multiply(a, b), c);
    else if constexpr (is_wide<V>)
        return {fma(a.low, b.low, c.low), fma(a.high, b.high, c.high)};
    else if constexpr (KILN_RELAXED_MATH)
        return exact(leaves_of<V>::fma(exact(a), exact<1>(b), exact<2>(c)));
    else
        return leaves_of<V>::fma(a, b, c);
}

template <vector V>
KILN_INLINE V negate(V a) {
    using namespace detail::lanewise;
    if constexpr (integer_vector<V>)
        return subtract(V{}, a);
    else if constexpr (KILN_RELAXED_MATH)
        return bit_xor(a, sign_bit<V>());
    else if constexpr (is_wide<V>)
        return {negate(a.low), negate(a.high)};
    else
        return {-a.raw};
}

template <vector V>
KILN_INLINE V abs(V a) {
    using namespace detail::lanewise;
    if constexpr (float_vector<V>)
        return bit_and(a, as<V>(bit_not(sign_bit<signed_vec<V>>())));
    else if constexpr (std::is_signed_v<lane_of<V>>)
        return greater(a, negate(a));
    else
        return a;
}

/// -1, 0 or 1. Both zeros give +0, and a NaN gives itself.
template <vector V>
KILN_INLINE V sign(V a) {
    using namespace detail::lanewise;
    const V one = splat<V>(1);
    if constexpr (float_vector<V>)
        return where(less(V{}, abs(a)), with_sign_of(one, a), abs(a));
    else if constexpr (std::is_signed_v<lane_of<V>>)
        return greater(lesser(a, one), negate(one));
    else
        return lesser(a, one);
}

template <float_vector V>
KILN_INLINE V sqrt(V a) {
    using namespace detail::lanewise;
    if constexpr (is_wide<V>)
        return {sqrt(a.low), sqrt(a.high)};
    else
        return exact(leaves_of<V>::sqrt(exact(a)));
}

template <vector V>
KILN_INLINE typename V::mask_type isnan(V a) {
    return not_equal(a, a);
}

template <vector V>
KILN_INLINE typename V::mask_type isinf(V a) {
    if constexpr (float_vector<V>)
        return equal(abs(a), detail::lanewise::infinity<V>());
    else
        return {};
}

/// A NaN in either operand gives NaN, and -0 is less than +0.
template <vector V>
KILN_INLINE V minimum(V a, V b) {
    using namespace detail::lanewise;
    if constexpr (integer_vector<V>) {
        return lesser(a, b);
    } else if constexpr (is_wide<V>) {
        return {minimum(a.low, b.low), minimum(a.high, b.high)};
    } else if constexpr (leaves_of<V>::has_minimum) {
        return leaves_of<V>::minimum(a, b);
    } else {
        // The two orders differ only for a NaN or for two zeros, and then the union of the bits is right.
        return bit_or(lesser(a, b), lesser(b, a));
    }
}

/// A NaN in either operand gives NaN, and +0 is greater than -0.
template <vector V>
KILN_INLINE V maximum(V a, V b) {
    using namespace detail::lanewise;
    if constexpr (integer_vector<V>) {
        return greater(a, b);
    } else if constexpr (is_wide<V>) {
        return {maximum(a.low, b.low), maximum(a.high, b.high)};
    } else if constexpr (leaves_of<V>::has_minimum) {
        return leaves_of<V>::maximum(a, b);
    } else {
        // As in `minimum`, except for the sign.
        const V one_way = greater(a, b), other_way = greater(b, a);
        if constexpr (std::is_same_v<typename V::isa, avx512>)
            return leaves_of<V>::majority(one_way, other_way,
                                          splat_bits<V>(~unsigned_of<lane_bytes<V>>{0} >> 1));
        // So small a share changes no number, but it carries a NaN and settles the sign of two zeros.
        if constexpr (V::isa::has_fma) return fma(other_way, splat<V>(0x1p-60F), one_way);
        // The difference of the bits is -0 for opposite zeros, and +0 for other numbers.
        return subtract(bit_or(one_way, other_way), bit_xor(one_way, other_way));
    }
}

/// A count that is negative, or the width or more, gives 0.
template <integer_vector V>
KILN_INLINE V shift_left(V a, V count) {
    using namespace detail::lanewise;
    if constexpr (is_wide<V>) {
        return {shift_left(a.low, count.low), shift_left(a.high, count.high)};
    } else {
        constexpr int last = 8 * lane_bytes<V> - 1;
        const auto n = as<unsigned_vec<V>>(count);
        const V shifted{decltype(a.raw)(wrapping<V>(a.raw) << (n.raw & last))};
        return zero_unless(less_equal(n, splat<unsigned_vec<V>>(last)), shifted);
    }
}

/// A count that is negative, or the width or more, gives 0, or -1 for a negative `a`.
template <integer_vector V>
KILN_INLINE V shift_right(V a, V count) {
    using namespace detail::lanewise;
    if constexpr (is_wide<V>) {
        return {shift_right(a.low, count.low), shift_right(a.high, count.high)};
    } else {
        const auto n = as<unsigned_vec<V>>(count), last = splat<unsigned_vec<V>>(8 * lane_bytes<V> - 1);
        if constexpr (std::is_signed_v<lane_of<V>>)
            return {a.raw >> as<V>(lesser(n, last)).raw};
        else
            return zero_unless(less_equal(n, last), V{a.raw >> as<V>(bit_and(n, last)).raw});
    }
}

}  // namespace kiln::simd

KILN_END_EXACT_MATH
