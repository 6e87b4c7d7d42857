// The ways to call a kernel: its arguments, results and options.
#include <array>
#include <cstdint>
#include <span>

#include "kernel/harness.hpp"

namespace {

using namespace harness;
using namespace kiln::literals;
using kiln::value;
using matrix = kiln::tensor_of<float, 2>;

constexpr kiln::kernel add{[](value a, value b) { return a + b; }};
constexpr kiln::kernel sum_and_difference{[](value a, value b) { return std::tuple{a + b, a - b}; }};
constexpr kiln::kernel scale{[](value x, kiln::param<"gain"> gain) { return x * gain; }};

}  // namespace

TEST_CASE("copy") {
    matrix m{{1, 2}, {3, 4}};
    const auto turned = kiln::copy(kiln::transpose(m));
    CHECK(values(turned) == numbers{1, 3, 2, 4});
    CHECK(turned.stride(1) == 1);

    kiln::copy(kiln::slice(m, 0, 0, 1), kiln::slice(m, 0, 1, 2));
    CHECK(values(m) == numbers{1, 2, 1, 2});
    kiln::copy(turned, m);
    kiln::copy(m, kiln::flip(m));
    CHECK(values(m) == numbers{4, 2, 3, 1});
    CHECK(contains(error_of([&] { kiln::copy(m, kiln::slice(m, 0, 1)); }), "(1, 2)"));
}

TEST_CASE("an argument may be a range or a number") {
    std::vector<float> vector{1, 2, 3};
    const std::array<float, 3> array{10, 20, 30};
    const float built_in[] = {4, 5, 6};
    CHECK(values(add(vector, array)) == numbers{11, 22, 33});
    CHECK(values(add(std::span(vector).last(1), built_in)) == numbers{7, 8, 9});
    CHECK(add(std::vector<float>{}, vector = {}).size() == 0);

    vector = {1, 2, 3};
    CHECK(values(add(vector, 3_c)) == numbers{4, 5, 6});
    const auto weak = add(vector, 0.5);
    STATIC_REQUIRE(std::is_same_v<decltype(weak)::value_type, float>);
    CHECK(values(weak) == numbers{1.5, 2.5, 3.5});

    add.into(vector)(vector, array);
    CHECK(vector == std::vector<float>{11, 22, 33});
}

TEST_CASE("an integer argument must fit the tensor") {
    const std::vector<std::uint8_t> bytes{1, 200};
    CHECK(values(add(bytes, 100)) == numbers{101, 44});
    CHECK(contains(error_of([&] { add(bytes, 300); }), "300"));
}

TEST_CASE("run-time extents of 1 and 0 broadcast") {
    const matrix column{{10}, {20}};
    const matrix row{{1, 2, 3}};
    CHECK(values(add(column, row)) == numbers{11, 12, 13, 21, 22, 23});
    CHECK(values(add(kiln::broadcast_to(row, {2, 3}), kiln::flip(column))) ==
          numbers{21, 22, 23, 11, 12, 13});
    CHECK(add(kiln::zeros<float>(kiln::shape(0, 1)), row).shape() == kiln::shape(0, 3));
    CHECK(error_of([&] { add(row, matrix{{1, 2}}); }) == "add: shapes (1, 3) and (1, 2) do not broadcast");
}

TEST_CASE("constant extents reach the result's type") {
    const float six[] = {1, 2, 3, 4, 5, 6};
    const auto y = add(kiln::view(six, kiln::shape(2, 3_c)), kiln::view(six, kiln::shape(3_c)));
    STATIC_REQUIRE(std::is_same_v<decltype(y)::shape_type, decltype(kiln::shape(2, 3_c))>);
    CHECK(values(y) == numbers{2, 4, 6, 5, 7, 9});
}

TEST_CASE("ranks 0 and 8") {
    CHECK(add(kiln::full(kiln::shape(), 2.0F), 3)() == 5);

    constexpr kiln::kernel fold_ends{[](value x) { return sum(transpose(x) * 2, {0, 7}); }};
    const auto x = noise<float>(kiln::shape(2, 3, 1, 2, 2, 3, 2, 5), -9, 9);
    check_with_interpreter(fold_ends, 0, x);
    check_with_interpreter(add, 0, x, kiln::flip(x, {1, 4}));
}

TEST_CASE("a size may be a bound, an index, an extent or a number") {
    constexpr kiln::kernel with_size{[](value x, kiln::size n) {
        return std::tuple{slice(x, 0, n), select(x, 0, n / 2), pad(x, 0, n, 1, kiln::border::zero),
                          kiln::arange(minimum(n, 3)), x * n + x.extent(0)};
    }};
    const std::vector<float> x{1, 2, 3};
    const auto [tail, one, padded, counted, scaled] = with_size(x, 2);
    CHECK(values(tail) == numbers{3});
    CHECK(one() == 2);
    CHECK(values(padded) == numbers{0, 0, 1, 2, 3, 0});
    CHECK(values(counted) == numbers{0, 1});
    CHECK(values(scaled) == numbers{5, 7, 9});
    CHECK(contains(error_of([&] { with_size(x, 6); }), "select"));
}

