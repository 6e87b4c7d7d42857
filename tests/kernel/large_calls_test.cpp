// Calls too large for the cache, which run in bands, deal their terms, and stream their results.
#include "kernel/harness.hpp"

namespace {

using namespace harness;
using kiln::index;
using kiln::keepdims;
using kiln::shape;
using kiln::strides;
using kiln::value;
using matrix = kiln::view_of<const float, 2>;

constexpr index count = 2'400'000;
const auto whole = noise<float>(shape(count + 64), -50, 50);

matrix rows_of(index columns, index pitch, index start = 0) {
    return kiln::view(whole.data() + start, shape(count / pitch, columns), strides(pitch, 1));
}

float row_maximum(const matrix& x, index row) {
    return *std::max_element(&x(row, 0), &x(row, 0) + x.extent(1));
}

/// The number of elements that are not `expected(row, column)`.
template <class Array, class Expected>
index count_wrong(const Array& got, Expected expected) {
    index wrong = 0;
    for (index row = 0; row < got.extent(0); ++row) {
        const auto in_row = expected(row);
        const auto* const first = &got(row, 0);
        for (index column = 0; column < got.extent(1); ++column)
            wrong += first[column] != in_row(column) ? 1 : 0;
    }
    return wrong;
}

constexpr kiln::kernel below_peak{[](value x) {
    const value gap = materialize(amax(x, -1, keepdims) - x);
    return gap + sum(gap, -1, keepdims);
}};

auto gaps_of(const matrix& x) {
    return [=](index row) {
        const float* const first = &x(row, 0);
        const float peak = row_maximum(x, row);
        float total = 0;
        for (index i = 0; i < x.extent(1); ++i) total += peak - first[i];
        return [=](index column) { return peak - first[column] + total; };
    };
}

TEST_CASE("bands cover every row once, and leave the gaps between rows alone") {
    kiln::thread_pool pool(3);
    for (const index columns : {7, 250, 761, 5000}) {
        INFO(columns << " columns");
        const matrix x = rows_of(columns, columns + 3, 1);
        auto all = kiln::full<float>(shape(x.extent(0), columns + 2), -1);
        const auto inner = kiln::slice(all, 1, 1, -1);
        below_peak.into(inner)(x);
        CHECK(count_wrong(inner, gaps_of(x)) == 0);
        CHECK(std::count(all.data(), all.data() + all.size(), -1.0F) == 2 * x.extent(0));
        CHECK(count_wrong(below_peak.on(pool)(x), gaps_of(x)) == 0);
    }
}

TEST_CASE("bands run in place, backwards, and for each of several planes") {
    const matrix x = rows_of(300, 300);
    auto own = kiln::copy(x);
    below_peak.into(own)(own);
    CHECK(count_wrong(own, gaps_of(x)) == 0);
    const matrix flipped = kiln::flip(x, 0);
    CHECK(count_wrong(below_peak(flipped), gaps_of(flipped)) == 0);
    const auto planes = below_peak(kiln::view(whole.data(), shape(7, 1141, 300)));
    CHECK(count_wrong(kiln::view(planes.data(), shape(7 * 1141, 300)), gaps_of(x)) == 0);
}

TEST_CASE("stages that do not move with the band are left to whole tiles") {
    static constexpr kiln::kernel less_peaks{[](value x, value y) { return x - amax(y, -1, keepdims); }};
    static constexpr kiln::kernel mirrored{[](value x) { return x - flip(amax(x, -1, keepdims), 0); }};
    const matrix x = rows_of(300, 300);
    const auto less_peak_of = [&](auto other) {
        return [&, other](index row) {
            return
                [first = &x(row, 0), peak = row_maximum(x, other(row))](index i) { return first[i] - peak; };
        };
    };
    CHECK(count_wrong(less_peaks(x, matrix(kiln::slice(x, 0, 5, 6))),
                      less_peak_of([](index) { return 5; })) == 0);
    CHECK(count_wrong(mirrored(x), less_peak_of([&](index row) { return x.extent(0) - 1 - row; })) == 0);
}

TEST_CASE("a tile that wraps round another axis than the bands' has all its stages run") {
    static constexpr kiln::kernel around{[](value x) {
        const value root = sqrt(x * x);
        return roll(root, 1, 0) + roll(root, -1, 0);
    }};
    const index planes = 40, plane = 256 * 128;
    auto sums = kiln::full<float>(shape(planes, 256, 128), -1);
    around.into(sums)(kiln::view(whole.data(), sums.shape()));
    CHECK(count_wrong(kiln::view(sums.data(), shape(planes, plane)), [&](index z) {
              const float *before = whole.data() + (z + planes - 1) % planes * plane,
                          *after = whole.data() + (z + 1) % planes * plane;
              return [=](index i) { return std::abs(before[i]) + std::abs(after[i]); };
          }) == 0);
}

TEST_CASE("dealt terms are each taken once, and the earliest extreme wins") {
    static constexpr kiln::kernel totals{[](value x) {
        return std::tuple{sum(x * expand_dims(kiln::cast<float>(kiln::arange(x.extent(0)) % 3), 1), 0),
                          argmax(x, 0)};
    }};
    for (const index columns : {259, 1000, 4100, 130'000}) {
        INFO(columns << " columns");
        const matrix x = rows_of(columns, columns);
        numbers sums(columns), places(columns);
        for (index row = 0; row < x.extent(0); ++row)
            for (index i = 0; i < columns; ++i) {
                const float term = whole.data()[row * columns + i];
                sums[i] += term * static_cast<double>(row % 3);
                if (term > whole.data()[static_cast<index>(places[i]) * columns + i])
                    places[i] = static_cast<double>(row);
            }
        const auto [got_sums, got_places] = totals(x);
        CHECK(values(got_sums) == sums);
        CHECK(values(got_places) == places);
    }
}

TEST_CASE("the position of a byte may not fit 16 bits") {
    static constexpr kiln::kernel first_peak{[](value x) { return argmax(x, 0); }};
    for (const index rows : {9000, 40'000}) {
        auto x = kiln::zeros<std::uint8_t>(shape(rows, 1024));
        numbers expected;
        for (index i = 0; i < 1024; ++i)
            x(rows - 1 - 7 * i, i) = 1, expected.push_back(static_cast<double>(rows - 1 - 7 * i));
        CHECK(values(first_peak(x)) == expected);
    }
}

TEST_CASE("dealt sums have the same bits on any pool, and keep their planes apart") {
    static constexpr kiln::kernel thirds{[](value x) { return sum(x / 3, 1); }};
    const auto x = kiln::view(whole.data(), shape(6, 1333, 300));
    kiln::thread_pool pool(3);
    const auto alone = thirds(x);
    CHECK(have_same_bits(alone, thirds.on(pool)(x)));
    numbers expected(alone.size());
    for (index i = 0; i < x.size(); ++i) expected[i / 300 / 1333 * 300 + i % 300] += whole.data()[i] / 3.0;
    CHECK(are_close(values(alone), expected, 1e-3));
}

TEST_CASE("a running sum down long rows takes them in order") {
    static constexpr kiln::kernel down{[](value x) { return cumsum(x, 0); }};
    for (const index columns : {301, 5000}) {
        const matrix x = rows_of(columns, columns);
        std::vector<float> running(columns);
        const auto next_row = [&](index row) {
            for (index i = 0; i < columns; ++i) running[i] += whole.data()[row * columns + i];
            return [&](index i) { return running[i]; };
        };
        CHECK(count_wrong(down(x), next_row) == 0);
    }
}

TEST_CASE("few rows by a matrix whose own rows lie far apart") {
    static constexpr kiln::kernel product{[](value a, value b) { return matmul(a, b); }};
    const auto a = noise<float>(shape(40, 3, 40), -9, 9);
    const auto b = kiln::view(whole.data(), shape(40, 40, 1500));
    const auto got = product(a, b);
    const auto products = [&](index row) {
        return [&, row](index column) {
            float total = 0;
            for (index k = 0; k < 40; ++k)
                total += a.data()[row * 40 + k] * b.data()[(row / 3 * 40 + k) * 1500 + column];
            return total;
        };
    };
    CHECK(count_wrong(kiln::view(got.data(), shape(120, 1500)), products) == 0);
}

}  // namespace
