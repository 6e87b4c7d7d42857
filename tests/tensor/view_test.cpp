#include "kiln/tensor/view.hpp"

#include <array>
#include <cstdint>
#include <numeric>
#include <sstream>
#include <string>
#include <type_traits>
#include <utility>

#include "kiln/tensor/spec.hpp"
#include "kiln/tensor/tensor.hpp"
#include "support/test.hpp"

using namespace kiln::literals;

namespace {

float* const nowhere = nullptr;
static_assert(sizeof(kiln::view(nowhere, kiln::shape(8_c, 8_c))) == sizeof(float*));
static_assert(sizeof(kiln::view(nowhere, kiln::shape(8_c, 8_c), kiln::strides(8_c, 8_c))) == sizeof(float*));
static_assert(sizeof(kiln::view(nowhere, kiln::shape(4, 5, 3_c))) == 3 * sizeof(float*));
static_assert(sizeof(kiln::view(nowhere, kiln::shape(4, 5), kiln::strides(8, 1_c))) == 4 * sizeof(float*));
static_assert(sizeof(kiln::zeros<float>(kiln::shape(999_c, 999_c))) == sizeof(float*));
static_assert(std::is_same_v<kiln::index, std::ptrdiff_t>);
static_assert(std::is_trivially_copyable_v<kiln::view_of<float, 8>>);
static_assert(std::is_same_v<decltype(kiln::strides(-1_c, 2_c * 3_c - 1_c)),
                             decltype(kiln::strides(std::integral_constant<int, -1>{}, 5_c))>);

using matrix = kiln::tensor_of<float, 2>;
static_assert(std::is_convertible_v<matrix&, kiln::view_of<float, 2>>);
static_assert(std::is_convertible_v<const matrix&, kiln::view_of<const float, 2>>);
static_assert(!std::is_constructible_v<kiln::view_of<float, 2>, const matrix&>);
static_assert(!std::is_constructible_v<kiln::view_of<const float, 2>, matrix>);
static_assert(!std::is_constructible_v<kiln::view_of<const float, 2>, const matrix>);
static_assert(!std::is_assignable_v<kiln::view_of<const float, 2>&, matrix>);
static_assert(!std::is_constructible_v<kiln::view_of<float, 3>, matrix&>);
static_assert(!std::is_constructible_v<kiln::view_of<double, 2>, matrix&>);
static_assert(!std::is_assignable_v<kiln::view_of<float, 2>, kiln::view_of<float, 2>>);

template <class Source>
concept deduces_a_view = requires { kiln::view(std::declval<Source>()); };
static_assert(deduces_a_view<matrix&> && !deduces_a_view<matrix> && !deduces_a_view<const matrix>);

constexpr int primes[] = {2, 3, 5, 7, 11, 13};
static_assert(kiln::view(primes, kiln::shape(2, 3_c))(1, 1) == 11);
static_assert(kiln::spec<float>(kiln::shape(4096, 1024)).stride(0) == 1024);

std::string printed(const auto& thing) {
    std::ostringstream out;
    out << thing;
    return out.str();
}

// [view_of]
float trace(kiln::view_of<const float, 2> m) {
    float sum = 0;
    for (kiln::index i = 0; i < m.extent(0); ++i) sum += m(i, i);
    return sum;
}
// [/view_of]

}  // namespace

TEST_CASE("a view indexes memory by its shape and strides") {
    std::uint8_t pixels[4 * 5 * 3];
    std::iota(std::begin(pixels), std::end(pixels), 0);
    const int h = 4;
    const std::size_t w = 5;
    const int pitch = 15;
    // [views]
    kiln::view rgb(pixels, kiln::shape(h, w, 3_c));                        // dense and row-major
    kiln::view red(pixels, kiln::shape(h, w), kiln::strides(pitch, 3_c));  // strides count elements
    // [/views]
    CHECK(rgb(2, 3, 1) == 40);
    CHECK(&red(2, 3) == &rgb(2, 3, 0));
    CHECK(rgb.shape() == kiln::shape(4, 5, 3));
    CHECK(rgb.shape() != kiln::shape(4, 5));
    CHECK(rgb.strides() == kiln::strides(15, 3, 1));
    CHECK(std::array{rgb.extent(-1), rgb.stride(0), rgb.size()} == std::array<kiln::index, 3>{3, 15, 60});
    STATIC_REQUIRE(rgb.rank() == 3);

    const kiln::view backwards(&pixels[9], kiln::shape(7, 10), kiln::strides(0, -1));
    CHECK(backwards(6, 2) == 7);
    CHECK(kiln::view(&pixels[8], kiln::shape<>())() == 8);
    CHECK(rgb.at(3, 4, 2) == 59);
    CHECK_THROWS_WITH(rgb.at(3, 5, 0), "at: (3, 5, 0) is outside shape (4, 5, 3)");
    CHECK_THROWS_AS(rgb.at(-1, 0, 0), kiln::error);
    CHECK_THROWS_WITH(rgb.extent(3), "extent: axis 3 is out of range for rank 3");
}

TEST_CASE("view_of takes any view or lvalue tensor, and the way back is checked") {
    float data[] = {1, 2, 3, 4};
    const auto owner = kiln::full(kiln::shape(3_c, 3), 2.0F);
    CHECK(trace(owner) == 6);
    CHECK(trace(kiln::view(data, kiln::shape(2_c, 2_c))) == 5);
    CHECK(trace(kiln::view(data, kiln::shape(2, 2), kiln::strides(1_c, 0))) == 3);

    using square = decltype(kiln::view(data, kiln::shape(2_c, 2_c)));
    using any = kiln::view_of<float, 2>;
    STATIC_REQUIRE_FALSE(std::is_convertible_v<any, square>);
    CHECK(square(any(kiln::view(data, kiln::shape(2, 2))))(1, 0) == 3);
    CHECK_THROWS_AS(square(any(kiln::view(data, kiln::shape(1, 4)))), kiln::error);
    CHECK_THROWS_AS(square(kiln::view(data, kiln::shape(2, 2), kiln::strides(1, 2))), kiln::error);
}

