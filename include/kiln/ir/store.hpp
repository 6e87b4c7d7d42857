// The records behind the IR's handles. Links are positions, not pointers, so a module can be frozen.
#pragma once

#include <string_view>

#include "kiln/ir/opcode.hpp"
#include "kiln/ir/sizes.hpp"
#include "kiln/ir/type.hpp"
#include "kiln/util/freeze.hpp"
#include "kiln/util/list.hpp"

namespace kiln::KILN_DETAIL {

inline constexpr int none = -1;

struct value_record {
    int type;
    int op;     // none for an argument
    int block;  // of an argument
    int first_use;
    int next_argument;
    int name;  // of a variable
    bool donated;
};

struct operand_record {
    int source, owner, next, previous;
};

struct operation_record {
    ir::opcode code;
    int block;  // none once erased
    int previous, next, order;
    int first_operand, operands, first_result, results, first_attribute, attributes;
};

struct block_record {
    int function, next, first_argument, first_op, last_op;
    bool ordered;  // whether each operation's `order` is up to date
};

struct function_record {
    int name, first_block;
};

template <class Lists>
struct module_lists {
    template <class T>
    using of = typename Lists::template of<T>;

    of<value_record> values;
    of<operand_record> operands;
    of<operation_record> operations;
    of<block_record> blocks;
    of<function_record> functions;
    of<word> attributes;
    of<ir::type> types;
    of<size_node> sizes;
    of<size_check> checks;
    of<char> names;  // each ends with a zero
    of<char> error;

    template <class Other, class F>
    constexpr void pair_lists(const Other& o, F f) {
        f(values, o.values), f(operands, o.operands), f(operations, o.operations), f(blocks, o.blocks);
        f(functions, o.functions), f(attributes, o.attributes), f(types, o.types), f(sizes, o.sizes);
        f(checks, o.checks), f(names, o.names), f(error, o.error);
    }
};

struct ir_store : module_lists<growing_lists> {
    constexpr size_algebra algebra() { return size_algebra(&sizes); }

    /// Searches from the newest, which is the likeliest.
    constexpr int type_id(const ir::type& t) {
        for (int i = types.size() - 1; i >= 0; --i)
            if (types[i] == t) return i;
        return types.push_back(t);
    }

    constexpr std::string_view name_at(word id) const {
        return id == none ? "" : &names[static_cast<int>(id)];
    }

    constexpr int name_id(std::string_view name) {
        int id = 0;
        while (id < names.size() && name_at(id) != name) id += static_cast<int>(name_at(id).size()) + 1;
        if (id < names.size()) return id;
        const text copy = join(name);  // `name` may lie in the list that is about to grow.
        for (const char c : copy.view()) names.push_back(c);
        names.push_back(0);
        return id;
    }

    constexpr void report(std::string_view message) {
        if (error.empty()) error.assign(message.data(), static_cast<int>(message.size()));
    }

    /// Decides a condition now if it can, and otherwise leaves it for the call.
    constexpr void require(const size_check& check) {
        if (check.a == check.b) return;
        if (ir::is_constant(check.a) && ir::is_constant(check.b)) {
            if (!holds(check.test, check.a, check.b)) report(describe(check, types, {}).view());
            return;
        }
        if (check.test >= relation::broadcasts_with && check.a == 1) return;
        if (check.test == relation::broadcasts_with && check.b == 1) return;
        for (const size_check& known : checks)
            if (known.a == check.a && known.b == check.b && known.test == check.test) return;
        checks.push_back(check);
    }

    constexpr void link(int use, int source) {
        operand_record& u = operands[use];
        u.source = source;
        u.previous = none;
        if (source == none) return;
        int& first = values[source].first_use;
        u.next = first;
        if (first != none) operands[first].previous = use;
        first = use;
    }

    constexpr void unlink(int use) {
        operand_record& u = operands[use];
        if (u.source == none) return;
        (u.previous == none ? values[u.source].first_use : operands[u.previous].next) = u.next;
        if (u.next != none) operands[u.next].previous = u.previous;
        u.source = u.next = none;
    }

    constexpr void add_operand(int op, int source) {
        link(operands.push_back({none, op, none, none}), source);
        ++operations[op].operands;
    }

    constexpr void add_attribute(int op, word attribute) {
        attributes.push_back(attribute);
        ++operations[op].attributes;
    }

    constexpr int add_result(int op, int type) {
        ++operations[op].results;
        return values.push_back({type, op, none, none, none, none, false});
    }

    /// A bare operation before `next`, or at the block's end. Its parts must be added before another is made.
    constexpr int insert(ir::opcode code, int block, int next) {
        block_record& b = blocks[block];
        const int previous = next == none ? b.last_op : operations[next].previous;
        const int order = previous == none ? 0 : operations[previous].order + 1;
        const int op = operations.push_back(
            {code, block, previous, next, order, operands.size(), 0, values.size(), 0, attributes.size(), 0});
        (previous == none ? b.first_op : operations[previous].next) = op;
        (next == none ? b.last_op : operations[next].previous) = op;
        if (next != none) b.ordered = false;
        return op;
    }

    constexpr void renumber(int block) {
        int order = 0;
        for (int op = blocks[block].first_op; op != none; op = operations[op].next)
            operations[op].order = order++;
        blocks[block].ordered = true;
    }
};

}  // namespace kiln::KILN_DETAIL
