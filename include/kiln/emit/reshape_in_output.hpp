// A result that only reshapes a stored value is a copy of it. If the value is computed in the output to begin
// with, that copy finds nothing to do.
#pragma once

#include "kiln/launch/workspace.hpp"
#include "kiln/tensor/overlap.hpp"

namespace kiln::KILN_DETAIL {

/// The whole buffer that the stage copies to a result under other extents, or none.
constexpr int reshaped_to_result(const program_view& p, const stage& s) {
    if (s.kind != stage_kind::map || !s.is_copy) return none;
    const stage_operand &from = p.operand(s, 0), &to = p.operand(s, 1);
    const buffer &view = p.buffers[from.buffer], &result = p.buffers[to.buffer];
    if (view.kind != buffer_kind::reshaped || result.kind != buffer_kind::result ||
        view.value != result.value)
        return none;
    const auto source = static_cast<int>(view.source);
    return p.buffers[source].kind == buffer_kind::whole ? source : none;
}

inline byte_range bytes_under(const locator& at, int id) {
    const ir::type& t = at.p.buffers[id].type;
    index extents[max_rank];
    for (int axis = 0; axis < t.rank; ++axis) extents[axis] = at.extent(id, axis);
    return bounds_of({reinterpret_cast<std::uintptr_t>(at.memories[id].data), bytes_of(t.element), t.rank,
                      extents, at.memories[id].strides});
}

/// The output that whole buffer `id` can be computed in, or null. It is dense, and apart from every argument.
inline std::byte* output_to_reshape_in(const locator& at, int id) {
    for (const stage& s : at.p.stages) {
        if (reshaped_to_result(at.p, s) != id) continue;
        const int output =
            at.p.output_buffer(static_cast<int>(at.p.buffers[at.p.operand(s, 1).buffer].source));
        memory dense;
        lay_out_densely(at, output, dense);
        for (int axis = 0; axis < at.p.buffers[output].type.rank; ++axis)
            if (at.memories[output].strides[axis] != dense.strides[axis]) return nullptr;
        const byte_range written = bytes_under(at, output);
        for (int k = 0; k < at.p.arguments; ++k)
            if (const byte_range read = bytes_under(at, k);
                read.first < written.stop && written.first < read.stop)
                return nullptr;
        return at.memories[output].data;
    }
    return nullptr;
}

}  // namespace kiln::KILN_DETAIL
