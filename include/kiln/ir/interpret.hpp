// The meaning of the IR, one whole operation and one element at a time. It is the oracle for the passes and
// the vector code, and shares with them only the rules for single numbers, sizes and borders.
#pragma once

#include <type_traits>
#include <utility>
#include <vector>

#include "kiln/ir/border.hpp"
#include "kiln/ir/builder.hpp"
#include "kiln/ir/index_check.hpp"
#include "kiln/ir/scalar.hpp"
#include "kiln/simd/float_mode.hpp"

namespace kiln::ir {

/// A dense, row-major value in the interpreter.
class array {
public:
    constexpr array() = default;
    /// Zeros. The type's shape must be constant.
    constexpr explicit array(const ir::type& t) : type_(t) {
        const index count = t.size_in_bytes() / detail::bytes_of(t.element);
        if (count > INT32_MAX) detail::fail("interpret: a value has over 2^31 elements");
        words_.resize(static_cast<int>(count));
    }

    constexpr const ir::type& type() const { return type_; }
    constexpr index size() const { return words_.size(); }

    /// Element `i`, converted as by `cast<T>`.
    template <element_type T>
    constexpr T get(index i) const {
        return detail::decode<T>(
            detail::convert(opcode::cast, word_at(*this, i), type_.element, element_of<T>));
    }
    template <element_type T>
    constexpr void set(index i, T x) {
        word_at(*this, i) = detail::convert(opcode::cast, detail::encode(x), element_of<T>, type_.element);
    }

    friend constexpr detail::word& word_at(array& a, index i) { return a.words_[a.checked(i)]; }
    friend constexpr detail::word word_at(const array& a, index i) { return a.words_[a.checked(i)]; }

private:
    constexpr int checked(index i) const {
        if (i < 0 || i >= size()) detail::fail("ir::array: element ", i, " of ", size());
        return static_cast<int>(i);
    }

    ir::type type_;
    detail::list<detail::word> words_;
};

/// The elements of a `constant` operation.
constexpr array constant_array(operation op) {
    if (op.code() != opcode::constant) detail::fail("ir: ", op.name(), " is not a constant");
    array elements(op.result().type());
    for (int i = 0; i < elements.size(); ++i) word_at(elements, i) = op.attribute(i);
    return elements;
}

}  // namespace kiln::ir

