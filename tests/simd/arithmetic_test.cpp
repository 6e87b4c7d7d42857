#include "harness.hpp"

using namespace harness;

namespace {

template <class T>
constexpr bool is_float = std::is_floating_point_v<T>;

template <class T>
T unfused(T product) {
    const volatile T stored = product;
    return stored;
}

// Integers wrap, as 64-bit unsigned arithmetic does.
template <class T>
auto wide(T x) {
    if constexpr (is_float<T>)
        return x;
    else
        return static_cast<std::uint64_t>(x);
}

template <class T>
std::uint64_t low_half(T x) {
    return wide(x) % (std::uint64_t{1} << 4 * sizeof(T));
}

template <class T>
T reference_minimum(T a, T b) {
    return a != a || a < b || (a == b && std::signbit(static_cast<double>(a))) ? a : b;
}

template <class T>
T reference_maximum(T a, T b) {
    return a != a || a > b || (a == b && !std::signbit(static_cast<double>(a))) ? a : b;
}

template <class T>
T reference_remainder(T a, T b) {
    if constexpr (is_float<T>) {
        const T r = std::fmod(a, b);
        return r == 0 ? std::copysign(T(0), b) : (r < 0) != (b < 0) ? r + b : r;
    } else {
        const __int128_t d = b;
        return d == 0 ? 0 : T((a % d + d) % d);
    }
}

template <class T>
T reference_floor_divide(T a, T b) {
    if constexpr (is_float<T>) {
        if (b == 0) return a / b;
        const T r = std::fmod(a, b), q = (a - r) / b - T(r != 0 && (r < 0) != (b < 0));
        return q == 0 ? std::copysign(T(0), a / b) : std::floor(q) + T(q - std::floor(q) > T(0.5));
    } else {
        return b == 0 ? 0 : T((__int128_t{a} - reference_remainder(a, b)) / b);
    }
}

template <class T>
T reference_shift(T a, T count, bool left) {
    const int n = wide(count) < 8 * sizeof(T) ? int(count) : 8 * sizeof(T);
    return left ? T(__uint128_t(a) << n) : T(__int128_t{a} >> n);
}

template <class V, class Op, class T = typename V::value_type>
void compare_with(const char* name, Op op, std::type_identity_t<T (*)(T, T)> reference) {
    expect_none(first_difference(mapped<V>(op), reference, true), name, V::isa::name, V::lanes);
}

// The two expressions have `a` and `b` as vectors, then as scalars.
#define AGREE(vector, scalar)                   \
    compare_with<V>(#vector, VECTOR_OP(vector), \
                    [](T a, [[maybe_unused]] T b) { return static_cast<T>(scalar); })

template <class V, class T = typename V::value_type>
void check_operations() {
    AGREE(a * b - (a + b), wide(unfused(T(wide(a) * wide(b)))) - wide(T(wide(a) + wide(b))));
    AGREE(minimum(a, b), reference_minimum(a, b));
    AGREE(maximum(a, b), reference_maximum(a, b));
    AGREE(floor_divide(a, b), reference_floor_divide(a, b));
    AGREE(a % b, reference_remainder(a, b));
    AGREE(sign(a), a != a ? a : T(T(0) < a) - T(a < T(0)));
    AGREE(where(a < b, -a, where((a >= b) & !(a == b), abs(a), b)),
          a < b   ? -wide(a)
          : a > b ? (std::signbit(double(a)) ? -wide(a) : wide(a))
                  : wide(b));
    if constexpr (is_float<T>) {
        AGREE(sqrt(a / b), std::sqrt(a / b));
        AGREE(floor(a), std::floor(a));
        AGREE(ceil(a), std::ceil(a));
        AGREE(round(a), std::nearbyint(a));
        AGREE(trunc(a), std::trunc(a));
        AGREE(where(isnan(a) ^ isinf(b), a, b), std::isnan(a) != std::isinf(b) ? a : b);
        AGREE(minimum(maximum(a, V{}), simd::splat<V>(6)),
              reference_minimum(reference_maximum(a, T(0)), T(6)));
        AGREE(maximum(-V{}, minimum(a, V{})), reference_maximum(-T(0), reference_minimum(a, T(0))));
        AGREE(fma(a, b, a), V::isa::has_fma ? std::fma(a, b, a) : unfused(a * b) + a);
    } else {
        AGREE(bitwise_count(a) + multiply_low_halves(a, b),
              std::popcount(bits_of<T>(a)) + low_half(a) * low_half(b));
        AGREE(a << b, reference_shift(a, b, true));
        AGREE(a >> b, reference_shift(a, b, false));
        AGREE(((a >> 3) | (b << 2)) ^ (~a & (a % 7)),
              ((a >> 3) | (wide(b) << 2)) ^ (~a & reference_remainder(a, T(7))));
    }
}

}  // namespace

TEST_CASE("each operation agrees with scalar code on every pair of special values") {
    for_each_isa([]<class Isa> {
        for_each_element([]<class T> {
#if defined(KILN_TEST_LANES)
            check_operations<simd::vec<T, KILN_TEST_LANES, Isa>>();
#else
            // Narrow lanes are divided and shifted one by one, which is slow to compile.
            constexpr int lanes = sizeof(T) < 4 ? 8 : (is_float<T> ? 2 : 1) * Isa::bytes / sizeof(T);
            check_operations<simd::vec<T, lanes, Isa>>();
#endif
        });
    });
}
