// One device kernel: its parameters, where its buffers lie, and the loops of its stages.
#pragma once

#include "kiln/gpu/source/scatter.hpp"

namespace kiln::KILN_DETAIL::offload {

class kernel_writer : scatter_writer {
public:
    using scatter_writer::scatter_writer;

    constexpr void put_kernel() {
        put_head();
        for (const int id : given_.buffers) put_buffer(id);
        for (int i = 0; i < given_.staged.size(); ++i) put_staging(given_.staged[i], given_.stages + i);
        if (!given_.staged.empty()) put("BARRIER;\n");
        for (int box = 0; box < given_.stages; ++box) {
            // A stage that exchanges totals ends with one of its own.
            if (box > 0 && exchanged_bytes(p_, p_.stages[given_.first_stage + box - 1]) == 0)
                put("BARRIER;\n");
            put_stage(given_.first_stage + box, box);
        }
        for (const int id : given_.buffers) put("#undef B$0\n", {id});
        put("}\n");
    }

private:
    constexpr void put_head() {
        put("\nKERNEL $0$1(PARAMETERS($2)", {given_.of.prefix(), given_.of.stage, given_.numbers.size()});
        for (const int id : given_.pointers)
            put(", GLOBAL $0* memory$1", {type_name(p_.buffers[id].type.element), id});
        put(" SHARED_PARAMETER) {");
        for (int i = 0; i < given_.numbers.size(); ++i) {
            const number& n = given_.numbers[i];
            put(i == 0 ? "\nconst i64 " : i % 5 == 0 ? ";\nconst i64 " : ", ");
            put(n.id != none && n.axis != none ? "$0$1_$2 = N($3)"
                : n.id != none                 ? "$0$1 = N($3)"
                : n.axis != none               ? "$0$2 = N($3)"
                                               : "$0 = N($3)",
                {number_names[static_cast<int>(n.kind)], n.id, n.axis, i});
        }
        // After a bad index, the rest of the call writes nothing.
        put(p_.index_checks.empty() ? ";\nconst i64 working = 1;\n"
                                    : ";\nconst i64 working = status[4] != call;\n");
        put("const i32 thread = THREAD;\ni64 block = BLOCK, part = 0;\n");
        for (int axis = max_rank - 1; axis >= 0; --axis)
            if (has_axis(given_.grid, axis)) put("const i64 k$0 = digit(&block, tiles$0);\n", {axis});
        for (int axis = 0; axis < max_rank && !given_.is_fused(); ++axis)
            if (has_axis(given_.grid & p_.stages[given_.of.stage].reduced, axis))
                put("part = part * tiles$0 + k$0;\n", {axis});
    }

    constexpr void put_buffer(int id) {
        const buffer &b = p_.buffers[id], &base = p_.buffers[p_.base_of(id)];
        const element e = b.type.element;
        put("#define B$0(", {id}), put_axes("$0x$1", ", ", only_axis(b.type.rank) - 1, id), put(") ");
        if (base.kind == buffer_kind::size) {
            put("(($0)$1)", {type_name(e), size_term(base.source)});
        } else if (base.kind == buffer_kind::positions) {
            put("(0"), put_axes(" + (x$1) * stride$2_$1", "", long_axes(b.type), id), put(")");
        } else if (!p_.has_memory(id)) {
            put(e == element::f32 || e == element::f64 ? "$0_of(argument$1)" : "(($0)argument$1)",
                {type_name(e), id});
        } else if (given_.is_shared(p_, id)) {
            // A tile is small, so 32 bits that wrap give the right offset from any position.
            put("((SHARED $0*)shared_bytes)[(u32)(start$1", {type_name(e), id});
            put_axes(" - k$1 * shift$2_$1", "", given_.grid, id), put(")");
            put_axes(" + (u32)(x$1) * (u32)pitch$2_$1", "", long_axes(b.type), id), put("]");
        } else {
            put_global(id, " + (x$1) * stride$2_$1");
        }
        put("\n");
    }

    constexpr void put_global(int id, const char* each) {
        put("memory$0[offset$0", {id}), put_axes(each, "", long_axes(p_.buffers[id].type), id), put("]");
    }

    /// In the pattern, $0 is the joint, $1 the axis and $2 the buffer.
    constexpr void put_axes(const char* pattern, const char* joint, axis_set axes, int id) {
        for (int axis = 0; axes >> axis != 0; ++axis)
            if (has_axis(axes, axis))
                put(pattern, {(axes & (only_axis(axis) - 1)) != 0 ? joint : "", axis, id});
    }

    constexpr void put_side(const ir::type& t, int axis, axis_set cut, int box, int root) {
        if (t.extents[axis] == 1) return;
        put(has_axis(cut, axis) ? "CUT($0, $2, $3, $1)\n" : "WHOLE($0, $1)\n",
            {axis, size_term(t.extents[axis]), box, root});
    }

    constexpr void put_staging(int id, int box) {
        const ir::type& t = p_.buffers[id].type;
        const sweep& w = p_.sweeps[p_.stages[given_.of.stage].sweep];
        const axis_set cut = given_.cut_axes_of_staged(p_, id);
        put("{  // a tile of buffer $0\n", {id});
        for (int axis = 0; axis < t.rank; ++axis)
            put_side(t, axis, cut, box, root_of_staged(p_, w, id, axis));
        open_rows(long_axes(t), last_axis(long_axes(t)), box), open_lanes(last_axis(long_axes(t)), box);
        put("B$0(", {id});
        for (int axis = 0; axis < t.rank; ++axis)
            put(t.extents[axis] == 1 ? "$0$2" : "$0i$1", {axis > 0 ? ", " : "", axis, 0});
        put(") = "), put_global(id, " + i$1 * stride$2_$1"), put(";\n}\n}\n}\n");
    }

    constexpr void put_stage(int id, int box) {
        const stage& s = p_.stages[id];
        const entry_kind kind = given_.of.kind;
        text name;
        put("{  // "), put_text(write_name(name, p_, s).view()), put("\n");
        for (int axis = 0; axis < s.loop.rank; ++axis)
            put_side(s.loop, axis, cut_axes(p_, s, kind), box, given_.is_fused() ? s.follows[axis] : axis);
        if (kind == entry_kind::places)
            put_places(s);
        else if (kind == entry_kind::scatter)
            put_scatter(id);
        else if (kind == entry_kind::merge)
            put_merge(id);
        else if (s.is_product && kind != entry_kind::stage)
            put_tiled_product(id);
        else if (s.kind == stage_kind::reduce || kind == entry_kind::totals)
            put_reduction(id, box);
        else if (s.is_recurrence)
            put_recurrence(id);
        else if (s.kind == stage_kind::scan)
            put_running_sum(id, box);
        else
            put_map(id, box);
        put("}\n");
    }
};

}  // namespace kiln::KILN_DETAIL::offload
