#pragma once

#include <initializer_list>
#include <span>
#include <string_view>

#include "kiln/ir/module.hpp"
#include "kiln/ir/scalar.hpp"

namespace kiln::KILN_DETAIL {

/// A parameter that takes a braced list or any contiguous range.
template <class T>
class items_of {
public:
    constexpr items_of() = default;
    constexpr items_of(std::initializer_list<T> given)
        : items(std::data(given)), count(static_cast<int>(given.size())) {}
    template <class Range>
        requires requires(const Range& r) { std::span<const T>(r.data(), r.size()); }
    constexpr items_of(const Range& range) : items(range.data()), count(static_cast<int>(range.size())) {}

    constexpr int size() const { return count; }
    constexpr const T& operator[](int i) const { return items[i]; }
    constexpr const T* begin() const { return items; }
    constexpr const T* end() const { return count == 0 ? items : items + count; }

    const T* items = nullptr;
    int count = 0;
};

}  // namespace kiln::KILN_DETAIL

namespace kiln::ir {

/// Adds operations at the end of a block, or before an operation.
class builder {
public:
    constexpr explicit builder(block at_end) : store_(&store_of(at_end)), block_(at_end.id()) {}
    constexpr explicit builder(operation before) : builder(before.parent_block()) { next_ = before.id(); }

    constexpr operation create(opcode code, detail::items_of<value> operands, detail::items_of<type> results,
                               detail::items_of<index> attributes = {}) const {
        for (int i = 0; i < operands.count; ++i)
            if (&store_of(operands.items[i]) != store_)
                detail::fail("ir: an operand belongs to another module");
        const int op = store_->insert(code, block_, next_);
        for (int i = 0; i < operands.count; ++i) store_->add_operand(op, operands.items[i].id());
        for (int i = 0; i < results.count; ++i) store_->add_result(op, store_->type_id(results.items[i]));
        for (int i = 0; i < attributes.count; ++i) store_->add_attribute(op, attributes.items[i]);
        return {store_, op};
    }

    /// An operation with one result, which is returned.
    constexpr value make(opcode code, detail::items_of<value> operands, const type& result,
                         detail::items_of<index> attributes = {}) const {
        return create(code, operands, {result}, attributes).result();
    }

    template <element_type T>
    constexpr value constant(T number) const {
        return make(opcode::constant, {}, element_of<T>, {detail::encode(number)});
    }

    /// Reads a named scalar, which `bind_call_vars` turns into an argument of the function.
    constexpr value variable(std::string_view name, const type& t) const {
        return make(opcode::variable, {}, t, {store_->name_id(name)});
    }

    /// The first operands bind the callee's variables that `bound` names.
    constexpr operation call(std::string_view callee, detail::items_of<value> operands,
                             detail::items_of<type> results,
                             detail::items_of<std::string_view> bound = {}) const {
        detail::list<index> names{store_->name_id(callee)};
        for (const std::string_view name : bound) names.push_back(store_->name_id(name));
        return create(opcode::call, operands, results, names);
    }

    /// An operation that kiln does not know: passes neither share it nor look into it.
    constexpr operation custom(std::string_view name, detail::items_of<value> operands,
                               detail::items_of<type> results) const {
        return create(opcode::custom, operands, results, {store_->name_id(name)});
    }

    constexpr operation ret(detail::items_of<value> results) const {
        return create(opcode::ret, results, {});
    }

    /// A copy of `op`, which may be in another module if it holds no name or symbol, on `map(source)`.
    template <class Map>
    constexpr operation clone(operation op, Map map) const {
        detail::list<value> operands;
        for (int i = 0; i < op.operand_count(); ++i) operands.push_back(map(op.source(i)));
        const operation copy = create(op.code(), operands, {});
        for (int i = 0; i < op.result_count(); ++i)
            store_->add_result(copy.id(), store_->type_id(op.result(i).type()));
        for (int i = 0; i < op.attribute_count(); ++i) store_->add_attribute(copy.id(), op.attribute(i));
        return copy;
    }

private:
    detail::ir_store* store_;
    int block_;
    int next_ = detail::none;
};

/// Gives the uses of `op`'s results to `values`, in order, and erases it.
constexpr void replace(operation op, detail::items_of<value> values) {
    if (values.size() != op.result_count())
        detail::fail("ir: ", op.name(), " has ", op.result_count(), " results, not ", values.size());
    for (int i = 0; i < values.size(); ++i) op.result(i).replace_all_uses_with(values[i]);
    op.erase();
}

/// The mutating visitor: calls `visit(operation)` in order. It may insert operations before the current one,
/// which are not visited, and erase the current one or any other.
template <class Visit>
constexpr void walk(function f, Visit visit) {
    detail::ir_store& store = store_of(f);
    for (const block b : f.blocks())
        for (int op = b.front().id(); op != detail::none; op = store.operations.items[op].next)
            if (store.operations.items[op].block != detail::none) visit(operation(&store, op));
}

/// Walks with `rule(operation, builder)`. A value that it returns replaces the operation; null keeps it.
template <class Rule>
constexpr void rewrite(function f, Rule rule) {
    walk(f, [&](operation op) {
        if (const value replacement = rule(op, builder(op))) replace(op, {replacement});
    });
}

}  // namespace kiln::ir

namespace kiln::KILN_DETAIL {

/// The operation that gives `v`, if there is one and it has that opcode.
constexpr ir::operation made_by(ir::value v, ir::opcode code) {
    if (!v || v.is_argument() || v.defining_op().code() != code) return {};
    return v.defining_op();
}

/// An operation with the opcode and the attributes of `op`.
constexpr ir::value make_like(const ir::builder& before, ir::operation op, const list<ir::value>& operands,
                              const ir::type& t) {
    list<index> attributes;
    for (int i = 0; i < op.attribute_count(); ++i) attributes.push_back(op.attribute(i));
    return before.make(op.code(), operands, t, attributes);
}

/// Also erases what only `op` used, up to `depth` operations back.
constexpr void erase_if_unused(ir::operation op, int depth) {
    if (!op || op.is_erased() || op.result().first_use() || depth == 0) return;
    list<ir::operation> sources;
    for (int i = 0; i < op.operand_count(); ++i)
        if (!op.source(i).is_argument()) sources.intern(op.source(i).defining_op());
    op.erase();
    for (const ir::operation source : sources) erase_if_unused(source, depth - 1);
}

}  // namespace kiln::KILN_DETAIL
