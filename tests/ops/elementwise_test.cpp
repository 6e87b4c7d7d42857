// Expected values are those of NumPy 2.4, except where docs/operations.md gives another rule.
#include <array>
#include <cstdint>

#include "ops/harness.hpp"

using namespace kiln::literals;
using kiln::cast;
using kiln::saturate;

TEST_CASE("operators broadcast") {
    GIVES("f32(2,3) 2 0 6 5.5 2 -3", x + row);
    GIVES("f32(2,3) -9 -12 -7 -15.5 -20 -26", x - column);
    GIVES("f32(2,3) 10 20 30 20 40 60", column * row);
    GIVES("f32(2,3) 1 -1 1 4.5 0 -2", x / row);
    GIVES("f32(2,3) -1 2 -3 -4.5 -0 6", -x);
    GIVES("f32(2,3) 1 -2 3 4.5 0 -6", +x);
    GIVES("f32(0,2)", none + select(column, 1, 0));
    GIVES("f32(2,3) 1 0 1 0.5 0 0", x % 2);
    GIVES("f32(2,3) -1.5 -2 -2 -0.5 -0 -1", x % -2.5);
    GIVES("f32(2,3) 0 -1 1 2 0 -3", floor_divide(x, 2));
    GIVES("f32(2,3) 1 4 -1 -2.5 2 8", 2 - x);
    GIVES("f32(2,3) 2 -7 8 12.5 -1 -19", x * 3_c - 1_c);
    GIVES("bool(2,3) 0 0 0 1 0 0", 3_c < x);
    GIVES("add: shapes (2, 3) and (4) do not broadcast", x + d);
    GIVES("multiply: shapes (0, 2) and (2, 1) do not broadcast", none * column);
    GIVES("f64(4) 6.5 16.5 18.5 20.5", [&] {
        kiln::value v = j;
        v += 5;
        v *= v;
        v -= 1;
        v %= 13;
        v <<= 3;
        v >>= 1;
        v |= 1;
        v &= 61;
        v ^= 4;
        v /= 2;
        return v;
    }());
}

TEST_CASE("integers wrap and never trap") {
    GIVES("u8(4) 0 6 144 254", u + u);
    GIVES("u8(4) 255 2 199 254", u - 1);
    GIVES("i8(4) 0 1 4 1", s * s);
    GIVES("i32(4) -2147483648 7 -7 -5", -i);
    GIVES("i8(4) -128 1 2 127", abs(s));
    GIVES("i32(4) -2147483648 -4 -4 0", floor_divide(i, j));
    GIVES("i32(4) 0 1 -1 0", i % j);
    GIVES("i32(4) -536870912 -2 1 1", floor_divide(i, 4));
    GIVES("i32(4) 0 1 7 5", i % 8);
    GIVES("f32(4) 0 0.003 0.2 0.255", u / 1000);
    GIVES("f64(4) 1 1 1 nan", j / j);
    GIVES("u8(4) 0 24 64 248", u << 3);
    GIVES("u8(4) 0 24 0 0", u << u);
    GIVES("i32(4) -1 -1 0 0", i >> 40);
    GIVES("i8(4) -64 -1 1 63", s >> 1);
    GIVES("u8(4) 255 252 55 0", ~u);
    GIVES("i32(4) -2147483645 -6 6 6", (i & j) | (i ^ 3));
    GIVES("i8(4) 0 -1 8 127", pow(s, 3));
    GIVES("u8(4) 1 1 1 1", pow(u, 0));
    GIVES("u8(4) 1 27 0 255", pow(u, u));
    GIVES("i32(4) -1 4 4 1", pow(j, abs(j)));
    GIVES("i32(4) 3 9 9 1", pow(3, abs(j)));
    GIVES("i32(4) 0 -343 343 125", pow(i, k3));
    GIVES("i32(4) -1 0 0 0", pow(j, -1));
    GIVES("i32(4) -1 -1 1 1", sign(i));
    GIVES("bit_and: needs integers or bools, not f32", x & 1);
    GIVES("bit_not: needs integers or bools, not f64", ~d);
}

