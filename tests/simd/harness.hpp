// Runs a vector function over arrays on each instruction set, and compares it with a scalar reference.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <sstream>
#include <vector>

#include "kiln/simd/simd.hpp"
#include "support/test.hpp"

/// A generic lambda that can be inlined into `kiln::detail::enter`.
#define VECTOR_OP(...) [](auto a, [[maybe_unused]] auto b) KILN_INLINE_LAMBDA { return __VA_ARGS__; }

namespace harness {

namespace simd = kiln::simd;

/// Calls `body.operator()<Isa>()` for every set that this processor can run, and for the widest portable one.
template <class Body>
void for_each_isa(Body body) {
#if defined(KILN_TEST_ISA)
    body.template operator()<simd::KILN_TEST_ISA>();
#else
#if defined(__x86_64__)
    body.template operator()<simd::sse2>();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        body.template operator()<simd::avx2>();
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        body.template operator()<simd::avx512>();
#elif KILN_HAS_NEON
    body.template operator()<simd::neon>();
#else
    body.template operator()<simd::portable<16>>();
#endif
    body.template operator()<simd::portable<64>>();
#endif
}

template <class Body>
void for_each_element(Body body) {
    [&]<class... T>(T...) { (body.template operator()<T>(), ...); }(
        std::int8_t{}, std::int16_t{}, std::int32_t{}, std::int64_t{}, std::uint8_t{}, std::uint16_t{},
        std::uint32_t{}, std::uint64_t{}, float{}, double{});
}

template <class T>
using bits_of = kiln::detail::lanewise::unsigned_of<sizeof(T)>;

inline std::uint64_t scramble(std::uint64_t i) {
    i = (i + 1) * 0x9e3779b97f4a7c15;
    i = (i ^ (i >> 31)) * 0xd6e8feb86659fd93;
    return i ^ (i >> 32);
}

/// Equal bits, or both NaN. Tested on the bits, so that it holds under -ffast-math.
template <class T>
bool same(T a, T b) {
    const auto x = std::bit_cast<bits_of<T>>(a), y = std::bit_cast<bits_of<T>>(b);
    if constexpr (std::is_floating_point_v<T>) {
        constexpr auto infinity = std::bit_cast<bits_of<T>>(std::numeric_limits<T>::infinity()) << 1;
        if (x << 1 > infinity && y << 1 > infinity) return true;
    }
    return x == y;
}

template <class V, class Op>
struct map_kernel {
    template <class R>
    static KILN_INLINE void run(R* out, const typename V::value_type* a, const typename V::value_type* b,
                                std::size_t n) {
        for (std::size_t i = 0; i < n; i += V::lanes)
            simd::store(out + i, Op{}(simd::load<V>(a + i), simd::load<V>(b + i)));
    }
};

template <class R, class T>
using map_function = void (*)(R*, const T*, const T*, std::size_t);

/// `Op` over arrays whose length is a multiple of the lanes.
template <class V, class R = typename V::value_type, class Op, class T = typename V::value_type>
constexpr map_function<R, T> mapped(Op) {
    return kiln::detail::enter<typename V::isa, map_kernel<V, Op>, R*, const T*, const T*, std::size_t>;
}

/// Every bit pattern that is special to some operation or conversion, then arbitrary ones: 512 values.
template <class T>
const std::vector<T>& samples() {
    static const std::vector<T> all = [] {
        using limits = std::numeric_limits<T>;
        std::vector<T> v{0, limits::min(), limits::max(), limits::lowest()};
        if constexpr (std::is_floating_point_v<T>) {
            v.insert(v.end(),
                     {limits::infinity(), limits::quiet_NaN(), limits::denorm_min(), T(0.1), T(0.3), 3, 300});
            for (int e : {-1, 0, 1, 7, 8, 15, 16, 22, 23, 24, 31, 32, 51, 52, 53, 63, 64}) {
                const T p = std::ldexp(T(1), e);
                v.insert(v.end(), {p, std::nextafter(p, T(0)), std::nextafter(p, 2 * p), p - T(0.5),
                                   p + T(0.5), p - T(1.5)});
            }
            for (std::size_t i = 0, n = v.size(); i < n; ++i) v.push_back(-v[i]);
            while (v.size() < 448) v.push_back(T(std::int32_t(scramble(v.size()))) / T(1 << v.size() % 31));
        } else {
            for (int e : {0, 1, 2, 3, 4, 5, 6, 7, 8, 15, 16, 24, 31, 32, 53, 54, 62, 63})
                for (std::uint64_t p = std::uint64_t{1} << e;
                     std::uint64_t x : {p - 1, p, p + 1, p + (p >> 24) + 1, p + (p >> 24)})
                    v.insert(v.end(), {T(x), T(0 - x)});
        }
        while (v.size() < 512) v.push_back(std::bit_cast<T>(bits_of<T>(scramble(v.size()))));
        return v;
    }();
    return all;
}

/// The first disagreement over the samples, or over all pairs of them; empty if there is none.
template <class R, class T>
std::string first_difference(map_function<R, T> function, R (*reference)(T, T), bool pairs) {
    const auto& a = samples<T>();
    std::vector<T> b(a.size());
    std::vector<R> out(a.size());
    for (std::size_t turn = 0; turn < (pairs ? a.size() : 1); ++turn) {
        for (std::size_t i = 0; i < a.size(); ++i) b[i] = a[(i + turn) % a.size()];
        function(out.data(), a.data(), b.data(), a.size());
        for (std::size_t i = 0; i < a.size(); ++i) {
            if (same(out[i], reference(a[i], b[i]))) continue;
            std::ostringstream text;
            text.precision(17);
            text << +a[i] << ", " << +b[i] << " gave " << +out[i] << ", not " << +reference(a[i], b[i])
                 << " in " << __PRETTY_FUNCTION__;
            return text.str();
        }
    }
    return {};
}

inline void expect_none(const std::string& difference, const char* name, const char* isa, int lanes) {
    INFO(name << " on " << isa << " with " << lanes << " lanes");
    CHECK(difference == "");
}

}  // namespace harness
