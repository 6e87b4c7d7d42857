// What the rules of derivatives write with. They are all templates, so that a file with no gradient only
// parses them.
#pragma once

#include "kiln/ir/border.hpp"
#include "kiln/passes/fold_constants.hpp"

namespace kiln::KILN_DETAIL {

/// The derivatives of f16 and bf16 are f32.
constexpr ir::type derivative_type(ir::value v) {
    return with_element(v.type(), is_half(v.element()) ? element::f32 : v.element());
}

/// Adds operations before another. A null value stands for zeros.
template <class = void>
class formula_writer {
public:
    constexpr explicit formula_writer(ir::operation before, int first_own = 0)
        : store(store_of(before)),
          block_(before.parent_block().id()),
          next_(before.id()),
          first_own_(first_own) {}

    /// Whether it was written for the present request. No other value may be bypassed, since a later request
    /// may be for a derivative in it.
    constexpr bool is_own(ir::value v) const { return v.id() >= first_own_; }

    constexpr ir::value make(ir::opcode code, items_of<ir::value> operands, const ir::type& t,
                             items_of<index> attributes = {}) {
        return make_typed(code, operands, store.type_id(t), attributes);
    }

    /// A pointwise operation. Its operands broadcast.
    constexpr ir::value operator()(ir::opcode code, items_of<ir::value> operands,
                                   items_of<index> marks = {}) {
        int id = store.values.items[operands.items[operands.count - 1].id()].type;
        for (int i = 0; i + 1 < operands.count; ++i)
            if (const int own = store.values.items[operands.items[i].id()].type;
                own != id && store.types.items[own].rank > 0)
                id = store.type_id(common_shape(store.types.items[id], store.types.items[own]));
        if (ir::is_predicate(code)) id = store.type_id(with_element(store.types.items[id], element::boolean));
        return make_typed(code, operands, id, marks);
    }

    /// A copy of `op` that reads `map(source)`.
    template <class Map>
    constexpr ir::value copy(ir::operation op, const Map& map) {
        const operation_record r = store.operations.items[op.id()];
        sources_.clear();
        for (int i = 0; i < r.operands; ++i)
            sources_.push_back(map(store.operands.items[r.first_operand + i].source));
        const int made = store.insert(r.code, block_, next_);
        for (int i = 0; i < r.operands; ++i) store.add_operand(made, sources_.items[i]);
        for (int i = 0; i < r.attributes; ++i)
            store.add_attribute(made, store.attributes.items[r.first_attribute + i]);
        return {&store, store.add_result(made, store.values.items[r.first_result].type)};
    }

    /// With the element of `a`.
    constexpr ir::type common_shape(ir::type a, const ir::type& b) {
        while (a.rank < b.rank) a = with_new_axis(a, 0, 1);
        for (int axis = 0; axis < b.rank; ++axis) {
            index& own = a.extents[axis + a.rank - b.rank];
            if (own != b.extents[axis]) own = store.algebra().broadcast(own, b.extents[axis]);
        }
        return a;
    }

    constexpr ir::value number(element e, double x) {
        const word bits = is_float(e) ? round_to(e, word_of(x)) : static_cast<word>(x);
        const int slot = (e == element::f64 ? 2 : 0) + (bits != 0 ? 1 : 0);
        const bool is_common = is_float(e) && (x == 0 || x == 1);
        if (is_common && common_[slot]) return common_[slot];
        const ir::value made = make(ir::opcode::constant, {}, e, {bits});
        if (is_common) common_[slot] = made;
        return made;
    }
    constexpr ir::value size(index n) {
        return make(ir::is_constant(n) ? ir::opcode::constant : ir::opcode::size, {}, element::i64, {n});
    }
    static constexpr bool is_number(ir::value v, double x) {
        const folded known = scalar_constant(v);
        return known.is_known && known.bits == word_of(x);
    }

