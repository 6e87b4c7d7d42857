// The records behind the IR's handles. Links are positions, not pointers, so a module can be frozen.
#pragma once

#include <cstddef>
#include <string_view>

#include "kiln/ir/opcode.hpp"
#include "kiln/ir/sizes.hpp"
#include "kiln/ir/type.hpp"
#include "kiln/util/freeze.hpp"
#include "kiln/util/list.hpp"

namespace kiln::KILN_DETAIL {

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

/// Evenly spaced elements. The step is in bytes.
struct element_run {
    std::byte* data;
    index step;
};

/// A user's function of scalars, on `count` elements of each of its arguments and then of its result.
using foreign_function = void (*)(const element_run* operands, index count);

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
    of<foreign_function> foreign;

    template <class Other, class F>
    constexpr void pair_lists(const Other& o, F f) {
        f(values, o.values), f(operands, o.operands), f(operations, o.operations), f(blocks, o.blocks);
        f(functions, o.functions), f(attributes, o.attributes), f(types, o.types), f(sizes, o.sizes);
        f(checks, o.checks), f(names, o.names), f(error, o.error), f(foreign, o.foreign);
    }
};

#if defined(KILN_MAX_OPERATIONS)
inline constexpr int usual_most_operations = KILN_MAX_OPERATIONS;
#else
/// In a kernel, constants aside. Tracing is one constant expression, and this many fit the compilers' limits.
inline constexpr int usual_most_operations = 2500;
#endif

struct ir_store : module_lists<growing_lists> {
    int most_operations = usual_most_operations;  // that a body may record

    constexpr size_algebra algebra() { return {&sizes, &size_index_}; }

    constexpr int type_id(const ir::type& t) {
        if (t.rank > 0) return type_index_.intern(types, t);
        int& known = scalar_ids_plus_one_[static_cast<int>(t.element)];
        return (known != 0 ? known : known = type_index_.intern(types, t) + 1) - 1;
    }

    constexpr std::string_view name_at(word id) const {
        if (id == none) return "";
        const char* const first = names.items + id;
        std::size_t length = 0;
        while (first[length] != 0) ++length;
        return {first, length};
    }

    constexpr int name_id(std::string_view name) {
        const int id = find_name(name);
        if (id != none) return id;
        list<char> copy;  // `name` may lie in the list that is about to grow.
        copy.assign(name.data(), static_cast<int>(name.size()));
        const int first = names.count;
        names.resize(first + copy.count + 1);
        for (int i = 0; i < copy.count; ++i) names.items[first + i] = copy.items[i];
        return first;
    }

    /// The position of the function of that name, or none.
    constexpr int find_function(std::string_view name) {
        const int id = find_name(name);
        // Functions are mostly named as they are added, so their names are mostly in order.
        int at = 0;
        for (int step = id == none ? 0 : 1 << 12; step > 0; step /= 2)
            at += at + step < functions.count && functions.items[at + step].name <= id ? step : 0;
        if (at < functions.count && functions.items[at].name == id) return at;
        for (at = id == none ? none : functions.count - 1; at != none && functions.items[at].name != id;)
            --at;
        return at;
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
        check_index_.intern(checks, check);
    }

    constexpr void link(int use, int source) {
        operand_record& u = operands.items[use];
        u.source = source, u.previous = none;
        if (source == none) return;
        u.next = values.items[source].first_use, values.items[source].first_use = use;
        if (u.next != none) operands.items[u.next].previous = use;
    }

    constexpr void unlink(int use) {
        operand_record& u = operands.items[use];
        if (u.source == none) return;
        (u.previous == none ? values.items[u.source].first_use : operands.items[u.previous].next) = u.next;
        if (u.next != none) operands.items[u.next].previous = u.previous;
        u.source = u.next = none;
    }

    constexpr void add_operand(int op, int source) {
        int& first = values.items[source].first_use;
        if (first != none) operands.items[first].previous = operands.count;
        first = operands.push_back({source, op, first, none}), ++operations.items[op].operands;
    }

    constexpr void add_attribute(int op, word attribute) {
        attributes.push_back(attribute), ++operations.items[op].attributes;
    }

    constexpr int add_result(int op, int type) {
        return ++operations.items[op].results, values.push_back({type, op, none, none, none, none, false});
    }

    /// A bare operation before `next`, or at the block's end. Its parts must be added before another is made.
    constexpr int insert(ir::opcode code, int block, int next) {
        block_record& b = blocks.items[block];
        const int previous = next == none ? b.last_op : operations.items[next].previous,
                  order = previous == none ? 0 : operations.items[previous].order + 1,
                  op = operations.push_back({code, block, previous, next, order, operands.count, 0,
                                             values.count, 0, attributes.count, 0});
        (previous == none ? b.first_op : operations.items[previous].next) = op;
        (next == none ? b.last_op : (b.ordered = false, operations.items[next].previous)) = op;
        return op;
    }

    /// Within their block. `op` is not its last, and `next` lies before it.
    constexpr void move_before(int op, int next) {
        operation_record& r = operations.items[op];
        operations.items[r.previous].next = r.next, operations.items[r.next].previous = r.previous;
        r.previous = operations.items[next].previous, r.next = next;
        (r.previous == none ? blocks.items[r.block].first_op : operations.items[r.previous].next) = op;
        operations.items[next].previous = op, blocks.items[r.block].ordered = false;
    }

    /// The record of the operation that gives a value, if it has that opcode; else null.
    constexpr const operation_record* made_by(int value, ir::opcode code) const {
        return values.items[value].op != none && operations.items[values.items[value].op].code == code
                   ? operations.items + values.items[value].op
                   : nullptr;
    }
    constexpr bool has_mark(int op, ir::mark m) const {
        return operations.items[op].code <= ir::opcode::saturate && operations.items[op].attributes > 0 &&
               attributes.items[operations.items[op].first_attribute] == static_cast<word>(m);
    }
    /// Of the newest operation, which is pointwise.
    constexpr void add_mark(ir::mark m) { add_attribute(operations.count - 1, static_cast<word>(m)); }

    constexpr const ir::type& type_of(int value) const { return types.items[values.items[value].type]; }

    constexpr void renumber(int block) {
        int order = 0;
        for (int op = blocks[block].first_op; op != none; op = operations.items[op].next)
            operations.items[op].order = order++;
        blocks[block].ordered = true;
    }

private:
    static constexpr std::uint64_t hash_text(const char* text, std::size_t length) {
        std::uint64_t hash = 0;
        for (std::size_t i = 0; i < length; ++i) hash = hash * 131 + static_cast<unsigned char>(text[i]);
        return hash;
    }

    constexpr int find_name(std::string_view name) {
        while (indexed_chars_ < names.count) {
            const std::size_t length = name_at(indexed_chars_).size();
            name_table_.find_or_add(hash_text(names.items + indexed_chars_, length), indexed_chars_,
                                    [](int) { return false; });
            indexed_chars_ += static_cast<int>(length) + 1;
        }
        const char* const text = name.data();
        const std::size_t length = name.size();
        return name_table_.find_or_add(hash_text(text, length), none, [&](int id) {
            std::size_t i = 0;
            while (i < length && text[i] != 0 && names.items[id + i] == text[i]) ++i;
            return i == length && names.items[id + i] == 0;
        });
    }

    list_index type_index_, size_index_, check_index_;
    hash_table name_table_;
    int indexed_chars_ = 0;
    int scalar_ids_plus_one_[element_count] = {};
};

}  // namespace kiln::KILN_DETAIL