namespace kiln::KILN_DETAIL {

/// NumPy's floor division and remainder, in the precision of `T`.
template <class T>
constexpr T float_floor_division(T a, T b, bool want_remainder) {
    auto rest = static_cast<T>(__builtin_fmod(a, b));
    if (b == 0) return want_remainder ? rest : a / b;
    T quotient = (a - rest) / b;
    if (rest != 0 && (b < 0) != (rest < 0)) rest += b, quotient -= 1;
    if (want_remainder) return rest != 0 ? rest : static_cast<T>(__builtin_copysign(0, b));
    if (quotient == 0) return static_cast<T>(__builtin_copysign(0, a / b));
    const auto whole = static_cast<T>(__builtin_floor(quotient));
    return quotient - whole > T{0.5} ? whole + 1 : whole;
}

/// `x` with the exponent of 1.
template <class T>
constexpr T with_unit_exponent(T x) {
    return decode<T>((encode(x) & ~infinity_word) | word_of(1.0));
}

template <class T>
constexpr word float_result(ir::opcode code, T a, T b, T c) {
    using enum ir::opcode;
    const auto wide = [](long double x) { return encode(static_cast<T>(x)); };
    switch (code) {
        case add: return encode<T>(a + b);
        case subtract: return encode<T>(a - b);
        case multiply: return encode<T>(a * b);
        case divide: return encode<T>(a / b);
        case fma:
            if constexpr (std::is_same_v<T, float>)
                return encode(__builtin_fmaf(a, b, c));
            else
                return encode(__builtin_fma(a, b, c));
        case floor_divide: return encode(float_floor_division(a, b, false));
        case remainder: return encode(float_floor_division(a, b, true));
        case negate: return encode(a) ^ INT64_MIN;
        case abs: return magnitude_of(encode(a));
        case sign: return encode<T>(a > 0 ? 1 : a < 0 ? -1 : a == 0 ? 0 : a);
        case minimum: return encode(is_nan_word(encode(a)) || a < b ? a : b);
        case maximum: return encode(is_nan_word(encode(a)) || a > b ? a : b);
        case equal: return encode(a == b);
        case not_equal: return encode(a != b);
        case less: return encode(a < b);
        case less_equal: return encode(a <= b);
        case isnan: return encode(is_nan_word(encode(a)));
        case isinf: return encode(magnitude_of(encode(a)) == infinity_word);
        case multiply_significands: return encode<T>(with_unit_exponent(a) * with_unit_exponent(b));
        case times_power_of_two:
            return wide(__builtin_ldexpl(a, static_cast<int>(float_to_integer(encode(b), element::i32))));
        case rsqrt: return wide(1 / __builtin_sqrtl(a));
        // glibc's powl takes -2^63 for an odd number.
        case pow: return wide(__builtin_powl(b == T{-0x1p63} ? __builtin_fabsl(a) : a, b));
        case atan2: return wide(__builtin_atan2l(a, b));
        case hypot: return wide(__builtin_hypotl(a, b));
#define KILN_ROW(name, operands, cost) \
    case name:                         \
        return (name) == sqrt ? encode(static_cast<T>(__builtin_sqrt(a))) : wide(__builtin_##name##l(a));
            KILN_FLOAT_FUNCTIONS(KILN_ROW)
#undef KILN_ROW
        default: return round_word(code, encode(a));
    }
}

/// One element of a pointwise operation whose first operand is a `from` and whose result is a `to`.
constexpr word pointwise_result(ir::opcode code, element from, element to, word a, word b, word c) {
    if (code == ir::opcode::where) return a != 0 ? b : c;
    if (code == ir::opcode::cast || code == ir::opcode::saturate) return convert(code, a, from, to);
    if (from == element::f32) return float_result(code, decode<float>(a), decode<float>(b), decode<float>(c));
    if (from == element::f64) return float_result(code, real_of(a), real_of(b), real_of(c));
    return integer_result(code, from, a, b);
}

class interpreter {
public:
    constexpr interpreter(ir::module& m, size_values sizes)
        : module_(&m), size_(sizes), values_(store_of(m).values.size()) {}

    constexpr list<ir::array> run(ir::function f, items_of<ir::array> arguments) {
        if (arguments.size() != f.body().argument_count())
            fail("interpret: ", f.name(), " takes ", f.body().argument_count(), " arguments");
        for (const ir::value v : f.body().arguments()) {
            if (arguments[v.index()].type() != known(v.type()))
                fail("interpret: argument ", v.index(), " has the wrong type");
            values_[v.id()] = arguments[v.index()];
        }
        ir::walk(f, [&](ir::operation op) { run(op); });
        return operands_of(f.terminator());
    }

private:
    /// A position, as an `ir::type` whose extents are the indices.
    using point = ir::type;

    constexpr ir::type known(ir::type t) const {
        for (int axis = 0; axis < t.rank; ++axis) t.extents[axis] = size_(t.extents[axis]);
        return t;
    }

    constexpr list<ir::array> operands_of(ir::operation op) const {
        list<ir::array> operands;
        operands.reserve(op.operand_count());
        for (int i = 0; i < op.operand_count(); ++i) operands.push_back(values_[op.source(i).id()]);
        return operands;
    }

    static constexpr point point_at(const ir::type& t, index flat) {
        point at = t;
        for (int axis = t.rank - 1; axis >= 0; flat /= t.extents[axis--])
            at.extents[axis] = flat % t.extents[axis];
        return at;
    }

    /// Broadcasts: missing axes and axes of extent 1 ignore their index.
    static constexpr index flat_at(const ir::type& t, const point& at) {
        index flat = 0;
        for (int axis = 0; axis < t.rank; ++axis)
            if (t.extents[axis] != 1) flat = flat * t.extents[axis] + at.extents[axis + at.rank - t.rank];
        return flat;
    }

    constexpr word read(ir::value v, const point& at) const {
        return word_at(values_[v.id()], flat_at(values_[v.id()].type(), at));
    }

    constexpr void run(ir::operation op) {
        if (op.code() == ir::opcode::ret) return;
        if (op.code() == ir::opcode::call) {
            const list<ir::array> results = run(module_->find(op.callee()), operands_of(op));
            for (int i = 0; i < op.result_count(); ++i) values_[op.result(i).id()] = results[i];
            return;
        }
        if (op.code() == ir::opcode::check_index) {
            if (size_(op.attribute(2)) > 0)
                require_index(read(op.source(0), {}), op.attribute(1) != 0, size_(op.attribute(0)));
            return;
        }
        if (op.code() > ir::opcode::resolve_index) fail("interpret: ", op.name(), " has no meaning here");
        ir::array result(known(op.result().type()));
        if (op.code() == ir::opcode::resolve_index)
            locate(op, result);
        else if (op.code() == ir::opcode::prod && is_float(result.type().element))
            multiply_out(op, result);
        else if (ir::is_reduction(op.code()))
            reduce(op, result);
        else if (op.code() == ir::opcode::cumsum)
            accumulate(op, result);
        else
            for (index i = 0; i < result.size(); ++i)
                word_at(result, i) = element_at(op, i, point_at(result.type(), i));
        values_[op.result().id()] = result;
    }

    /// An error names the index that is furthest out.
    constexpr void locate(ir::operation op, ir::array& result) const {
        const ir::array& indices = values_[op.source(0).id()];
        const bool is_signed = is_signed_integer(indices.type().element);
        const index n = size_(op.attribute(0));
        unsigned_word furthest = 0;
        for (index i = 0; i < indices.size(); ++i) {
            const word given = word_at(indices, i);
            if (key_of_index(given, is_signed) > furthest) furthest = key_of_index(given, is_signed);
            word_at(result, i) = given < 0 ? given + n : given;
        }
        if (indices.size() > 0) require_index(furthest, is_signed, n);
    }

    /// The operand's type, with extent 1 on the reduced axes.
    constexpr ir::type kept_by(ir::operation reduction) const {
        ir::type kept = values_[reduction.source(0).id()].type();
        for (int axis = 0; axis < kept.rank; ++axis)
            if (has_axis(reduction.attribute(0), axis)) kept.extents[axis] = 1;
        return kept;
    }

    /// Each product of floats is a fraction and a count of doublings, which cannot overflow.
    constexpr void multiply_out(ir::operation op, ir::array& result) const {
        const ir::array& source = values_[op.source(0).id()];
        const ir::type kept = kept_by(op);
        list<double> fractions(static_cast<int>(result.size()), 1);
        list<word> doublings(fractions.size());
        for (index i = 0; i < source.size(); ++i) {
            const index at = flat_at(kept, point_at(source.type(), i));
            int own = 0, carried = 0;
            const double factor = __builtin_frexp(real_of(word_at(source, i)), &own);
            fractions.items[at] = __builtin_frexp(fractions.items[at] * factor, &carried);
            doublings.items[at] += word{own} + carried;
        }
        for (int i = 0; i < fractions.size(); ++i) {
            const word count = convert(ir::opcode::saturate, doublings[i], element::i64, element::i32);
            result.set(i, __builtin_ldexp(fractions[i], static_cast<int>(count)));
        }
    }

    /// Floats are accumulated as doubles.
    constexpr void reduce(ir::operation op, ir::array& result) const {
        const ir::array& source = values_[op.source(0).id()];
        const element e = is_float(source.type().element) ? element::f64 : source.type().element;
        const ir::type kept = kept_by(op);
        for (index i = 0; i < result.size(); ++i) word_at(result, i) = identity_of(op.code(), e);
        // Doubles have no wider type to be totalled in, so what each addition loses is kept (Neumaier).
        const bool keeps_lost = op.code() == ir::opcode::sum && kept.element == element::f64;
        list<double> lost(keeps_lost ? static_cast<int>(result.size()) : 0);
        for (index i = 0; i < source.size(); ++i) {
            const index at = flat_at(kept, point_at(source.type(), i));
            const word before = word_at(result, at), term = word_at(source, i);
            const word after = word_at(result, at) =
                pointwise_result(step_of(op.code()), e, e, before, term, 0);
            if (!keeps_lost || magnitude_of(after) >= infinity_word) continue;
            const bool is_greater = magnitude_of(before) >= magnitude_of(term);
            lost.items[at] += (decode<double>(is_greater ? before : term) - decode<double>(after)) +
                              decode<double>(is_greater ? term : before);
        }
        for (index i = 0; i < result.size(); ++i) {
            word& total = word_at(result, i);
            if (keeps_lost && lost.items[i] != 0)
                total = pointwise_result(ir::opcode::add, e, e, total, encode(lost.items[i]), 0);
            total = convert(ir::opcode::cast, total, e, kept.element);
        }
    }

    constexpr void accumulate(ir::operation op, ir::array& result) const {
        const ir::type t = result.type();
        const element e = is_float(t.element) ? element::f64 : t.element;
        const auto axis = static_cast<int>(op.attribute(0));
        result = values_[op.source(0).id()];
        for (index i = 0; i < result.size(); ++i) {
            const point at = point_at(t, i);
            if (at.extents[axis] == 0) continue;
            const word before = word_at(result, flat_at(t, with_extent(at, axis, at.extents[axis] - 1)));
            word_at(result, i) = pointwise_result(ir::opcode::add, e, e, before, word_at(result, i), 0);
        }
        for (index i = 0; i < result.size(); ++i)
            word_at(result, i) = convert(ir::opcode::cast, word_at(result, i), e, t.element);
    }

    constexpr word element_at(ir::operation op, index flat, point at) const {
        using enum ir::opcode;
        const element e = op.result().element();
        if (ir::is_pointwise(op.code())) {
            word in[3] = {};
            for (int i = 0; i < op.operand_count(); ++i) in[i] = read(op.source(i), at);
            return pointwise_result(op.code(), op.source(0).element(), e, in[0], in[1], in[2]);
        }
        switch (op.code()) {
            case constant: return op.attribute(static_cast<int>(flat));
            case size: return size_(op.attribute(0));
            case arange: return convert(cast, flat, element::i64, e);
            case reshape: return word_at(values_[op.source(0).id()], flat);
            case broadcast:
            case materialize: return read(op.source(0), at);
            case transpose: {
                point from = at;
                for (int axis = 0; axis < at.rank; ++axis)
                    from.extents[op.attribute(axis)] = at.extents[axis];
                return read(op.source(0), from);
            }
            default: return along_axis(op, static_cast<int>(op.attribute(0)), at);
        }
    }

    constexpr word along_axis(ir::operation op, int axis, const point& at) const {
        using enum ir::opcode;
        const ir::value x = op.source(0);
        const index i = at.extents[axis];
        const auto at_index = [&](index j) { return read(x, with_extent(at, axis, j)); };
        const auto extent_of = [&](ir::value v) { return values_[v.id()].type().extents[axis]; };
        switch (op.code()) {
            case slice: return at_index(size_(op.attribute(1)) + i * op.attribute(2));
            case select: return read(x, with_new_axis(at, axis, size_(op.attribute(1))));
            case expand_dims: return read(x, without_axis(at, axis));
            case repeat: return at_index(i / size_(op.attribute(1)));
            case take:
                return at_index(apply_border(ir::border_mode::edge, word_at(values_[op.source(1).id()], i),
                                             extent_of(x)));
            case windows:
                return read(x, without_axis(with_extent(at, axis, i + at.extents[at.rank - 1]), at.rank - 1));
            case shift: {
                const auto mode = static_cast<ir::border_mode>(op.attribute(2));
                const index j = apply_border(mode, i + size_(op.attribute(1)), extent_of(x));
                return j < 0 ? op.attribute(3) : at_index(j);
            }
            default: {
                int piece = 0;
                index j = i;
                for (; j >= extent_of(op.source(piece)); ++piece) j -= extent_of(op.source(piece));
                return read(op.source(piece), with_extent(at, axis, j));
            }
        }
    }

    ir::module* module_;
    size_values size_;
    list<ir::array> values_;
};

}  // namespace kiln::KILN_DETAIL

namespace kiln::ir {

/// Runs the entry function, whose calls must be bound. `integers[i]` is the value of `m.symbol(i)`.
KILN_VECTOR_CONSTEXPR std::vector<array> interpret(module& m, detail::items_of<array> arguments,
                                                   detail::items_of<index> integers = {}) {
    if (!m.error().empty()) detail::fail(m.error());
    const detail::ir_store& store = store_of(m);
    for (const detail::size_node& node : store.sizes)
        if (node.kind == detail::size_kind::input && node.a >= integers.size())
            detail::fail("interpret: symbol ", node.a, " has no value");
    detail::list<index> known(store.sizes.size());
    const detail::size_values sizes = detail::evaluate_sizes(store.sizes, integers.begin(), known.data());
    detail::enforce(store.checks, store.types, sizes);
    const detail::float_mode_guard mode;
    std::vector<array> results;
    for (array& result : detail::interpreter(m, sizes).run(m.entry(), arguments))
        results.push_back(std::move(result));
    return results;
}

}  // namespace kiln::ir
