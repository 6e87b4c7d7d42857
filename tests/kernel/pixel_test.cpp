// Stages that are unrolled over a pixel's channels, and tables that a stage looks up.
#include "kernel/harness.hpp"
#include "support/guarded.hpp"

namespace {

using namespace kiln::literals;
using harness::check_with_interpreter;
using harness::noise;
using harness::values;
using kiln::index;
using kiln::value;
using u8 = std::uint8_t;

constexpr index widths[] = {0, 1, 2, 7, 16, 17, 63, 64, 65, 131, 300};

constexpr kiln::kernel swap_channels{[](value p) { return flip(p, -1); }};

template <class T, class Channels>
void check_swapped(Channels channels) {
    static const support::guarded_memory from_memory(1 << 16), to_memory(1 << 16);
    for (const index w : widths) {
        const kiln::view from(from_memory.last<T>(w * channels), kiln::shape(w, channels));
        const kiln::view to(to_memory.last<T>(w * channels), kiln::shape(w, channels));
        for (index i = 0; i < from.size(); ++i) from.data()[i] = static_cast<T>(i * 7 % 251);
        swap_channels.into(to)(from);
        CHECK(values(to) == values(kiln::flip(from, 1)));
        swap_channels.into(to)(to);
        CHECK(values(to) == values(from));
    }
}

TEST_CASE("pixels are taken apart and put together, in place too, and nothing past them is touched") {
    check_swapped<u8>(3_c);
    check_swapped<std::int16_t>(2_c);
    check_swapped<float>(4_c);
    check_swapped<double>(3_c);
}

TEST_CASE("channels may be planes, or lie among others") {
    constexpr kiln::kernel unit{[](value v) { return v / sum(abs(v) + 1, -1, kiln::keepdims); }};
    for (const index w : widths) {
        const auto planes = noise<float>(kiln::shape(3_c, 5, w), -9, 9);
        const kiln::view planar(planes.data(), kiln::shape(5, w, 3_c), kiln::strides(w, index{1}, 5 * w));
        check_with_interpreter(unit, 1e-6, planar);

        auto wider = kiln::full<float>(kiln::shape(5, w, 4_c), 7);
        const kiln::view three(wider.data(), kiln::shape(5, w, 3_c),
                               kiln::strides(4 * w, index{4}, index{1}));
        unit.into(three)(planar);
        CHECK(values(three) == values(unit(planar)));
        CHECK(values(kiln::select(wider, 2, 3)) == harness::numbers(5 * w, 7));
    }
}

TEST_CASE("small matrices, stacked channels, and channels of a run-time count") {
    constexpr kiln::kernel products{[](value a, value b) { return matmul(a, b); }};
    constexpr kiln::kernel rotate{
        [](value z) { return kiln::stack({-select(z, -1, 1), select(z, -1, 0)}, -1); }};
    for (const index n : widths) {
        check_with_interpreter(products, 0, noise<float>(kiln::shape(n, 3_c, 4_c), -9, 9),
                               noise<float>(kiln::shape(n, 4_c, 2_c), -5, 5));
        for (const index channels : {2, 3})
            check_with_interpreter(rotate, 0, noise<int>(kiln::shape(2, n, channels), -9, 9));
    }
}

TEST_CASE("bytes become planes, and every quotient is correctly rounded") {
    static constexpr std::array mean{.485F, .456F, .406F}, deviation{.229F, .224F, .225F};
    constexpr kiln::kernel normalise{[](value p) {
        return transpose((p / 255.0F - kiln::constant(mean)) / kiln::constant(deviation), {1, 0});
    }};
    auto bytes = kiln::empty<u8>(kiln::shape(256, 3_c));
    for (index i = 0; i < bytes.size(); ++i) bytes.data()[i] = static_cast<u8>(i / 3);
    const auto planes = normalise(bytes);
    for (index c = 0; c < 3; ++c)
        for (index i = 0; i < 256; ++i)
            REQUIRE(planes(c, i) == (static_cast<float>(i) / 255.0F - mean[c]) / deviation[c]);
}

TEST_CASE("each of three bytes is widened, and nothing past the last pixel is read") {
    constexpr kiln::kernel planes{[](value p) { return transpose(cast<float>(p), {1, 0}); }};
    const support::guarded_memory memory(1 << 12);
    for (const index w : {31, 32, 64, 131, 256}) {
        const kiln::view from(memory.last<u8>(w * 3), kiln::shape(w, 3_c));
        for (index i = 0; i < from.size(); ++i) from.data()[i] = static_cast<u8>(i * 7 % 256);
        CHECK(values(planes(from)) == values(kiln::transpose(from, {1, 0})));
    }
}

TEST_CASE("a plan knows the halo along a channel axis, and needs no copy to work in place") {
    constexpr kiln::kernel gain{[](value p) { return p * kiln::constant({1.0F, 2.0F, 3.0F}); }};
    constexpr auto plan = gain.plan(kiln::spec<float>(kiln::shape(48, 64, 3_c)));
    STATIC_REQUIRE(plan.halo(0, 2) == kiln::halo{0, 0});
    auto image = kiln::zeros<float>(kiln::shape(48, 64, 3_c));
    CHECK(gain.into(image).plan(image).workspace_bytes() == 0);
}

TEST_CASE("a table is looked up in one sweep, and an edge clamps the indices") {
    constexpr kiln::kernel look_up{
        [](value table, value at) { return take(table, at, 0, kiln::border::edge); }};
    constexpr auto plan =
        look_up.plan(kiln::spec<u8>(kiln::shape(256)), kiln::spec<u8>(kiln::shape(1080, 1920)));
    STATIC_REQUIRE(plan.sweeps() == 1 && plan.workspace_bytes() == 0);
    for (const index w : widths) {
        for (const index entries : {1, 100, 300}) {
            const auto table = noise<float>(kiln::shape(entries), -99, 99);
            check_with_interpreter(look_up, 0, kiln::flip(table, 0),
                                   noise<std::int8_t>(kiln::shape(3, w), -128, 127));
            check_with_interpreter(look_up, 0, noise<u8>(kiln::shape(entries, 3_c), 0, 255),
                                   noise<u8>(kiln::shape(3, w), 0, 255));
        }
    }
    std::vector<int> order{2, 0, 3, 1};
    look_up.into(order)(order, order);
    CHECK(order == std::vector{3, 2, 1, 0});
}

TEST_CASE("points of doubles are looked up with their coordinates") {
    constexpr kiln::kernel spread{[](value points, value near) {
        const value d = expand_dims(points, 1) - take(points, near, 0);
        return sum(d * d, {1, 2});
    }};
    for (const index w : widths)
        check_with_interpreter(spread, 0, noise<double>(kiln::shape(9, 3_c), -99, 99),
                               noise<int>(kiln::shape(9, w), -9, 8));
}

TEST_CASE("a roll of a pixel's channels is no stencil, so two cross products are one stage") {
    constexpr kiln::kernel turned{[](value q, value v) {
        const auto cross = [](value a, value b) {
            return roll(a, -1, 1) * roll(b, 1, 1) - roll(a, 1, 1) * roll(b, -1, 1);
        };
        const value u = slice(q, 1, 1, 4), t = 2 * cross(u, v);
        return v + slice(q, 1, 0, 1) * t + cross(u, t);
    }};
    STATIC_REQUIRE(
        turned.plan(kiln::spec<float>(kiln::shape(5000, 4_c)), kiln::spec<float>(kiln::shape(5000, 3_c)))
            .workspace_bytes() == 0);
    for (const index w : widths)
        check_with_interpreter(turned, 0, noise<float>(kiln::shape(w, 4_c), -9, 9),
                               noise<float>(kiln::shape(w, 3_c), -9, 9));
}

TEST_CASE("a table's entries can be reshaped once they are looked up") {
    constexpr kiln::kernel k{[](value at) { return reshape(take(kiln::constant({3, 1, 4}), at, 0), {-1}); }};
    CHECK(values(k(kiln::tensor_of<int, 2>{{-1, 1}, {0, 2}})) == harness::numbers{4, 1, 3, 4});
}

TEST_CASE("an image with any number of channels is resized a row at a time, and then by its pixels") {
    constexpr kiln::kernel resized{[](value x) { return resize(x, {13, 41}, {0, 1}); }};
    for (const index channels : {1, 3, 16, 70})
        check_with_interpreter(resized, 1e-6, noise<float>(kiln::shape(9, 29, channels), -99, 99));
    CHECK(resized.plan(noise<float>(kiln::shape(9, 29, 16), -99, 99)).workspace_bytes() >=
          sizeof(float) * 13 * 29 * 16);
}

}  // namespace
