#pragma once

#include "kiln/ir/builder.hpp"

namespace kiln::KILN_DETAIL {

/// Works on the records, not the handles: it copies whole bodies, and that takes a third of the steps.
class inliner {
public:
    constexpr explicit inliner(ir::module& m)
        : module_(&m),
          store_(&store_of(m)),
          copy_of_(store_->values.size()),
          is_open_(store_->functions.size()) {
        for (int id = 0; id < copy_of_.size(); ++id) copy_of_.items[id] = id;
        is_open_[0] = true;
    }

    /// `call` is in the entry.
    constexpr void replace(ir::operation call) {
        block_ = call.parent_block().id();
        next_ = call.id();
        if (!expand(call)) return;
        for (int i = 0; i < call.result_count(); ++i)
            call.result(i).replace_all_uses_with({store_, copy_of_.items[call.result(i).id()]});
        call.erase();
    }

private:
    constexpr int copy_of(ir::value v) const {
        return v.id() < copy_of_.size() ? copy_of_.items[v.id()] : v.id();
    }

    constexpr bool refuse(ir::operation call, const char* cause) const {
        module_->report(join("call: ", call.callee(), cause).view());
        return false;
    }

    constexpr bool expand(ir::operation call) {
        const ir::function callee = module_->find(call.callee());
        if (!callee) return refuse(call, " does not exist");
        if (is_open_[callee.id()]) return refuse(call, " is in a cycle of calls");
        const ir::operation returned = callee.terminator();
        if (callee.body().argument_count() != call.operand_count() || !returned ||
            returned.operand_count() != call.result_count())
            return refuse(call, " has other arguments or results than its call");
        int position = 0;
        for (const ir::value parameter : callee.body().arguments())
            copy_of_.items[parameter.id()] = copy_of(call.source(position++));
        is_open_[callee.id()] = true;
        for (const ir::block b : callee.blocks()) {
            for (int op = b.front().id(); op != none && op != returned.id();
                 op = store_->operations.items[op].next) {
                if (store_->operations.items[op].code == ir::opcode::variable)
                    return refuse(call, " is not bound");
                if (store_->operations.items[op].code != ir::opcode::call)
                    copy(op);
                else if (!expand({store_, op}))
                    return false;
            }
        }
        is_open_[callee.id()] = false;
        for (int i = 0; i < call.result_count(); ++i)
            copy_of_.items[call.result(i).id()] = copy_of(returned.source(i));
        return true;
    }

    constexpr void copy(int original) {
        ir_store& s = *store_;
        const operation_record r = s.operations.items[original];
        const int op = s.insert(r.code, block_, next_);
        for (int i = 0; i < r.operands; ++i)
            s.add_operand(op, copy_of_.items[s.operands.items[r.first_operand + i].source]);
        for (int i = 0; i < r.attributes; ++i) s.add_attribute(op, s.attributes.items[r.first_attribute + i]);
        for (int i = 0; i < r.results; ++i)
            copy_of_.items[r.first_result + i] = s.add_result(op, s.values.items[r.first_result + i].type);
    }

    ir::module* module_;
    ir_store* store_;
    list<int> copy_of_;
    list<bool> is_open_;
    int block_ = none;
    int next_ = none;
};

/// Blocks run in order, so the later ones can join the first.
constexpr void merge_blocks(ir::function f) {
    ir_store& s = store_of(f);
    const int id = f.body().id();
    block_record& body = s.blocks[id];
    for (; body.next != none; body.next = s.blocks[body.next].next) {
        const block_record& later = s.blocks[body.next];
        if (later.first_argument != none)
            return s.report("inline_calls: a later block of the entry has arguments");
        if (later.first_op == none) continue;
        for (int op = later.first_op; op != none; op = s.operations.items[op].next)
            s.operations.items[op].block = id;
        (body.last_op == none ? body.first_op : s.operations.items[body.last_op].next) = later.first_op;
        s.operations.items[later.first_op].previous = body.last_op;
        body.last_op = later.last_op;
        body.ordered = false;
    }
}

}  // namespace kiln::KILN_DETAIL

namespace kiln::passes {

/// Replaces each call, which must be bound, by the callee's body. Leaves the entry as the module's only
/// function, with one block.
constexpr void inline_calls(ir::module& m) {
    if (!m.entry()) return;
    detail::inliner inliner(m);
    ir::walk(m.entry(), [&](ir::operation op) {
        if (op.code() == ir::opcode::call && m.error().empty()) inliner.replace(op);
    });
    detail::merge_blocks(m.entry());
    if (m.error().empty()) store_of(m).functions.resize(1);
}

}  // namespace kiln::passes
