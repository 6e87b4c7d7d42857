// The vector and mask types, and the ways to rearrange their bits and lanes.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "kiln/simd/isa.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL::lanewise {

template <int Bytes>
using signed_of = std::conditional_t<
    Bytes == 1, std::int8_t,
    std::conditional_t<Bytes == 2, std::int16_t, std::conditional_t<Bytes == 4, std::int32_t, std::int64_t>>>;
template <int Bytes>
using unsigned_of = std::make_unsigned_t<signed_of<Bytes>>;

template <class T, int Bytes>
struct builtin_vector {
    // NOLINTBEGIN(modernize-use-using): g++ drops these attributes from an alias
    typedef T type __attribute__((vector_size(Bytes)));
    typedef T unaligned __attribute__((vector_size(Bytes), aligned(1), may_alias));
    // NOLINTEND(modernize-use-using)
};
template <class T, int Bytes>
using raw_of = typename builtin_vector<T, Bytes>::type;

/// An instruction set's primitives, each on one register. Its own file specialises this.
template <class Isa>
struct leaves;

}  // namespace kiln::KILN_DETAIL::lanewise

namespace kiln::simd {

template <int Bytes, int N, class Isa = native>
struct mask;

// On passing a type that is aligned past what the -m flags need, g++ prints a note that no pragma stops.
#if defined(__clang__) || defined(__AVX512F__) || (defined(__AVX__) && !KILN_DISPATCHES)
#pragma pack(push)
#else
#pragma pack(push, 16)
#endif
/// `N` lanes of `T` in one register. A vector under 16 bytes leaves the rest of its register unspecified.
template <class T, int N, class Isa = native>
struct vec {
    static_assert(N >= 1 && N <= 256 && (N & (N - 1)) == 0, "simd::vec: lanes are a power of two, up to 256");
    static_assert(std::is_arithmetic_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8,
                  "simd::vec: the element is an integer, float or double");
    using value_type = T;
    using isa = Isa;
    using mask_type = mask<sizeof(T), N, Isa>;
    static constexpr int lanes = N;

    detail::lanewise::raw_of<T, (N * sizeof(T) < 16 ? 16 : N * sizeof(T))> raw;

    KILN_INLINE T operator[](std::ptrdiff_t i) const { return raw[i]; }
};
#pragma pack(pop)

/// Several registers. Named halves, unlike an array, need no unrolled loop to stay out of memory.
template <class T, int N, class Isa>
    requires(N * sizeof(T) > Isa::bytes)
struct vec<T, N, Isa> {
    static_assert(N <= 256 && (N & (N - 1)) == 0, "simd::vec: lanes are a power of two, up to 256");
    using value_type = T;
    using isa = Isa;
    using mask_type = mask<sizeof(T), N, Isa>;
    static constexpr int lanes = N;

    vec<T, N / 2, Isa> low, high;

#if defined(__aarch64__) && !defined(__clang__)
    // For this target g++ takes a trivial copy of over 16 bytes through the stack.
    vec() = default;
    KILN_INLINE vec(const decltype(low)& l, const decltype(low)& h) : low(l), high(h) {}
    KILN_INLINE vec(const vec& v) : low(v.low), high(v.high) {}
    KILN_INLINE vec& operator=(const vec& v) {
        low = v.low;
        high = v.high;
        return *this;
    }
#endif

    KILN_INLINE T operator[](std::ptrdiff_t i) const {
        T x;
        __builtin_memcpy(&x, reinterpret_cast<const char*>(this) + i * sizeof(T), sizeof(T));
        return x;
    }
};

/// One truth value for each of `N` lanes of `Bytes` bytes.
template <int Bytes, int N, class Isa>
struct mask {
    using isa = Isa;
    static constexpr int lanes = N;

    vec<detail::lanewise::signed_of<Bytes>, N, Isa> bits;  // all ones or all zeros in each lane

    KILN_INLINE bool operator[](std::ptrdiff_t i) const { return bits[i] != 0; }
};

template <class V>
concept vector = requires { typename V::mask_type; };
template <class V>
concept float_vector = vector<V> && std::is_floating_point_v<typename V::value_type>;
template <class V>
concept integer_vector = vector<V> && std::is_integral_v<typename V::value_type>;

}  // namespace kiln::simd

