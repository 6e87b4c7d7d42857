#include <algorithm>
#include <cmath>
#include <cstdint>
#include <tuple>
#include <vector>

#include "kiln/exec/thread_pool.hpp"
#include "kiln/tensor/tensor.hpp"
#include "kiln/window/windows.hpp"
#include "support/allocations.hpp"
#include "support/guarded.hpp"
#include "support/test.hpp"
#include "window/oracle.hpp"

using kiln::range;
using kiln::window;
using oracle::point;
namespace simd = kiln::simd;

namespace {

/// Adds in place, so that an element done twice shows, in rows that touch an unreadable page.
template <class T, int Lanes>
int wrong_at_any_length() {
    const support::guarded_memory outputs(4096);
    const support::guarded_memory inputs(4096);
    int wrong = 0;
    for (int n = 1; n <= 131; ++n) {
        for (const bool at_end : {true, false}) {
            T* const out = at_end ? outputs.last<T>(n) : outputs.first<T>();
            T* const in = at_end ? inputs.last<T>(n) : inputs.first<T>();
            T& beside = at_end ? out[-1] : out[n];
            for (int i = 0; i < n; ++i) out[i] = in[i] = static_cast<T>(i % 50);
            beside = 99;
            const kiln::view o(out, kiln::shape(n));
            kiln::vector_loop<Lanes>(
                kiln::window_of(o), [](auto, auto a, auto b) { return a + b + T{1}; }, o, o,
                kiln::view(in, kiln::shape(n)));
            for (int i = 0; i < n; ++i) wrong += out[i] != static_cast<T>(i % 50 * 2 + 1);
            wrong += beside != 99;
        }
    }
    return wrong;
}

}  // namespace

TEST_CASE("a vector loop touches each element once, and nothing else, at every length") {
    CHECK(wrong_at_any_length<float, 0>() == 0);
    CHECK(wrong_at_any_length<std::uint8_t, 0>() == 0);
    CHECK(wrong_at_any_length<std::int16_t, 2>() == 0);
    CHECK(wrong_at_any_length<double, 16>() == 0);
    CHECK(wrong_at_any_length<std::int32_t, 1>() == 0);
}

TEST_CASE("a vector loop mixes element types") {
    auto in = kiln::empty<std::uint8_t>(kiln::shape(3, 77));
    auto out = in;
    for (int i = 0; i < in.size(); ++i) in.data()[i] = static_cast<std::uint8_t>(i);
    // [vector]
    const auto brighten = [](auto, auto pixel) {
        return simd::saturate<std::uint8_t>(simd::sqrt(simd::cast<float>(pixel)) * 20.0F);
    };
    kiln::vector_loop<16>(kiln::window_of(out), brighten, out, in);
    // [/vector]
    for (int i = 0; i < in.size(); ++i)
        REQUIRE(out.data()[i] == std::min(255L, std::lrint(20 * std::sqrt(i))));
}

TEST_CASE("a vector loop follows random windows, with any step, on a pool") {
    oracle::dice dice(1);
    kiln::thread_pool pool(3);
    auto in = kiln::empty<int>(kiln::shape(3, 4, 70));
    for (int i = 0; i < in.size(); ++i) in.data()[i] = i;
    const auto bias = kiln::full(kiln::shape(1, 1, 1), 5000);
    const kiln::cursor everywhere(bias, window(range(0, 1, 0), range(0, 1, 0), range(0, 1, 0)));
    for (int trial = 0; trial < 300; ++trial) {
        const auto w = dice.window_in({3, 4, 70});
        auto expected = kiln::full(in.shape(), -1);
        auto out = expected;
        for (const point& p : oracle::points_of(w)) expected(p[0], p[1], p[2]) = in(p[0], p[1], p[2]) + 5000;
        kiln::vector_loop(
            pool, kiln::grain{1}, w, [](auto, auto x, auto b) { return x + b; }, out, in, everywhere);
        CAPTURE(w);
        REQUIRE(std::equal(out.data(), out.data() + out.size(), expected.data()));
    }
}

TEST_CASE("a vector loop may have several outputs, or none") {
    const std::vector<float> in = {1, 2, 3, 4, 5, 6, 7};
    std::vector<float> negated(7);
    std::vector<std::int64_t> whole(7);
    const window w(range(0, 7));
    kiln::vector_loop(
        w, [](auto, auto x) { return std::tuple{-x, simd::cast<std::int64_t>(x)}; }, std::tie(negated, whole),
        in);
    CHECK(negated == std::vector<float>{-1, -2, -3, -4, -5, -6, -7});
    CHECK(whole == std::vector<std::int64_t>{1, 2, 3, 4, 5, 6, 7});

    std::vector<float> seen;
    const auto record = [&](auto at, auto x) {
        seen.insert(seen.end(), {static_cast<float>(at[0]), x[0], x[3]});
    };
    kiln::vector_loop<4>(window(range(6, -1, -1)), record, std::tie(), in);
    CHECK(seen == std::vector<float>{6, 7, 4, 2, 3, 0});
}

TEST_CASE("a vector loop checks its operands before it writes") {
    auto out = kiln::zeros<float>(kiln::shape(8));
    const auto in = kiln::full(kiln::shape(7), 1.0F);
    const auto same = [](auto, auto x) { return x; };
    CHECK_THROWS_AS(kiln::vector_loop(kiln::window_of(out), same, out, in), kiln::error);
    CHECK_THROWS_WITH(
        kiln::vector_loop(kiln::window_of(in), same, kiln::cursor(out, window(range(0, 1, 0))), in),
        "vector_loop: an output broadcasts along the innermost axis");
    CHECK(out(0) == 0);
}

TEST_CASE("loops on a pool allocate nothing") {
    kiln::thread_pool pool(3);
    auto t = kiln::zeros<float>(kiln::shape(300, 301));
    const long made = support::allocations_in([&] {
        // [pool]
        kiln::window_loop(pool, kiln::window_of(t), [](auto, float& x) { x += 1; }, t);
        kiln::vector_loop(pool, kiln::window_of(t), [](auto, auto x) { return x * 3.0F; }, t, t);
        // [/pool]
    });
    CHECK(made == 0);
    CHECK(std::count(t.data(), t.data() + t.size(), 3.0F) == t.size());
}
