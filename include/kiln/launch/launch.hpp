// All that a call works out before it computes: sizes, overlap, tiles and workspace. It is written over a
// program's tables, and where those are constants the optimiser leaves only the arithmetic.
#pragma once

#include "kiln/launch/overlap.hpp"
#include "kiln/launch/workspace.hpp"

namespace kiln::KILN_DETAIL {

/// Where the buffers of loop indices seem to lie. Nothing is ever read there.
inline constexpr std::uintptr_t position_origin = std::uintptr_t{1} << 62;

/// `memories` must be given the arguments, and then the outputs.
template <class Program>
class launch {
public:
    static constexpr program_room room = Program::room;

    /// `integers` has eight entries for each argument. The sizes are not checked yet.
    [[gnu::always_inline]] constexpr explicit launch(const index* integers)
        : is_modest_(find_sizes<Program>(integers, known_)) {}
    launch(const launch&) = delete;
    launch& operator=(const launch&) = delete;
    constexpr ~launch() = default;

    [[gnu::always_inline]] constexpr size_values sizes() const { return {known_}; }
    [[gnu::always_inline]] constexpr locator at() const { return {Program::view, sizes(), memories}; }
    [[gnu::always_inline]] constexpr memory& output(int result) {
        return memories[Program::view.output_buffer(result)];
    }

    /// Whether the sizes are right, and far from overflowing.
    [[gnu::always_inline]] constexpr bool has_modest_sizes() const { return is_modest_; }
    [[gnu::always_inline]] constexpr void check_sizes() const {
        if (is_rare(!is_modest_)) enforce_sizes(Program::view, sizes());
    }

    [[gnu::always_inline]] bool has_shape(int result, std::span<const index> given) const {
        const ir::type& t = type_of_buffer(Program::view.output_buffer(result));
        bool fits = true;
        for_each_axis(t,
                      [&](int axis) KILN_FOLDED { fits = fits && given[axis] == sizes()(t.extents[axis]); });
        return fits;
    }
    [[gnu::always_inline]] void check_shape(int result, std::span<const index> given) const {
        if (is_rare(!has_shape(result, given)))
            refuse_shape(type_of_buffer(Program::view.output_buffer(result)), given);
    }

    /// Checks the outputs, and redirects each result that cannot be written straight to its own.
    [[gnu::always_inline]] void find_overlap() {
        if (is_rare(!has_plain_outputs())) find_exact_overlap();
    }

    /// Whether it takes only ranges of addresses to show that each result can be written straight to its
    /// output.
    KILN_LAYER bool has_plain_outputs() {
        const program_view& p = Program::view;
        bool is_plain = true;
        for_each_below<room.results>(p.results, [&](int i) KILN_FOLDED {
            const int id = p.output_buffer(i);
            const byte_range written = range_of_given(id);
            is_plain =
                is_plain && (is_dense(id) || has_nested_axes(type_of_buffer(id), sizes(), memories[id]));
            for_each_below<room.results>(p.results, [&](int other) KILN_FOLDED {
                if (other < i)
                    is_plain = is_plain && are_apart(written, range_of_given(p.output_buffer(other)));
            });
            for_each_below<room.arguments>(p.arguments, [&](int k) KILN_FOLDED {
                if (is_usual(are_apart(written, range_of_given(k)))) return;
                is_apart = false;
                is_in_place_ = is_plain = is_plain && overwrites_elementwise(i, k);
            });
        });
        return is_plain;
    }

    /// The least used of the donated arguments that the result can be written over, or none. It becomes the
    /// output.
    int choose_donor(int result, const bool* donated) {
        const program_view& p = Program::view;
        const int id = p.output_buffer(result);
        // A donor would cost a buffer and a copy, for the value that can otherwise lie in an output.
        for (const buffer& b : p.buffers)
            if (layout.suits_output(b)) return none;
        int best = none;
        for (int k = 0; k < p.arguments; ++k) {
            if (!donated[k] || (best != none && p.buffers[k].uses >= p.buffers[best].uses)) continue;
            memories[id] = memories[k];
            if (p.buffers[k].type.element == p.buffers[id].type.element && are_same(at(), k, id) &&
                overlap_test(at()).can_write_directly(result))
                best = k;
        }
        if (best != none) memories[id] = memories[best], is_in_place_ = true, is_apart = false;
        return best;
    }

    /// Returns the workspace's bytes at any alignment.
    KILN_LAYER constexpr std::size_t lay_out(int workers, index* capacities = nullptr) {
        return layout.lay_out(sizes(), is_modest_, workers, is_apart, redirected, memories, capacities);
    }

