// Products that run through their own nests: small ones, and those of a matrix with a few vectors.
#include "kernel/harness.hpp"

namespace {

using namespace harness;
using namespace kiln::literals;
using kiln::index;
using kiln::shape;
using kiln::value;

constexpr kiln::kernel layer{[](value a, value b, value bias) { return relu(matmul(a, b) + bias); }};

TEST_CASE("each matrix of a batch, and each group of rows, gets its own part of the epilogue") {
    for (const index rows : {2, 7, 97, 200})
        for (const index columns : {5, 16, 33, 70})
            for (const index bias_rows : {index{1}, rows})
                check_with_interpreter(layer, 0, noise<float>(shape(3, rows, 9), -9, 9),
                                       noise<float>(shape(3, 9, columns), -8, 9),
                                       noise<float>(shape(3, bias_rows, columns), -99, 99));
}

TEST_CASE("a small product's epilogue may write over the residual that it reads") {
    const auto a = noise<float>(shape(2, 50, 20), -9, 9), b = noise<float>(shape(2, 20, 41), -8, 9);
    auto residual = noise<float>(shape(2, 50, 41), -99, 99);
    const auto expected = interpreted(layer, a, b, residual);
    layer.into(residual)(a, b, residual);
    require_same(expected, to_arrays(residual), 0);
}

TEST_CASE("constant extents and doubles are small products too") {
    static constexpr kiln::kernel product{[](value a, value b) { return matmul(a, b); }};
    check_with_interpreter(product, 0, noise<double>(shape(20_c, 64_c), -9, 9),
                           noise<double>(shape(64_c, 27_c), -8, 9));
}

TEST_CASE("terms on several axes have the same bits for any output") {
    static constexpr kiln::kernel contracted{
        [](value a, value b) { return kiln::einsum<"ilk,klj->ij">(a, b); }};
    const auto a = noise<float>(shape(12, 5, 7), -999, 999, 0.013),
               b = noise<float>(shape(7, 5, 30), -999, 998, 0.007);
    check_with_interpreter(contracted, 1e-6, a, b);
    auto turned = kiln::zeros<float>(shape(30, 12));
    contracted.into(kiln::transpose(turned))(a, b);
    CHECK(values(kiln::transpose(turned)) == values(contracted(a, b)));
}

TEST_CASE("a transposed matrix is read where it lies, for a few vectors on either side") {
    static constexpr kiln::kernel right{[](value x, value m) { return matmul(x, transpose(m, {0, 2, 1})); }};
    static constexpr kiln::kernel left{[](value m, value x) { return matmul(transpose(m), x); }};
    for (const index vectors : {1, 2, 4, 5})
        for (const index terms : {7, 64, 150, 300}) {
            check_with_interpreter(right, 0, noise<float>(shape(2, vectors, terms), -9, 9),
                                   noise<float>(shape(2, 37, terms), -8, 9));
            check_with_interpreter(left, 0, noise<float>(shape(terms, 37), -9, 9),
                                   noise<float>(shape(terms, vectors), -8, 9));
        }
}

TEST_CASE("both factors may be adjacent along the results") {
    static constexpr kiln::kernel gram{[](value a, value b) { return matmul(transpose(a), b) + 1; }};
    for (const index terms : {1, 30})
        for (const index side : {2, 24, 40})
            check_with_interpreter(gram, 0, noise<float>(shape(terms, side), -9, 9),
                                   noise<float>(shape(terms, side), -8, 9));
}

TEST_CASE("columns that a last wide step takes again are totalled once") {
    static constexpr kiln::kernel totals{
        [](value v, value m) { return std::tuple{matmul(v, m), argmin(m, 0)}; }};
    for (const index terms : {5, 200})
        for (const index columns : {27, 60, 81, 127})
            check_with_interpreter(totals, 0, noise<float>(shape(terms), -9, 9),
                                   noise<float>(shape(terms, columns), -8, 9));
}

TEST_CASE("in a large call, a product's bits do not hang on its output's strides") {
    static constexpr kiln::kernel k{
        [](value a, value b, value bulk) { return std::tuple{matmul(a / 7, b), bulk + 1}; }};
    const auto a = noise<float>(shape(2, 1, 64), -99, 99);
    const auto b = noise<float>(shape(64, 300), -99, 99);
    const auto bulk = noise<float>(shape(1 << 21), 0, 9);
    auto [dense, more] = k(a, b, bulk);
    std::vector<float> spaced(600);
    k.into(kiln::view(spaced.data(), shape(2, 1, 300), shape(300, 1, 1)), more)(a, b, bulk);
    CHECK(std::equal(spaced.begin(), spaced.end(), dense.data()));
}

}  // namespace
