// The addresses of a product's loops on one instruction set.
#pragma once

#include "kiln/cpu/product/epilogue.hpp"
#include "kiln/cpu/product/merge_slab.hpp"
#include "kiln/cpu/product/run_dots.hpp"
#include "kiln/cpu/product/run_product.hpp"
#include "kiln/cpu/product/small_product.hpp"

namespace kiln::KILN_DETAIL {

template <class Program, int Stage, class Isa, class Epilogue>
constexpr product_code product_code_of() {
    constexpr const program_view& p = Program::view;
    constexpr const stage& s = Program::lists.stages[Stage];
    if constexpr (has_narrow_factors(p, s)) {
        constexpr int right = factor_of_columns(p, s);
        using left_term = type_of<p.buffers[p.operand(s, 1 - right).buffer].type.element>;
        using right_term = type_of<p.buffers[p.operand(s, right).buffer].type.element>;
        return {run_dots<Isa, left_term, right_term, right>};
    } else {
        using T = type_of<Program::lists.stages[Stage].loop.element>;
        using own = product_loop<T, Isa, Epilogue>;
        product_code code{run_in_blocks, enter<Isa, own, const product_block*>,
                          enter<Isa, add_totals<T, Isa>, std::byte*, const std::byte*, index>, own::lanes,
                          own::lanes * own::most_vectors};
        constexpr const auto& made = Program::template lowered<Isa>::lists;
        if constexpr (constexpr int id = made.multiplier_of(Stage); id != none) {
            constexpr const loop& l = made.loop_of(id);
            constexpr int left = made.operand(l, 0).how == access::scalar ? 0 : 1;
            code.small = enter<Isa, small_product<own, Isa, l.kept, l.reduced, left>, const block*>;
        }
        if constexpr (p.sweeps[s.sweep].slab_product == Stage)
            code.merge = enter<Isa, merge_slab<T, Isa>, const slab_totals*>;
        return code;
    }
}

}  // namespace kiln::KILN_DETAIL
