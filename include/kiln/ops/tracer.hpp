#pragma once

#include <string_view>

#include "kiln/ops/half.hpp"

namespace kiln::KILN_DETAIL {

/// What the types of a call show about one argument.
struct argument_info {
    kiln::element element = kiln::element::f32;
    int rank = 0;
    index extents[max_rank] = {};  // a constant, or `dynamic`
    bool is_number = false;        // a plain number, which is weakly typed
    std::string_view name = {};    // of a `kiln::arg`
};

/// Builds the entry function of an empty module. Argument `k` is the value with id `k`. Its extent on `axis`
/// is `m.symbol(max_rank * k + axis)`, and an integer number is also `m.symbol(max_rank * k)`.
class tracer {
public:
    constexpr explicit tracer(ir::module& m) : recording_(m, "main") {}
    tracer(const tracer&) = delete;
    tracer& operator=(const tracer&) = delete;
    constexpr ~tracer() = default;

    /// All arguments come before the first operation. None of the values may outlive the tracer.
    constexpr value argument(const argument_info& info) {
        const int slot = max_rank * recording_.store->values.size();
        ir::type t(info.element);
        for (; t.rank < info.rank; ++t.rank)
            t.extents[t.rank] = info.extents[t.rank] == dynamic ? recording_.module->symbol(slot + t.rank)
                                                                : info.extents[t.rank];
        value_state state{value_form::recorded, info.element,
                          info.is_number ? strength::scalar : strength::tensor};
        state.id = recording_.function().body().add_argument(t, info.name).id();
        state.has_twin = info.is_number && is_integer(info.element);
        if (state.has_twin) state.twin = recording_.module->symbol(slot);
        return {recording_ref(&recording_), state};
    }

    constexpr op_site site(const char* name) { return op_site(name, size(recording_ref(&recording_), 0)); }

    /// Rounds the results that are f16 or bf16, and closes those that are open.
    constexpr void finish(const value_list& results) {
        op_site at = site("return");
        at.include(results);
        list<ir::value> returned;
        for (value result : results) {
            if (is_half(element_in(result))) result = rounded_to_half(at, result, element_in(result));
            if (is_open(element_in(result))) result = converted(at, result, result.element());
            returned.push_back({&at.store(), at.held_id_of(result)});
        }
        ir::builder(ir::block(&at.store(), at.home()->block)).ret(returned);
    }

    /// Ends the callee that `at` is recording. Its results are not rounded.
    static constexpr ir::operation end_function(op_site& at, const list<value>& results) {
        list<ir::value> returned;
        for (const value& result : results) returned.push_back({&at.store(), at.id_of(result)});
        return ir::builder(ir::block(&at.store(), at.home()->block)).ret(returned);
    }

private:
    recording recording_;
};

}  // namespace kiln::KILN_DETAIL
