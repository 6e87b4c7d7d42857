#pragma once

#include <string_view>

#include "kiln/ir/value.hpp"

namespace kiln::ir {

class function;

class operation : public detail::handle<operation> {
public:
    using handle::handle;
    static constexpr const char* noun = "operation";

    constexpr opcode code() const { return record().code; }
    /// The opcode's name, or the name that a custom operation was given.
    constexpr std::string_view name() const {
        return code() == opcode::custom ? store_->name_at(attribute(0)) : name_of(code());
    }
    /// The name of the function that a call calls.
    constexpr std::string_view callee() const {
        if (code() != opcode::call) detail::fail("ir: ", name(), " is not a call");
        return store_->name_at(attribute(0));
    }

    constexpr int operand_count() const { return record().operands; }
    constexpr ir::operand operand(int i) const {
        const detail::operation_record& r = record();
        return {store_,
                r.first_operand + (i >= 0 && i < r.operands ? i : refuse_part(i, r.operands, "operand"))};
    }
    /// Short for `operand(i).source()`.
    constexpr value source(int i) const {
        const detail::operation_record& r = record();
        return {store_, i >= 0 && i < r.operands ? store_->operands.items[r.first_operand + i].source
                                                 : refuse_part(i, r.operands, "operand")};
    }

    constexpr int result_count() const { return record().results; }
    constexpr value result(int i = 0) const {
        const detail::operation_record& r = record();
        return {store_, r.first_result + (i >= 0 && i < r.results ? i : refuse_part(i, r.results, "result"))};
    }

    constexpr int attribute_count() const { return record().attributes; }
    constexpr index attribute(int i) const {
        const detail::operation_record& r = record();
        return i >= 0 && i < r.attributes ? store_->attributes.items[r.first_attribute + i]
                                          : refuse_part(i, r.attributes, "attribute");
    }

    constexpr block parent_block() const;
    constexpr operation next() const { return {store_, record().next}; }
    constexpr operation previous() const { return {store_, record().previous}; }
    constexpr bool is_erased() const { return store().operations.items[id_].block == detail::none; }

    /// O(1), but for one walk of the block after an insertion in its middle.
    constexpr bool is_before_in_block(operation other) const {
        const int parent = record().block;
        if (other.record().block != parent || other.store_ != store_)
            detail::fail("ir: ", name(), " and ", other.name(), " are in different blocks");
        if (!store_->blocks.items[parent].ordered) store_->renumber(parent);
        return record().order < other.record().order;
    }

    constexpr bool is_used() const {
        const detail::operation_record& r = record();
        for (int i = 0; i < r.results; ++i)
            if (store_->values.items[r.first_result + i].first_use != detail::none) return true;
        return false;
    }

    /// Unlinks the operands and leaves the block. An error while a result is used.
    constexpr void erase() const {
        if (is_used()) detail::fail("ir: cannot erase ", name(), ": a result is still used");
        detail::operation_record& r = record();
        for (int i = 0; i < r.operands; ++i) store_->unlink(r.first_operand + i);
        detail::block_record& parent = store_->blocks.items[r.block];
        (r.previous == detail::none ? parent.first_op : store_->operations.items[r.previous].next) = r.next;
        (r.next == detail::none ? parent.last_op : store_->operations.items[r.next].previous) = r.previous;
        r.block = detail::none;
    }

private:
    constexpr detail::operation_record& record() const {
        return store_ != nullptr && store_->operations.items[id_].block != detail::none
                   ? store_->operations.items[id_]
                   : refuse_use();
    }
    [[noreturn]] detail::operation_record& refuse_use() const {
        if (store_ == nullptr) refuse_null();
        detail::fail("ir: use of an erased operation");
    }
    [[noreturn]] static int refuse_part(int i, int count, const char* part) {
        detail::fail("ir: ", part, " ", i, " of an operation that has ", count);
    }
};

/// Arguments, then operations in order.
class block : public detail::handle<block> {
public:
    using handle::handle;
    static constexpr const char* noun = "block";

    constexpr function parent() const;
    constexpr block next() const { return {store_, record().next}; }

    constexpr operation front() const { return {store_, record().first_op}; }
    constexpr operation back() const { return {store_, record().last_op}; }
    constexpr auto operations() const { return detail::chain<operation, &operation::next>(front()); }
    constexpr auto operations_reversed() const {
        return detail::chain<operation, &operation::previous>(back());
    }

    constexpr auto arguments() const {
        return detail::chain<value, &value::next_argument>(value(store_, record().first_argument));
    }
    constexpr int argument_count() const {
        int count = 0;
        for ([[maybe_unused]] const value v : arguments()) ++count;
        return count;
    }
    constexpr value argument(int i) const {
        int position = 0;
        for (const value v : arguments())
            if (position++ == i) return v;
        detail::fail("ir: argument ", i, " of a block that has ", position);
    }

    /// An argument with a name is a variable. Variables stand before the others, each kind in the order
    /// added.
    constexpr value add_argument(const type& t, std::string_view name = "") const {
        detail::ir_store& s = store();
        const int name_id = name.empty() ? detail::none : s.name_id(name);
        const int added =
            s.values.push_back({s.type_id(t), detail::none, id_, detail::none, detail::none, name_id, false});
        int* link = &record().first_argument;
        while (*link != detail::none && (name.empty() || s.values.items[*link].name != detail::none))
            link = &s.values.items[*link].next_argument;
        s.values.items[added].next_argument = *link;
        *link = added;
        return {store_, added};
    }

private:
    constexpr detail::block_record& record() const {
        return (store_ != nullptr ? *store_ : refuse_null()).blocks.items[id_];
    }
};

constexpr operation operand::owner() const { return {store_, record().owner}; }
constexpr operation value::defining_op() const { return {store_, record().op}; }
constexpr block operation::parent_block() const { return {store_, record().block}; }
constexpr block value::parent_block() const {
    return is_argument() ? block(store_, record().block) : defining_op().parent_block();
}

}  // namespace kiln::ir
