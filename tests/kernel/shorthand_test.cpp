#include <bit>
#include <complex>

#include "harness.hpp"
#include "support/philox.hpp"

using namespace kiln::literals;
using harness::values;
using kiln::value;

namespace {

template <class View, class T, class... Extents>
constexpr bool is_view_of = std::is_same_v<View, kiln::view<T, decltype(kiln::shape(Extents{}...))>>;

template <class Item>
using viewed = decltype(kiln::view(std::declval<Item*>(), kiln::shape(1)));

static_assert(is_view_of<viewed<const std::complex<double>>, const double, int, decltype(2_c)>);
static_assert(
    is_view_of<viewed<std::array<std::complex<float>, 3>>, float, int, decltype(3_c), decltype(2_c)>);
static_assert(is_view_of<viewed<const int[4]>, const int, int, decltype(4_c)>);
static_assert(!kiln::detail::is_argument<std::vector<std::array<void*, 2>>> &&
              !kiln::detail::is_argument<std::vector<std::vector<float>>>);

}  // namespace

TEST_CASE("the parts of complex numbers and arrays are one more axis") {
    constexpr kiln::kernel polar{[](value z) {
        const value parts = transpose(z), length = norm(z, -1);
        return kiln::stack({parts[0], parts[1], length * z.constant_extent(-1)}, -1);
    }};
    const std::vector<std::complex<float>> z{{3, 4}, {-5, 12}};
    std::vector<std::array<float, 3>> out(2);
    polar.into(out)(z);
    CHECK(out == std::vector<std::array<float, 3>>{{3, 4, 10}, {-5, 12, 26}});

    const kiln::view backwards(&z[1], kiln::shape(2), kiln::strides(-1_c));
    static_assert(std::is_same_v<decltype(backwards.strides()), decltype(kiln::strides(-2_c, 1_c))>);
    CHECK(values(backwards) == harness::numbers{-5, 12, 3, 4});
    CHECK(values(kiln::view(out.data(), kiln::shape(2, 1), kiln::strides(0, 7))) ==
          harness::numbers{3, 4, 10, 3, 4, 10});
}

TEST_CASE("random numbers are the same on any pool") {
    constexpr kiln::kernel noise{
        [](value seed, kiln::size n) { return kiln::random::normal<float>(seed, {n}); }};
    kiln::thread_pool pool(3);
    const auto alone = noise(-7, 300'003);
    CHECK(harness::have_same_bits(alone, noise.on(pool)(-7, 300'003)));
    CHECK(noise(-7, 0).size() == 0);
    double worst = 0;
    for (kiln::index p = 0; p < alone.size(); p += 7)
        worst = std::max(worst, std::abs(alone(p) - kiln::test::plain_normal(-7, p, 32)));
    CHECK(worst < 1e-4);  // A small radius comes from a fraction near 1, which an f32 holds coarsely.
}

TEST_CASE("einsum is a matrix product, with extents that broadcast") {
    constexpr kiln::kernel product{[](value a, value b) { return kiln::einsum<"ij,kj->ki">(a, b); }};
    const auto a = harness::noise<float>(kiln::shape(37, 50), -4, 4);
    CHECK(harness::contains(product.plan(a, a).explain(), "product"));
    for (const int inner : {50, 1}) {
        const auto b = harness::noise<float>(kiln::shape(41, inner), -5, 5);
        harness::numbers expected(std::size_t{41} * 37);
        for (int k = 0; k < 41; ++k)
            for (int i = 0; i < 37; ++i)
                for (int j = 0; j < 50; ++j) expected[k * 37 + i] += a(i, j) * b(k, j % inner);
        CHECK(values(product(a, b)) == expected);
    }
}

TEST_CASE("taps of a run-time shape slide along two axes") {
    constexpr kiln::kernel filter{
        [](value x, value taps) { return correlate(x, taps, {0, 1}, kiln::border::reflect); }};
    harness::check_with_interpreter(filter, 0, harness::noise<float>(kiln::shape(9, 45), -9, 9),
                                    harness::noise<float>(kiln::shape(4, 3), -3, 3));
}
