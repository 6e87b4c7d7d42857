// Running a body to record it: as a module's entry, or as a call inside another body.
#pragma once

#include <span>
#include <tuple>

#include "kiln/ops/body.hpp"
#include "kiln/ops/tracer.hpp"

namespace kiln::KILN_DETAIL {

using body_runner = value_list (*)(const list<value>&);
/// Runs a user's pass on a callee, and leaves any fault in the module.
using callee_rewriter = void (*)(ir::module&, ir::function);

/// Begins the name of a callee that has a pass.
inline constexpr std::string_view rewritten_prefix = "rewritten";

constexpr void trace_entry(ir::module& m, std::span<const argument_info> arguments,
                           const list<parameter_info>& parameters, body_runner run) {
    tracer entry(m);
    list<given_argument> given;
    for (const argument_info& info : arguments) given.push_back({entry.argument(info), info.name});
    op_site at = entry.site("kernel");
    call_scope scope(at, given);
    const value_list results =
        run(scope.match(parameters, [](const value& x, std::string_view) { return x; }));
    scope.close();
    entry.finish(results);
}

/// Records `Body` as the entry of the empty module `m`. A fault in the body or the call is left in
/// `m.error()`.
template <class Body>
constexpr void trace(ir::module& m, std::span<const argument_info> arguments) {
    trace_entry(m, arguments, signature_of<Body>::parameters(), &run_body<Body>);
}

/// Records the callee as a function of its own. Numbers and sizes belong to no function, and pass as they
/// are.
constexpr value_list trace_function(op_site& at, const list<given_argument>& given,
                                    const list<parameter_info>& parameters, body_runner run,
                                    callee_rewriter rewrite) {
    recording& home = *at.home().get();
    const auto is_recorded = [](const value& x) { return state_of(x).form == value_form::recorded; };
    const auto handle_of = [&](const value& x) { return ir::value(home.store, at.held_id_of(x)); };
    list<ir::value> operands;
    list<std::string_view> names;
    for (const given_argument& argument : given) {
        if (argument.name.empty() || !is_recorded(argument.x)) continue;
        operands.push_back(handle_of(argument.x));
        names.push_back(argument.name);
    }

    const text name = join(rewrite != nullptr ? rewritten_prefix : "kernel", home.store->functions.size());
    const ir::function callee = home.module->add_function(name.view());
    call_scope scope(at, given);
    const list<value> arguments = scope.match(parameters, [&](const value& x, std::string_view variable) {
        if (!is_recorded(x)) return at.own(x);
        const ir::type t = traced_type(x);
        if (variable.empty()) operands.push_back(handle_of(x));
        value_state state = state_of(x);
        state.id = (variable.empty() ? callee.add_argument(t) : callee.variable(variable, t)).id();
        return value(at.home(), state);
    });

    const int caller = home.block;
    home.block = callee.body().id();
    value_list results = run(arguments);
    at.include(results);
    const ir::operation returned = tracer::end_function(at, results);
    home.block = caller;
    scope.close();

    list<ir::type> types;
    for (int i = 0; i < results.size(); ++i) types.push_back(returned.source(i).type());
    if (rewrite != nullptr && home.store->error.empty()) rewrite(*home.module, callee);
    const ir::operation call =
        ir::builder(ir::block(home.store, caller)).call(name.view(), operands, types, names);
    for (int i = 0; i < results.size(); ++i) {
        value_state state = state_of(results[i]);
        if (is_recorded(results[i])) state.id = call.result(i).id();
        results[i] = {at.home(), state};
    }
    return results;
}

constexpr value_list trace_nested(const list<given_argument>& given, const list<parameter_info>& parameters,
                                  body_runner run, callee_rewriter rewrite) {
    op_site at("kernel");
    for (const given_argument& argument : given) at.include(argument.x);
    const bool is_detached = at.home()->is_detached;
    if (is_detached && rewrite != nullptr)
        at.report("one with a pass needs an argument that depends on the calling kernel's");
    if (!is_detached && (rewrite != nullptr || !at.home()->function().name().starts_with(rewritten_prefix)))
        return trace_function(at, given, parameters, run, rewrite);
    // The callee runs in place: values made only of numbers have no functions, and a pass must see all the
    // work.
    call_scope scope(at, given);
    value_list results =
        run(scope.match(parameters, [&](const value& x, std::string_view) { return at.own(x); }));
    scope.close();
    for (value& result : results) result = at.own(result);
    return results;
}

template <class T>
constexpr given_argument given_as(const T& argument) {
    if constexpr (is_named_argument<T>)
        return {argument.value, T::name};
    else
        return {argument, {}};
}

/// A call of `Body` inside another body. Gives a value, or a std::tuple of them.
template <class Body, class... Args>
constexpr auto trace_call(const Args&... arguments) {
    list<given_argument> given;
    (given.push_back(given_as(arguments)), ...);
    callee_rewriter rewrite = nullptr;
    if constexpr (has_pass<Body>) rewrite = &Body::rewrite_callee;
    const value_list results =
        trace_nested(given, signature_of<Body>::parameters(), &run_body<Body>, rewrite);
    if constexpr (returns_tuple<Body>) {
        return [&]<std::size_t... I>(std::index_sequence<I...>) {
            return std::make_tuple(results[I]...);
        }(std::make_index_sequence<std::tuple_size_v<typename signature_of<Body>::result>>{});
    } else {
        return results[0];
    }
}

}  // namespace kiln::KILN_DETAIL