TEST_CASE("bools") {
    GIVES("bool(4) 1 1 1 0", b + (j > 0));
    GIVES("bool(4) 1 0 1 0", b * (j < 0));
    GIVES("bool(4) 1 1 1 0", b ^ (j > 0));
    GIVES("bool(4) 0 1 0 0", b < (j > 0));
    GIVES("bool(4) 1 1 1 1", b == (j < 0));
    GIVES("bool(4) 0 0 1 0", minimum(b, u > 100));
    GIVES("bool(4) 0 1 0 1", !b);
    GIVES("bool(4) 1 0 0 0", !u);
    GIVES("i64(4) 2 1 2 1", b + 1);
    GIVES("i8(4) 2 0 2 0", b << b);
    GIVES("bool(4) 1 0 1 0", b > 0.5);
    GIVES("subtract: bools cannot be subtracted; use ^", b - b);
    GIVES("negate: a bool cannot be negated; use !", -b);
}

TEST_CASE("promotion") {
    GIVES("f32(2,3) 0.5 -1 1.5 2.25 0 -3", x * 0.5);
    GIVES("f32(2,3) 2.5 -5 7.5 11.25 0 -15", x * gain);
    GIVES("f64(4) 0.125 -0.75 1.25 3.5", d * 0.5F);
    GIVES("u8(4) 3 6 203 2", u + k3);
    GIVES("f32(4) 0 1.5 100 127.5", u * 0.5);
    GIVES("f64(4) -2.5 5 -5 0", j * gain);
    GIVES("f32(4) -0.25 -3 -5 0", j * cast<float>(d));
    GIVES("f64(4) 0 -4.5 500 1785", u * d);
    GIVES("i16(4) -128 2 202 382", u + s);
    GIVES("i32(4) -1 5 198 255", u + j);
    GIVES("i64(4) -1 5 198 255", cast<std::uint32_t>(u) + j);
    GIVES("f64(4) 1.8447e+19 4 9.0072e+15 0", huge + j);
    GIVES("u64(4) 18446744073709551614 1 9007199254740992 18446744073709551615", huge + UINT64_MAX);
    GIVES("f32(2,3) 3 -6 9 13.5 0 -18", x * x.extent(1));
    GIVES("f64(4) 0.083333 -0.5 0.83333 2.3333", d * (1.0 / x.extent(1)));
    GIVES("u8(4) 2 5 202 1", u + two);
    GIVES("f64(2,3) 2 -4 6 9 0 -12", x * cast<double>(2));
    GIVES("f32(2,3) 1 -0.2 3 4.5 0 -0.6", x * where(x > 0, 1.0, 0.1));
    GIVES("i64(4) 1 -1 1 -1", where(b, 1, -1));
    GIVES("u8(4) 0 3 200 9", where(j, u, 9));
    GIVES("f32(2,3) 10 0 10 20 0 0", where(x > 0, column, 0));
    GIVES("i64() 3", kiln::value(1) + 2);
    GIVES("f64() inf", kiln::value(1.0) / 0);
    GIVES("f32(2,3) 1.4142 -2.8284 4.2426 6.364 0 -8.4853", x * sqrt(kiln::value(2)));
}

TEST_CASE("an integer must fit the tensor that it meets") {
    GIVES("add: the integer 256 does not fit u8", u + 256);
    GIVES("multiply: the integer -1 does not fit u8", u * -1);
    GIVES("add: the integer -1 does not fit u64", huge + -1);
    GIVES("add: the integer 18446744073709551615 does not fit i32", j + UINT64_MAX);
    GIVES("add: the integer 300 does not fit u8", u + k300);
    GIVES("u8(4) 200 203 144 199", u + (k300 - 100));
    GIVES("add: the integer -1 does not fit u8", u + (k3 - 4));
    GIVES("add: the integer 200 does not fit i8", s + two * 100);
    GIVES("add: the integer 9223372036854775807 does not fit i64", cast<std::int64_t>(j) + largest);
    GIVES("i8(4) -124 3 6 -125", s + (p.number(std::uint8_t{250}) + 10));
    GIVES("add: a value was never assigned", kiln::value() + x);
    GIVES("return: a value was never assigned", kiln::value());
}

