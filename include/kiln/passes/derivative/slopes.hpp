// The table of slopes: how much the result of elementwise work or a reduction changes with each operand. Both
// directions of differentiation read it.
#pragma once

#include "kiln/passes/derivative/writer.hpp"

namespace kiln::KILN_DETAIL {

/// A value with operators, so that a row of the table reads as its formula.
template <class Writer>
struct term {
    Writer* w;
    ir::value v;

    constexpr term of(double x) const { return {w, w->number(v.element(), x)}; }
    constexpr term operator()(ir::opcode code) const { return {w, (*w)(code, {v})}; }
    constexpr term operator()(ir::opcode code, term b) const { return {w, (*w)(code, {v, b.v})}; }
    constexpr term operator+(term b) const { return (*this)(ir::opcode::add, b); }
    constexpr term operator-(term b) const { return (*this)(ir::opcode::subtract, b); }
    constexpr term operator*(term b) const { return (*this)(ir::opcode::multiply, b); }
    constexpr term operator/(term b) const { return (*this)(ir::opcode::divide, b); }
    constexpr term operator-() const { return (*this)(ir::opcode::negate); }
    constexpr term is(double x) const { return (*this)(ir::opcode::equal, of(x)); }
    constexpr term then(term a, term b) const { return {w, (*w)(ir::opcode::where, {v, a.v, b.v})}; }
};

/// The slope of `y = code(x)`.
template <class Term>
constexpr Term unary_slope(ir::opcode code, Term x, Term y) {
    using enum ir::opcode;
    constexpr double ln2 = 0.69314718055994530942, ln10 = 2.30258509299404568402,
                     bell = 1.12837916709551257390;  // 2 / sqrt(pi)
    const Term one = x.of(1);
    switch (code) {
        case negate: return x.of(-1);
        case abs: return x(sign);
        case sqrt: return x.of(0.5) / y;
        case rsqrt: return x.of(-0.5) * y / x;
        case cbrt: return x.of(1.0 / 3) / (y * y);
        case exp: return y;
        case exp2: return y * x.of(ln2);
        case expm1: return x(exp);
        case log: return one / x;
        case log2: return x.of(1 / ln2) / x;
        case log10: return x.of(1 / ln10) / x;
        case log1p: return one / (one + x);
        case sin: return x(cos);
        case cos: return -x(sin);
        case tan: return one + y * y;
        case asin: return ((one - x) * (one + x))(rsqrt);
        case acos: return -((one - x) * (one + x))(rsqrt);
        case atan: return one / (one + x * x);
        case sinh: return x(cosh);
        case cosh: return x(sinh);
        case tanh: return (one - y) * (one + y);
        case asinh: return one / x(hypot, one);
        case acosh: return (x - one)(rsqrt) * (x + one)(rsqrt);
        case atanh: return one / ((one - x) * (one + x));
        case erf: return (-(x * x))(exp)*x.of(bell);
        case erfc: return (-(x * x))(exp)*x.of(-bell);
        default: return {};
    }
}

/// The slope of `y = code(a, b)` in `a` if `is_first`, and else in `b`.
template <class Term>
constexpr Term binary_slope(ir::opcode code, bool is_first, Term a, Term b, Term y) {
    using enum ir::opcode;
    const Term one = a.of(1);
    switch (code) {
        case add: return one;
        case subtract: return is_first ? one : a.of(-1);
        case multiply:
        case fma: return is_first ? b : a;
        case divide: return is_first ? one / b : y * -(one / b);
        case remainder: return is_first ? one : -a(floor_divide, b);
        case hypot: return (is_first ? a : b) / y.is(0).then(one, y);
        case atan2: {
            const Term radius = a(hypot, b);
            return (is_first ? b : -a) / radius / radius;
        }
        case pow:
            if (!is_first) return y * a.is(0).then(one, a)(log);
            // The exponent is never -1 where the factor is 0.
            return b * a(pow, b.is(0)(bit_and, a.is(0)).then(one, b - one));
        default: return {};
    }
}

/// `factor` where `condition` holds, and 0 elsewhere. A null factor is 1, and a null condition always holds.
struct slope {
    ir::value input, factor = {}, condition = {};
    bool is_doubled = false;
};

/// Whether a change in operand `i` can reach the result.
constexpr bool carries_derivative(const ir_store& store, int op, int i) {
    using enum ir::opcode;
    const operation_record& r = store.operations.items[op];
    return r.results > 0 && is_float(store.type_of(r.first_result).element) &&
           is_float(store.type_of(store.operands.items[r.first_operand + i].source).element) &&
           (r.code < floor || r.code > trunc) && r.code != sign && r.code != floor_divide &&
           !(i == 1 && store.has_mark(op, ir::mark::holds_second));
}

/// Terms that tie share the slope equally.
template <class Writer>
constexpr list<slope> extreme_slopes(Writer& w, ir::operation op) {
    using enum ir::opcode;
    const term<Writer> y{&w, op.result()}, a{&w, op.source(0)}, b{&w, op.source(1)};
    if (w.store.has_mark(op.id(), ir::mark::flat_at_tie)) return {{a.v, {}, b(less, a).v}};
    if (!w.store.has_mark(op.id(), ir::mark::joins_terms)) {
        const ir::value share = a(equal, b).then(y.of(0.5), y.of(1)).v;
        return {{a.v, share, a(equal, y).v}, {b.v, share, b(equal, y).v}};
    }
    list<slope> all;
    for (; w.store.has_mark(op.id(), ir::mark::joins_terms); op = op.source(0).defining_op())
        all.push_back({op.source(1)});
    all.push_back({op.source(1)}), all.push_back({op.source(0)});
    ir::value count;
    for (slope& each : all)
        count = w.add(count, w.convert(each.condition = w(equal, {each.input, y.v}), y.v.element()));
    const ir::value share = w(divide, {y.of(1).v, count});
    for (slope& each : all) each.factor = share;
    return all;
}

template <class Writer>
constexpr list<slope> choice_slopes(Writer& w, ir::operation op) {
    if (w.store.has_mark(op.id(), ir::mark::holds_second)) return {{op.source(2)}};
    return {{op.source(1), {}, op.source(0)}, {op.source(2), {}, w(ir::opcode::bit_not, {op.source(0)})}};
}

/// Of a pointwise operation, in the inputs that are `wanted`, and perhaps in others.
template <class Writer, class Wanted>
constexpr list<slope> pointwise_slopes(Writer& w, ir::operation op, const Wanted& wanted) {
    using enum ir::opcode;
    const ir::opcode code = op.code();
    if (code == minimum || code == maximum) return extreme_slopes(w, op);
    if (code == where) return choice_slopes(w, op);
    const term<Writer> y{&w, op.result()}, a{&w, op.source(0)};
    if ((code == multiply && a.v == op.source(1)) || (code == pow && w.is_number(op.source(1), 2)))
        return {{a.v, a.v, {}, true}};
    list<slope> all;
    for (int i = 0, count = op.operand_count(); i < count; ++i) {
        if (!wanted(op.source(i)) || !carries_derivative(w.store, op.id(), i)) continue;
        all.push_back({op.source(i)});
        if (code >= cast || i == 2) continue;
        all.back().factor =
            (count == 1 ? unary_slope(code, a, y) : binary_slope(code, i == 0, a, {&w, op.source(1)}, y)).v;
        if (!all.back().factor) w.store.report(join("gradient: ", op.name(), " has no derivative").view());
    }
    return all;
}

/// A reduction's result or its derivative, with the reduced axes as extents of 1.
template <class Writer>
constexpr ir::value with_reduced_axes(Writer& w, ir::operation op, ir::value v) {
    for (int axis = 0, rank = op.source(0).rank(); v.rank() > 0 && v.rank() < rank; ++axis)
        if (has_axis(op.attribute(0), axis)) v = w.expand(v, axis);
    return v;
}

template <class Writer>
constexpr slope reduction_slope(Writer& w, ir::operation op) {
    using enum ir::opcode;
    const term<Writer> x{&w, op.source(0)}, one = x.of(1), zero = x.of(0);
    if (op.code() == sum) return {x.v};
    const auto axes = static_cast<axis_set>(op.attribute(0));
    const auto total = [&](term<Writer> terms) { return term<Writer>{&w, w.sum(terms.v, axes)}; };
    if (op.code() != prod) {
        const term<Writer> hit = x(equal, {&w, with_reduced_axes(w, op, op.result())});
        return {x.v, (one / total(hit.then(one, zero))).v, hit.v};
    }
    // The product of the others. One zero among them stays in the formula, for the second derivative.
    const term<Writer> is_zero = x.is(0), count = is_zero.then(one, zero), zeros = is_zero.then(x, zero),
                       others = total(count) - count, rest = is_zero.then(one, x);
    const ir::value product = w.make(prod, {rest.v}, op.result().type(), {axes});
    const term<Writer> quotient = term<Writer>{&w, with_reduced_axes(w, op, product)} / rest;
    return {x.v, (quotient * others.is(0).then(one, total(zeros) - zeros)).v, others(less, x.of(2)).v};
}

/// Which factors of a product make it 0 by being 0, even if the other is infinite or NaN.
enum class guard : std::uint8_t { neither, first, both };

/// Scalars are multiplied together and stand second, so that a stencil can read the tensor as it is.
template <class Writer>
constexpr ir::value scaled(Writer& w, ir::value a, ir::value b) {
    using enum ir::opcode;
    if (a.rank() == 0 && b.rank() > 0) return scaled(w, b, a);
    if (const ir::operation inner = made_by(a, multiply);
        inner && w.is_own(a) && a.rank() > 0 && b.rank() == 0 && inner.source(1).rank() == 0 &&
        inner.attribute_count() == 0 && made_by(b, constant) && is_moderate(scalar_constant(b).bits))
        return w(multiply, {inner.source(0), w(multiply, {inner.source(1), b})});
    return w(multiply, {a, b});
}

template <class Writer>
constexpr ir::value times_slope(Writer& w, ir::value change, const slope& s, guard kind) {
    using enum ir::opcode;
    if (s.factor && (s.is_doubled || !w.is_number(s.factor, 1))) {
        const folded known = scalar_constant(s.factor);
        if (const ir::operation wide = made_by(change, broadcast);
            wide && w.is_own(change) &&
            w.common_shape(wide.source(0).type(), s.factor.type()) == change.type())
            change = wide.source(0);
        if (s.is_doubled) change = w(add, {change, change});
        const ir::mark rule = kind == guard::first ? ir::mark::first_zero_wins : ir::mark::either_zero_wins;
        if (known.is_known && known.bits == word_of(-1.0))
            change = w(negate, {change});
        else if (w.is_number(change, 1))
            change = s.factor;
        else if (kind == guard::neither || (known.is_known && magnitude_of(known.bits) < infinity_word))
            change = scaled(w, change, s.factor);
        else
            change = w(multiply, {change, s.factor}, {static_cast<index>(rule)});
    }
    return s.condition ? w.only_where(s.condition, change) : change;
}

constexpr bool is_guarded(const ir_store& store, int op) {
    return store.has_mark(op, ir::mark::first_zero_wins) || store.has_mark(op, ir::mark::either_zero_wins);
}

/// Only once nothing is left to differentiate: the choice would hide the slope at 0.
template <class Writer>
constexpr void write_out_guard(ir::operation op) {
    using enum ir::opcode;
    Writer w(op);
    const term<Writer> a{&w, op.source(0)}, b{&w, op.source(1)};
    term<Writer> is_zero = a.is(0);
    if (w.store.has_mark(op.id(), ir::mark::either_zero_wins)) is_zero = is_zero(bit_or, b.is(0));
    ir::replace(op, {is_zero.then(a.of(0), a * b).v});
}

}  // namespace kiln::KILN_DETAIL
