#include "node.hpp"

#include <algorithm>

namespace importer {

const term& node::operator[](index input) const {
    require(has(input), "input ", input, " is missing");
    return inputs[input].value();
}

const term& node::ranked(index input, index least) const {
    const term& x = (*this)[input];
    require(x.rank() >= least, "input ", input, " has shape ", braced(x.shape), ", but needs ", least,
            " axes");
    return x;
}

const term& node::floating(index input) const {
    const term& x = (*this)[input];
    if (!is_float(x.type)) refuse("type ", onnx_name(x.type), " is not supported here");
    return x;
}

term node::scalar(index input) const {
    const term& x = (*this)[input];
    require(x.size() == 1, "input ", input, " has shape ", braced(x.shape), ", but must be one number");
    return reshape(x, {});
}

std::vector<term> node::all_inputs() const {
    std::vector<term> terms;
    for (index i = 0; i < std::ssize(inputs); ++i) terms.push_back((*this)[i]);
    return terms;
}

dims node::integers(index input) const {
    if (!(*this)[input].extents.empty()) return (*this)[input].extents;
    const array& known = *(*this)[input].known;
    dims numbers;
    for (index i = 0; i < known.size(); ++i) numbers.push_back(known.integer(i));
    return numbers;
}

std::vector<double> node::reals(index input) const {
    const array& known = *(*this)[input].known;
    std::vector<double> numbers;
    for (index i = 0; i < known.size(); ++i) numbers.push_back(known.real(i));
    return numbers;
}

index node::integer(const char* name, index otherwise) const {
    return has(name) ? attributes.at(name).integers.at(0) : otherwise;
}

dims node::integers(const char* name, const dims& otherwise) const {
    return has(name) ? attributes.at(name).integers : otherwise;
}

float node::real(const char* name, float otherwise) const {
    return has(name) ? static_cast<float>(attributes.at(name).reals.at(0)) : otherwise;
}

std::string node::text(const char* name, const char* otherwise) const {
    return has(name) ? attributes.at(name).text.value_or(otherwise) : otherwise;
}

index normal_axis(index axis, index rank) {
    require(axis >= -rank && axis < rank, "axis ", axis, " is out of range for rank ", rank);
    return axis < 0 ? axis + rank : axis;
}

dims normal_axes(dims axes, index rank) {
    for (index& axis : axes) axis = normal_axis(axis, rank);
    std::sort(axes.begin(), axes.end());
    require(std::adjacent_find(axes.begin(), axes.end()) == axes.end(), "axes ", braced(axes), " repeat");
    return axes;
}

dims checked(const dims& numbers, index count, index least, const char* what) {
    require_constant(numbers, what);
    require(std::ssize(numbers) == count, what, " has ", numbers.size(), " entries, not ", count);
    for (const index n : numbers)
        require(n >= least && n <= -any_sign, what, " has ", n, ", which is out of range");
    return numbers;
}

const std::map<std::string, operator_row>& operators() {
    static const std::map<std::string, operator_row> all = [] {
        std::map<std::string, operator_row> rows;
        for (const auto family :
             {activation_operators, arithmetic_operators, attention_operators, control_operators,
              convolution_operators, indexing_operators, matrix_operators, normalization_operators,
              pooling_operators, quantized_operators, recurrent_operators, reduction_operators,
              resize_operators, shape_operators, signal_operators, source_operators})
            for (const operator_row& row : family()) rows.emplace(row.name, row);
        return rows;
    }();
    return all;
}

}  // namespace importer
