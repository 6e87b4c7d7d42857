// What happens on the way to a product or a sum must not show in it.
#include <limits>
#include <numeric>

#include "kernel/harness.hpp"

namespace {

using namespace harness;
using kiln::value;
using namespace kiln::literals;

constexpr kiln::kernel product{[](value x) { return prod(x, 1); }};

/// The product of a row, which must be the same down each of many columns and in the interpreter.
template <class T>
T product_of(const std::vector<T>& factors, double tolerance = 0) {
    constexpr kiln::index copies = 131;
    const auto n = std::ssize(factors);
    std::vector<T> columns;
    for (const T factor : factors) columns.insert(columns.end(), copies, factor);
    const kiln::view_of<const T, 2> row = kiln::view(factors.data(), kiln::shape(1, n));
    const kiln::view_of<const T, 2> down =
        kiln::transpose(kiln::view(columns.data(), kiln::shape(n, copies)));
    const T result = product(row)(0);
    for (const T other : {product(down)(copies - 1), interpreted(product, row)[0].template get<T>(0)}) {
        INFO(other << " beside " << result);
        CHECK((std::isnan(result) ? std::isnan(other) : are_close({other}, {result}, tolerance)));
        CHECK((std::isnan(result) || std::signbit(other) == std::signbit(result)));
    }
    return result;
}

template <class T>
std::vector<T> in_turn(std::initializer_list<T> factors, int times) {
    std::vector<T> all;
    for (int i = 0; i < times; ++i) all.insert(all.end(), factors);
    return all;
}

}  // namespace

TEMPLATE_TEST_CASE("no partial product overflows or underflows", "", float, double) {
    using T = TestType;
    using limits = std::numeric_limits<T>;
    const T most = limits::max(), least = limits::denorm_min(), infinity = limits::infinity();
    const T top = std::ldexp(T{1}, limits::max_exponent - 1);

    std::vector<T> counted(300);
    std::iota(counted.begin(), counted.end(), T{0});
    CHECK(product_of(counted) == 0);
    CHECK(product_of<T>({1, 2, 3, 4, 5, 6, 7, 8, 9, -10}) == -3628800);
    CHECK(product_of<T>({}) == 1);
    CHECK(std::abs(product_of(in_turn<T>({10, T{0.1}}, 50), 1e-6) - 1) < 1e-6);
    CHECK(product_of(in_turn<T>({top, -1 / top}, 5001)) == -1);
    CHECK(std::abs(product_of(in_turn<T>({T{1.5}, T{1.5}, T{4} / 9}, 2000), 1e-6) - 1) < 1e-4);
    CHECK(product_of<T>({most, 4, T{0.25}}) == most);
    CHECK(product_of<T>({least, 3 * least, top, top}) == least * top * (3 * least * top));
    CHECK(product_of<T>({least, T{0.25}, 4}) == least);

    CHECK(product_of<T>({most, -2, 1}) == -infinity);
    CHECK(product_of(in_turn<T>({most}, 5000)) == infinity);
    CHECK(product_of<T>({least, least, infinity}) == infinity);
    CHECK(std::signbit(product_of<T>({least, least, -least})));
    CHECK(std::signbit(product_of<T>({most, most, T{-0.0}})));
    CHECK(std::isnan(product_of<T>({0, 1, infinity})));
    CHECK(std::isnan(product_of<T>({2, limits::quiet_NaN(), 2})));
}

TEST_CASE("nor does one of a few factors, which are written out") {
    const std::array<float, 4> floats{0x1p100F, 0x1p100F, 0x3p-100F, 0x1p-100F};
    CHECK(product(kiln::view(floats.data(), kiln::shape(1, 4_c)))(0) == 3);
    const std::array<double, 3> doubles{0x1p-1000, 0x3p-1000, -0x1p1000};
    CHECK(product(kiln::view(doubles.data(), kiln::shape(1, 3_c)))(0) == -0x3p-1000);
}

// As in NumPy 2.
TEST_CASE("running sums of negative zeros are negative, and their sum and mean are not") {
    constexpr kiln::kernel k{[](value x) {
        return std::tuple{cumsum(x, 0), cumsum(x, 1), sum(x, 1), mean(x, 0),
                          sum(select(select(x, 0, 0), 0, 0))};
    }};
    const std::vector<float> zeros(6, -0.0F);
    const auto x = kiln::view(zeros.data(), kiln::shape(2, 3_c));
    for (const arrays& results : {to_arrays(k(x)), interpreted(k, x)})
        for (std::size_t r = 0; r < results.size(); ++r)
            for (kiln::index i = 0; i < results[r].size(); ++i)
                CHECK(std::signbit(results[r].get<float>(i)) == (r < 2));
}
