#include "formulas.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace importer {
namespace {

template <class T>
using formula_table = std::map<std::string_view, std::optional<T> (*)(T, T, T)>;

using maybe_real = std::optional<double>;
using maybe_integer = std::optional<index>;

/// Unsigned, so that arithmetic wraps.
std::uint64_t bits_of(index n) { return static_cast<std::uint64_t>(n); }

template <class T>
const formula_table<T>& choices() {
    using maybe = std::optional<T>;
    static const formula_table<T> table = {
        {"cast", [](T a, T, T) -> maybe { return a; }},
        {"==", [](T a, T b, T) -> maybe { return a == b; }},
        {"!=", [](T a, T b, T) -> maybe { return a != b; }},
        {"<", [](T a, T b, T) -> maybe { return a < b; }},
        {"<=", [](T a, T b, T) -> maybe { return a <= b; }},
        {">", [](T a, T b, T) -> maybe { return a > b; }},
        {">=", [](T a, T b, T) -> maybe { return a >= b; }},
        {"sign", [](T a, T, T) -> maybe { return a == 0 ? a : (a < 0 ? -1 : 1); }},
        {"relu", [](T a, T, T) -> maybe { return std::max<T>(0, a); }},
        {"maximum", [](T a, T b, T) -> maybe { return std::max(a, b); }},
        {"minimum", [](T a, T b, T) -> maybe { return std::min(a, b); }},
        {"clip", [](T a, T low, T high) -> maybe { return std::min(std::max(a, low), high); }},
        {"where", [](T condition, T a, T b) -> maybe { return condition != 0 ? a : b; }},
    };
    return table;
}

maybe_real real_remainder(double a, double b, double) {
    const double rest = std::fmod(a, b);
    return std::copysign(rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest, b);
}

const formula_table<double> real_arithmetic = {
    {"+", [](double a, double b, double) -> maybe_real { return a + b; }},
    {"-", [](double a, double b, double) -> maybe_real { return a - b; }},
    {"*", [](double a, double b, double) -> maybe_real { return a * b; }},
    {"/", [](double a, double b, double) -> maybe_real { return a / b; }},
    {"%", real_remainder},
    {"negate", [](double a, double, double) -> maybe_real { return -a; }},
    {"abs", [](double a, double, double) -> maybe_real { return std::abs(a); }},
    {"floor", [](double a, double, double) -> maybe_real { return std::floor(a); }},
    {"ceil", [](double a, double, double) -> maybe_real { return std::ceil(a); }},
    {"round", [](double a, double, double) -> maybe_real { return std::nearbyint(a); }},
    {"sqrt", [](double a, double, double) -> maybe_real { return std::sqrt(a); }},
    {"exp", [](double a, double, double) -> maybe_real { return std::exp(a); }},
    {"log", [](double a, double, double) -> maybe_real { return std::log(a); }},
    {"pow", [](double a, double b, double) -> maybe_real { return std::pow(a, b); }},
};

maybe_integer floored_quotient(index a, index b, index) {
    if (b == 0) return std::nullopt;
    if (b == -1) return -bits_of(a);
    return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

maybe_integer floored_remainder(index a, index b, index) {
    const maybe_integer quotient = floored_quotient(a, b, 0);
    return quotient ? maybe_integer(bits_of(a) - bits_of(*quotient) * bits_of(b)) : std::nullopt;
}

maybe_integer integer_power(index base, index exponent, index) {
    if (exponent < 0) return std::nullopt;
    std::uint64_t power = 1;
    for (std::uint64_t square = bits_of(base); exponent > 0; exponent /= 2, square *= square)
        if (exponent % 2 != 0) power *= square;
    return power;
}

const formula_table<index> integer_arithmetic = {
    {"+", [](index a, index b, index) -> maybe_integer { return bits_of(a) + bits_of(b); }},
    {"-", [](index a, index b, index) -> maybe_integer { return bits_of(a) - bits_of(b); }},
    {"*", [](index a, index b, index) -> maybe_integer { return bits_of(a) * bits_of(b); }},
    {"floor_divide", floored_quotient},
    {"%", floored_remainder},
    {"pow", integer_power},
    {"negate", [](index a, index, index) -> maybe_integer { return -bits_of(a); }},
    {"abs", [](index a, index, index) -> maybe_integer { return a < 0 ? -bits_of(a) : bits_of(a); }},
    {"&", [](index a, index b, index) -> maybe_integer { return a & b; }},
    {"|", [](index a, index b, index) -> maybe_integer { return a | b; }},
    {"^", [](index a, index b, index) -> maybe_integer { return a ^ b; }},
    {"!", [](index a, index, index) -> maybe_integer { return a == 0; }},
    {"<<", [](index a, index b, index) -> maybe_integer { return bits_of(b) < 64 ? bits_of(a) << b : 0; }},
    {">>",
     [](index a, index b, index) -> maybe_integer { return a >> std::min<std::uint64_t>(bits_of(b), 63); }},
};

template <class T>
std::optional<T> evaluate_with(const formula_table<T>& arithmetic, std::string_view function,
                               const std::array<T, 3>& x) {
    for (const formula_table<T>* table : {&arithmetic, &choices<T>()})
        if (const auto found = table->find(function); found != table->end())
            return found->second(x[0], x[1], x[2]);
    return std::nullopt;
}

/// A double holds the product of two such numbers, so nothing is lost on the way to a longer product.
bool is_ordinary(double x) { return x == 0 || (std::abs(x) > 0x1p-500 && std::abs(x) < 0x1p500); }

}  // namespace

std::optional<double> evaluate(std::string_view function, const std::array<double, 3>& operands) {
    if (!std::all_of(operands.begin(), operands.end(), is_ordinary)) return std::nullopt;
    return evaluate_with(real_arithmetic, function, operands);
}

std::optional<index> evaluate(std::string_view function, const std::array<index, 3>& operands) {
    return evaluate_with(integer_arithmetic, function, operands);
}

}  // namespace importer
