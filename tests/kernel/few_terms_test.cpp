// Reductions and products over a few terms whose number is known only at the call.
#include <algorithm>

#include "kernel/harness.hpp"
#include "support/guarded.hpp"

namespace {

using namespace harness;
using kiln::index;
using kiln::shape;
using kiln::value;

constexpr kiln::kernel product{[](value a, value b) { return matmul(a, b); }};
constexpr kiln::kernel distances{[](value points, value centres, value scale) {
    const value apart = expand_dims(points, 1) - centres;
    return sum(apart * apart * scale, -1);
}};
constexpr kiln::kernel extremes{[](value x) { return std::tuple{amin(x, -1), amax(x, -1)}; }};

TEST_CASE("batches of small matrices have the products of the definition") {
    for (const index rows : {1, 2, 3, 7, 13})
        for (const index terms : {0, 1, 3, 4, 8, 9})
            for (const index columns : {1, 2, 3, 6, 7})
                for (const index right_batch : {1, 533})
                    check_with_interpreter(product, 0, noise<float>(shape(533, rows, terms), -9, 9),
                                           noise<float>(shape(right_batch, terms, columns), -8, 9));
    CHECK(contains(
        product.plan(kiln::zeros<float>(shape(9, 3, 3)), kiln::zeros<float>(shape(9, 3, 3))).explain(),
        "on through short rows"));
}

TEST_CASE("cells that take several steps are finished strip by strip") {
    check_with_interpreter(product, 0, noise<float>(shape(2100, 6, 4), -9, 9),
                           noise<float>(shape(2100, 4, 4), -8, 9));
}

TEST_CASE("both words of a double are picked, in any direction") {
    const auto points = noise<double>(shape(301, 4), -9, 9, 1.25 + 0x1p-20),
               map = noise<double>(shape(2, 3), -8, 9);
    check_with_interpreter(product, 0, kiln::flip(kiln::slice(points, 1, 1, 4), 0), kiln::transpose(map));
}

TEST_CASE("a few centres meet each point") {
    for (const index centres : {1, 4, 5, 17, 32, 33})
        for (const index terms : {1, 2, 3, 5})
            check_with_interpreter(distances, 0, noise<float>(shape(111, terms), -9, 9),
                                   noise<float>(shape(centres, terms), -8, 9), 0.5F);
}

TEST_CASE("terms may lie between the axes of the results") {
    static constexpr kiln::kernel blended{[](value x, value weights) { return sum(x * weights, 1); }};
    for (const index channels : {2, 3, 5})
        check_with_interpreter(blended, 0, noise<int>(shape(203, 4, channels), -99, 99),
                               noise<int>(shape(203, 4, 1), -8, 9));
}

TEST_CASE("the first of a few extremes wins, or the first NaN") {
    static constexpr kiln::kernel best{[](value x) { return argmax(x, -1); }};
    for (const index terms : {1, 2, 3, 6, 8}) {
        auto x = noise<float>(shape(2, 131, terms), -2, 2);
        for (index i = 0; i < x.size(); i += 11) x.data()[i] = NAN;
        check_with_interpreter(best, 0, x);
    }
}

TEST_CASE("no permute reads past a row's first or last element") {
    const support::guarded_memory memory(1 << 14);
    for (const index terms : {2, 3, 5, 7})
        for (const index rows : {200, 201, 207}) {
            const auto x = noise<float>(shape(rows, terms), -99, 99);
            for (float* const at : {memory.first<float>(), memory.last<float>(x.size())}) {
                std::copy_n(x.data(), x.size(), at);
                check_with_interpreter(extremes, 0, kiln::view(at, x.shape()));
            }
        }
}

TEST_CASE("the bits hang on neither the output's strides nor the pool") {
    const auto a = noise<float>(shape(9001, 3, 3), -999, 999, 0.013),
               b = noise<float>(shape(9001, 3, 3), -999, 998, 0.007);
    const numbers dense = values(product(a, b));
    auto planes = kiln::zeros<float>(shape(3, 3, 9001));
    kiln::thread_pool pool(3);
    product.on(pool).into(kiln::transpose(planes))(a, b);
    CHECK(values(kiln::transpose(planes)) == dense);
    CHECK(values(product.on(pool)(a, b)) == dense);
}

}  // namespace
