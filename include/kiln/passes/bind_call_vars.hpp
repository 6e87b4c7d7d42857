#pragma once

#include <cstdint>

#include "kiln/ir/builder.hpp"

namespace kiln::KILN_DETAIL {

class variable_binder {
public:
    constexpr explicit variable_binder(ir::module& m)
        : module_(&m), progress_(store_of(m).functions.size()) {}

    /// Callees first, so that a function's variables are complete before its callers read them.
    constexpr void visit(ir::function f) {
        if (progress_[f.id()] == progress::done) return;
        progress_[f.id()] = progress::started;
        ir::walk(f, [&](ir::operation op) {
            if (op.code() == ir::opcode::call)
                bind(f, op);
            else if (op.code() == ir::opcode::variable)
                resolve(f, op);
        });
        progress_[f.id()] = progress::done;
    }

private:
    enum class progress : std::uint8_t { waiting, started, done };

    template <class... Parts>
    constexpr void report(const Parts&... parts) const {
        module_->report(join("call: ", parts...).view());
    }

    /// The entry's variables are what its caller gives, so it gains none. Null after an error.
    constexpr ir::value variable_of(ir::function f, const text& name, const ir::type& t) const {
        ir::value found;
        for (const ir::value v : f.body().arguments())
            if (v.name() == name.view()) found = v;
        if (!found && f != module_->entry()) return f.variable(name.view(), t);
        if (found && found.type() == t) return found;
        if (found)
            report("the arg \"", name, "\" has two types");
        else
            report("missing arg \"", name, "\"");
        return {};
    }

    constexpr void resolve(ir::function f, ir::operation op) const {
        const text name = join(store_of(f).name_at(op.attribute(0)));
        if (const ir::value v = variable_of(f, name, op.result().type())) ir::replace(op, {v});
    }

    constexpr void bind(ir::function caller, ir::operation call) {
        const ir::function callee = module_->find(call.callee());
        if (!callee) return report("there is no function named ", call.callee());
        if (progress_[callee.id()] == progress::started)
            return report(call.callee(), " is in a cycle of calls");
        visit(callee);

        const ir_store& store = store_of(caller);
        const int given = call.attribute_count() - 1;
        list<index> names{call.attribute(0)};
        list<ir::value> operands;
        bool is_bound = true;
        for (const ir::value variable : callee.body().arguments()) {
            if (variable.name().empty()) break;
            const index name = store.values[variable.id()].name;
            int at = 0;
            while (at < given && call.attribute(at + 1) != name) ++at;
            is_bound = is_bound && at < given && at == operands.size();
            operands.push_back(at < given ? call.source(at)
                                          : variable_of(caller, join(variable.name()), variable.type()));
            if (!operands.back()) return;
            names.push_back(name);
        }
        for (int at = 1; at <= given; ++at)
            if (names.find(call.attribute(at)) < 0)
                return report("unknown arg \"", store.name_at(call.attribute(at)), "\" for ", call.callee());
        if (is_bound) return;

        for (int at = given; at < call.operand_count(); ++at) operands.push_back(call.source(at));
        list<ir::type> types;
        for (int i = 0; i < call.result_count(); ++i) types.push_back(call.result(i).type());
        const ir::operation bound = ir::builder(call).create(ir::opcode::call, operands, types, names);
        for (int i = 0; i < call.result_count(); ++i) call.result(i).replace_all_uses_with(bound.result(i));
        call.erase();
    }

    ir::module* module_;
    list<progress> progress_;
};

}  // namespace kiln::KILN_DETAIL

namespace kiln::passes {

/// Puts each callee's variables at the front of each call's operands. A caller that does not bind one gains
/// it as a variable of its own, up to the entry, which must have it. `variable` operations become arguments.
/// A second run changes nothing. Reports unknown functions, cycles of calls, and missing or unknown names.
constexpr void bind_call_vars(ir::module& m) {
    detail::variable_binder binder(m);
    for (const ir::function f : m.functions()) binder.visit(f);
}

}  // namespace kiln::passes