    /// `v`, or zeros, in the shape of `t`.
    constexpr ir::value spread(ir::value v, const ir::type& t) {
        if (!v) v = number(t.element, 0);
        if (store.type_of(v.id()).same_shape(t)) return v;
        return make(ir::opcode::broadcast, {v}, with_element(t, v.element()));
    }
    constexpr ir::value convert(ir::value v, element e) {
        return v.element() == e ? v : make(ir::opcode::cast, {v}, with_element(v.type(), e));
    }
    constexpr ir::value add(ir::value a, ir::value b) {
        if (!a || !b) return a ? a : b;
        if (const ir::operation negated = made_by(b, ir::opcode::negate); negated && is_own(b))
            return (*this)(ir::opcode::subtract, {a, negated.source(0)});
        return (*this)(ir::opcode::add, {a, b});
    }
    constexpr ir::value only_where(ir::value condition, ir::value v) {
        return (*this)(ir::opcode::where, {condition, v, number(v.element(), 0)});
    }
    /// Keeps the axes.
    constexpr ir::value sum(ir::value v, axis_set axes) {
        ir::type t = v.type();
        for (int axis = 0; axis < t.rank; ++axis)
            if (has_axis(axes, axis)) t.extents[axis] = 1;
        return axes == 0 ? v : make(ir::opcode::sum, {v}, t, {axes});
    }

    constexpr index extent(ir::value v, int axis) const { return store.type_of(v.id()).extents[axis]; }
    constexpr ir::value slice(ir::value v, int axis, index start, index count, index step = 1) {
        return make(ir::opcode::slice, {v}, with_extent(v.type(), axis, count), {axis, start, step});
    }
    constexpr ir::value flip(ir::value v, int axis) {
        return slice(v, axis, store.algebra().add(extent(v, axis), -1), extent(v, axis), -1);
    }
    constexpr ir::value select(ir::value v, int axis, index i) {
        return make(ir::opcode::select, {v}, without_axis(v.type(), axis), {axis, i});
    }
    constexpr ir::value expand(ir::value v, int axis) {
        return make(ir::opcode::expand_dims, {v}, with_new_axis(v.type(), axis, 1), {axis});
    }
    constexpr ir::value shift(ir::value v, int axis, index offset, index count,
                              ir::border_mode mode = ir::border_mode::constant) {
        if (offset == 0 && count == extent(v, axis)) return v;
        return make(ir::opcode::shift, {v}, with_extent(v.type(), axis, count),
                    {axis, offset, static_cast<index>(mode), 0});
    }
    constexpr ir::value reshape(ir::value v, const ir::type& t) {
        return v.type().same_shape(t) ? v : make(ir::opcode::reshape, {v}, with_element(t, v.element()));
    }
    constexpr ir::value flatten(ir::value v) {
        index count = 1;
        for (int axis = 0; axis < v.rank(); ++axis) count = store.algebra().multiply(count, extent(v, axis));
        return reshape(v, {v.element(), {count}});
    }
    /// The indices along one axis of a `t`, which broadcast to it.
    constexpr ir::value positions(const ir::type& t, int axis) {
        ir::value all = make(ir::opcode::arange, {}, {element::i64, {t.extents[axis]}});
        while (all.rank() < t.rank - axis) all = expand(all, 1);
        return all;
    }
    /// `v` at one index of an axis of a `t`, and zeros at the others.
    constexpr ir::value only_at(ir::value i, const ir::type& t, int axis, ir::value v) {
        return only_where((*this)(ir::opcode::equal, {positions(t, axis), i}), v);
    }

    /// Whether every call that passes its checks finds two sizes equal.
    constexpr bool are_equal(index a, index b) const {
        for (int i = 0; i < store.checks.count && a != b; ++i)
            if (const size_check& c = store.checks.items[i];
                c.test == relation::equal && ((c.a == a && c.b == b) || (c.a == b && c.b == a)))
                return true;
        return a == b;
    }
    /// `v` with the extents of `t`, which a check makes equal to its own.
    constexpr ir::value respell(ir::value v, const ir::type& t) {
        for (int axis = 0; axis < t.rank; ++axis)
            if (extent(v, axis) != t.extents[axis]) v = slice(v, axis, 0, t.extents[axis]);
        return v;
    }

    ir_store& store;

private:
    constexpr ir::value make_typed(ir::opcode code, items_of<ir::value> operands, int type,
                                   items_of<index> attributes) {
        const int op = store.insert(code, block_, next_);
        for (int i = 0; i < operands.count; ++i) store.add_operand(op, operands.items[i].id());
        for (int i = 0; i < attributes.count; ++i) store.add_attribute(op, attributes.items[i]);
        return {&store, store.add_result(op, type)};
    }

    int block_, next_, first_own_;
    ir::value common_[4];  // 0 and 1, as f32 and as f64
    list<int> sources_;
};

}  // namespace kiln::KILN_DETAIL
