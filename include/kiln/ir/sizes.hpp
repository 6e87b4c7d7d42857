// Symbolic sizes: expressions over a call's extents and integers, kept in one form so that equal ones are
// the same symbol, and the conditions on them that a call must meet.
#pragma once

#include <cstdint>

#include "kiln/ir/scalar.hpp"
#include "kiln/ir/type.hpp"
#include "kiln/util/list.hpp"
#include "kiln/util/text.hpp"

namespace kiln::KILN_DETAIL {

enum class size_kind : std::uint8_t {
    input,      // the call's integer number `a`
    integer,    // `a op b`
    broadcast,  // `b` unless it is 1; `b` is no broadcast itself, and sorts after those in `a`
    not_one,    // 0 where an extent is broadcast, else 1
    from_end,   // `a`, counted from `b` if it is negative
    counter     // of a loop's steps: 0 until a call sets it
};

struct size_node {
    size_kind kind;
    ir::opcode op;
    index a, b;

    constexpr bool operator==(const size_node&) const = default;
};

constexpr std::uint64_t hash_of(const size_node& node) {
    return (node.a * hash_factor + node.b) * hash_factor + static_cast<int>(node.op);
}

/// Arithmetic sticks at the limits, so that an overflow ends in an error and never in a plausible size.
[[gnu::always_inline]] constexpr index size_result(const size_node& node, index a, index b) {
    using enum ir::opcode;
    if (node.kind == size_kind::broadcast) return b == 1 ? a : b;
    if (node.kind == size_kind::not_one) return a != 1 ? 1 : 0;
    if (node.kind == size_kind::from_end) return a < 0 ? a + b : a;
    index exact = 0;
    const index stuck = (a < 0) != (node.op == multiply && b < 0) ? INT64_MIN : INT64_MAX;
    if (node.op == add) return __builtin_add_overflow(a, b, &exact) ? stuck : exact;
    if (node.op == subtract) return __builtin_sub_overflow(a, b, &exact) ? stuck : exact;
    if (node.op == multiply) return __builtin_mul_overflow(a, b, &exact) ? stuck : exact;
    if (node.op == minimum || node.op == maximum) return (a < b) == (node.op == minimum) ? a : b;
    return node.op == floor_divide ? floor_quotient(a, b) : integer_result(node.op, element::i64, a, b);
}

/// The sizes of one call.
struct size_values {
    const index* known = nullptr;

    [[gnu::always_inline]] constexpr index operator()(index size) const {
        return size >= lowest_constant ? size : known[size - INT64_MIN];
    }
};

/// The result of arithmetic on a size that has already overflowed, which is not to come back into range.
[[gnu::noinline]] constexpr index stuck_result(ir::opcode op, index a, index b, bool is_a_stuck) {
    using enum ir::opcode;
    if (op == add || op == subtract) return is_a_stuck ? a : op == add ? b : ~b;
    if (a != 0 && b != 0 && (op == multiply || (op == floor_divide && is_a_stuck)))
        return (a < 0) != (b < 0) ? INT64_MIN : INT64_MAX;
    return integer_result(op, element::i64, a, b);
}

/// `value_of` knows the nodes before this one.
[[gnu::always_inline]] constexpr index evaluate_size(const size_node* nodes, const size_node& node,
                                                     const index* inputs, size_values value_of) {
    if (node.kind == size_kind::input) return inputs[node.a];
    if (node.kind == size_kind::counter) return 0;
    const auto is_stuck = [&](index size, index n) __attribute__((always_inline)) {
        return !ir::is_constant(size) && nodes[position_of(size)].kind == size_kind::integer &&
               (n == INT64_MAX || n == INT64_MIN);
    };
    const index a = value_of(node.a), b = value_of(node.b);
    if (node.kind == size_kind::integer && (is_stuck(node.a, a) || is_stuck(node.b, b)))
        return stuck_result(node.op, a, b, is_stuck(node.a, a));
    return size_result(node, a, b);
}

template <class Nodes>
constexpr size_values evaluate_sizes(const Nodes& nodes, const index* inputs, index* known) {
    for (int i = 0; i < nodes.size(); ++i) known[i] = evaluate_size(&nodes[0], nodes[i], inputs, {known});
    return {known};
}

constexpr index constant_size(index n) { return n >= lowest_constant ? n : lowest_constant; }

/// Builds expressions in a size table. Constants need no table.
class size_algebra {
public:
    constexpr size_algebra() = default;
    constexpr size_algebra(list<size_node>* nodes, list_index* known) : nodes_(nodes), known_(known) {}