    /// The same, but for a product's scratch, if each sweep is one tile and the buffers take no more than
    /// `least_packed_bytes`. Else it returns more than that.
    KILN_LAYER std::size_t lay_out_small() { return layout.lay_out_small(sizes(), is_apart, memories); }

    [[gnu::always_inline]] void check_workspace(std::span<std::byte> workspace, std::size_t bytes) const {
        if (workspace.size() < bytes)
            fail("with: the workspace has ", workspace.size(), " bytes, but this call needs ", bytes);
        if (!is_clear_of(workspace, bytes)) overlap_test(at()).check_workspace(workspace.first(bytes));
    }

    /// Whether the first `bytes` lie outside the range of every argument and output.
    KILN_LAYER bool is_clear_of(std::span<std::byte> workspace, std::size_t bytes) const {
        const program_view& p = Program::view;
        const auto first = reinterpret_cast<std::uintptr_t>(workspace.data());
        bool is_clear = true;
        const auto avoid = [&](int id) KILN_FOLDED {
            is_clear = is_clear && are_apart({first, first + bytes}, range_of_given(id));
        };
        for_each_below<room.arguments>(p.arguments, avoid);
        for_each_below<room.results>(p.results, [&](int i) KILN_FOLDED { avoid(p.output_buffer(i)); });
        return is_clear;
    }

    /// Points each buffer that is no argument, output or tile at its memory. `workspace` starts a line.
    [[gnu::always_inline]] void bind(std::byte* workspace) {
        for_each_buffer<Program, is_of_kind<buffer_kind::result>>([&](int id) KILN_FOLDED {
            if (is_rare(redirected[id - Program::view.arguments]))
                memories[id].data = workspace + layout.offsets[id];
            else
                bind_to_output(id);
        });
        bind_values(workspace, nullptr);
    }

    /// The same after `lay_out_small`. Loops read sizes from `shown_sizes`, which has room for each buffer,
    /// so that nothing points into the launch.
    [[gnu::always_inline]] void bind_small(std::byte* workspace, index* shown_sizes) {
        for_each_buffer<Program, is_of_kind<buffer_kind::result>>([&](int id)
                                                                      KILN_FOLDED { bind_to_output(id); });
        bind_values(workspace, shown_sizes);
    }

    /// Sets the number of a loop's step, and the sizes that follow from it.
    void set_counter(index counter, index step) {
        const list_view<size_node>& nodes = Program::view.sizes;
        known_[position_of(counter)] = step;
        for (int i = position_of(counter) + 1; i < nodes.count; ++i)
            if (nodes[i].kind == size_kind::integer)
                known_[i] = evaluate_size(nodes.items, nodes[i], known_, sizes());
    }

    /// Makes what a loop's step has written its state.
    void advance_states(int loop) {
        const program_view& p = Program::view;
        for_each_below<room.buffers>(p.buffers.count, [&](int id) KILN_FOLDED {
            const buffer& b = p.buffers.items[id];
            if (b.state != none && p.sweeps.items[b.sweep].loop == loop)
                std::swap(memories[id].data, memories[b.state].data);
        });
        for_each_below<room.buffers>(p.buffers.count, [&](int id) KILN_FOLDED {
            const buffer& b = p.buffers.items[id];
            if (b.kind == buffer_kind::reshaped || b.kind == buffer_kind::windows)
                memories[id].data = memories[b.source].data;
        });
    }

    /// The bytes of the buffers that pass the test.
    template <bool (*Test)(const buffer&)>
    [[gnu::always_inline]] std::uint64_t bytes_of_all() const {
        std::uint64_t total = 0;
        for_each_buffer<Program, Test>([&](int id) KILN_FOLDED {
            total += elements_of(type_of_buffer(id), sizes()) * bytes_of(type_of_buffer(id).element);
        });
        return total;
    }

    /// Whether some result may be written over an argument.
    [[gnu::always_inline]] bool is_in_place() const { return is_in_place_; }

    memory memories[room.buffers];
    workspace_layout<Program> layout;
    bool redirected[room.results] = {};  // whether each result is first written to the workspace
    bool is_apart = true;                // no output meets an argument

private:
    static constexpr bool is_view(const buffer& b) {
        return b.kind > buffer_kind::input && b.kind < buffer_kind::whole && b.kind != buffer_kind::size &&
               !b.is_tile();
    }

    [[gnu::always_inline]] static constexpr const ir::type& type_of_buffer(int id) {
        return Program::view.buffers.items[id].type;
    }

