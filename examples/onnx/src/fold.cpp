#include "fold.hpp"

#include <cmath>

namespace importer {
namespace {

using formula = double (*)(const double*);

const std::map<std::string, formula> formulas = {
    {"Add", [](const double* x) { return x[0] + x[1]; }},
    {"Sub", [](const double* x) { return x[0] - x[1]; }},
    {"Mul", [](const double* x) { return x[0] * x[1]; }},
    {"Div", [](const double* x) { return x[0] / x[1]; }},
    {"Neg", [](const double* x) { return -x[0]; }},
    {"Floor", [](const double* x) { return std::floor(x[0]); }},
    {"Ceil", [](const double* x) { return std::ceil(x[0]); }},
    {"Sqrt", [](const double* x) { return std::sqrt(x[0]); }},
    {"Cast", [](const double* x) { return x[0]; }},
    {"Equal", [](const double* x) { return x[0] == x[1] ? 1.0 : 0.0; }},
    {"Less", [](const double* x) { return x[0] < x[1] ? 1.0 : 0.0; }},
    {"Greater", [](const double* x) { return x[0] > x[1] ? 1.0 : 0.0; }},
    {"Where", [](const double* x) { return x[0] != 0 ? x[1] : x[2]; }},
};

/// Below this a double computes integers exactly, quotients too, and every foldable type holds them.
bool is_modest(double x) { return std::abs(x) < 0x1p31; }

bool is_foldable(element type) {
    return type == element::i32 || type == element::i64 || type == element::f32 || type == element::f64 ||
           type == element::boolean;
}

}  // namespace

term fold(const std::string& op, const node& n, const term& result) {
    const auto found = formulas.find(op);
    if (found == formulas.end() || result.known || result.size() > small_constant ||
        !is_foldable(result.type) || n.has("axis"))
        return result;
    std::vector<term> operands = n.all_inputs();
    for (term& x : operands) {
        if (!x.known) return result;
        x = broadcast_to(x, result.shape);
    }

    array numbers{result.type, result.shape, {}};
    for (index i = 0; i < result.size(); ++i) {
        double at[3] = {};
        for (std::size_t k = 0; k < operands.size(); ++k) {
            at[k] = operands[k].known->real(i);
            if (!is_modest(at[k])) return result;
        }
        const double x = found->second(at);
        if (!is_modest(x)) return result;
        if (is_float(result.type)) {
            numbers.push_real(x);
        } else {
            numbers.push_bits(result.type == element::boolean ? x != 0 : static_cast<index>(x));
        }
    }
    return n.home.constant(std::move(numbers), n.output_names[0]);
}

}  // namespace importer
