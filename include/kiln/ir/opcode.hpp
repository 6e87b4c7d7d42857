#pragma once

#include <cstdint>

#include "kiln/util/abi.hpp"

// clang-format off
// A row is: name, operands, rough cost in vector instructions. The name is also that of the function in
// simd/. The second table's rows are float functions that a body calls and libm has under the same name.
#define KILN_PRIMITIVES(X) \
    X(add, 2, 1) X(subtract, 2, 1) X(multiply, 2, 1) X(divide, 2, 8) X(floor_divide, 2, 20) X(remainder, 2, 20) \
    X(negate, 1, 1) X(abs, 1, 1) X(sign, 1, 4) X(minimum, 2, 2) X(maximum, 2, 2) X(fma, 3, 1) \
    X(bit_and, 2, 1) X(bit_or, 2, 1) X(bit_xor, 2, 1) X(bit_not, 1, 1) X(shift_left, 2, 1) X(shift_right, 2, 1) \
    X(bitwise_count, 1, 4) X(multiply_low_halves, 2, 1) \
    X(equal, 2, 1) X(not_equal, 2, 1) X(less, 2, 1) X(less_equal, 2, 1) X(isnan, 1, 1) X(isinf, 1, 2) \
    X(where, 3, 1) X(floor, 1, 1) X(ceil, 1, 1) X(round, 1, 1) X(trunc, 1, 1) \
    X(multiply_significands, 2, 5) X(times_power_of_two, 2, 7) X(rsqrt, 1, 18) X(pow, 2, 60) \
    X(atan2, 2, 50) X(hypot, 2, 35)

#define KILN_FLOAT_FUNCTIONS(X) \
    X(sqrt, 1, 10) X(exp, 1, 16) X(expm1, 1, 20) X(log, 1, 22) X(log1p, 1, 28) X(sin, 1, 24) X(cos, 1, 24) \
    X(tan, 1, 32) X(tanh, 1, 24) X(erf, 1, 24) X(erfc, 1, 40) X(asin, 1, 40) X(acos, 1, 40) X(atan, 1, 45) \
    X(sinh, 1, 45) X(cosh, 1, 40) X(asinh, 1, 70) X(acosh, 1, 70) X(atanh, 1, 55) \
    X(exp2, 1, 16) X(log2, 1, 24) X(log10, 1, 30) X(cbrt, 1, 50)

namespace kiln::ir {

/// docs/ir.md gives each operation's operands and attributes.
enum class opcode : std::uint8_t {
#define KILN_ROW(name, operands, cost) name,
    KILN_PRIMITIVES(KILN_ROW) KILN_FLOAT_FUNCTIONS(KILN_ROW)
#undef KILN_ROW
    cast, saturate,
    constant, size, arange,
    transpose, slice, select, expand_dims, broadcast, shift, repeat, take, windows, reshape,
    sum, prod, amax, amin, prod_significands,
    cumsum, concat, materialize, resolve_index,
    sort, argsort, scatter, foreign,
    loop_item, loop_stack, loop_result,
    vjp, jvp, derivative,
    variable, call, loop_index, loop_state, loop_end, check_index, sweep, custom, ret
};

/// The one attribute that a pointwise operation may have.
enum class mark : std::uint8_t {
    accepts_f32,  ///< Its f64 operands may be computed in f32: see `settle_open_floats`.
    unfused,      ///< No product is fused into this sum or difference.
    // The rest bear only on derivatives, and folding removes them.
    holds_second,     ///< None passes through the second operand. A `where` has that of its third.
    flat_at_tie,      ///< This maximum has slope 0 where its operands are equal.
    joins_terms,      ///< The first operand is an extreme of further terms, and ties count them all.
    first_zero_wins,  ///< This product is 0 where its first factor is, whatever the other.
    either_zero_wins  ///< The same for both factors.
};

/// The second attribute of a `vjp` or a `jvp`.
enum class request_kind : std::uint8_t {
    plain,
    masked,  ///< A `where` may have put zeros in the seeds.
    lost     ///< An input was folded or copied while tracing, so its uses are not known.
};

}  // namespace kiln::ir

namespace kiln::KILN_DETAIL {

struct opcode_row {
    const char* name;
    int operands;  // -1: any number
    int cost;
};

inline constexpr opcode_row opcode_rows[] = {
#define KILN_ROW(name, operands, cost) {#name, operands, cost},
    KILN_PRIMITIVES(KILN_ROW) KILN_FLOAT_FUNCTIONS(KILN_ROW)
#undef KILN_ROW
    {"cast", 1, 1}, {"saturate", 1, 3},
    {"constant", 0, 0}, {"size", 0, 0}, {"arange", 0, 8},
    {"transpose", 1, 0}, {"slice", 1, 0}, {"select", 1, 0}, {"expand_dims", 1, 0}, {"broadcast", 1, 0},
    {"shift", 1, 0}, {"repeat", 1, 0}, {"take", 2, 0}, {"windows", 1, 0}, {"reshape", 1, 0},
    {"sum", 1, 1}, {"prod", 1, 1}, {"amax", 1, 2}, {"amin", 1, 2}, {"prod_significands", 1, 5},
    {"cumsum", 1, 1}, {"concat", -1, 0}, {"materialize", 1, 0}, {"resolve_index", 1, 0},
    {"sort", 1, 0}, {"argsort", 1, 0}, {"scatter", 3, 0}, {"foreign", -1, 0},
    {"loop_item", 2, 0}, {"loop_stack", 2, 0}, {"loop_result", 2, 0},
    {"vjp", -1, 0}, {"jvp", -1, 0}, {"derivative", 2, 0},
    {"variable", 0, 0}, {"call", -1, 0}, {"loop_index", 0, 0}, {"loop_state", 2, 0}, {"loop_end", -1, 0},
    {"check_index", 1, 0}, {"sweep", -1, 0}, {"custom", -1, 0}, {"return", -1, 0}};
// clang-format on
static_assert(sizeof(opcode_rows) / sizeof(opcode_row) == static_cast<int>(ir::opcode::ret) + 1);

constexpr const opcode_row& row_of(ir::opcode code) { return opcode_rows[static_cast<int>(code)]; }

}  // namespace kiln::KILN_DETAIL

namespace kiln::ir {

constexpr const char* name_of(opcode code) { return detail::row_of(code).name; }

/// Each element of the result depends on the same element of each operand, after broadcasting.
constexpr bool is_pointwise(opcode code) { return code <= opcode::saturate; }

/// The result is the first operand under another index map: nothing is computed.
constexpr bool is_view(opcode code) { return code >= opcode::transpose && code <= opcode::reshape; }

constexpr bool multiplies_terms(opcode code) {
    return code == opcode::prod || code == opcode::prod_significands;
}
constexpr bool is_reduction(opcode code) { return code >= opcode::sum && code <= opcode::prod_significands; }

/// Its elements come from code of its own, and not from a loop of instructions.
constexpr bool is_routine(opcode code) { return code >= opcode::sort && code <= opcode::foreign; }

/// Gives bool, whatever its operands are.
constexpr bool is_predicate(opcode code) { return code >= opcode::equal && code <= opcode::isinf; }

/// The first two operands may change places.
constexpr bool is_commutative(opcode code) {
    return code == opcode::add || code == opcode::multiply || code == opcode::fma ||
           (code >= opcode::bit_and && code <= opcode::bit_xor) || code == opcode::equal ||
           code == opcode::not_equal;
}

}  // namespace kiln::ir
