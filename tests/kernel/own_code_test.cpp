// What a user brings to a kernel: C++ on scalars, a pass, items with parts, and a seed.
#include <complex>

#include "harness.hpp"
#include "support/philox.hpp"

using namespace kiln::literals;
using harness::values;
using kiln::value;
namespace ir = kiln::ir;

namespace {

// [map]
constexpr kiln::kernel scaled_gamma{[](value x, value doublings) {
    return 1 +
           kiln::map<float>([](float a, int n) { return std::ldexp(std::tgamma(a), n); }, x / 2, doublings);
}};
// [/map]

// [pass]
constexpr auto sums_to_products = [](ir::function f) {
    ir::rewrite(f, [](ir::operation op, const ir::builder& before) -> ir::value {
        if (op.code() != ir::opcode::add) return {};
        return before.make(ir::opcode::multiply, {op.source(0), op.source(1)}, op.result().type());
    });
};
constexpr kiln::kernel plus{[](value a, value b) { return a + b; }};
constexpr kiln::kernel rewritten{[](value a, value b) { return plus(a, b) + 2; }, sums_to_products};
// [/pass]

constexpr kiln::kernel caller{[](value a, value b) { return plus(rewritten(a + 1, b), a); }};

constexpr kiln::kernel first_operand{[](value x) { return (x + 0) - exp(kiln::cast<float>(x)); },
                                     [](ir::function f) {
                                         const ir::operation last = f.terminator().source(0).defining_op();
                                         ir::replace(last, {last.source(0)});
                                     }};

// The pass sees the simplified kernel, and the work that it leaves unused is dropped.
constexpr auto plan = first_operand.plan(kiln::spec<int>(kiln::shape(8)));
static_assert(plan.count("exp") == 0 && plan.count("add") == 0 && plan.count("cast") == 1);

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

TEST_CASE("map takes any strides, broadcasts and casts, on any pool") {
    kiln::thread_pool pool(3);
    const auto doublings = harness::noise<std::int8_t>(kiln::shape(701), -3, 3);
    const auto stored = harness::noise<double>(kiln::shape(701, 600), 1, 12);
    for (const kiln::index rows : {0, 1, 300}) {
        const auto x = kiln::flip(kiln::slice(kiln::transpose(stored), 0, 0, 2 * rows, 2), 1);
        harness::numbers expected;
        for (kiln::index i = 0; i < rows; ++i)
            for (kiln::index j = 0; j < 701; ++j)
                expected.push_back(1 +
                                   std::ldexp(std::tgamma(static_cast<float>(x(i, j) / 2)), doublings(j)));
        CHECK(values(scaled_gamma(x, doublings)) == expected);
        CHECK(values(scaled_gamma.on(pool)(x, doublings)) == expected);
    }
    CHECK(harness::error_of([&] { scaled_gamma(kiln::slice(stored, 0, 0, 2), doublings); }) ==
          "map: shapes (2, 600) and (701) do not broadcast");
}

TEST_CASE("map takes numbers and bools, and gives any type") {
    constexpr kiln::kernel mixed{[](value x) {
        const value odd = kiln::map<bool>([](const std::int64_t& n) { return n % 2 != 0; }, x);
        return kiln::map<kiln::f16>([](bool is_odd, double a, std::uint8_t b) { return is_odd ? a + b : -a; },
                                    odd, x, 200);
    }};
    const kiln::tensor_of<int, 1> x{1, 2, 2049};
    const auto got = harness::interpreted(mixed, x)[0];
    REQUIRE(got.type().element == kiln::element::f16);
    CHECK(harness::numbers{got.get<double>(0), got.get<double>(1), got.get<double>(2)} ==
          harness::numbers{201, -2, 2248});
}

TEST_CASE("a pass rewrites its own kernel, and none of a caller's work") {
    const kiln::tensor_of<int, 1> a{3, 4}, b{5, 6};
    CHECK(values(rewritten(a, b)) == harness::numbers{30, 48});
    const auto nested = harness::interpreted(caller, a, b)[0];
    CHECK((nested.get<int>(0) == 43 && nested.get<int>(1) == 64));
}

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

TEST_CASE("einsum is scheduled as a matrix product") {
    const auto product = [](value a, value b) { return kiln::einsum<"ij,kj->ki">(a, b); };
    using matrix = kiln::view_of<float, 2>;
    constexpr const auto& stages =
        kiln::detail::schedule_for<std::remove_const_t<decltype(product)>, matrix, matrix>::lists.stages;
    CHECK((stages.count == 1 && stages[0].is_product));
}
