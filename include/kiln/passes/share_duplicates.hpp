#pragma once

#include <cstdint>

#include "kiln/ir/builder.hpp"
#include "kiln/util/hash_table.hpp"

namespace kiln::KILN_DETAIL {

/// An operation with one result, as what it computes: commuted operands are put in order.
class computation {
public:
    constexpr computation(const ir_store& store, int op)
        : record_(&store.operations.items[op]),
          type_(store.values.items[record_->first_result].type),
          operands_(record_->operands > 0 ? &store.operands.items[record_->first_operand] : nullptr),
          attributes_(record_->attributes > 0 ? &store.attributes.items[record_->first_attribute] : nullptr),
          swap_(record_->operands >= 2 && operands_[0].source > operands_[1].source &&
                ir::is_commutative(record_->code)) {}

    constexpr std::uint64_t hash() const {
        std::uint64_t h = static_cast<std::uint64_t>(record_->code) * hash_factor + type_;
        for (int i = 0; i < record_->operands; ++i) h = h * hash_factor + source(i);
        for (int i = 0; i < record_->attributes; ++i) h = (h ^ h >> 32) * hash_factor + attributes_[i];
        return h;
    }

    constexpr bool operator==(const computation& other) const {
        bool same = record_->code == other.record_->code && type_ == other.type_ &&
                    record_->operands == other.record_->operands &&
                    record_->attributes == other.record_->attributes;
        for (int i = 0; same && i < record_->operands; ++i) same = source(i) == other.source(i);
        for (int i = 0; same && i < record_->attributes; ++i) same = attributes_[i] == other.attributes_[i];
        return same;
    }

private:
    constexpr int source(int i) const { return operands_[swap_ && i < 2 ? 1 - i : i].source; }

    const operation_record* record_;
    int type_;
    const operand_record* operands_;
    const word* attributes_;
    bool swap_;
};

/// What a walk has seen.
struct duplicate_finder {
    ir_store& store;
    hash_table seen = {};
    // An index in a loop is checked only where the step runs, so it cannot stand for one after the loop.
    list<int> in_ended_loops = {};

    constexpr void operator()(ir::operation op) {
        const int id = op.id();
        if (store.operations.items[id].code == ir::opcode::loop_end)
            for (ir::operation inside = op.source(0).defining_op(); inside != op; inside = inside.next())
                if (inside.code() == ir::opcode::resolve_index) in_ended_loops.push_back(inside.id());
        if (store.operations.items[id].code >= ir::opcode::call) return;
        const computation wanted(store, id);
        const int first = seen.find_or_add(wanted.hash(), id, [&](int other) {
            return computation(store, other) == wanted && in_ended_loops.find(other) < 0;
        });
        if (first != id) ir::replace(op, {ir::operation(&store, first).result()});
    }
};

}  // namespace kiln::KILN_DETAIL

namespace kiln::passes {

/// Replaces an operation by an earlier one that computes the same, with commuted operands too. Calls, sweeps
/// and custom operations are left alone. One forward walk.
constexpr void share_duplicates(ir::function f) {
    detail::duplicate_finder finder{store_of(f)};
    finder.seen.expect(store_of(f).operations.size());
    ir::walk<detail::duplicate_finder&>(f, finder);
}

}  // namespace kiln::passes
