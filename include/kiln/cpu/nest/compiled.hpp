// A frozen program with the addresses of its loops.
#pragma once

#include <utility>

#include "kiln/cpu/copy/copy_block.hpp"
#include "kiln/cpu/copy/copy_pixels.hpp"
#include "kiln/cpu/product/product_loop.hpp"
#include "kiln/cpu/product/run_product.hpp"
#include "kiln/emit/block_loop.hpp"
#include "kiln/emit/count_loop.hpp"
#include "kiln/emit/reducing_loop.hpp"
#include "kiln/emit/run_scan.hpp"
#include "kiln/emit/scan_loop.hpp"

namespace kiln::KILN_DETAIL {

/// Only the drivers that a kernel names are compiled into it.
constexpr stage_driver driver_for(const stage& s) {
    if (s.kind == stage_kind::scan) return run_scan;
    if (s.kind == stage_kind::reduce)
        return s.is_product ? run_product : s.sums_products ? run_column_products : run_reduce;
    return run_map;
}

/// Products have loops of their own, and a long body gains too little to be compiled once more.
constexpr bool reduces_in_loop(const stage& s) {
    return s.kind == stage_kind::reduce && !s.is_copy && !s.sums_products && s.loads > 0 &&
           s.wide.count <= 64;
}

template <class Program, int Stage>
constexpr stage_code code_of_stage() {
    using isa = typename Program::isa;
    constexpr stage s = Program::lists.stages[Stage];
    stage_code code;
    if constexpr (s.kind == stage_kind::count) {
        code.count = count_up<type_of<s.loop.element>>;
    } else if constexpr (!s.is_copy) {
        code.wide = enter<isa, block_loop<Program, Stage, true>, const block*>;
        code.narrow = enter<isa, block_loop<Program, Stage, false>, const block*>;
    }
    if constexpr (s.kind == stage_kind::reduce) {
        using loops = reduction_loops<s.reduction, s.loop.element, isa>;
        code.reduce_rows = enter<isa, typename loops::rows, const reduction_block*>;
        code.reduce_columns = enter<isa, typename loops::columns, const reduction_block*>;
        if constexpr (reduces_in_loop(s))
            code.reduce_wide = enter<isa, reducing_loop<Program, Stage>, const block*, bool>;
    }
    if constexpr (s.kind == stage_kind::scan) code.scan = add_up<type_of<s.loop.element>, isa>;
    if constexpr (s.sums_products)
        code.multiply_columns =
            enter<isa, column_product_loop<type_of<s.loop.element>, isa>, const column_products*>;
    if constexpr (s.is_product) {
        using loop = product_loop<type_of<s.loop.element>, isa>;
        code.multiply = enter<isa, loop, const product_block*>;
        code.product_lanes = loop::lanes, code.product_columns = loop::lanes * loop::most_vectors;
    }
    code.drive = driver_for(s);
    return code;
}

/// Null unless some stage may stage elements of that size, since each size takes a while to compile.
template <class Program, int Bytes>
constexpr auto copier_of() {
    constexpr bool is_used = [] {
        for (const stage_operand& o : Program::lists.operands)
            if (!o.is_uniform && bytes_of(Program::lists.buffers[o.buffer].type.element) == Bytes)
                return true;
        return false;
    }();
    void (*copy)(const block_move&) = nullptr;
    if constexpr (is_used) copy = copy_block<Bytes, typename Program::isa>;
    return copy;
}

/// Null unless some load is scattered, or steps over what may be pixels.
template <class Program>
constexpr auto permuter_of() {
    constexpr bool is_used = [] {
        const auto& p = Program::lists;
        for (const stage_operand& o : p.operands) {
            if (o.scattered != 0) return true;
            const ir::type& t = p.buffers[o.buffer].type;
            if (t.rank < 2) continue;
            const index channels = t.extents[t.rank - 1];
            if (ir::is_constant(channels) ? channels > most_channels : t.rank == 2) continue;
            for (int at = o.at[t.rank - 2].chain; at != none; at = p.steps[at].previous)
                if (const index_step& step = p.steps[at];
                    step.kind == step_kind::affine && ir::is_constant(step.a) && step.a != 0 && step.a != 1)
                    return true;
        }
        return false;
    }();
    bool (*permute)(const pixel_move&) = nullptr;
    if constexpr (is_used && lanewise::permutes_at_run_time<1, typename Program::isa>)
        permute = permute_pixels<typename Program::isa>;
    return permute;
}

template <class Isa>
struct fence_streams {
    static KILN_INLINE void run() { simd::stream_fence<Isa>(); }
};

template <class Program, class Stages = std::make_integer_sequence<int, Program::lists.stages.size()>>
struct compiled;

template <class Program, int... Stage>
struct compiled<Program, std::integer_sequence<int, Stage...>> {
    using isa = typename Program::isa;
    static constexpr stage_code stages[] = {code_of_stage<Program, Stage>()...};
    static constexpr program_code code{
        stages,
        {copier_of<Program, 1>(), copier_of<Program, 2>(), copier_of<Program, 4>(), copier_of<Program, 8>()},
        enter<isa, fence_streams<isa>>,
        permuter_of<Program>()};
};

}  // namespace kiln::KILN_DETAIL
