#include "kiln/interop/eigen.hpp"

#include <vector>

#include "interop/checks.hpp"

using namespace kiln::literals;

namespace {

bool is_viewed(auto&& x) {
    const auto v = kiln::from_eigen(x);
    const auto cell = [&x](kiln::index row, kiln::index column) -> auto& { return x.coeffRef(row, column); };
    return v.shape() == kiln::shape(x.rows(), x.cols()) && checks::same_cells(v, cell, x.rows(), x.cols());
}

/// In row-major order.
std::vector<float> elements_of(auto&& x) {
    const auto v = kiln::from_eigen(x);
    std::vector<float> elements;
    kiln::window_loop(kiln::window_of(v), [&](auto, float element) { elements.push_back(element); }, v);
    return elements;
}

bool is_mapped(auto&& v) {
    auto map = kiln::to_eigen(v);
    return v.shape() == kiln::shape(map.rows(), map.cols()) &&
           checks::same_cells(map, v, map.rows(), map.cols());
}

}  // namespace

TEST_CASE("matrices, arrays, maps and blocks give views") {
    Eigen::MatrixXf m(5, 7);
    Eigen::Array<int, 4, 6, Eigen::RowMajor> a;
    CHECK(is_viewed(m));
    CHECK(is_viewed(a));
    CHECK(is_viewed(m.block(1, 2, 3, 4)));
    CHECK(is_viewed(a.block<2, 3>(1, 2)));
    CHECK(is_viewed(m.transpose().block(1, 1, 4, 2).array()));
    CHECK(is_viewed(Eigen::Ref<Eigen::MatrixXf>(m.bottomRows(2))));
    CHECK(is_viewed(Eigen::Map<Eigen::MatrixXf, 0, Eigen::Stride<10, 2>>(m.data(), 3, 3)));

    static_assert(std::is_same_v<decltype(kiln::from_eigen(a).shape()), decltype(kiln::shape(4_c, 6_c))>);
    static_assert(!checks::is_read_only<decltype(kiln::from_eigen(m.leftCols(2)))>);
    static_assert(checks::is_read_only<decltype(kiln::from_eigen(std::as_const(m)))>);
    static_assert(checks::is_read_only<decltype(kiln::from_eigen(std::as_const(m).leftCols(2)))>);
    static_assert(checks::is_read_only<decltype(kiln::from_eigen(std::as_const(m).transpose()))>);
    Eigen::MatrixXf nothing;
    CHECK(kiln::from_eigen(nothing).size() == 0);
}

TEST_CASE("vectors have rank 1") {
    Eigen::MatrixXd m(5, 7);
    CHECK(kiln::from_eigen(m.row(2)).shape() == kiln::shape(7));
    CHECK(&kiln::from_eigen(m.row(2))(3) == &m(2, 3));
    CHECK(&kiln::from_eigen(m.col(2))(3) == &m(3, 2));
    CHECK(&kiln::from_eigen(m.diagonal())(3) == &m(3, 3));
    CHECK(&kiln::from_eigen(m.row(1).segment(2, 4).transpose())(3) == &m(1, 5));
}

TEST_CASE("nested expressions give their own elements") {
    using numbers = std::vector<float>;
    auto t = checks::counting<float>(4, 6);
    Eigen::MatrixXf m = kiln::to_eigen(t);
    CHECK(elements_of(m.diagonal()) == numbers{0, 7, 14, 21});
    CHECK(elements_of(m.transpose().diagonal(-1).tail(2)) == numbers{15, 22});
    CHECK(elements_of(std::as_const(m).block(1, 2, 2, 3).diagonal().transpose()) == numbers{8, 15});
    CHECK(elements_of(kiln::to_eigen(t).diagonal(3)) == numbers{3, 10, 17});
    CHECK(elements_of(m.col(1).reshaped(2, 2)) == numbers{1, 13, 7, 19});
    CHECK(elements_of(m.reshaped(8, 3).row(5).array().matrix()) == numbers{7, 9, 11});
    CHECK(elements_of(m(Eigen::seq(1, 2), Eigen::seq(3, 4))) == numbers{9, 10, 15, 16});
    Eigen::VectorXcf z{{{1, 2}, {3, 4}}};
    CHECK(elements_of(z.imag()) == numbers{2, 4});
}

TEST_CASE("views give maps") {
    auto t = checks::counting<float>(4, 6);
    CHECK(is_mapped(t));
    CHECK(is_mapped(kiln::transpose(t)));
    CHECK(is_mapped(kiln::slice(t, 1, 1, kiln::end, 2)));
    CHECK(is_mapped(kiln::flip(kiln::flip(t, 0), 1)));
    CHECK(is_mapped(kiln::expand_dims(kiln::select(t, 0, 1), 0)));
    CHECK(&kiln::to_eigen(kiln::select(t, 1, 2))(3) == &t(3, 2));
    CHECK(kiln::to_eigen(kiln::slice(t, 0, 0, 0)).size() == 0);
    static_assert(decltype(kiln::to_eigen(t))::InnerStrideAtCompileTime == 1);
    static_assert((decltype(kiln::to_eigen(std::as_const(t)))::Flags & Eigen::LvalueBit) == 0);

    const Eigen::Ref<const Eigen::MatrixXf> flipped = kiln::to_eigen(kiln::flip(t, 0));
    CHECK(flipped(0, 1) == 19);
    CHECK_FAILS(kiln::to_eigen(kiln::view(t.data(), kiln::shape(4, 6), kiln::strides(0, 1))), "is broadcast");
}

TEST_CASE("a kernel reads and writes blocks") {
    constexpr kiln::kernel square{[](kiln::value x) { return x * x; }};
    Eigen::MatrixXf m = Eigen::VectorXf::LinSpaced(180, 0, 179).reshaped(9, 20);
    Eigen::MatrixXf expected = m;
    expected.rightCols(8) = m.leftCols(8).array().square();
    // [both-ways]
    square.into(kiln::from_eigen(m.rightCols(8)))(kiln::from_eigen(m.leftCols(8)));

    kiln::tensor_of<float, 2> t{{1, 2}, {3, 4}};
    const float trace = kiln::to_eigen(t).trace();
    // [/both-ways]
    CHECK(m == expected);
    CHECK(trace == 5);
}