namespace kiln::KILN_DETAIL::lanewise {

template <class V>
using lane_of = typename V::value_type;
template <class V>
using leaves_of = leaves<typename V::isa>;
template <class T, class V>
using rebind = simd::vec<T, V::lanes, typename V::isa>;
template <class V, int N>
using with_lanes = simd::vec<lane_of<V>, N, typename V::isa>;

template <class V>
inline constexpr int lane_bytes = sizeof(lane_of<V>);
template <class V>
inline constexpr int used_bytes = V::lanes * lane_bytes<V>;
template <class V>
inline constexpr int register_lanes = sizeof(V) / lane_bytes<V>;
template <class V>
inline constexpr bool is_wide = used_bytes<V> > V::isa::bytes;

template <class V>
using signed_vec = rebind<signed_of<lane_bytes<V>>, V>;
template <class V>
using unsigned_vec = rebind<unsigned_of<lane_bytes<V>>, V>;

/// The same bits as another vector type of the same size.
template <class R, class V>
KILN_INLINE R as(V v) {
    static_assert(sizeof(R) == sizeof(V));
    if constexpr (is_wide<V>)
        return {as<decltype(R::low)>(v.low), as<decltype(R::low)>(v.high)};
    else
        return {reinterpret_cast<decltype(R::raw)>(v.raw)};
}

/// Every lane holds the bit pattern `bits`.
template <class V>
KILN_INLINE V splat_bits(unsigned_of<lane_bytes<V>> bits) {
    if constexpr (is_wide<V>) {
        return {splat_bits<decltype(V::low)>(bits), splat_bits<decltype(V::low)>(bits)};
    } else {
#if !defined(__clang__)
        // g++ 12 crashes if it takes half of a vector that was built from lanes of another type.
        if (!__builtin_constant_p(bits))
            return leaves_of<V>::template broadcast<V>(__builtin_bit_cast(lane_of<V>, bits),
                                                       std::make_integer_sequence<int, register_lanes<V>>{});
#endif
        return {reinterpret_cast<decltype(V::raw)>(raw_of<decltype(bits), sizeof(V)>{} + bits)};
    }
}

template <class R, auto Pick, class V, int... I>
KILN_INLINE R shuffle(V a, V b, std::integer_sequence<int, I...>) {
    return {__builtin_shufflevector(a.raw, b.raw, Pick(I)...)};
}

/// Lane `i` of the register `R` is lane `Pick(i)` of the registers `a` and `b` laid end to end.
template <class R, auto Pick, class V>
KILN_INLINE R shuffle(V a, V b) {
    return shuffle<R, Pick>(a, b, std::make_integer_sequence<int, register_lanes<R>>{});
}

template <int First, int Step = 1>
constexpr int count_from(int i) {
    return First + i * Step;
}

template <class V>
KILN_INLINE with_lanes<V, V::lanes / 2> low_half(V v) {
    if constexpr (is_wide<V>)
        return v.low;
    else if constexpr (sizeof(V) == 16)
        return {v.raw};
    else
        return shuffle<with_lanes<V, V::lanes / 2>, count_from<0>>(v, v);
}

template <class V>
KILN_INLINE with_lanes<V, V::lanes / 2> high_half(V v) {
    using half = with_lanes<V, V::lanes / 2>;
    if constexpr (is_wide<V>) {
        return v.high;
    } else if constexpr (sizeof(V) == 16) {
        using parts = simd::vec<unsigned_of<used_bytes<half>>, 16 / used_bytes<half>, typename V::isa>;
        return as<half>(shuffle<parts, count_from<1>>(as<parts>(v), parts{}));
    } else {
        return shuffle<half, count_from<half::lanes>>(v, v);
    }
}

/// Picks lanes from two registers of `Lanes` lanes in turn.
template <int Lanes>
constexpr int alternate(int i) {
    return i / 2 + i % 2 * Lanes;
}

template <class V>
KILN_INLINE with_lanes<V, V::lanes * 2> join(V low, V high) {
    using whole = with_lanes<V, V::lanes * 2>;
    if constexpr (is_wide<whole>) {
        return {low, high};
    } else if constexpr (sizeof(whole) == 16) {
        using parts = simd::vec<unsigned_of<used_bytes<V>>, 16 / used_bytes<V>, typename V::isa>;
        return as<whole>(shuffle<parts, alternate<parts::lanes>>(as<parts>(low), as<parts>(high)));
    } else {
        return leaves_of<V>::template join<whole>(low, high);
    }
}

/// 0, 1, 2... in the lanes of one register.
template <class V, int... I>
KILN_INLINE V lane_numbers(std::integer_sequence<int, I...>) {
    return {decltype(V::raw){I...}};
}

}  // namespace kiln::KILN_DETAIL::lanewise

namespace kiln::simd {

/// `x` in every lane. By reference, since under -ffast-math clang assumes that a float parameter is finite.
template <vector V>
KILN_INLINE V splat(const typename V::value_type& x) {
    return detail::lanewise::splat_bits<V>(__builtin_bit_cast(detail::lanewise::unsigned_of<sizeof(x)>, x));
}

/// Combines the lanes with `op(vector, vector)`: the low half with the high half, until one lane is left.
template <vector V, class Op>
KILN_INLINE typename V::value_type fold(V v, Op op) {
    if constexpr (V::lanes == 1)
        return v.raw[0];
    else
        return simd::fold(op(detail::lanewise::low_half(v), detail::lanewise::high_half(v)), op);
}

}  // namespace kiln::simd

KILN_END_EXACT_MATH