TEST_CASE("comparisons") {
    GIVES("bool(2,3) 0 1 0 0 1 1", x < row);
    GIVES("bool(2,3) 1 0 1 1 0 0", x >= 1);
    GIVES("bool(2,3) 0 0 0 0 0 0", x != x);
    GIVES("bool(6) 1 1 0 1 1 1", odd == odd);
    GIVES("bool(6) 0 0 1 0 0 0", odd != odd);
    GIVES("bool(4) 1 1 1 1", u < 300);
    GIVES("bool(4) 1 1 1 1", u > -1);
    GIVES("bool(4) 0 0 0 0", u == k300);
    GIVES("bool(4) 1 1 1 1", u != 256);
    GIVES("bool(4) 1 0 0 0", u <= 2.5);
    GIVES("bool(4) 0 1 1 1", u >= gain);
    GIVES("bool(4) 1 0 0 0", s < -127.5);
    GIVES("bool(4) 1 0 1 0", huge > j);
    GIVES("bool(4) 0 1 0 1", j == huge);
    GIVES("bool(4) 0 0 0 0", huge == (1ULL << 53));
    GIVES("bool(4) 1 0 1 0", huge > 0x1p53);
    GIVES("bool(4) 1 1 1 1", huge < 0x1p64);
    GIVES("bool() 1", k3 > gain);
}

TEST_CASE("float functions") {
    GIVES("f32(2,3) 1 nan 1.7321 2.1213 0 nan", sqrt(x));
    GIVES("f64(4) 2 nan 0.63246 0.37796", rsqrt(d));
    GIVES("f32(2,3) 2.7183 0.13534 20.086 90.017 1 0.0024788", exp(x));
    GIVES("f64(4) 0.28403 -0.77687 11.182 1095.6", expm1(d));
    GIVES("f32(2,3) 0 nan 1.0986 1.5041 -inf nan", log(x));
    GIVES("f64(4) 0.22314 nan 1.2528 2.0794", log1p(d));
    GIVES("f32(2,3) 0.84147 -0.9093 0.14112 -0.97753 0 0.27942", sin(x));
    GIVES("f64(4) 0.96891 0.070737 -0.80114 0.7539", cos(d));
    GIVES("f32(2,3) 1.5574 2.185 -0.14255 4.6373 0 0.29101", tan(x));
    GIVES("f64(4) 0.24492 -0.90515 0.98661 1", tanh(d));
    GIVES("f32(2,3) 0.8427 -0.99532 0.99998 1 0 -1", erf(x));
    GIVES("f64(4) 0.72367 1.9661 0.00040695 4.1838e-23", erfc(d));
    GIVES("f32(2,3) 0.20136 -0.41152 0.6435 1.1198 0 nan", asin(x / 5));
    GIVES("f64(4) 1.4874 2.0944 0.58569 nan", acos(d / 3));
    GIVES("f32(2,3) 0.7854 -1.1071 1.249 1.3521 0 -1.4056", atan(x));
    GIVES("f64(4) 0.25261 -2.1293 6.0502 548.32", sinh(d));
    GIVES("f32(2,3) 1.5431 3.7622 10.068 45.014 1 201.72", cosh(x));
    GIVES("f32(2,3) 0.88137 -1.4436 1.8184 2.2093 0 -2.4918", asinh(x));
    GIVES("f64(4) nan nan 1.5668 2.6339", acosh(d));
    GIVES("f32(2,3) 0.20273 -0.42365 0.69315 1.4722 0 nan", atanh(x / 5));
    GIVES("f32(2,3) 2.3562 -2.3562 2.3562 1.7895 3.1416 -2.0344", atan2(x, -row));
    GIVES("f64(4) -0.7854 1.1071 -1.1071 0", atan2(j, 1));
    GIVES("f32(2,3) 10.05 10.198 10.44 20.5 20 20.881", hypot(column, x));
    GIVES("f32(4) 3 4.2426 200.02 255.02", hypot(3, u));
    GIVES("f32(2,3) 1 4 27 4.5 0 -216", pow(x, row));
    GIVES("f64(4) 0.0625 2.25 6.25 49", pow(d, 2));
    GIVES("f32(2,3) 2 0.25 8 22.627 1 0.015625", pow(2, x));
    GIVES("f32(4) 0 1.7321 14.142 15.969", sqrt(u));
    GIVES("f64(4) 0.36788 7.3891 0.13534 1", exp(j));
    GIVES("f64(4) 0 -2 2 7", floor(d));
    GIVES("f64(4) 1 -1 3 7", ceil(d));
    GIVES("f64(4) 0 -2 2 7", round(d));
    GIVES("f64(4) 0 -1 2 7", trunc(d));
    GIVES("i32(4) -1 2 -2 0", round(j));
    GIVES("f32(6) 1 -1 nan 1 1 -1", sign(odd));
    GIVES("f32(6) inf inf nan 2.1475e+09 300 1", abs(odd));
    GIVES("bool(6) 0 0 1 0 0 0", isnan(odd));
    GIVES("bool(6) 1 1 0 0 0 0", isinf(odd));
    GIVES("bool(4) 0 0 0 0", isnan(u));
    GIVES("f32(6) 0 -inf nan 0 0 -1", minimum(odd, 0));
    GIVES("f32(6) inf 0 nan 2.1475e+09 300 0", maximum(0, odd));
    GIVES("f32(2,3) 1 -1 3 1 0 -1", clip(x, -1, row));
    GIVES("f32(2,3) 1 -2 3 4.5 0 -6", materialize(x));
}

