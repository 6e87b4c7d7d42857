// Built with -ffast-math, -fno-exceptions and -fno-rtti, after macros that some platform headers define.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define min(a, b) hostile
#define max(a, b) hostile
#define near hostile
#define far hostile
#define small hostile

#include <kiln/kiln.hpp>

#if !defined(min) || !defined(max) || !defined(near) || !defined(far) || !defined(small)
#error "kiln.hpp lost one of the includer's macros"
#endif

namespace {

using kiln::value;

constexpr kiln::kernel fragile{[](value x, value y) {
    const value nan = (x - x) / (y - y);
    const value infinite = 1 / (x - x);
    return std::tuple{tanh(x),
                      exp(y),
                      round(y * -5),
                      isnan(maximum(nan, x)) & isinf(infinite) & (nan != nan),
                      kiln::saturate<std::uint8_t>(infinite),
                      (x + 0x1p24F) - 0x1p24F,
                      isnan(amax(nan))};
}};

void require(bool holds, const char* what) {
    if (holds) return;
    std::fprintf(stderr, "wrong: %s\n", what);
    std::_Exit(1);
}

bool is_about(float x, float expected) { return x > expected - 1e-6F && x < expected + 1e-6F; }

}  // namespace

int main() {
    for (int n = 1; n <= 131; ++n) {
        const auto [tanh, exp, rounded, special, saturated, absorbed, nan_peak] =
            fragile(std::vector<float>(n, 0.65F), std::vector<float>(n, -0.5F));
        for (int i = 0; i < n; ++i) {
            require(is_about(tanh(i), 0.571670F), "tanh");
            require(is_about(exp(i), 0.606531F), "exp");
            require(rounded(i) == 2, "round");
            require(special(i), "NaN and infinity");
            require(saturated(i) == 255, "saturate");
            require(absorbed(i) == 0, "the order of sums");
        }
        require(nan_peak(), "amax of NaN");
    }

    kiln::set_error_handler([](const char* message) {
        require(std::strstr(message, "shapes (2) and (3) do not broadcast") != nullptr, message);
        std::_Exit(0);
    });
    fragile(std::vector<float>(2), std::vector<float>(3));
    require(false, "a shape error did not reach the handler");
}
