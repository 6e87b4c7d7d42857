// Compiled sums of products against plain loops, on the shapes and strides that choose each of their paths.
#include "kernel/harness.hpp"
#include "support/guarded.hpp"

namespace {

using namespace harness;
using kiln::index;
using kiln::shape;
using kiln::strides;
using kiln::value;
using matrix = kiln::view_of<const float, 2>;
using target = kiln::view_of<float, 2>;

constexpr kiln::kernel product{[](value a, value b) { return matmul(a, b); }};
/// Its operands' strides make it dot products, a filter, or a product with a vector on either side.
constexpr kiln::kernel dots{[](value a, value b) { return sum(a * b, 1); }};

matrix matrix_at(const float* data, index rows, index columns, index down, index across) {
    return kiln::view(data, shape(rows, columns), strides(down, across));
}

double plain_dot(const matrix& a, index row, const matrix& b, index other) {
    double total = 0;
    for (index k = 0; k < a.extent(1); ++k) total += double{a(row, k)} * b(other, k);
    return total;
}

/// Checks each row and each column, and every element if `step` is 1.
void check_product(const matrix& a, const matrix& b, const target& out, index step = 1) {
    INFO(a.extent(0) << " x " << a.extent(1) << " x " << b.extent(1));
    product.into(out)(a, b);
    const matrix columns = kiln::transpose(b);
    numbers got, expected;
    for (index i = 0; i < out.extent(0); ++i)
        for (index j = i % step; j < out.extent(1); j += step)
            got.push_back(out(i, j)), expected.push_back(plain_dot(a, i, columns, j));
    REQUIRE(are_close(got, expected, 0));
}

void check_dots(const matrix& a, const matrix& b, const kiln::view_of<float, 1>& out) {
    INFO(a.extent(0) << " results of " << a.extent(1) << " terms");
    dots.into(out)(a, b);
    numbers expected;
    for (index i = 0; i < a.extent(0); ++i) expected.push_back(plain_dot(a, i, b, i));
    REQUIRE(are_close(values(out), expected, 0));
}

/// Small whole numbers between two unreadable pages.
struct fenced_numbers {
    support::guarded_memory memory{1 << 22};

    explicit fenced_numbers(std::uint64_t seed) {
        kiln::test::random_source random(seed);
        for (float* x = memory.first<float>(); x != memory.last<float>(0); ++x)
            *x = static_cast<float>(random.between(-3, 3));
    }