    /// Of an argument or an output.
    [[gnu::always_inline]] static constexpr bool is_dense(int id) {
        return Program::layouts[id < Program::view.arguments ? id : id - Program::view.results].is_dense;
    }

    [[gnu::always_inline]] byte_range range_of_given(int id) const {
        return range_of(type_of_buffer(id), sizes(), memories[id], is_dense(id));
    }

    /// Whether the output is argument `k`, and the schedule shows that to be safe at these extents.
    [[gnu::always_inline]] bool overwrites_elementwise(int result, int k) const {
        const program_view& p = Program::view;
        const buffer& b = p.buffers.items[p.result_buffer(result)];
        if (k >= 64 || (b.overwritable >> k & 1) == 0) return false;
        bool spans_sweep = true;
        for_each_axis(b.type, [&](int axis) KILN_FOLDED {
            const index domain = p.sweeps.items[b.sweep].domain.extents[axis];
            spans_sweep = spans_sweep && sizes()(b.type.extents[axis]) == sizes()(domain);
        });
        return spans_sweep && are_same(at(), k, p.output_buffer(result));
    }

    [[gnu::noinline]] void find_exact_overlap() {
        overlap_test test(at());
        for (int i = 0; i < Program::view.results; ++i) test.check_output(i);
        for (int i = 0; i < Program::view.results; ++i) redirected[i] = !test.can_write_directly(i);
        is_in_place_ = test.is_in_place;
    }

    [[noreturn, gnu::cold, gnu::noinline]] void refuse_shape(const ir::type& t,
                                                             std::span<const index> given) const {
        index own[max_rank];
        for (int axis = 0; axis < t.rank; ++axis) own[axis] = sizes()(t.extents[axis]);
        fail("into: the output has shape ", given, ", but the result has shape ",
             std::span<const index>(own, given.size()));
    }

    [[gnu::always_inline]] void bind_values(std::byte* workspace, index* shown_sizes) {
        const buffer* const buffers = Program::view.buffers.items;
        for_each_buffer<Program, is_of_kind<buffer_kind::whole>>([&](int id) KILN_FOLDED {
            const buffer& b = buffers[id];
            memories[id].data = is_apart && layout.suits_output(b) ? output(b.lies_in).data
                                                                   : workspace + layout.offsets[b.home];
        });
        for_each_buffer<Program, is_tile>([&](int id) KILN_FOLDED {
            const int home = buffers[id].home;
            if (home == id) return;
            layout.offsets[id] = layout.offsets[home];
            if (buffers[id].kind == buffer_kind::tile) memories[id] = memories[home];
        });
        for_each_buffer<Program, is_of_kind<buffer_kind::size>>([&](int id) KILN_FOLDED {
            const index& size = buffers[id].source;
            const index* shown = ir::is_constant(size)    ? &size
                                 : shown_sizes != nullptr ? &(shown_sizes[id] = sizes()(size))
                                                          : known_ + position_of(size);
            memories[id].data = reinterpret_cast<std::byte*>(const_cast<index*>(shown));
        });
        for_each_buffer<Program, is_view>([&](int id) KILN_FOLDED { bind_view(buffers[id], memories[id]); });
    }

    [[gnu::always_inline]] void bind_to_output(int id) {
        const memory& given = output(id - Program::view.arguments);
        memories[id].data = given.data;
        for_each_axis(type_of_buffer(id),
                      [&](int axis) KILN_FOLDED { memories[id].strides[axis] = given.strides[axis]; });
    }

    [[gnu::always_inline]] void bind_view(const buffer& b, memory& m) {
        if (b.kind == buffer_kind::windows) {
            const memory& source = memories[b.source];
            m.data = source.data;
            return for_each_axis(b.type, [&](int axis) KILN_FOLDED {
                m.strides[axis] = source.strides[axis + 1 == b.type.rank ? b.axis : axis];
            });
        }
        if (b.kind == buffer_kind::positions) {
            m.data = reinterpret_cast<std::byte*>(position_origin);  // NOLINT(performance-no-int-to-ptr)
            m.strides[0] = 1;
            return;
        }
        m.data = b.kind == buffer_kind::table ? reinterpret_cast<std::byte*>(const_cast<std::uint64_t*>(
                                                    Program::view.tables.items + b.source))
                                              : memories[b.source].data;
        lay_out_densely(b.type, sizes(), m);
    }

    index known_[room.sizes + 1];
    bool is_modest_;

    bool is_in_place_ = false;
};

}  // namespace kiln::KILN_DETAIL
