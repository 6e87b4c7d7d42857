// The instructions by which one step of a loop adds its terms to the values that it carries.
#pragma once

#include "kiln/schedule/program.hpp"

namespace kiln::KILN_DETAIL {

class total_carrier {
public:
    /// The stage's carried values are the program's last.
    constexpr total_carrier(program& p, stage& s, list<instruction>& code)
        : program_(p), stage_(s), code_(code) {}

    /// `operand` takes the total. If `fuses`, a term that is a product is not rounded first.
    constexpr void reduce(ir::opcode reduction, int term, int operand, bool fuses) {
        const instruction product = code_[term];
        const ir::opcode merge = step_of(reduction);
        const int total = start({merge, product.type, first_of(reduction, product.type), operand});
        if (fuses && merge == ir::opcode::add && is_float(product.type) &&
            product.kind == instruction_kind::compute && product.code == ir::opcode::multiply)
            carry(total,
                  compute(ir::opcode::fma, product.type, product.sources[0], product.sources[1], total));
        else
            carry(total, compute(merge, product.type, total, term));
    }

    /// Carries an extreme and its position, which `operand` takes. A lane meets its terms in order, so only a
    /// better one replaces it: one that is beyond it, or the first NaN.
    constexpr void rank(ir::opcode reduction, int term, int position, int operand) {
        using enum ir::opcode;
        const element e = code_[term].type;
        const int number = stage_.carried;
        const int best = start({step_of(reduction), e, first_of(reduction, e), none});
        const int where_best = start({minimum, element::i64, 0, operand, number});
        int stays = reduction == amax ? test(less_equal, term, best) : test(less_equal, best, term);
        if (is_float(e)) stays = compute(bit_or, element::boolean, stays, test(isnan, best));
        carry(best, compute(where, e, stays, best, term));
        carry(where_best, compute(where, element::i64, stays, where_best, position));
    }

    /// Returns the running sum. Floats are totalled as doubles, so the error does not grow with the length.
    constexpr int scan(int term) {
        const element e = code_[term].type, wide = is_float(e) ? element::f64 : e;
        // -0 is the one number that leaves both zeros as they are.
        const int total = start({ir::opcode::add, wide, is_float(e) ? std::uint64_t{1} << 63 : 0});
        const int sum = compute(ir::opcode::add, wide, total, converted(term, wide));
        carry(total, sum);
        if (stage_.sums_areas()) return compute(ir::opcode::add, e, sum, start({ir::opcode::add, e}));
        return converted(sum, e);
    }

    /// Returns the instruction that reads it.
    constexpr int start(const carried_value& value) {
        program_.carried.push_back(value);
        return code_.push_back(
            {.kind = instruction_kind::carried, .type = value.type, .operand = stage_.carried++});
    }

    constexpr void carry(int total, int next, instruction_kind kind = instruction_kind::carry) {
        const element e = code_[total].type;
        code_.push_back({.kind = kind,
                         .type = e,
                         .source_type = e,
                         .sources = {next, none, none},
                         .operand = code_[total].operand});
    }

    constexpr void go_on(int condition) {
        code_.push_back({.kind = instruction_kind::go_on,
                         .type = element::boolean,
                         .source_type = element::boolean,
                         .sources = {condition, none, none}});
    }

    constexpr int converted(int value, element to) {
        return code_[value].type == to ? value : compute(ir::opcode::cast, to, value);
    }

private:
    static constexpr std::uint64_t first_of(ir::opcode reduction, element e) {
        return bytes_in_memory(e, identity_of(reduction, e));
    }

    constexpr int compute(ir::opcode code, element type, int a, int b = none, int c = none) {
        return code_.push_back(
            {.code = code, .type = type, .source_type = code_[b == none ? a : b].type, .sources = {a, b, c}});
    }

    constexpr int test(ir::opcode code, int a, int b = none) { return compute(code, element::boolean, a, b); }

    program& program_;
    stage& stage_;
    list<instruction>& code_;
};

}  // namespace kiln::KILN_DETAIL
