#include <algorithm>
#include <numeric>

#include "harness.hpp"
#include "support/guarded.hpp"

using namespace harness;

namespace {

template <class V, class T = typename V::value_type>
struct partial_moves {
    /// Loads `count` elements into `loaded`, and stores as many of `fresh` in their place.
    static KILN_INLINE void run(T* place, kiln::index count, T* loaded, const T* fresh) {
        simd::store(loaded, simd::load_first<V>(place, count));
        simd::store_first(place, simd::load<V>(fresh), count);
    }
};

template <class T>
void check_partial_moves(void (*run)(T*, kiln::index, T*, const T*), int lanes, const char* isa) {
    const support::guarded_memory page(4096);
    std::vector<T> fresh(lanes), loaded(lanes);
    std::iota(fresh.begin(), fresh.end(), T(101));
    for (int count = 0; count <= lanes; ++count) {
        INFO(count << " of " << lanes << " lanes of " << sizeof(T) << " bytes on " << isa);
        T *first = reinterpret_cast<T*>(page.begin()), *last = reinterpret_cast<T*>(page.end());
        for (T* place : {first, first + 1, last - count}) {
            std::iota(first, last, T(1));
            std::vector<T> expected_page(first, last), expected_lanes(lanes);
            std::copy_n(place, count, expected_lanes.begin());
            std::copy_n(fresh.begin(), count, expected_page.begin() + (place - first));
            run(place, count, loaded.data(), fresh.data());
            CHECK(loaded == expected_lanes);
            CHECK(std::equal(first, last, expected_page.begin()));
        }
    }
}

template <class V>
struct streamed_copy {
    static KILN_INLINE void run(float* to, const float* from) {
        simd::stream(to, simd::load<V>(from));
        simd::stream_fence<typename V::isa>();
    }
};

template <class V>
struct lane_queries {
    /// The sum by `fold`, whether any lane is negative, the last lane, and the sum of the first `count`.
    static KILN_INLINE void run(std::int32_t* out, const std::int32_t* in, kiln::index count) {
        const V v = simd::load<V>(in);
        out[0] = simd::fold(v, VECTOR_OP(a + b));
        out[1] = any(v < 0);
        out[2] = v[V::lanes - 1];
        out[3] = simd::fold(where(simd::first_lanes<typename V::mask_type>(count), v, V{}), VECTOR_OP(a + b));
    }
};

template <class Isa, class Body>
void for_each_length(Body body) {
    [&]<int... N>(std::integer_sequence<int, N...>) {
        (body.template operator()<N>(), ...);
    }(std::integer_sequence<int, 1, 2, 4, Isa::bytes / 4, Isa::bytes>{});
}

}  // namespace

TEST_CASE("partial loads and stores touch nothing past their count, even at an unreadable page") {
    for_each_isa([]<class Isa> {
        for_each_length<Isa>([]<int N> {
            const auto check = []<class T>(T) {
                check_partial_moves<T>(kiln::detail::enter<Isa, partial_moves<simd::vec<T, N, Isa>>>, N,
                                       Isa::name);
            };
            check(std::uint8_t{});
            check(std::uint16_t{});
            check(float{});
            check(double{});
        });
    });
}

TEST_CASE("a streamed store writes its lanes and no others") {
    for_each_isa([]<class Isa> {
        for_each_length<Isa>([]<int N> {
            alignas(64) float to[N + 1] = {};
            std::vector<float> from(N + 1);
            std::iota(from.begin(), from.end() - 1, 1.0F);
            kiln::detail::enter<Isa, streamed_copy<simd::vec<float, N, Isa>>>(to, from.data());
            CHECK(std::ranges::equal(to, from));
        });
    });
}

TEST_CASE("fold, any, indexing and first_lanes see each lane once") {
    for_each_isa([]<class Isa> {
        for_each_length<Isa>([]<int N> {
            for (int odd_one = 0; odd_one <= N; ++odd_one) {
                std::vector<std::int32_t> in(N + 1), out(4);
                std::iota(in.begin(), in.end(), 1);
                in[odd_one] = -1000;
                kiln::detail::enter<Isa, lane_queries<simd::vec<std::int32_t, N, Isa>>>(out.data(), in.data(),
                                                                                        odd_one);
                CHECK(out == std::vector<std::int32_t>{std::accumulate(in.begin(), in.end() - 1, 0),
                                                       odd_one < N, in[N - 1], odd_one * (odd_one + 1) / 2});
            }
        });
    });
}
