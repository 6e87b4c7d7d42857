// Every elementwise operation and conversion, on every element type.
#include "kernel/elementwise.hpp"

namespace {

using namespace harness;
using kiln::cast;
using kiln::saturate;
using kiln::value;
using std::int16_t, std::int32_t, std::int64_t, std::int8_t;
using std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;

/// One bit for each comparison, since each result costs compile time.
constexpr value comparisons(const value& a, const value& b) {
    value bits = cast<uint8_t>(!a);
    for (const value& holds : {a == b, a != b, a<b, a <= b, a> b, a >= b}) bits = bits + bits + holds;
    return bits;
}

constexpr kiln::kernel integer_operations{[](value a, value b) {
    return std::tuple{a + b,
                      a - b,
                      a * b,
                      floor_divide(a, b),
                      a % b,
                      -a ^ abs(b),
                      sign(a) | ~b,
                      a & b,
                      a << b,
                      a >> b,
                      a < b,
                      minimum(a, b),
                      maximum(a, b),
                      a / b,
                      (a >> 3) + (b << 2) + floor_divide(a, 7) + b % 10,
                      where(a, b, 5),
                      comparisons(a, b)};
}};

constexpr kiln::kernel exact_float_operations{[](value a, value b) {
    return std::tuple{a + b,
                      a - b,
                      a * b,
                      a / b,
                      floor_divide(a, b),
                      a % b,
                      -a,
                      abs(a),
                      sign(a),
                      minimum(a, b),
                      maximum(a, b),
                      floor(a),
                      ceil(a),
                      round(a),
                      trunc(a),
                      isnan(a),
                      isinf(a),
                      where(a < b, a, b),
                      comparisons(a, b)};
}};

constexpr kiln::kernel float_functions{[](value a, value b) {
    const value power = pow(a, maximum(b, -0x1p62));  // glibc's powl(-inf, -2^63) is wrong
    return std::tuple{sqrt(a), rsqrt(a), exp(a),   expm1(a), log(a),  log1p(a),    sin(a),     cos(a),
                      tan(a),  tanh(a),  erf(a),   erfc(a),  asin(a), acos(a),     atan(a),    sinh(a),
                      cosh(a), asinh(a), acosh(a), atanh(a), power,   atan2(a, b), hypot(a, b)};
}};

constexpr kiln::kernel bool_operations{[](value a, value b) {
    return std::tuple{a & b, a | b,         a ^ b,         ~a,     !b,     a + b,           a * b,
                      a < b, minimum(a, b), maximum(a, b), a == b, a <= b, where(a, b, !b), abs(a)};
}};

}  // namespace

TEMPLATE_TEST_CASE("integer operations", "", int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t,
                   uint64_t) {
    check_all_pairs<TestType>(integer_operations);
}

TEMPLATE_TEST_CASE("float operations", "", float, double) {
    check_all_pairs<TestType>(exact_float_operations);
    check_all_pairs<TestType>(float_functions, 4);
}

// The interpreter's square root is rounded twice.
TEMPLATE_TEST_CASE("sqrt is correctly rounded", "", float, double) {
    constexpr kiln::kernel root{[](value x) { return sqrt(x); }};
    const auto x = noise<TestType>(kiln::shape(5000), 0, 1'000'000, 0.37);
    numbers expected = values(x);
    for (double& each : expected) each = std::sqrt(static_cast<TestType>(each));
    CHECK(are_close(values(root(x)), expected, 0));
}

TEST_CASE("bool operations") { check_all_pairs<bool>(bool_operations); }

TEST_CASE("masks cross between widths") {
    constexpr kiln::kernel mixed{[](value a, value b) {
        const value both = (a > 2) & (b < 7);
        return std::tuple{both, where(both, a, 1), where(both | (a == 0), b, 1), cast<int16_t>(both) - a};
    }};
    check_all_pairs<uint8_t, double>(mixed);
    constexpr kiln::kernel compare{[](value a, value b) { return comparisons(a, b); }};
    check_all_pairs<uint64_t, int8_t>(compare);
}
