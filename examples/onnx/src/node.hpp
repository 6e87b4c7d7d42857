// What the translation of one operator is given, and the table that lists them.
#pragma once

#include "model.hpp"
#include "rearrange.hpp"

namespace importer {

/// A node whose attributes, and whose inputs' number and types, agree with ONNX's schema.
struct node {
    program& home;
    std::string op;
    index opset;
    /// With the schema's defaults.
    attribute_map attributes;
    std::vector<std::optional<term>> inputs;
    /// The model's names. One that is left out is empty.
    std::vector<std::string> output_names;
    /// The results after the first.
    std::map<index, term> more_outputs = {};
    /// Translates the graph in an attribute, with these inputs, and gives its outputs.
    std::function<std::vector<term>(const char* attribute, const std::vector<term>& inputs)> graph = {};

    bool has(index input) const { return input < std::ssize(inputs) && inputs[input]; }
    bool has(const char* name) const { return attributes.contains(name); }
    bool wants(index output) const {
        return output < std::ssize(output_names) && !output_names[output].empty();
    }

    const term& operator[](index input) const;
    /// An input with at least that rank.
    const term& ranked(index input, index least) const;
    /// An input that must be floating-point, though the specification allows more.
    const term& floating(index input) const;
    /// An input with one element, at rank 0.
    term scalar(index input) const;
    std::vector<term> all_inputs() const;

    // The numbers of an input that the operator's row lists as constant.
    dims integers(index input) const;
    std::vector<double> reals(index input) const;

    index integer(const char* name, index otherwise = 0) const;
    dims integers(const char* name, const dims& otherwise = {}) const;
    float real(const char* name, float otherwise = 0) const;
    std::string text(const char* name, const char* otherwise = "") const;
    /// An operand that was an attribute in early opsets and is an input in later ones. Empty if it is absent.
    dims integers(const char* name, index input) const {
        return has(input) ? integers(input) : integers(name);
    }

    /// Names a value that is used more than once, or that would make a line long.
    term let(const term& x, const char* hint) const { return home.let(x, hint); }
};

/// Thrown where a node can be translated only if that input is known at import.
struct needs_constant {
    index input;
    std::string why;
};

/// Counts a negative axis from the end, and checks it.
index normal_axis(index axis, index rank);
/// Sorted too, and checked for repeats.
dims normal_axes(dims axes, index rank);
/// Checks that there are `count` numbers, each at least `least`, and small enough to multiply by one another.
dims checked(const dims& numbers, index count, index least, const char* what);
/// The least that `checked` takes.
inline constexpr index any_sign = -(index{1} << 30);

struct operator_row {
    const char* name;
    /// Gives the first result.
    term (*translate)(node&);
    /// The attributes that are understood, between spaces. `mode=a|b` limits the values, and `to:type` is an
    /// element type. ONNX's schema says which of them each opset has.
    const char* attributes = "";
    /// The inputs whose numbers must be known at import.
    dims constants = {};
    /// The first opset whose definition `translate` follows.
    index since = 0;
    /// Those of `constants` that may hold open extents instead.
    dims open = {};
};

using operator_table = std::vector<operator_row>;

// One for each file of operators/.
operator_table activation_operators();
operator_table arithmetic_operators();
operator_table attention_operators();
operator_table control_operators();
operator_table convolution_operators();
operator_table indexing_operators();
operator_table matrix_operators();
operator_table normalization_operators();
operator_table pooling_operators();
operator_table quantized_operators();
operator_table recurrent_operators();
operator_table reduction_operators();
operator_table resize_operators();
operator_table shape_operators();
operator_table signal_operators();
operator_table source_operators();

// A product or a Conv without its bias, in integers, if both operands are bytes that DequantizeLinear has
// scaled.
std::optional<term> quantized_matmul(const term& a, const term& b, bool transposes_b);
std::optional<term> quantized_conv(const node& n);

/// All of them, by name.
const std::map<std::string, operator_row>& operators();

}  // namespace importer
