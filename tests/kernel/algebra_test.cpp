// Compiled transforms and solves, over several tiles and odd layouts. ops/algebra_test.cpp has their
// meanings.
#include <complex>
#include <numbers>

#include "kernel/harness.hpp"

using namespace kiln::literals;
using kiln::value;

TEST_CASE("a batch of real transforms is one sweep") {
    constexpr kiln::kernel spectra{[](value x) { return rfft(x, -1); }};
    const auto x = harness::noise<float>(kiln::shape(2501, 24_c), -100, 100, 0.01);
    const auto [re, im] = spectra(x);
    harness::numbers real, imaginary;
    for (int row = 0; row < x.extent(0); ++row)
        for (int k = 0; k <= 12; ++k) {
            std::complex<double> total;
            for (int j = 0; j < 24; ++j)
                total += double{x(row, j)} * std::polar(1.0, -std::numbers::pi * j * k / 12);
            real.push_back(total.real()), imaginary.push_back(total.imag());
        }
    CHECK(harness::are_close(harness::values(re), real, 3e-6));
    CHECK(harness::are_close(harness::values(im), imaginary, 3e-6));
    CHECK(spectra.plan(x).explain().find("sweep 1") == std::string::npos);
}

TEST_CASE("a small solve") {
    constexpr kiln::kernel solves{[](value a, value b) { return solve(a, b); }};
    harness::check_with_interpreter(solves, 1e-12, harness::noise<double>(kiln::shape(37, 3_c, 3_c), -99, 99),
                                    harness::noise<double>(kiln::shape(3_c, 2_c), -9, 9));
}

TEST_CASE("the largest matrices loop over their pivots") {
    constexpr kiln::kernel determinants{[](value a) { return det(a); }};
    harness::check_with_interpreter(determinants, 1e-12,
                                    harness::noise<double>(kiln::shape(5, 16_c, 16_c), -9, 9));
}
