// A kernel of over 300 operations, which must compile within the compiler's default limits. no_call.py also
// reads its assembly.
#include <cmath>
#include <kiln/kiln.hpp>
#include <vector>

namespace {

using kiln::value;

/// For values and for doubles. Each round is five operations, and shrinks earlier rounding errors.
template <class T>
constexpr T rounds(T x, const T& y) {
    using std::abs;
    for (int i = 1; i <= 60; ++i) x = abs(x * 0.5F - y) + y * (1.0F / static_cast<float>(i + 1));
    return x;
}

constexpr kiln::kernel long_chain{[](value x, value y) { return tanh(rounds(x, y)); }};

}  // namespace

int main() {
    std::vector<float> x(100);
    for (int i = 0; i < 100; ++i) x[i] = static_cast<float>(i) / 64;
    if (const auto plan = long_chain.plan(x, x); plan.count("abs") != 60 || plan.sweeps() != 1) return 1;
    const auto y = long_chain(x, x);
    for (int i = 0; i < 100; ++i)
        if (!(std::abs(y(i) - std::tanh(rounds<double>(x[i], x[i]))) < 1e-6)) return 1;
    return 0;
}