TEST_CASE("a shape that cannot be addressed is refused") {
    float x = 0;
    const kiln::index big = 1LL << 31;
    CHECK_THROWS_WITH(kiln::view(&x, kiln::shape(2, -3)), "view: shape (2, -3) has a negative extent");
    CHECK_THROWS_AS(kiln::view(&x, kiln::shape(SIZE_MAX)), kiln::error);
    CHECK_THROWS_AS(kiln::view(&x, kiln::shape(big, big)), kiln::error);
    CHECK_THROWS_AS(kiln::view(&x, kiln::shape(big, big, big), kiln::strides(0, 0, 0)), kiln::error);
    CHECK_THROWS_AS(kiln::view(&x, kiln::shape(3), kiln::strides(big * big)), kiln::error);
    CHECK_THROWS_AS(kiln::view(&x, kiln::shape(2), kiln::strides(INT64_MIN)), kiln::error);
    CHECK_THROWS_WITH(kiln::view(nowhere, kiln::shape(1)), "view: null data for shape (1)");
    CHECK(kiln::view(nowhere, kiln::shape(0, 5)).size() == 0);
    CHECK(kiln::view(&x, kiln::shape(big, big), kiln::strides(0, 0)).size() == 1LL << 62);

    CHECK_THROWS_WITH(kiln::zeros<float>(kiln::shape(-1)), "tensor: shape (-1) has a negative extent");
    CHECK_THROWS_WITH(kiln::empty<double>(kiln::shape(big, big)),
                      "tensor: the size of shape (2147483648, 2147483648) overflows 64 bits");
    CHECK_THROWS_WITH(kiln::empty<char>(kiln::shape(big, big)), "cannot allocate 4611686018427387904 bytes");
    CHECK_THROWS_AS(kiln::spec<float>(kiln::shape(-1)), kiln::error);
}

TEST_CASE("a tensor owns its elements") {
    const int h = 2;
    const int w = 3;
    // [tensors]
    auto t = kiln::zeros<float>(kiln::shape(h, w));  // also empty<T>(shape) and full(shape, value)
    t(1, 2) = 5;
    kiln::tensor_of<float, 2> m{{1, 2}, {3, 4}};
    // [/tensors]
    CHECK(printed(t) == "[[0, 0, 0],\n [0, 0, 5]]");
    CHECK(reinterpret_cast<std::uintptr_t>(t.data()) % 64 == 0);
    CHECK(m.shape() == kiln::shape(2, 2));

    auto copy = m;
    copy(0, 0) = 9;
    CHECK(m(0, 0) == 1);
    copy = t;
    CHECK(copy.data() != t.data());
    CHECK(copy(1, 2) == 5);
    copy = *&copy;
    CHECK(copy(1, 2) == 5);

    auto fixed = kiln::full<float>(kiln::shape(2_c, 2_c), 7);
    const float* const memory = fixed.data();
    m = std::move(fixed);
    CHECK(m.data() == memory);
    // NOLINTNEXTLINE(bugprone-use-after-move): a constant shape outlives its data, which no view may then
    // show.
    CHECK_THROWS_AS(trace(fixed), kiln::error);
    CHECK_THROWS_AS(fixed = t, kiln::error);
    fixed = m;
    CHECK(fixed(1, 1) == 7);
}

TEST_CASE("braces give a tensor its shape") {
    CHECK(kiln::tensor_of<int, 1>{3}.shape() == kiln::shape(1));
    CHECK(kiln::tensor_of<int, 2>{{1, 2}}.shape() == kiln::shape(1, 2));
    CHECK(kiln::tensor_of<int, 2>{{1}, {2}}.shape() == kiln::shape(2, 1));
    CHECK(kiln::tensor_of<int, 3>{{{1, 2}}, {{3, 4}}}(1, 0, 1) == 4);
    CHECK(kiln::tensor_of<int, 2>{}.size() == 0);
    CHECK(kiln::tensor_of<int, 0>{4}() == 4);
    CHECK_THROWS_WITH((kiln::tensor_of<int, 2>{{1, 2}, {3, 4, 5}}),
                      "tensor: ragged braces: a list of 3 beside a list of 2");
}

TEST_CASE("printing nests brackets, and abridges a large tensor") {
    CHECK(printed(kiln::shape(2, 3_c)) == "(2, 3)");
    CHECK(printed(kiln::tensor_of<std::int8_t, 1>{65, -1}) == "[65, -1]");
    CHECK(printed(kiln::tensor_of<bool, 1>{true, false}) == "[true, false]");
    CHECK(printed(kiln::tensor_of<double, 0>{0.5}) == "0.5");
    CHECK(printed(kiln::zeros<int>(kiln::shape(3, 0))) == "[]");
    CHECK(printed(kiln::view(primes, kiln::shape(2, 2, 1))) == "[[[2],\n  [3]],\n [[5],\n  [7]]]");
    auto line = kiln::empty<int>(kiln::shape(1001));
    std::iota(line.data(), line.data() + 1001, 0);
    CHECK(printed(line) == "[0, 1, 2, ..., 998, 999, 1000]");
}