    /// It touches the page before it or the one after it.
    target placed(bool is_last, index rows, index columns, index down, index across) const {
        const index span = (rows - 1) * down + (columns - 1) * across + 1;
        return kiln::view(is_last ? memory.last<float>(span) : memory.first<float>(), shape(rows, columns),
                          strides(down, across));
    }
};

const fenced_numbers first(1), second(2), third(3);

TEST_CASE("a product stays inside its operands, for every remainder of rows and columns") {
    for (index n = 2; n <= 150; ++n) {
        const index m = 2 + n % 19, k = n % 4 == 0 ? 150 : 1 + n % 23;
        for (const bool is_last : {false, true})
            check_product(first.placed(is_last, m, k, k, 1), second.placed(is_last, k, n, n, 1),
                          third.placed(is_last, m, n, n, 1));
    }
}

TEST_CASE("a product packs either factor, and writes to any strides") {
    for (const auto& [m, k, n] :
         {std::array<index, 3>{290, 150, 135}, {60, 3, 700}, {20, 300, 200}, {7, 410, 6}})
        for (int turned = 0; turned < 12; ++turned) {
            INFO("layout " << turned);
            const index gap = turned >= 8 ? 2 : 1;
            check_product(
                turned & 1 ? first.placed(true, m, k, 1, m) : first.placed(true, m, k, k, 1),
                turned & 2 ? second.placed(true, k, n, 1, k) : second.placed(true, k, n, n, 1),
                turned & 4 ? third.placed(true, m, n, 1, m) : third.placed(true, m, n, n * gap, gap), 7);
        }
}

TEST_CASE("a deep product adds every term once") {
    for (const auto& [m, k, n] : {std::array<index, 3>{3, 9217, 5}, {2, 600000, 2}, {259, 9300, 257}})
        for (const index gap : {1, 2})
            check_product(first.placed(true, m, k, 5, 1), second.placed(true, k, n, 1, 1),
                          third.placed(true, m, n, n * gap, gap), m > 100 ? 97 : 1);
}

TEST_CASE("the error of a deep product does not grow with its depth") {
    // Blocks that were added in sequence would be off by about one part in 4,000.
    constexpr index depth = 1 << 22;
    const float tenths[] = {0.1F, 0.1F}, ones[] = {1, 1};
    const auto sums = product(matrix_at(tenths, 2, depth, 1, 0), matrix_at(ones, depth, 2, 0, 1));
    const double exact = double{0.1F} * depth;
    CHECK(are_close(values(sums), numbers(4, exact), 5e-6 * exact));
}

TEST_CASE("dot products, filters and products with a vector stay inside their operands") {
    std::vector<std::array<index, 2>> sizes{{1, 70000}, {3, 9000}, {20, 5000},
                                            {1100, 40}, {5000, 3}, {300, 300}};
    for (index n = 1; n <= 170; ++n) sizes.push_back({n, 1 + n * 37 % 163});
    for (const auto& [n, k] : sizes)
        for (const bool is_last : {false, true}) {
            const auto out = kiln::select(third.placed(is_last, 1, n, 0, 1 + n % 3 / 2), 0, 0);
            const matrix rows = first.placed(is_last, n, k, k, 1),
                         columns = first.placed(is_last, n, k, 1, n);
            const matrix vector = second.placed(is_last, n, k, 0, 1);
            check_dots(rows, second.placed(is_last, n, k, k, 1), out);
            check_dots(columns, second.placed(is_last, n, k, 1, n), out);
            check_dots(rows, vector, out);
            check_dots(vector, columns, out);
            check_dots(first.placed(is_last, n, k, 1, 1), vector, out);
        }
}

TEST_CASE("a column that is alone in its tile has the same bits as the others") {
    const auto a = noise<float>(shape(300, 200), -999, 999, 0.013);
    auto b = noise<float>(shape(200, 769), -999, 999, 0.007);
    for (index k = 0; k < 200; ++k) b(k, 768) = b(k, 0);
    const auto sums = product(matrix(a), matrix(b));
    CHECK(values(kiln::select(sums, 1, 768)) == values(kiln::select(sums, 1, 0)));
}

TEST_CASE("sums of products have the same bits for any pool and any output") {
    const auto x = noise<float>(shape(400000), -999, 999, 0.013),
               y = noise<float>(shape(400000), -999, 998, 0.007);
    kiln::thread_pool pool(3);
    const auto check = [&](const auto& kernel, const matrix& a, const matrix& b, auto strided) {
        kernel.on(pool).into(strided)(a, b);
        CHECK(values(kernel(a, b)) == values(strided));
    };
    for (const auto& [n, k] : {std::array<index, 2>{1, 400000}, {20, 20000}, {3000, 37}, {700, 500}}) {
        const kiln::view_of<float, 1> out = kiln::select(third.placed(true, 1, n, 0, 2), 0, 0);
        const matrix vector = matrix_at(y.data(), n, k, 0, 1);
        check(dots, matrix_at(x.data(), n, k, k, 1), vector, out);
        check(dots, matrix_at(x.data(), n, k, 1, n), vector, out);
        check(dots, matrix_at(x.data(), n, k, 1, 1), vector, out);
    }
    for (const auto& [m, k, n] : {std::array<index, 3>{33, 10000, 21}, {400, 200, 390}})
        check(product, matrix_at(x.data(), m, k, k, 1), matrix_at(y.data(), k, n, n, 1),
              third.placed(true, m, n, 1, m));
}

TEST_CASE("one small matrix times each of many takes no blocks") {
    using namespace kiln::literals;
    const auto one = noise<float>(shape(6_c, 6_c), -9, 9);
    const auto many = noise<float>(shape(50, 6_c, 6_c), -9, 9);
    check_with_interpreter(product, 0, one, many);
    CHECK_FALSE(contains(product.plan(one, many).explain(), "blocked"));
}

}  // namespace

TEST_CASE("a depthwise convolution of many channels, whose pixels share the weights") {
    constexpr kiln::kernel depthwise{[](value x, value w) { return conv2d(x, w, {.groups = w.extent(3)}); }};
    for (const kiln::index channels : {64, 131})
        for (const kiln::index width : {9, 13, 71})
            harness::check_with_interpreter(depthwise, 0,
                                            noise<float>(kiln::shape(1, 4, width, channels), -9, 9),
                                            noise<float>(kiln::shape(3, 3, 1, channels), -9, 9));
}

TEST_CASE("what follows a product may read an operand backwards") {
    constexpr kiln::kernel biased{[](value a, value b) { return matmul(a, b) + flip(b[0], 0); }};
    const auto a = noise<float>(shape(100, 80), -9, 9), b = noise<float>(shape(80, 70), -9, 9);
    harness::check_with_interpreter(biased, 0, a, matrix_at(b.data(), 80, 70, 70, 1));
    harness::check_with_interpreter(biased, 0, a, matrix_at(b.data() + 69, 80, 70, 70, -1));
}
