// The meaning of the IR, one whole operation and one element at a time. It is the oracle for the passes and
// the vector code, and shares with them only the rules for single numbers, sizes and borders, and for which
// elements a `while_loop`'s condition owns.
#pragma once

#include <type_traits>
#include <utility>
#include <vector>

#include "kiln/ir/border.hpp"
#include "kiln/ir/element_owners.hpp"
#include "kiln/ir/index_check.hpp"
#include "kiln/ir/interpret_routines.hpp"
#include "kiln/simd/float_mode.hpp"

namespace kiln::KILN_DETAIL {

class interpreter {
public:
    constexpr interpreter(ir::module& m, size_values sizes)
        : module_(&m), size_(sizes), values_(store_of(m).values.size()), is_absent_(values_.size()) {}

    constexpr list<ir::array> run(ir::function f, items_of<ir::array> arguments) {
        if (arguments.size() != f.body().argument_count())
            fail("interpret: ", f.name(), " takes ", f.body().argument_count(), " arguments");
        for (const ir::value v : f.body().arguments()) {
            if (arguments[v.index()].type() != known(v.type()))
                fail("interpret: argument ", v.index(), " has the wrong type");
            values_[v.id()] = arguments[v.index()];
        }
        for (const ir::block b : f.blocks())
            for (ir::operation op = b.front(); op; op = op.next()) run_or_skip(op);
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

    /// A loop of no steps has no index, so what depends on that is absent. At a loop's end, `op` may go back.
    constexpr void run_or_skip(ir::operation& op) {
        using enum ir::opcode;
        if (op.code() == loop_index) return start_loop(op);
        if (op.code() == loop_end) return end_step(op);
        bool is_absent = false;
        for (int i = 0; i < (op.code() == loop_result || op.code() == loop_stack ? 1 : op.operand_count());
             ++i)
            is_absent = is_absent || is_absent_[op.source(i).id()];
        for (int i = 0; i < op.result_count(); ++i) is_absent_[op.result(i).id()] = is_absent;
        if (op.code() == loop_state && step_of_loop(op.source(1)) == 0)
            values_[op.result().id()] = values_[op.source(0).id()];
        if (op.code() == loop_result) values_[op.result().id()] = values_[op.source(1).id()];
        if (!is_absent && op.code() != loop_state && op.code() != loop_result && op.code() != loop_stack)
            run(op);
    }

    constexpr index step_of_loop(ir::value counter) const { return word_at(values_[counter.id()], 0); }

    constexpr void start_loop(ir::operation op) {
        values_[op.result().id()] = ir::array(element::i64);
        is_absent_[op.result().id()] = size_(op.attribute(0)) <= 0;
        for (const ir::operation user : op.result().users()) {
            if (user.code() != ir::opcode::loop_end) continue;
            open_ends_.push_back(user.id());
            const ir::operation test = user.source(1).defining_op();
            if (test && op.is_before_in_block(test)) values_[user.source(1).id()] = {};
        }
    }

    /// Whether some open loop has finished with element `i` of the indices, or without those with all its
    /// elements. A condition that this step has not yet come to is the last step's.
    constexpr bool is_finished(ir::value indices = {}, index i = 0) const {
        for (const int id : open_ends_) {
            const ir::operation end(&store_of(*module_), id);
            const ir::array& goes_on = values_[end.source(1).id()];
            if (goes_on.type().element != element::boolean) continue;
            axis_set owned = 0;
            if (indices) {
                element_owners owners(end);
                owners.keep_to_indices();
                owned = owners.owned_axes(indices);
            }
            bool is_needed = false;
            for (index k = 0; k < goes_on.size() && !is_needed; ++k)
                is_needed =
                    word_at(goes_on, k) != 0 && (owned == 0 || owns(end.source(1), k, indices, i, owned));
            if (!is_needed) return true;
        }
        return false;
    }

    /// Whether element `k` of the condition and element `i` of `v` agree along the `owned` axes of `v`.
    constexpr bool owns(ir::value condition, index k, ir::value v, index i, axis_set owned) const {
        const ir::type &own = values_[condition.id()].type(), &other = values_[v.id()].type();
        const point at = point_at(own, k), other_at = point_at(other, i);
        for (axis_set left = long_axes(condition.type()); left != 0; left &= left - 1, owned &= owned - 1)
            if (const int a = __builtin_ctz(left), b = __builtin_ctz(owned);
                own.extents[a] != 1 && other.extents[b] != 1 && at.extents[a] != other_at.extents[b])
                return false;
        return true;
    }

    constexpr void end_step(ir::operation& end) {
        const ir::value counter = end.source(0);
        const bool is_empty = is_absent_[counter.id()];
        open_ends_.pop_back();
        bool is_absent = false;
        for (int i = 1; i < end.operand_count(); ++i) {
            const bool is_state = i % 2 == 0;
            const ir::value v = is_state ? end.source(i).defining_op().source(0) : end.source(i);
            is_absent = is_absent || (is_absent_[v.id()] && (is_state || !is_empty));
        }
        is_absent_[end.result().id()] = is_absent;
        if (is_absent) return;
        for (const ir::operation user : end.result().users())
            if (user.code() == ir::opcode::loop_stack) add_to_stack(user, step_of_loop(counter));
        if (is_empty) return;

        const list<ir::array> given = operands_of(end);
        for (int i = 2; i < given.size(); i += 2) values_[end.source(i).id()] = given[i + 1];
        bool goes_on = false;
        for (index i = 0; i < given[1].size(); ++i) goes_on = goes_on || word_at(given[1], i) != 0;
        if (!goes_on || is_finished() ||
            ++word_at(values_[counter.id()], 0) >= size_(counter.defining_op().attribute(0)))
            return;
        open_ends_.push_back(end.id());
        end = counter.defining_op();
    }

    constexpr void add_to_stack(ir::operation op, index step) {
        ir::array& all = values_[op.result().id()];
        if (step == 0) all = ir::array(known(op.result().type()));
        const ir::array& item = values_[op.source(1).id()];
        for (index i = 0; i < item.size() && !is_absent_[op.source(1).id()] && all.size() > 0; ++i)
            word_at(all, flat_at(all.type(), with_new_axis(point_at(item.type(), i),
                                                           static_cast<int>(op.attribute(0)), step))) =
                word_at(item, i);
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
                require_index(read(op.source(0), {}), static_cast<index_rule>(op.attribute(1)),
                              size_(op.attribute(0)));
            return;
        }
        if (op.code() > ir::opcode::loop_item) fail("interpret: ", op.name(), " has no meaning here");
        ir::array result(known(op.result().type()));
        if (ir::is_routine(op.code()))
            interpret_routine(op, operands_of(op), result);
        else if (op.code() == ir::opcode::resolve_index)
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
        const element e = indices.type().element;
        const index_rule rule = rule_for(is_signed_integer(e) ? bytes_of(e) : 0, user_of(op));
        const index n = size_(op.attribute(0));
        unsigned_word furthest = 0;
        for (index i = 0; i < indices.size(); ++i) {
            const word given = word_at(indices, i);
            const unsigned_word key = key_of_index(given, rule);
            if (key > furthest && (names_element(key, rule, n) || !is_finished(op.source(0), i)))
                furthest = key;
            word_at(result, i) = given < 0 ? given + n : given;
        }
        if (indices.size() > 0) require_index(furthest, rule, n);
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
            case loop_item: return read(x, with_new_axis(at, axis, step_of_loop(op.source(1))));
            case expand_dims: return read(x, without_axis(at, axis));
            case repeat: return at_index(i / size_(op.attribute(1)));
            case take:
                // Only an index that no result needs can meet an empty axis.
                if (extent_of(x) == 0) return 0;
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
    list<bool> is_absent_;
    list<int> open_ends_;  // the last operations of the open loops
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
