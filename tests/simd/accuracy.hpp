// Measures the maths functions against the C library's long double ones, in units of the last place.
#pragma once

#include <algorithm>
#include <numbers>

#include "harness.hpp"

namespace harness {

using exact = long double;

template <class T>
struct implementation {
    const char* isa;
    map_function<T, T> run;
};

template <class T>
struct math_function {
    const char* name;
    double allowed;  // ULP
    exact (*reference)(exact, exact);
    std::vector<implementation<T>> implementations;
    bool is_binary = false;
};

template <class T, class Op>
std::vector<implementation<T>> on_each_isa(Op op) {
    std::vector<implementation<T>> all;
    for_each_isa([&]<class Isa> {
        // The portable code is the same at each width, and the narrowest is the quickest to compile.
        using tested = std::conditional_t<std::is_same_v<Isa, simd::portable<64>>, simd::portable<16>, Isa>;
        all.push_back({Isa::name, mapped<simd::vec<T, tested::bytes / sizeof(T), tested>>(op)});
    });
    return all;
}

/// glibc takes -2^63 for an odd number.
inline exact power(exact a, exact b) { return std::pow(std::abs(b) >= 0x1p53L ? std::abs(a) : a, b); }

template <class T>
std::vector<math_function<T>> math_functions() {
#define UNARY(name, allowed) \
    {#name, allowed, [](exact a, exact) { return std::name(a); }, on_each_isa<T>(VECTOR_OP(name(a)))}
#define BINARY(name, allowed)                                          \
    {#name, allowed, [](exact a, exact b) { return std::name(a, b); }, \
     on_each_isa<T>(VECTOR_OP(name(a, b))), true}
    return {
        {"rsqrt", 2, [](exact a, exact) { return 1 / std::sqrt(a); }, on_each_isa<T>(VECTOR_OP(rsqrt(a)))},
        UNARY(exp, 2),
        UNARY(exp2, 2),
        UNARY(expm1, 2),
        UNARY(log, 2),
        UNARY(log2, 2),
        UNARY(log10, 2),
        UNARY(cbrt, 2),
        UNARY(log1p, 2),
        UNARY(erf, 4),
        UNARY(erfc, 4),
        UNARY(sin, 2),
        UNARY(cos, 2),
        UNARY(tan, 4),
        UNARY(asin, 2),
        UNARY(acos, 2),
        UNARY(atan, 2),
        UNARY(sinh, 2),
        UNARY(cosh, 2),
        UNARY(tanh, 2),
        UNARY(asinh, 2),
        UNARY(acosh, 2),
        UNARY(atanh, 2),
        {"pow", 4, power, on_each_isa<T>(VECTOR_OP(pow(a, b))), true},
        BINARY(atan2, 2),
        BINARY(hypot, 2)};
#undef BINARY
#undef UNARY
}

/// Infinite unless NaNs, infinite operands' results and the signs of zeros are exactly right.
template <class T>
double ulp_error(T got, exact expected) {
    using limits = std::numeric_limits<T>;
    constexpr double wrong = std::numeric_limits<double>::infinity();
    const T nearest = static_cast<T>(expected);
    if (expected == 0 || !std::isfinite(nearest) || !std::isfinite(got)) {
        const bool on_the_brink = std::isinf(got) && std::abs(nearest) == limits::max() && got * nearest > 0;
        return same(got, nearest) ? 0 : on_the_brink ? 1 : wrong;
    }
    if (std::signbit(got) != std::signbit(expected)) return wrong;
    const int exponent = std::max(std::ilogb(expected), limits::min_exponent - 1);
    return static_cast<double>(std::ldexp(std::abs(got - expected), limits::digits - 1 - exponent));
}

inline exact uniform(std::uint64_t i) { return static_cast<exact>(scramble(i)) * 0x1p-64L; }

/// Arguments that take turns at every range where some function is delicate.
template <class T>
T argument(std::uint64_t i) {
    const exact u = uniform(2 * i), v = uniform(2 * i + 1), sign = scramble(~i) % 2 != 0 ? 1 : -1;
    constexpr int digits = std::numeric_limits<T>::digits;
    switch (i % 8) {
        case 0: return std::bit_cast<T>(static_cast<bits_of<T>>(scramble(i)));
        case 1: return static_cast<T>(sign * u * 1.25L);
        case 2: return static_cast<T>(sign * u * 5);
        case 3: return static_cast<T>(sign * u * 30);
        case 4: return static_cast<T>(sign * u * (digits == 24 ? 110 : 750));
        case 5: return static_cast<T>(sign * std::exp2((u - 0.5L) * (v < 0.5L ? 20 : 2 * digits + 20)));
        case 6: return static_cast<T>(sign * (1 + (v - 0.5L) * std::exp2(-u * digits)));
        default: return static_cast<T>(sign * std::round(std::exp2(u * 23)) * std::numbers::pi_v<exact> / 2);
    }
}

template <class T>
struct arguments {
    std::vector<T> a, b;

    /// `count` of them, a multiple of 16.
    static arguments drawn(std::size_t count, std::uint64_t seed) {
        arguments all;
        for (std::uint64_t i = seed * count; all.a.size() < count; ++i) {
            const T a = argument<T>(i);
            const exact reach = (2 * uniform(i << 20) - 1) * std::numeric_limits<T>::max_exponent * 1.1L;
            const T in_range = static_cast<T>(reach / std::log2(std::abs(static_cast<exact>(a))));
            const T others[] = {argument<T>(scramble(i) >> 8), in_range, std::round(in_range),
                                static_cast<T>(a * (uniform(i << 21) * 6 - 3))};
            all.a.push_back(a);
            all.b.push_back(others[i / 8 % 4]);
        }
        return all;
    }

    /// Every special value, with each of the simplest if `pairs`.
    static arguments special(bool pairs) {
        using limits = std::numeric_limits<T>;
        std::vector<T> values = samples<T>();
        // The limits of exp and cosh, and the numbers closest to a multiple of pi / 2.
        const exact top = std::log(static_cast<exact>(limits::max()));
        for (const exact x : {top, top + std::numbers::ln2_v<exact>, std::log(exact{limits::denorm_min()}),
                              16367173 * 0x1p72L, 6381956970095103 * 0x1p797L, 6411027962775774 * 0x1p-47L})
            for (const T y : {static_cast<T>(x), std::nextafter(static_cast<T>(x), T(0))})
                values.insert(values.end(), {y, -y});
        arguments all;
        for (const T b : {T(0), T(0.5), T(1), T(2), T(3), T(0x1p23 + 1), limits::denorm_min(), limits::max(),
                          limits::infinity(), limits::quiet_NaN()}) {
            for (const T a : values) {
                all.a.insert(all.a.end(), {a, a, b, -b});
                all.b.insert(all.b.end(), {b, -b, a, a});
            }
            if (!pairs) break;
        }
        return all;
    }
};

struct worst_case {
    double error = 0;
    exact a = 0, b = 0, got = 0;
};

/// Raises each implementation's entry in `worst` to its largest error on these arguments.
template <class T>
void measure(const math_function<T>& f, const arguments<T>& in, std::vector<worst_case>& worst) {
    std::vector<exact> expected(in.a.size());
    std::transform(in.a.begin(), in.a.end(), in.b.begin(), expected.begin(), f.reference);
    std::vector<T> got(in.a.size());
    worst.resize(f.implementations.size());
    for (std::size_t k = 0; k < worst.size(); ++k) {
        f.implementations[k].run(got.data(), in.a.data(), in.b.data(), got.size());
        for (std::size_t i = 0; i < got.size(); ++i) {
            const double error = ulp_error(got[i], expected[i]);
            if (error > worst[k].error) worst[k] = {error, in.a[i], in.b[i], got[i]};
        }
    }
}

}  // namespace harness
