// Element types, shapes, and tensors whose numbers are known at import.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "errors.hpp"

namespace importer {

using index = std::int64_t;
using dims = std::vector<index>;

/// The values are those of ONNX's `TensorProto::DataType`. Only those that kiln has are named.
enum class element : int { f32 = 1, u8, i8, u16, i16, i32, i64, boolean = 9, f16, f64, u32, u64, bf16 = 16 };

bool is_supported(element type);
bool is_float(element type);
bool is_unsigned(element type);
int bytes_of(element type);
/// As ONNX's specification writes it, for any value.
std::string onnx_name(element type);
std::string cpp_name(element type);
/// The least and the greatest finite number of a floating-point type are this, with either sign.
double largest_finite(element type);

/// Throws for a negative extent, or for so many elements that arithmetic on sizes could overflow. The
/// count is open if an extent is.
index count_of(const dims& shape);
/// The number of elements in axes `first` to `last - 1`.
index count_of(const dims& shape, index first, index last);
/// `first` to `last - 1`.
dims sequence(index first, index last);
dims operator+(dims a, const dims& b);
/// NumPy's rule.
dims broadcast(const dims& a, const dims& b);
/// `{2, 3}`
std::string braced(const dims& numbers);

/// Dense and row-major.
struct array {
    element type = element::f32;
    dims shape;
    std::string bytes;

    index size() const { return static_cast<index>(bytes.size()) / bytes_of(type); }
    double real(index i) const;
    /// For bools and integers. A u64 wraps.
    index integer(index i) const;
    /// For f32 and f64.
    void push_real(double x);
    /// Appends the low bytes of `bits`, which for an integer type are the number.
    void push_bits(std::uint64_t bits);
    void push_from(const array& other, index i);
};

array integer_array(const dims& numbers, dims shape);
array real_array(element type, const std::vector<double>& numbers, dims shape);

/// C++ for exactly this number.
std::string literal(double x, bool single_precision);
std::string literal(index n);
std::string literal(const array& numbers, index i);

}  // namespace importer
