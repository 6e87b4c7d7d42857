// One call of a program: check the sizes and the outputs, find overlap, lay out the workspace, run.
#pragma once

#include <span>

#include "kiln/emit/choose_parts.hpp"
#include "kiln/emit/run_program.hpp"
#include "kiln/schedule/in_place.hpp"
#include "kiln/tensor/overlap.hpp"
#include "kiln/tensor/storage.hpp"

namespace kiln::KILN_DETAIL {

struct call_options {
    executor_ref workers;
    std::span<std::byte> workspace;
    bool has_workspace = false;
};

/// `memories` must hold the arguments, and later the outputs.
class program_call {
public:
    /// `integers` has eight entries for each argument. `known` has room for the program's sizes.
    constexpr program_call(const program_view& p, const index* integers, index* known,
                           const workspace_tables& tables, const driver_parts& parts)
        : at_{p, evaluate_sizes(p.sizes, integers, known), tables.memories, &parts}, tables_(tables) {
        enforce(p.checks, p.types, at_.size);
    }

    constexpr const locator& sizes() const { return at_; }

    constexpr void shape_of(int id, index* extents) const {
        for (int axis = 0; axis < at_.p.buffers[id].type.rank; ++axis) extents[axis] = at_.extent(id, axis);
    }

    /// Checks the caller's output for a result, once its memory is set.
    void check_output(int result, std::span<const index> given) const {
        const int id = at_.p.output_buffer(result);
        const extents_of own(*this, id);
        for (std::size_t axis = 0; axis < given.size(); ++axis)
            if (given[axis] != own.extents[axis])
                fail("into: the output has shape ", given, ", but the result has shape ",
                     std::span(own.extents, given.size()));
        if (overlaps_itself(own.bytes))
            fail("into: elements of the output of shape ", given, " overlap each other");
        for (int other = 0; other < result; ++other)
            if (shares_bytes(own.bytes, extents_of(*this, at_.p.output_buffer(other)).bytes))
                fail("into: outputs ", other, " and ", result, " overlap");
    }

    /// Whether the result can go straight to its output, with every input still read as it was.
    bool can_write_directly(int result) {
        const program_view& p = at_.p;
        const int written = p.result_buffer(result);
        const extents_of output(*this, p.output_buffer(result));
        for (int k = 0; k < p.arguments; ++k) {
            if (p.buffers[k].last_sweep < p.buffers[written].sweep) continue;
            const extents_of input(*this, k);
            if (is_same(input.bytes, output.bytes)) {
                if (p.buffers[k].last_sweep > p.buffers[written].sweep ||
                    !in_place_test(p, k, written, at_.size).passes())
                    return false;
                is_in_place_ = true;
            } else if (may_overlap(input.bytes, output.bytes)) {
                return false;
            }
        }
        return true;
    }

    void redirect_overlapping_results() {
        for (int i = 0; i < at_.p.results; ++i) tables_.redirected[i] = !can_write_directly(i);
    }

    /// The least used of the donated arguments that the result can be written over, or none. It becomes the
    /// output.
    int choose_donor(int result, const bool* donated) {
        const program_view& p = at_.p;
        const int id = p.output_buffer(result);
        int best = none;
        for (int k = 0; k < p.arguments; ++k) {
            if (!donated[k] || (best != none && p.buffers[k].uses >= p.buffers[best].uses)) continue;
            tables_.memories[id] = tables_.memories[k];
            if (p.buffers[k].type.element == p.buffers[id].type.element &&
                is_same(extents_of(*this, k).bytes, extents_of(*this, id).bytes) &&
                can_write_directly(result))
                best = k;
        }
        if (best != none) tables_.memories[id] = tables_.memories[best];
        return best;
    }

    constexpr std::size_t lay_out(int workers) const { return lay_out_workspace(at_, workers, tables_); }

    void run(const program_code& code, const call_options& options) const {
        // Allocating its panel would slow a small product noticeably.
        const std::size_t most_on_stack = (at_.parts->panel_bytes != nullptr ? 53 : 33) * std::size_t{1024};
        const std::size_t bytes = lay_out(options.workers.concurrency());
        if (options.has_workspace && options.workspace.size() < bytes)
            fail("with: the workspace has ", options.workspace.size(), " bytes, but this call needs ", bytes);
        if (options.has_workspace) check_workspace(options.workspace.first(bytes));
        const bool allocates = !options.has_workspace && bytes > most_on_stack;
        const storage heap(allocates ? static_cast<index>(bytes) : 0);
        auto* const stack =
            static_cast<std::byte*>(__builtin_alloca(options.has_workspace || allocates ? 1 : bytes + 1));
        std::byte* const workspace = options.has_workspace ? options.workspace.data()
                                     : allocates           ? heap.data()
                                                           : stack;
        run_program({at_, code, nullptr, expected_traffic()}, tables_, workspace, options.workers);
    }

    /// Results that would push each other out of the cache go past it. In place, their lines are there
    /// already.
    traffic expected_traffic() const {
        constexpr std::uint64_t least_prefetched = 1 << 20, least_streamed = 8 << 20;
        std::uint64_t read = 0;
        std::uint64_t written = 0;
        for (int id = 0; id < at_.p.output_buffer(0); ++id) {
            const ir::type& t = at_.p.buffers[id].type;
            std::uint64_t bytes = bytes_of(t.element);
            for (int axis = 0; axis < t.rank; ++axis) bytes *= at_.size(t.extents[axis]);
            (id < at_.p.arguments ? read : written) += bytes;
        }
        return {read + written >= least_prefetched, written >= least_streamed && !is_in_place_, is_in_place_};
    }

private:
    struct extents_of {
        index extents[max_rank];
        footprint bytes;

        extents_of(const program_call& call, int id) {
            const ir::type& t = call.at_.p.buffers[id].type;
            const memory& m = call.tables_.memories[id];
            call.shape_of(id, extents);
            bytes = {reinterpret_cast<std::uintptr_t>(m.data), bytes_of(t.element), t.rank, extents,
                     m.strides};
        }
        extents_of(const extents_of&) = delete;
    };

    static bool is_same(const footprint& a, const footprint& b) {
        if (a.base != b.base || a.element_bytes != b.element_bytes || a.rank != b.rank) return false;
        for (int axis = 0; axis < a.rank; ++axis)
            if (a.extents[axis] != b.extents[axis] ||
                (a.extents[axis] > 1 && a.byte_strides[axis] != b.byte_strides[axis]))
                return false;
        return true;
    }

    void check_workspace(std::span<std::byte> workspace) const {
        const auto size = static_cast<index>(workspace.size());
        const index step = 1;
        const footprint used{reinterpret_cast<std::uintptr_t>(workspace.data()), 1, 1, &size, &step};
        for (int id = 0; id < at_.p.output_buffer(at_.p.results) && size > 0; ++id)
            if (at_.p.buffers[id].kind != buffer_kind::result &&
                shares_bytes(used, extents_of(*this, id).bytes))
                fail("with: the workspace overlaps an argument or an output");
    }

    locator at_;
    workspace_tables tables_;
    bool is_in_place_ = false;
};

}  // namespace kiln::KILN_DETAIL
