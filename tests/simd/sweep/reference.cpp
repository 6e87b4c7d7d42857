// Built with -ffast-math, so that its loops call glibc's vector functions. Their 4 ULP of a double are less
// than 1e-8 ULP of a float.
#include "reference.hpp"

#include <bit>
#include <cmath>
#include <cstdint>

namespace sweep {
namespace {

using function = double (*)(double);

std::uint64_t bits_of(double x) { return std::bit_cast<std::uint64_t>(x); }
bool is_nan(double x) { return bits_of(x) << 1 > std::uint64_t{0x7FF} << 53; }

/// A function whose ends agree is constant over the block. That spares the C library's slow error paths.
template <function F>
void directly(const block<float>& x, block<double>& y) {
    const double first = F(x.front()), last = F(x.back());
    if (bits_of(first) == bits_of(last) || (is_nan(first) && is_nan(last))) return y.fill(first);
    for (int i = 0; i < block_size; ++i) y[i] = F(x[i]);
}

double within_one_turn(double angle) { return std::atan2(std::sin(angle), std::cos(angle)); }

/// Large angles are slow to reduce, so a block adds its reduced start to reduced multiples of its step.
template <function F>
void periodic(const block<float>& x, block<double>& y) {
    if (is_nan(x.back()) || std::abs(x.front()) < 0x1p20F) return directly<F>(x, y);
    static double step = 0;
    static block<double> turns;
    if (step != x[1] - x[0]) {
        step = x[1] - x[0];
        for (int i = 0; i < block_size; ++i) turns[i] = within_one_turn(i * step);
    }
    const double start = within_one_turn(x.front());
    for (int i = 0; i < block_size; ++i) y[i] = F(start + turns[i]);
    // The sum's error of 1e-15 would show near a zero or a pole.
    for (int i = 0; i < block_size; ++i)
        if (std::abs(y[i]) < 0x1p-12 || std::abs(y[i]) > 0x1p12) y[i] = F(x[i]);
}

double rsqrt(double x) { return 1 / std::sqrt(x); }
double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

}  // namespace

reference reference_for(std::string_view name) {
#define ROW(method, f) \
    if (name == #f) return method<f>
    ROW(directly, rsqrt);
    ROW(directly, sigmoid);
    ROW(directly, sqrt);
    ROW(directly, exp);
    ROW(directly, exp2);
    ROW(directly, expm1);
    ROW(directly, log);
    ROW(directly, log2);
    ROW(directly, log10);
    ROW(directly, cbrt);
    ROW(directly, log1p);
    ROW(directly, erf);
    ROW(directly, erfc);
    ROW(periodic, sin);
    ROW(periodic, cos);
    ROW(periodic, tan);
    ROW(directly, asin);
    ROW(directly, acos);
    ROW(directly, atan);
    ROW(directly, sinh);
    ROW(directly, cosh);
    ROW(directly, tanh);
    ROW(directly, asinh);
    ROW(directly, acosh);
    ROW(directly, atanh);
#undef ROW
    return nullptr;
}

}  // namespace sweep
