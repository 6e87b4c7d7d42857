#include "harness.hpp"

using namespace harness;

namespace {

template <class To, bool Saturate, class T>
To reference(T x, T) {
    if constexpr (std::is_floating_point_v<To> || (std::is_integral_v<T> && !Saturate)) {
        return static_cast<To>(x);
    } else {
        using limits = std::numeric_limits<To>;
        const long double whole =
            Saturate ? std::nearbyint(static_cast<long double>(x)) : std::trunc(static_cast<long double>(x));
        return x != x                   ? 0
               : whole <= limits::min() ? limits::min()
               : whole >= limits::max() ? limits::max()
                                        : To(whole);
    }
}

template <class To, class V, class T = typename V::value_type>
void check_conversions() {
    expect_none(first_difference(mapped<V, To>(VECTOR_OP(simd::cast<To>(a))), reference<To, false, T>, false),
                "cast", V::isa::name, V::lanes);
    if constexpr (std::is_integral_v<To>)
        expect_none(
            first_difference(mapped<V, To>(VECTOR_OP(simd::saturate<To>(a))), reference<To, true, T>, false),
            "saturate", V::isa::name, V::lanes);
}

}  // namespace

TEST_CASE("cast and saturate agree with scalar code for every pair of elements") {
    for_each_isa([]<class Isa> {
        for_each_element([]<class T> {
            for_each_element([]<class To> {
#if defined(KILN_TEST_LANES)
                constexpr int lanes = KILN_TEST_LANES;
#else
                constexpr int lanes = 2 * Isa::bytes / (sizeof(T) > sizeof(To) ? sizeof(T) : sizeof(To));
#endif
                check_conversions<To, simd::vec<T, lanes, Isa>>();
            });
        });
    });
}

TEST_CASE("bytes and floats convert at every length") {
    for_each_isa([]<class Isa> {
        []<int... N>(std::integer_sequence<int, N...>) {
            (check_conversions<float, simd::vec<std::uint8_t, N, Isa>>(), ...);
            (check_conversions<std::uint8_t, simd::vec<float, N, Isa>>(), ...);
        }(std::integer_sequence<int, 2, 4, 16, Isa::bytes * 2>{});
    });
}

TEST_CASE("a mask keeps its lanes at every size") {
    for_each_isa([]<class Isa> {
        using V = simd::vec<std::int16_t, 16, Isa>;
        const auto round_trip =
            VECTOR_OP(where(simd::mask_cast<2>(simd::mask_cast<1>(simd::mask_cast<8>(a < b))), a, b));
        const auto lesser = +[](std::int16_t a, std::int16_t b) { return a < b ? a : b; };
        expect_none(first_difference(mapped<V>(round_trip), lesser, true), "mask_cast", Isa::name, V::lanes);
    });
}