TEST_CASE("conversions") {
    GIVES("u8(6) 255 0 0 255 255 0", saturate<std::uint8_t>(odd));
    GIVES("i32(6) 2147483647 -2147483648 0 2147483647 300 -1", saturate<std::int32_t>(odd));
    GIVES("i8(4) 0 -2 2 7", saturate<std::int8_t>(d));
    GIVES("i8(4) 0 -1 2 7", cast<std::int8_t>(d));
    GIVES("i8(6) 127 -128 0 127 127 -1", cast<std::int8_t>(odd));
    GIVES("u8(4) 0 249 7 5", cast<std::uint8_t>(i));
    GIVES("u8(4) 0 0 7 5", saturate<std::uint8_t>(i));
    GIVES("i16(4) 32767 2 32767 0", saturate<std::int16_t>(huge));
    GIVES("bool(2,3) 1 1 1 1 0 1", cast<bool>(x));
    GIVES("f32(4) 1 0 1 0", cast<float>(b));
}

TEST_CASE("sources") {
    GIVES("f32(2,3) 0.5 -4 -3 2.25 0 6", kiln::constant({0.5F, 2.0F, -1.0F}) * x);
    GIVES("u8(2) 17 4", kiln::constant(std::array<std::uint8_t, 2>{7, 250}) + 10);
    GIVES("f32(3) 1 4 9", kiln::arange(3) * kiln::constant({1, 2, 3}) + row);
    GIVES("i64(3) 0 1 2", arange(two + 1));
    GIVES("i64(0)", arange(-two));
    GIVES("f32(2,3) 2.5 2.5 2.5 2.5 2.5 2.5", kiln::full<float>({two, 3_c}, gain));
    GIVES("full: the integer 300 does not fit u8", kiln::full<std::uint8_t>({2}, 300));
    GIVES("full: the extent -1 is negative", kiln::full<float>({1 - two}, 0));
    GIVES("add: shapes (2) and (3) do not broadcast", x + (kiln::arange(2) + kiln::arange(3)));
    GIVES("extent: axis 1 is out of range for rank 1", x * kiln::arange(2).extent(1));
    GIVES("i64() -3", (-7 + two) / 2);
    GIVES("i64() 7", minimum(two, 1) + maximum(x.extent(-1), two) * 2_c);
}

