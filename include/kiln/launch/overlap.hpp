// Whether a call's outputs overlap each other, its arguments or its workspace, and what follows from that.
#pragma once

#include <span>

#include "kiln/launch/sizes.hpp"
#include "kiln/schedule/in_place.hpp"
#include "kiln/tensor/overlap.hpp"

namespace kiln::KILN_DETAIL {

/// The addresses between an array's first byte and its last, whatever it touches of them.
[[gnu::always_inline]] inline byte_range range_of(const ir::type& t, size_values size, const memory& m,
                                                  bool is_dense) {
    const auto base = reinterpret_cast<std::uintptr_t>(m.data);
    if (is_dense) return {base, base + elements_of(t, size) * bytes_of(t.element)};
    byte_range range{base, base + bytes_of(t.element)};
    for_each_axis(t, [&](int axis) KILN_FOLDED {
        const auto reach = static_cast<std::uintptr_t>(m.strides[axis]) * (size(t.extents[axis]) - 1);
        (m.strides[axis] < 0 ? range.first : range.stop) += reach;
    });
    return range;
}

[[gnu::always_inline]] constexpr bool are_apart(byte_range a, byte_range b) {
    return a.stop <= b.first || b.stop <= a.first;
}

/// Whether each axis steps over all of those after it, so that no two elements can meet.
[[gnu::always_inline]] inline bool has_nested_axes(const ir::type& t, size_values size, const memory& m) {
    bool are_nested = true;
    std::uint64_t reach = bytes_of(t.element);
    for_each_axis(t, [&](int axis) KILN_FOLDED {
        const auto step = static_cast<std::uint64_t>(distance_from_zero(m.strides[axis]));
        are_nested = are_nested && (step >= reach || t.extents[axis] == 1);
        reach += step * (size(t.extents[axis]) - 1);
    });
    return are_nested;
}

/// Whether two buffers are the very same elements.
[[gnu::always_inline]] inline bool are_same(const locator& at, int a, int b) {
    const ir::type &t = at.p.buffers.items[a].type, &other = at.p.buffers.items[b].type;
    bool same = at.memories[a].data == at.memories[b].data && t.rank == other.rank &&
                bytes_of(t.element) == bytes_of(other.element);
    for_each_axis(t, [&](int axis) KILN_FOLDED {
        const index n = at.size(t.extents[axis]);
        same = same && n == at.size(other.extents[axis]) &&
               (n <= 1 || at.memories[a].strides[axis] == at.memories[b].strides[axis]);
    });
    return same;
}

}  // namespace kiln::KILN_DETAIL

KILN_BEGIN_BOOKKEEPING

namespace kiln::KILN_DETAIL {

/// The exact answers, for calls in which ranges of addresses meet.
class overlap_test {
public:
    explicit overlap_test(const locator& at) : at_(at), p_(at.p) {}

    [[gnu::cold, gnu::noinline]] void check_output(int result) const {
        const int id = p_.output_buffer(result);
        const elements own(at_, id);
        if (overlaps_itself(own.bytes))
            fail("into: elements of the output of shape ",
                 std::span(own.extents, static_cast<std::size_t>(own.bytes.rank)), " overlap each other");
        for (int other = 0; other < result; ++other)
            if (shares_bytes(own.bytes, elements(at_, p_.output_buffer(other)).bytes))
                fail("into: outputs ", other, " and ", result, " overlap");
    }

    /// Whether the result can go straight to its output, with every input still read as it was.
    [[gnu::cold, gnu::noinline]] bool can_write_directly(int result) {
        const int written = p_.result_buffer(result), output = p_.output_buffer(result);
        for (int k = 0; k < p_.arguments; ++k) {
            if (p_.buffers[k].last_sweep < p_.buffers[written].sweep) continue;
            if (are_same(at_, k, output)) {
                if (p_.buffers[k].last_sweep > p_.buffers[written].sweep ||
                    !in_place_test(p_, k, written, at_.size).passes())
                    return false;
                is_in_place = true;
            } else if (may_overlap(elements(at_, k).bytes, elements(at_, output).bytes)) {
                return false;
            }
        }
        return true;
    }

    [[gnu::noinline]] void check_workspace(std::span<std::byte> workspace) const {
        const auto size = static_cast<index>(workspace.size());
        const index step = 1;
        const footprint used{reinterpret_cast<std::uintptr_t>(workspace.data()), 1, 1, &size, &step};
        for (int id = 0; id < p_.output_buffer(p_.results) && size > 0; ++id)
            if (p_.buffers[id].kind != buffer_kind::result && shares_bytes(used, elements(at_, id).bytes))
                fail("with: the workspace overlaps an argument or an output");
    }

    bool is_in_place = false;  // some result that was asked about is written over an argument

private:
    struct elements {
        index extents[max_rank];
        footprint bytes;

        [[gnu::cold, gnu::noinline]] elements(const locator& at, int id) {
            const ir::type& t = at.p.buffers[id].type;
            for (int axis = 0; axis < t.rank; ++axis) extents[axis] = at.extent(id, axis);
            const memory& m = at.memories[id];
            bytes = {reinterpret_cast<std::uintptr_t>(m.data), bytes_of(t.element), t.rank, extents,
                     m.strides};
        }
        elements(const elements&) = delete;
    };

    locator at_;
    const program_view& p_;
};

}  // namespace kiln::KILN_DETAIL

KILN_END_BOOKKEEPING
