#include <cmath>
#include <sstream>

#include "kiln/tensor/tensor.hpp"
#include "support/test.hpp"

namespace {

using kiln::bf16;
using kiln::f16;

template <class T>
constexpr int bits_of(T x) {
    return std::bit_cast<std::uint16_t>(x);
}

/// The value of a positive bit pattern by the format's definition, with infinity as the next power of two.
template <class T>
double defined_value(int bits) {
    const int fraction = std::is_same_v<T, f16> ? 10 : 7;
    const int bias = std::is_same_v<T, f16> ? 15 : 127;
    const int exponent = bits >> fraction, digits = bits % (1 << fraction);
    if (exponent == 0) return std::ldexp(digits, 1 - bias - fraction);
    return std::ldexp(digits + (1 << fraction), exponent - bias - fraction);
}

static_assert(sizeof(f16) == 2 && std::is_trivial_v<f16> && std::is_trivial_v<bf16>);
static_assert(bits_of(f16(1.5F)) == 0x3E00 && bits_of(bf16(-2)) == 0xC000 && bits_of(f16{}) == 0);
static_assert(f16(1.5) + bf16(true) == 2.5F && f16(2049) == 2048 && bf16(f16(257)) == 256);
static_assert((f16(1) += 2) == 3 && (f16(1) -= 2) == -1 && (f16(3) *= 2) == 6 && (f16(1) /= 2) == 0.5);

}  // namespace

TEMPLATE_TEST_CASE("every half converts exactly, and every tie rounds to even", "", f16, bf16) {
    using T = TestType;
    const int infinity = std::is_same_v<T, f16> ? 0x7C00 : 0x7F80;
    int wrong = 0;
    for (const int sign : {0, 0x8000}) {
        for (int bits = 0; bits < 0x8000; ++bits) {
            const float x = std::bit_cast<T>(static_cast<std::uint16_t>(sign | bits));
            bool is_right = std::signbit(x) == (sign != 0);
            if (bits < infinity) {
                const double exact = defined_value<T>(bits);
                const double tie = std::copysign((exact + defined_value<T>(bits + 1)) / 2, x);
                is_right = is_right && std::abs(x) == exact && bits_of(T(x)) == sign + bits &&
                           bits_of(T(tie)) == sign + bits + bits % 2 &&
                           bits_of(T(std::nextafter(tie, 0.0))) == sign + bits &&
                           bits_of(T(std::nextafter(tie, 2 * tie))) == sign + bits + 1;
            } else if (bits == infinity) {
                is_right = is_right && std::isinf(x) && bits_of(T(x)) == sign + bits;
            } else {
                is_right = is_right && std::isnan(x) && std::isnan(float{T(x)});
            }
            wrong += is_right ? 0 : 1;
        }
    }
    CHECK(wrong == 0);
    CHECK(bits_of(T(1e300)) == infinity);
    CHECK(bits_of(T(-1e-320)) == 0x8000);
}

TEST_CASE("an integer that no double holds rounds once") {
    constexpr std::int64_t tie = std::int64_t{257} << 54;
    CHECK(float{bf16(tie)} == 0x1p62F);
    CHECK(float{bf16(tie + 1)} == 0x1.02p62F);
    CHECK(float{bf16(-tie - 1)} == -0x1.02p62F);
    CHECK(float{bf16(-tie + 1)} == -0x1p62F);
    CHECK(float{bf16(UINT64_MAX)} == 0x1p64F);
    CHECK(float{bf16(INT64_MIN)} == -0x1p63F);
}

TEST_CASE("the limits are NumPy's and PyTorch's") {
    using half = std::numeric_limits<f16>;
    using brain = std::numeric_limits<bf16>;
    STATIC_REQUIRE((half::max() == 65504 && half::lowest() == -65504 && half::min() == 0x1p-14));
    STATIC_REQUIRE((half::denorm_min() == 0x1p-24 && half::epsilon() == 0x1p-10 && half::max_exponent == 16));
    STATIC_REQUIRE((brain::max() == 0x1.FEp127 && brain::min() == 0x1p-126 && brain::epsilon() == 0x1p-7));
    CHECK(std::isinf(float{brain::infinity()}));
    CHECK(std::isnan(float{half::quiet_NaN()}));
}

TEST_CASE("tensors of halves print as numbers") {
    const kiln::tensor_of<f16, 1> t{1.5F, -2, 0.1};
    std::ostringstream out;
    out << t << ' ' << kiln::full<bf16>(kiln::shape(1), 257.0F) << ' ' << t(0);
    CHECK(out.str() == "[1.5, -2, 0.0999756] [256] 1.5");
}