TEST_CASE("network functions") {
    GIVES("f32(2,3) 1 0 3 4.5 0 0", relu(x));
    GIVES("i8(4) 0 0 2 127", relu(s));
    GIVES("f32(2,3) 0.73106 0.1192 0.95257 0.98901 0.5 0.0024726", sigmoid(x));
    GIVES("f32(6) 1 0 nan 1 1 0.26894", sigmoid(odd));
    GIVES("f64(4) 0.14968 -0.10021 2.4845 7", gelu(d));
    GIVES("f64(4) 0.14968 -0.10043 2.4849 7", gelu_tanh(d));
    GIVES("f32(2,3) 0.1185 0.0058998 0.8756 0.98899 0.010987 2.7233e-05", softmax(x + 1000, -1));
    GIVES("f32(2,3) 0.029312 0.1192 0.99988 0.97069 0.8808 0.00012339", softmax(x, 0));
    GIVES("f32(0,2)", softmax(none, 0));
    GIVES("softmax: axis 2 is out of range for rank 2", softmax(x, 2));
    GIVES("f32(2,3) 0.66222 -2.0955 3.9066 1.6625 0.7325 -3.3362", layer_norm(x, row, 0.5, 1e-5));
}

TEST_CASE("integers compare exactly with every kind of number") {
    const auto agree = []<class T, class N>(std::initializer_list<T> elements,
                                            std::initializer_list<N> numbers) {
        for (const N n : numbers) {
            for (const bool is_literal : {false, true}) {
                harness::program p(true);
                const kiln::value x = p.tensor<T>({static_cast<kiln::index>(elements.size())}, elements);
                const kiln::value y = is_literal ? n : p.number(n);
                const kiln::value bits =
                    (x < y) + (x <= y) * 2 + (x > y) * 4 + (x >= y) * 8 + (x == y) * 16 + (y != x) * 32;
                std::string expected = "i64(" + std::to_string(elements.size()) + ")";
                for (const T element : elements) {
                    // A long double holds every 64-bit integer.
                    const long double a = element;
                    const long double b = n;
                    expected += ' ' + std::to_string(a < b    ? 1 + 2 + 32
                                                     : a > b  ? 4 + 8 + 32
                                                     : a == b ? 2 + 8 + 16
                                                              : 32);
                }
                CAPTURE(n, is_literal);
                CHECK(p.outcome(bits) == expected);
            }
        }
    };
    const auto with_each_kind = [&]<class T>(std::initializer_list<T> elements) {
        agree(elements,
              {-1e300, -0x1p63, -128.5, -128.0, -0.5, -0.0, 0.5, 1.0, 127.5, 255.0, 255.5, 0x1p63, 0x1p64});
        agree(elements, {NAN, INFINITY, -INFINITY, 0x1p31F});
        agree(elements,
              std::initializer_list<std::int64_t>{INT64_MIN, -129, -128, -1, 0, 255, 256, INT64_MAX});
        agree(elements, std::initializer_list<std::uint64_t>{0, 128, INT64_MAX, UINT64_MAX});
    };
    with_each_kind(std::initializer_list<std::uint8_t>{0, 1, 128, 255});
    with_each_kind(std::initializer_list<std::int8_t>{-128, -1, 0, 127});
    with_each_kind(std::initializer_list<std::int32_t>{INT32_MIN, 0, INT32_MAX});
    with_each_kind(std::initializer_list<std::int64_t>{INT64_MIN, -1, 1, INT64_MAX});
    with_each_kind(std::initializer_list<std::uint64_t>{0, INT64_MAX, UINT64_MAX});
}
