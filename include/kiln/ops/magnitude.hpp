// Whether a value is sure to be finite and far from overflow, as most arithmetic on bytes is.
#pragma once

#include "kiln/ops/op_site.hpp"

namespace kiln::KILN_DETAIL {

/// Looks back through the operations that made a value, but not far: tracing cannot pause.
class magnitude_finder {
public:
    /// Numbers up to 2 to this power have finite differences, in f32 too.
    static constexpr int most_bits = 120;

    constexpr explicit magnitude_finder(const ir_store& store) : store_(store) {}

    /// No element of value `id` is NaN, or above 2 to this power. It is over `most_bits` if that is unknown.
    constexpr int bits_of(int id) {
        const element e = store_.type_of(id).element;
        if (!is_float(e)) return 8 * bytes_of(e);
        const int op = store_.values.items[id].op;
        if (op == none || is_half(e) || --visits_left_ < 0) return unknown;
        const int bits = bits_of_result(store_.operations.items[op]);
        // Never negative, so that no factor makes up for an unknown one.
        return bits > most_bits ? unknown : greater(bits, 0);
    }

private:
    static constexpr int unknown = 1 << 12;

    static constexpr int exponent_of(word w) { return static_cast<int>(magnitude_of(w) >> 52) - 1023; }
    static constexpr int greater(int a, int b) { return a > b ? a : b; }

    constexpr int bits_of_result(const operation_record& r) {
        using enum ir::opcode;
        const auto source = [&](int i) { return store_.operands.items[r.first_operand + i].source; };
        const auto bits_at = [&](int i) {
            return exponent_of(store_.attributes.items[r.first_attribute + i]) + 1;
        };
        switch (r.code) {
            case constant: return r.attributes == 1 ? bits_at(0) : unknown;
            case add:
            case subtract: return greater(bits_of(source(0)), bits_of(source(1))) + 1;
            case minimum:
            case maximum: return greater(bits_of(source(0)), bits_of(source(1)));
            case where: return greater(bits_of(source(1)), bits_of(source(2)));
            case multiply: return bits_of(source(0)) + bits_of(source(1));
            case divide: return bits_of(source(0)) + bits_of_reciprocal(source(1));
            case shift: return greater(bits_of(source(0)), bits_at(3));
            case negate:
            case abs:
            case cast:
            case materialize: return bits_of(source(0));
            default: return ir::is_view(r.code) ? bits_of(source(0)) : unknown;
        }
    }

    constexpr int bits_of_reciprocal(int id) const {
        const operation_record* const r = store_.made_by(id, ir::opcode::constant);
        if (r == nullptr || r->attributes != 1) return unknown;
        const int exponent = exponent_of(store_.attributes.items[r->first_attribute]);
        return exponent < -most_bits || exponent > most_bits ? unknown : -exponent;
    }

    const ir_store& store_;
    int visits_left_ = 128;
};

constexpr bool has_finite_differences(op_site& at, const value& x) {
    const int id = at.held_id_of(x);
    return magnitude_finder(at.store()).bits_of(id) <= magnitude_finder::most_bits;
}

}  // namespace kiln::KILN_DETAIL
