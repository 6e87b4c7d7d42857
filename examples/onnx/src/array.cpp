#include "array.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "extents.hpp"

namespace importer {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX's raw data is little-endian");

struct element_row {
    const char* onnx;
    const char* cpp;
    int bytes;
};

constexpr element_row element_rows[] = {
    {"undefined", nullptr, 1},      {"float", "float", 4},
    {"uint8", "std::uint8_t", 1},   {"int8", "std::int8_t", 1},
    {"uint16", "std::uint16_t", 2}, {"int16", "std::int16_t", 2},
    {"int32", "std::int32_t", 4},   {"int64", "std::int64_t", 8},
    {"string", nullptr, 1},         {"bool", "bool", 1},
    {"float16", "kiln::f16", 2},    {"double", "double", 8},
    {"uint32", "std::uint32_t", 4}, {"uint64", "std::uint64_t", 8},
    {"complex64", nullptr, 8},      {"complex128", nullptr, 16},
    {"bfloat16", "kiln::bf16", 2},
};

bool is_listed(element type) { return static_cast<unsigned>(type) < std::size(element_rows); }
const element_row& row_of(element type) { return element_rows[is_listed(type) ? static_cast<int>(type) : 0]; }

std::uint64_t bits_at(const array& a, index i) {
    require(i >= 0 && i < a.size(), "a tensor of shape ", braced(a.shape), " has too few elements");
    std::uint64_t bits = 0;
    std::memcpy(&bits, a.bytes.data() + i * bytes_of(a.type), bytes_of(a.type));
    return bits;
}

double decode_f16(std::uint64_t bits) {
    const int exponent = static_cast<int>(bits >> 10 & 31);
    const auto fraction = static_cast<double>(bits & 1023);
    double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
    if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
    return bits >> 15 ? -size : size;
}

}  // namespace

bool is_supported(element type) { return row_of(type).cpp != nullptr; }
bool is_float(element type) {
    return type == element::f16 || type == element::bf16 || type == element::f32 || type == element::f64;
}
bool is_unsigned(element type) {
    return type == element::u8 || type == element::u16 || type == element::u32 || type == element::u64;
}
int bytes_of(element type) { return row_of(type).bytes; }

std::string onnx_name(element type) {
    return is_listed(type) ? row_of(type).onnx : join("number ", static_cast<int>(type));
}

std::string cpp_name(element type) {
    if (!is_supported(type)) refuse("type ", onnx_name(type), " is not supported");
    return row_of(type).cpp;
}

double largest_finite(element type) {
    switch (type) {
        case element::f16: return 65504;
        case element::bf16: return 0x1.fep127;
        case element::f32: return std::numeric_limits<float>::max();
        default: return std::numeric_limits<double>::max();
    }
}

index count_of(const dims& shape) {
    constexpr index most = index{1} << 40;
    index count = 1, open = 1;
    for (const index extent : shape) {
        if (is_open(extent)) {
            open = product_of(open, extent);
            continue;
        }
        require(extent >= 0, "shape ", braced(shape), " has a negative extent");
        if (extent > most / count) refuse("shape ", braced(shape), " has over 2^40 elements");
        count *= std::max<index>(extent, 1);
    }
    if (std::count(shape.begin(), shape.end(), 0) > 0) return 0;
    return open == 1 ? count : product_of(open, count);
}

index count_of(const dims& shape, index first, index last) {
    return count_of(dims(shape.begin() + first, shape.begin() + last));
}

dims sequence(index first, index last) {
    dims numbers;
    for (index i = first; i < last; ++i) numbers.push_back(i);
    return numbers;
}

dims operator+(dims a, const dims& b) {
    a.insert(a.end(), b.begin(), b.end());
    return a;
}

dims broadcast(const dims& a, const dims& b) {
    dims shape = a.size() >= b.size() ? a : b;
    for (std::size_t i = 1; i <= std::min(a.size(), b.size()); ++i) {
        const index m = a[a.size() - i], n = b[b.size() - i];
        require(may_equal(m, n) || m == 1 || n == 1, "shapes ", braced(a), " and ", braced(b),
                " do not broadcast");
        shape[shape.size() - i] = m == 1 || m == n ? n : n == 1 ? m : broadcast_of(m, n);
    }
    return shape;
}

std::string braced(const dims& numbers) {
    std::string text;
    for (const index n : numbers) text += join(text.empty() ? "" : ", ", n);
    return "{" + text + "}";
}

double array::real(index i) const {
    const std::uint64_t bits = bits_at(*this, i);
    switch (type) {
        case element::f16: return decode_f16(bits);
        case element::bf16: return std::bit_cast<float>(static_cast<std::uint32_t>(bits << 16));
        case element::f32: return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
        case element::f64: return std::bit_cast<double>(bits);
        case element::u64: return static_cast<double>(bits);
        default: return static_cast<double>(integer(i));
    }
}

index array::integer(index i) const {
    const std::uint64_t bits = bits_at(*this, i);
    if (type == element::boolean) return bits != 0;
    const int unused = is_unsigned(type) ? 0 : 64 - 8 * bytes_of(type);
    return static_cast<index>(bits << unused) >> unused;
}

void array::push_real(double x) {
    if (type == element::f64) return push_bits(std::bit_cast<std::uint64_t>(x));
    push_bits(std::bit_cast<std::uint32_t>(static_cast<float>(x)));
}

void array::push_bits(std::uint64_t bits) {
    bytes.append(reinterpret_cast<const char*>(&bits), bytes_of(type));
}

void array::push_from(const array& other, index i) { push_bits(bits_at(other, i)); }

array integer_array(const dims& numbers, dims shape) {
    array result{element::i64, std::move(shape), {}};
    for (const index n : numbers) result.push_bits(n);
    return result;
}

array real_array(element type, const std::vector<double>& numbers, dims shape) {
    array result{type, std::move(shape), {}};
    for (const double x : numbers) result.push_real(x);
    return result;
}

std::string literal(double x, bool single_precision) {
    const std::string limits = join("std::numeric_limits<", single_precision ? "float" : "double", ">::");
    if (std::isnan(x)) return limits + "quiet_NaN()";
    if (std::isinf(x)) return join(x < 0 ? "-" : "", limits, "infinity()");
    char digits[32];
    const auto end = single_precision ? std::to_chars(digits, std::end(digits), static_cast<float>(x))
                                      : std::to_chars(digits, std::end(digits), x);
    const std::string text(digits, end.ptr);
    return join(text, text.find_first_of(".e") == std::string::npos ? ".0" : "", single_precision ? "f" : "");
}

std::string literal(index n) { return n == INT64_MIN ? "INT64_MIN" : std::to_string(n); }

std::string literal(const array& numbers, index i) {
    if (is_float(numbers.type)) return literal(numbers.real(i), numbers.type != element::f64);
    if (numbers.type == element::boolean) return numbers.integer(i) != 0 ? "true" : "false";
    if (numbers.type == element::u64) return join(static_cast<std::uint64_t>(numbers.integer(i)), "u");
    return literal(numbers.integer(i));
}

}  // namespace importer
