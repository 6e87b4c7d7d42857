// Small calls: their checks, their overlap, and the same bits in every form of call.
#include "kernel/harness.hpp"

namespace {

using namespace kiln::literals;
using harness::have_same_bits;
using harness::noise;
using harness::values;
using kiln::index;
using kiln::value;

constexpr kiln::kernel axpy{[](value x, value y) { return x * 1.5 + y; }};
constexpr kiln::kernel layer{[](value a, value b, value bias) { return relu(matmul(a, b) + bias); }};

template <class Kernel, class... Args>
void check_both_forms(const Kernel& k, const Args&... given) {
    const auto expected = k(given...);
    auto got = kiln::full<float>(expected.shape(), -1);
    k.into(got)(given...);
    CHECK(have_same_bits(got, expected));
    harness::require_same(harness::interpreted(k, given...), harness::to_arrays(got), 1e-5);
}

TEST_CASE("a row is broadcast over dense rows") {
    for (const index rows : {0, 1, 5, 70})
        for (const index n : {1, 10, 64, 131})
            for (const index length : {index{1}, n})
                check_both_forms(axpy, noise<float>(kiln::shape(rows, n), -99, 99, 0.1),
                                 noise<float>(kiln::shape(length), -9, 9, 0.1));
}

TEST_CASE("a tiny constant shape reads all before it writes") {
    for (const index shift : {0, 1, 5, 16}) {
        std::vector<float> data(32);
        for (index i = 0; i < 32; ++i) data[i] = static_cast<float>(2 * i);
        const kiln::view x(data.data(), kiln::shape(3_c, 5_c)),
            out(data.data() + shift, kiln::shape(3_c, 5_c));
        axpy.into(out)(x, x);
        for (index i = 0; i < 32; ++i)
            CHECK(data[i] == static_cast<float>(i >= shift && i < shift + 15 ? 5 * (i - shift) : 2 * i));
    }
}

TEST_CASE("a small product and the work after it") {
    for (const index m : {1, 2, 7, 25, 129})
        for (const index k : {0, 1, 17, 144, 145})
            for (const index n : {1, 3, 16, 61})
                check_both_forms(layer, noise<float>(kiln::shape(m, k), -99, 99, 0.1),
                                 noise<float>(kiln::shape(k, n), -9, 9, 0.1),
                                 noise<float>(kiln::shape(n), -9, 9, 0.1));
}

TEST_CASE("a product's rows have the same bits, however few are computed") {
    const auto a = noise<float>(kiln::shape(300, 11), -999, 999, 1e-3);
    const auto b = noise<float>(kiln::shape(11, 7), -999, 999, 1e-3);
    const auto bias = noise<float>(kiln::shape(7), 5, 9);
    const auto all = layer(a, b, bias), few = layer(kiln::view(a.data(), kiln::shape(3, 11)), b, bias);
    CHECK(std::equal(few.data(), few.data() + few.size(), all.data()));
}

TEST_CASE("a small product may overwrite a factor, and checks its shapes and its workspace") {
    auto a = noise<float>(kiln::shape(9, 9), -9, 9);
    const auto b = noise<float>(kiln::shape(9, 9), -5, 5), taller = noise<float>(kiln::shape(10, 9), -5, 5);
    const auto bias = noise<float>(kiln::shape(9), -9, 9);
    const auto expected = harness::interpreted(layer, a, b, bias);
    layer.into(a)(a, b, bias);
    harness::require_same(expected, harness::to_arrays(a), 0);

    auto out = kiln::zeros<float>(kiln::shape(9, 9));
    CHECK(harness::contains(harness::error_of([&] { layer.into(out)(a, taller, bias); }), "inner extent"));
    std::byte little[8];
    CHECK(
        harness::contains(harness::error_of([&] { layer.with(little).into(out)(a, b, bias); }), "workspace"));
    CHECK(values(out) == harness::numbers(81, 0));
}

TEST_CASE("a reshaped result is right whether or not its output can stand in for its source") {
    constexpr kiln::kernel flatten{[](value x) { return reshape(transpose(x) * 2, {-1}); }};
    for (const index start : {0, 3, 6})
        for (const index step : {1, 2}) {
            std::vector<float> data(18, -1);
            for (index i = 0; i < 6; ++i) data[i] = static_cast<float>(i);
            const kiln::view x(data.data(), kiln::shape(2, 3));
            const kiln::view out(data.data() + start, kiln::shape(6), kiln::strides(step));
            flatten.into(out)(x);
            CHECK(values(out) == harness::numbers{0, 6, 2, 8, 4, 10});
        }
}

TEST_CASE("a small product of slices adds only the terms in them") {
    static constexpr kiln::kernel first_six{
        [](value a, value b) { return matmul(slice(a, 1, 0, 6), slice(b, 0, 0, 6)); }};
    auto out = kiln::zeros<float>(kiln::shape(4, 16));
    first_six.into(out)(kiln::full<float>(kiln::shape(4, 8_c), 1),
                        kiln::full<float>(kiln::shape(8_c, 16), 1));
    CHECK(values(out) == harness::numbers(64, 6));
}

TEST_CASE("a small call checks an extent that is the greater of two sizes") {
    static constexpr kiln::kernel at_least{
        [](value x, kiln::size n) { return broadcast_to(x + 1, {maximum(x.extent(0), n)}); }};
    static constexpr kiln::kernel squared{
        [](value x) { return broadcast_to(x + 1, {maximum(x.extent(0), x.extent(1)), x.extent(1)}); }};
    auto three = kiln::zeros<float>(kiln::shape(3));
    auto row = kiln::zeros<float>(kiln::shape(1, 5));
    CHECK(harness::contains(harness::error_of([&] { at_least.into(three)(three, 10); }), "(3) to (10)"));
    CHECK(harness::contains(harness::error_of([&] { squared.into(row)(row); }), "has shape (5, 5)"));
    CHECK(values(three) == harness::numbers(3, 0));
    CHECK(values(row) == harness::numbers(5, 0));
}

TEST_CASE("an axis of one constant element has borders too") {
    static constexpr kiln::kernel framed{[](value x) { return pad(x, 0, 1, 1, kiln::border::constant(7)); }};
    CHECK(values(framed(kiln::full<float>(kiln::shape(1_c, 2), 3))) == harness::numbers{7, 7, 3, 3, 7, 7});
}

TEST_CASE("a ragged row is done once, in place too") {
    for (index n = 1; n < 150; ++n) {
        auto all = noise<float>(kiln::shape(3, n + 2), -99, 99);
        const auto x = kiln::slice(all, 1, 1, n + 1, 1);
        harness::numbers expected = values(all);
        for (index i = 0; i < all.size(); ++i)
            if (const index column = i % (n + 2); column >= 1 && column <= n) expected[i] *= 2.5;
        axpy.into(x)(x, x);
        REQUIRE(values(all) == expected);
    }
}

TEST_CASE("a given workspace is checked even where the stack would do") {
    static constexpr kiln::kernel centred{[](value x) { return x - sum(materialize(x * 2)); }};
    auto x = kiln::full<float>(kiln::shape(64), 1), out = kiln::zeros<float>(kiln::shape(64));
    std::vector<std::byte> room(centred.plan(x).workspace_bytes());
    const auto error_with = [&](std::span<std::byte> workspace) {
        return harness::error_of([&] { centred.with(workspace).into(out)(x); });
    };
    auto large = kiln::full<float>(kiln::shape(1024), 1);
    const std::span shared(reinterpret_cast<std::byte*>(large.data()), 4096);
    CHECK(harness::contains(error_with(std::span(room).first(room.size() - 1)), "workspace"));
    CHECK(harness::contains(
        harness::error_of([&] { centred.with(shared).into(out)(kiln::view(large.data(), x.shape())); }),
        "workspace"));
    CHECK(values(out) == harness::numbers(64, 0));
    centred.with(room).into(out)(x);
    CHECK(values(out) == harness::numbers(64, -127));
}

}  // namespace