TEST_CASE("a named scalar is bound through every call") {
    static constexpr kiln::kernel twice{[](value x) { return scale(scale(x)); }};
    constexpr kiln::kernel outer{[](value x, value y) {
        const auto [total, difference] = sum_and_difference(twice(x), y);
        return total * scale(difference, kiln::arg<"gain">(10));
    }};
    const std::vector<float> x{1, 2};
    CHECK(values(twice(x, kiln::arg<"gain">(3.0F))) == numbers{9, 18});
    CHECK(values(outer(kiln::arg<"gain">(2.0F), x, x)) == numbers{150, 600});
}

TEST_CASE("several results") {
    matrix a{{5, 7}};
    matrix b{{1, 2}};
    const auto [total, difference] = sum_and_difference(a, b);
    CHECK(values(total) == numbers{6, 9});
    CHECK(values(difference) == numbers{4, 5});

    sum_and_difference.into(b, a)(a, b);
    CHECK(values(b) == numbers{6, 9});
    CHECK(values(a) == numbers{4, 5});

    auto pairs = kiln::zeros<float>(kiln::shape(1, 2, 2));
    sum_and_difference.into(kiln::select(pairs, 2, 0), kiln::select(pairs, 2, 1))(b, a);
    CHECK(values(pairs) == numbers{10, 2, 14, 4});

    constexpr kiln::kernel unchanged{[](value x) { return std::tuple{x, x, value(7)}; }};
    const auto [first, second, seven] = unchanged(std::move(a));
    CHECK(values(first) == numbers{4, 5});
    CHECK(values(second) == numbers{4, 5});
    CHECK(first.data() != second.data());
    CHECK(seven() == 7);
}

TEST_CASE("a bad output is refused before anything is written") {
    const matrix a{{1, 2}, {3, 4}};
    matrix out{{0, 0}, {0, 0}};
    matrix row{{0, 0}};
    CHECK(contains(error_of([&] { sum_and_difference.into(out, row)(a, a); }), "(1, 2)"));
    CHECK(contains(error_of([&] { sum_and_difference.into(out, kiln::flip(out))(a, a); }), "overlap"));
    CHECK(contains(error_of([&] { add.into(kiln::broadcast_to(row, {2, 2}))(a, a); }), "overlap"));
    CHECK(values(out) == numbers(4, 0));
    CHECK(values(row) == numbers(2, 0));
}

TEST_CASE("a donated tensor gives its storage") {
    constexpr kiln::kernel exp_plus{[](value a, value b) { return exp(a) + b; }};
    const matrix a{{0, 0}, {0, 0}};
    matrix b{{1, 2}, {3, 4}};
    const float* const storage = b.data();

    SECTION("to a result of its shape") {
        CHECK(contains(exp_plus.plan(a, std::move(b)).explain(), "reuses the storage of argument 1"));
        const auto y = exp_plus(a, std::move(b));  // NOLINT(bugprone-use-after-move): a plan takes nothing
        CHECK(y.data() == storage);
        CHECK(values(y) == numbers{2, 3, 4, 5});
    }
    SECTION("but not to one that it is broadcast to") {
        CHECK(values(exp_plus(a, matrix{{1, 2}})) == numbers{2, 3, 2, 3});
    }
    SECTION("nor while another argument reads it elsewhere") {
        const auto turned = kiln::transpose(b);
        CHECK(values(add(turned, std::move(b))) == numbers{2, 5, 5, 8});
    }
    SECTION("nor after an error") {
        CHECK_THROWS_AS(exp_plus(matrix{{1, 2, 3}}, std::move(b)), kiln::error);
        CHECK(b.data() == storage);  // NOLINT(bugprone-use-after-move)
        CHECK(values(b) == numbers{1, 2, 3, 4});
    }
    SECTION("and an lvalue does not") {
        CHECK(exp_plus(a, b).data() != storage);
        CHECK(values(b) == numbers{1, 2, 3, 4});
    }
}

TEST_CASE("options chain in any order") {
    kiln::thread_pool pool(2);
    const auto x = noise<float>(kiln::shape(300, 700), -99, 99);
    std::vector<std::byte> workspace(add.on(pool).plan(x, x).workspace_bytes());
    const auto check = [&](const auto& call) {
        auto out = kiln::zeros<float>(x.shape());
        call(out);
        numbers expected = values(x);
        for (double& each : expected) each *= 2;
        CHECK(are_close(values(out), expected, 0));
    };
    check([&](auto& out) { add.on(pool).with(workspace).into(out)(x, x); });
    check([&](auto& out) { add.into(out).on(pool).with(workspace)(x, x); });
    check([&](auto& out) { add.with(workspace).into(out).on(pool)(x, x); });
    check([&](auto& out) { out = add.with(workspace).on(pool)(x, x); });
}
