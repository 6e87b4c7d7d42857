#pragma once

#include <string_view>

#include "kiln/ir/handle.hpp"

namespace kiln::ir {

class value;
class operation;
class block;

/// One use of a value by an operation: a link in that value's use chain.
class operand : public detail::handle<operand> {
public:
    using handle::handle;
    static constexpr const char* noun = "operand";

    /// Null once cleared.
    constexpr value source() const;
    constexpr void set_source(value source) const;
    constexpr void clear() const { store().unlink(id_); }

    constexpr operation owner() const;
    /// Its position among the owner's operands.
    constexpr int index() const { return id_ - store().operations[record().owner].first_operand; }
    constexpr operand next_use() const { return {store_, record().next}; }

private:
    constexpr detail::operand_record& record() const {
        return (store_ != nullptr ? *store_ : refuse_null()).operands.items[id_];
    }
};

/// An argument of a block or a result of an operation.
class value : public detail::handle<value> {
public:
    using handle::handle;
    static constexpr const char* noun = "value";

    constexpr ir::type type() const { return type_record(); }
    constexpr void set_type(const ir::type& t) const { record().type = store().type_id(t); }
    constexpr bool has_type_of(value other) const { return record().type == other.record().type; }
    constexpr kiln::element element() const { return type_record().element; }
    constexpr int rank() const { return type_record().rank; }
    constexpr kiln::index size_in_bytes() const { return type().size_in_bytes(); }

    /// Null for an argument.
    constexpr operation defining_op() const;
    constexpr block parent_block() const;
    constexpr bool is_argument() const { return record().op == detail::none; }

    /// Its position among its owner's results, or among its block's arguments.
    constexpr int index() const {
        if (!is_argument()) return id_ - store_->operations[record().op].first_result;
        int position = 0;
        for (int v = store_->blocks[record().block].first_argument; v != id_;
             v = store_->values[v].next_argument)
            ++position;
        return position;
    }
    constexpr value next_argument() const { return {store_, record().next_argument}; }

    /// The name of a variable (a named scalar argument); empty for any other value.
    constexpr std::string_view name() const { return store().name_at(record().name); }

    /// A donated argument's storage belongs to the function.
    constexpr bool is_donated() const { return record().donated; }
    constexpr void set_donated(bool donated = true) const { record().donated = donated; }

    constexpr operand first_use() const { return {store_, record().first_use}; }
    constexpr auto uses() const { return detail::chain<operand, &operand::next_use>(first_use()); }
    /// The owner of each use: an operation that uses the value twice comes twice.
    constexpr auto users() const {
        return detail::chain<operand, &operand::next_use, &operand::owner>(first_use());
    }
    constexpr bool use_empty() const { return record().first_use == detail::none; }
    constexpr bool has_one_use() const {
        const int first = record().first_use;
        return first != detail::none && store_->operands.items[first].next == detail::none;
    }
    constexpr int use_count() const {
        int count = 0;
        for (int use = record().first_use; use != detail::none; use = store_->operands.items[use].next)
            ++count;
        return count;
    }

    /// Asks `should_replace(operand)` once for each present use.
    template <class Predicate>
    constexpr void replace_uses_if(value replacement, Predicate should_replace) const {
        if (&replacement.store() != &store()) detail::fail("ir: the replacement belongs to another module");
        if (replacement.id_ == id_) return;
        for (const operand use : uses())
            if (should_replace(use)) use.set_source(replacement);
    }
    constexpr void replace_all_uses_with(value replacement) const {
        if (&replacement.store() != &store()) detail::fail("ir: the replacement belongs to another module");
        if (replacement.id_ == id_) return;
        for (int use = 0; (use = store_->values.items[id_].first_use) != detail::none;)
            store_->unlink(use), store_->link(use, replacement.id_);
    }

private:
    constexpr const ir::type& type_record() const {
        return store_ != nullptr ? store_->types.items[store_->values.items[id_].type]
                                 : refuse_null().types[0];
    }
    constexpr detail::value_record& record() const {
        return (store_ != nullptr ? *store_ : refuse_null()).values.items[id_];
    }
};

constexpr value operand::source() const { return {store_, record().source}; }

constexpr void operand::set_source(value source) const {
    if (source && &store_of(source) != &store()) detail::fail("ir: the source belongs to another module");
    store().unlink(id_);
    store_->link(id_, source.id());
}

}  // namespace kiln::ir