    constexpr index input(int slot) const {
        return symbol_at(known_->intern(*nodes_, {size_kind::input, {}, slot, 0}));
    }
    constexpr index counter(int loop) const {
        return symbol_at(known_->intern(*nodes_, {size_kind::counter, {}, loop, 0}));
    }
    constexpr index add(index a, index b) const { return apply(ir::opcode::add, a, b); }
    constexpr index subtract(index a, index b) const { return apply(ir::opcode::subtract, a, b); }
    constexpr index multiply(index a, index b) const { return apply(ir::opcode::multiply, a, b); }
    constexpr index divide(index a, index b) const { return apply(ir::opcode::floor_divide, a, b); }
    constexpr index minimum(index a, index b) const { return apply(ir::opcode::minimum, a, b); }
    constexpr index maximum(index a, index b) const { return apply(ir::opcode::maximum, a, b); }
    constexpr index not_one(index a) const { return make({size_kind::not_one, {}, a, 0}); }

    constexpr index from_end(index i, index n) const {
        if (ir::is_constant(i)) return i < 0 ? add(n, i) : i;
        return make({size_kind::from_end, {}, i, n});
    }

    constexpr index apply(ir::opcode op, index a, index b) const {
        using enum ir::opcode;
        const bool knows_a = a >= lowest_constant, knows_b = b >= lowest_constant,
                   chooses = op == minimum || op == maximum;
        if (knows_a && knows_b) return make({size_kind::integer, op, a, b});
        if (op == subtract && knows_b) return apply(add, a, -b);
        if (a > b && (chooses || ir::is_commutative(op))) return apply(op, b, a);  // Constants go last.
        if (a == b && (chooses || op == subtract)) return chooses ? a : 0;
        if ((op == add && b == 0) || ((op == multiply || op == floor_divide) && b == 1)) return a;
        if (op == multiply && b == 0) return 0;
        if (knows_b && (op == add || op == multiply)) {
            const size_node inner = nodes_->items[position_of(a)];
            if (inner.kind == size_kind::integer && inner.op == op && ir::is_constant(inner.b))
                return apply(op, inner.a, apply(op, inner.b, b));
        }
        return make({size_kind::integer, op, a, b});
    }

    /// The extent that two extents broadcast to, given that they do.
    constexpr index broadcast(index a, index b) const {
        if (a == b || b == 1) return a;
        if (a == 1 || ir::is_constant(b)) return b;
        if (ir::is_constant(a)) return a;
        if (last_member(a) > last_member(b)) return broadcast(b, a);
        const index others =
            broadcast(last_member(a) == last_member(b) ? other_members(a) : a, other_members(b));
        return others == 1 ? last_member(b) : make({size_kind::broadcast, {}, others, last_member(b)});
    }

    /// Whether some extent is in both broadcasts, so that most calls will find them equal.
    constexpr bool are_related(index a, index b) const {
        while (!ir::is_constant(a) && !ir::is_constant(b) && last_member(a) != last_member(b)) {
            index& later = last_member(a) > last_member(b) ? a : b;
            later = other_members(later);
        }
        return !ir::is_constant(a) && !ir::is_constant(b);
    }

    /// `base + offset`, where `base` is a symbol or 0.
    struct offset_size {
        index base, offset;

        constexpr bool operator==(const offset_size&) const = default;
    };

    constexpr offset_size with_offset(index n) const {
        if (ir::is_constant(n)) return {0, n};
        const size_node& node = nodes_->items[position_of(n)];
        if (node.kind == size_kind::integer && node.op == ir::opcode::add && ir::is_constant(node.b))
            return {node.a, node.b};
        return {n, 0};
    }

    /// Whether their spellings show that.
    constexpr bool is_at_most(index a, index b) const {
        const offset_size low = with_offset(a), high = with_offset(b);
        return low.base == high.base && low.offset <= high.offset;
    }

    /// Of the symbols that are broadcast together.
    constexpr index last_member(index set) const {
        const size_node& node = nodes_->items[position_of(set)];
        return node.kind == size_kind::broadcast ? node.b : set;
    }
    constexpr index other_members(index set) const {
        const size_node& node = nodes_->items[position_of(set)];
        return node.kind == size_kind::broadcast ? node.a : 1;
    }

private:
    constexpr index make(const size_node& node) const {
        if (node.a >= lowest_constant && node.b >= lowest_constant)
            return constant_size(size_result(node, node.a, node.b));
        return symbol_at(known_->intern(*nodes_, node));
    }

    list<size_node>* nodes_ = nullptr;
    list_index* known_ = nullptr;
};

enum class relation : std::uint8_t { equal, at_most, broadcasts_with, broadcasts_to };

constexpr bool holds(relation r, index a, index b) {
    if (r == relation::at_most) return a <= b;
    return a == b || (r != relation::equal && a == 1) || (r == relation::broadcasts_with && b == 1);
}

/// A condition with its message. In `cause`, `$0` and `$1` stand for the shapes of the two types, `$e` for
/// the first one's element, and `$n` for the size `shown`.
struct size_check {
    relation test;
    index a, b;
    const char* operation;
    const char* cause;
    int types[2];
    index shown;

    /// Whether it asks the same, in whatever words.
    constexpr bool operator==(const size_check& other) const {
        return test == other.test && a == other.a && b == other.b;
    }
};

constexpr std::uint64_t hash_of(const size_check& check) { return check.a * hash_factor + check.b; }

/// With no values, a run-time size is written as `?`.
constexpr void write_size(text& out, index size, size_values value_of) {
    if (ir::is_constant(size) || value_of.known != nullptr)
        out << value_of(size);
    else
        out << '?';
}

constexpr void write_shape(text& out, const ir::type& t, size_values value_of) {
    out << '(';
    for (int axis = 0; axis < t.rank; ++axis)
        write_size(out << (axis > 0 ? ", " : ""), t.extents[axis], value_of);
    out << ')';
}

template <class Types>
[[gnu::cold]] constexpr text describe(const size_check& check, const Types& types, size_values value_of) {
    text out = join(check.operation, ": ");
    for (const char* c = check.cause; *c != 0; ++c) {
        if (*c != '$')
            out << *c;
        else if (*++c == 'n')
            write_size(out, check.shown, value_of);
        else if (*c == 'e')
            out << name_of(types[check.types[0]].element);
        else
            write_shape(out, types[check.types[*c - '0']], value_of);
    }
    return out;
}

/// Also for a value that is never stored, since its indices are still computed.
constexpr void require_countable(const ir::type& t, size_values value_of) {
    index count = 1;
    for (int axis = 0; axis < t.rank; ++axis) {
        const index n = value_of(t.extents[axis]);
        if (n == INT64_MAX) fail("kernel: an extent computed in the body overflows 64 bits");
        if (n > 0 && __builtin_mul_overflow(count, n, &count)) {
            text shape;
            write_shape(shape, t, value_of);
            fail("kernel: the size of shape ", shape.view(), " overflows 64 bits");
        }
    }
}

template <class Checks, class Types>
constexpr void enforce(const Checks& checks, const Types& types, size_values value_of) {
    for (const size_check& check : checks)
        if (!holds(check.test, value_of(check.a), value_of(check.b)))
            fail(describe(check, types, value_of).view());
    for (const ir::type& t : types) require_countable(t, value_of);
}

}  // namespace kiln::KILN_DETAIL
