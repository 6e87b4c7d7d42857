// A sweep's code: its stages in order, for the whole domain or for each tile.
#pragma once

#include "kiln/cpu/for_each_band.hpp"
#include "kiln/cpu/nest/run_nest.hpp"
#include "kiln/cpu/product/run_product.hpp"
#include "kiln/cpu/product/run_slabs.hpp"
#include "kiln/cpu/routine/routine_code.hpp"

namespace kiln::KILN_DETAIL {

constexpr bool has_run_time_sizes(const program_view& p, const stage& s) {
    for (int k = 0; k < s.operands(); ++k) {
        const stage_operand& o = p.operand(s, k);
        if (!p.buffers[o.buffer].type.has_constant_shape()) return true;
        for (const coordinate& c : o.at)
            if (c.chain != none &&
                !(ir::is_constant(p.steps[c.chain].a) && ir::is_constant(p.steps[c.chain].b)))
                return true;
    }
    return false;
}

/// Whether a sweep is so small that it is compiled as one function, in which every extent is a constant.
template <class Nests>
constexpr bool is_fixed(const program_view& p, const Nests& made, int id) {
    const sweep& w = p.sweeps[id];
    int instructions = 0;

    for (int i = w.first_stage; i < w.first_stage + w.stages; ++i) {
        const stage& s = p.stages[i];
        if (!has_few_elements(s.loop) || has_run_time_sizes(p, s) || s.is_product ||
            made.stages[i].nests != 1 ||
            made.nests[made.stages[i].first_nest].conforms != conformity::always ||
            elements_of(s.loop, {}, s.reduced) > rounded_terms || elements_of(s.loop, {}) == 0)
            return false;
        // A stage of one element has no loop that another could share.
        instructions += long_axes(s.loop) == 0 ? 0 : s.instructions;
    }
    return instructions <= most_fixed_instructions && p.is_one_tile(id);
}

[[gnu::always_inline]] inline box whole_box(const ir::type& t, size_values size) {
    box b;
    b.rank = t.rank;
    for_each_axis(t,
                  [&](int axis) KILN_FOLDED { b.start[axis] = 0, b.extent[axis] = size(t.extents[axis]); });
    return b;
}

/// A reduction of no terms still has results, as does a recurrence of no steps.
[[gnu::always_inline]] inline bool has_no_work(const stage& s, const box& b) {
    bool is_empty = false;
    for_each_axis(s.loop, [&](int axis) KILN_FOLDED {
        is_empty = is_empty || (b.extent[axis] <= 0 && ((s.kind != stage_kind::reduce && !s.is_recurrence) ||
                                                        !has_axis(s.reduced, axis)));
    });
    return is_empty;
}

/// Whether the call's positions and numbers are within the nest's limit.
[[gnu::always_inline]] inline bool is_within_limit(const frame& f, const program_view& p, const nest& n) {
    bool is_within = true;
#pragma GCC unroll 8
    for (std::uint64_t left = n.limited; left != 0; left &= left - 1) {
        const int id = p.operand(p.stages[n.stage], __builtin_ctzll(left)).buffer;
        const buffer& b = p.buffers[id];
        index number = 0;
        if (b.kind == buffer_kind::positions)
            number = f.size(b.type.extents[0]);
        else
            __builtin_memcpy(&number, f.memories[id].data, bytes_of(b.type.element));
        number = wrap_to(b.type.element, number);
        is_within = is_within && number >= -n.limit && number <= n.limit;
    }
    return is_within;
}

template <class Program, int Stage>
class stage_nests {
    static constexpr const auto& made = Program::template lowered<simd::native>::lists;
    static constexpr const stage& s = Program::lists.stages[Stage];
    static constexpr lowered_stage own = made.stages[Stage];

    template <int... I>
    static constexpr std::size_t largest_site(std::integer_sequence<int, I...>) {
        index most = 1;
        ((most = greater_of(most, sizeof(site<Program, own.first_nest + I>))), ...);
        return most;
    }

public:
    KILN_LAYER static void run(const frame& f, const box& b) {
        if constexpr (s.kind == stage_kind::routine)
            return run_routine(f, Stage, b, routine_of<Program, Stage>());
        if (has_no_work(s, b) || has_nothing_to_copy(f)) return;
        if constexpr (s.for_pixels != none)
            if (is_for_pixels(b)) return stage_nests<Program, s.for_pixels>::run(f, b);
        if constexpr (own.epilogue != none)
            if (stage_nests<Program, own.epilogue>::runs_with_product(f)) return;
        if constexpr (own.product != none) {
            using product = stage_nests<Program, own.product>;
            if (runs_with_product(f)) {
                const box factors = box_of_product(f, own.product, b);
                if constexpr (finishes_small_product)
                    if (product::template run_with_epilogue<own.first_nest>(f, factors, b)) return;
                if (product::run_first(f, factors))
                    run_first(f, b);
                else if (!run_product(f, own.product, factors, &b))
                    run_first(f, b);
                return;
            }
        }
        if (run_first(f, b)) return;
        if constexpr (s.is_product) run_product(f, Stage, b, nullptr);
    }

    using room = loop_room<largest_site(std::make_integer_sequence<int, own.nests>{})>;

    /// Returns false unless the box is one block that needs no copies.
    [[gnu::always_inline]] static bool place(const frame& f, const box& b, room& in, placed_loop& to) {
        if constexpr (s.for_pixels != none)
            if (is_for_pixels(b)) return false;
        if (is_rare(has_no_work(s, b))) return false;
        return has_nothing_to_copy(f) ||
               try_nests<0>(f, [&]<int Nest>() KILN_FOLDED {
                   return nest_runner<Program, Nest>::place_as_it_lies(f, b, in, to);
               }) == nest_run::done;
    }

    /// A `stage_runner`.
    KILN_LAUNCHER static void run_in_tile(const frame& f, int, const box& b) { run(f, b); }

    template <class Isa>
    static KILN_INLINE void run_inline(const frame& f) {
        nest_runner<Program, own.first_nest>::template run_inline<Isa>(f, whole_box(s.loop, {}));
    }

    /// Whether this epilogue takes each of its product's sums once, rather than broadcast.
    [[gnu::always_inline]] static bool runs_with_product(const frame& f) {
        const ir::type& sums = Program::view.buffers[Program::view.operand(s, own.sums).buffer].type;
        constexpr const stage& product = Program::lists.stages[own.product];
        constexpr bool sums_slabs = (product.reduced & axis_or_none(product.slab_axis)) != 0;
        bool are_equal = !sums_slabs || !f.takes_slabs;
        for_each_axis(sums, [&](int axis) KILN_FOLDED {
            are_equal = are_equal && f.size(sums.extents[axis]) == f.size(s.loop.extents[axis]);
        });
        return are_equal;
    }

    /// Runs the first of the nests that suits the call, and returns whether there is one.
    [[gnu::always_inline]] static bool run_first(const frame& f, const box& b) {
        return try_nests<0>(f, [&]<int Nest>() KILN_FOLDED {
                   return nest_runner<Program, Nest>::run(f, b);
               }) == nest_run::done;
    }

    template <int After>
    [[gnu::always_inline]] static bool run_with_epilogue(const frame& f, const box& b, const box& finished) {
        constexpr int id = made.multiplier_of(Stage);
        if constexpr (made.nests[own.first_nest].picks_lanes)
            if (has_terms_to_pick<own.first_nest>(f)) return false;
        return is_better_as_sum<id>(f) &&
               nest_runner<Program, id>::template run_with_epilogue<After>(f, b, finished);
    }

private:
    /// Whether this epilogue's levels are the kept ones of its product's nest that `multiplies`.
    static constexpr bool finishes_small_product = [] {
        const int id = own.product == none ? none : made.multiplier_of(own.product);
        if (id == none || !made.nests[own.first_nest].may_lie_as_it_is() ||
            made.loop_of(id).kept != made.loop_of(own.first_nest).kept)
            return false;
        const stage& product = Program::lists.stages[own.product];
        for (int level = 0; level < made.loop_of(id).kept; ++level)
            if (const int axis = made.nests[own.first_nest].axes[level];
                axis == none ||
                Program::lists.operand(product, product.loads).at[axis].axis != made.nests[id].axes[level])
                return false;
        return true;
    }();

    [[gnu::always_inline]] static bool is_for_pixels(const box& b) {
        return b.extent[s.column_axis] <= 2 * most_channels;
    }

    template <int I, class Try>
    [[gnu::always_inline]] static nest_run try_nests([[maybe_unused]] const frame& f,
                                                     [[maybe_unused]] const Try& attempt) {
        if constexpr (I == own.nests) {
            return nest_run::unsuited;
        } else {
            constexpr int id = own.first_nest + I;
            const nest_run first =
                has_extents_for<id>(f) ? attempt.template operator()<id>() : nest_run::unsuited;
            return first == nest_run::unsuited ? try_nests<I + 1>(f, attempt) : first;
        }
    }

    template <int Nest>
    [[gnu::always_inline]] static bool has_extents_for([[maybe_unused]] const frame& f) {
        constexpr const nest& n = made.nests[Nest];
        if constexpr (n.limited != 0)
            return is_within_limit(f, Program::view, n);
        else if constexpr (n.picks_lanes)
            return has_terms_to_pick<Nest>(f);
        else if constexpr (n.if_few != none)
            return has_terms_to_copy<Nest>(f);
        else if constexpr (n.if_single != 0)
            return elements_of(s.loop, f.size, n.if_single) == 1 || is_better_as_sum<Nest>(f);
        else
            return true;
    }

    /// Rows that may have gaps between them are copied one at a time, so each has to repay that.
    template <int Nest>
    [[gnu::always_inline]] static bool has_terms_to_copy(const frame& f) {
        constexpr const nest& n = made.nests[Nest];
        constexpr bool may_have_gaps = known_layouts{Program::view, Program::layouts}.unit_axis(
                                           Program::lists.operand(s, n.lead).buffer) == none;
        return size_of<s.loop.extents[n.if_few]>(f) <= most_channels &&
               elements_of(s.loop, f.size, ~s.reduced) >= least_parted_results &&
               size_of<s.loop.extents[n.axes[made.loops[n.loop].column_level()]]>(f) >=
                   (may_have_gaps ? least_parted_results : least_parted_rows);
    }

    template <int Nest>
    [[gnu::always_inline]] static bool has_terms_to_pick(const frame& f) {
        constexpr const nest& n = made.nests[Nest];
        constexpr int column = n.axes[made.loops[n.loop].column_level()];
        constexpr bool shares = shares_terms(Program::view, s);
        const index terms = size_of<s.loop.extents[n.if_few]>(f),
                    lanes = nests_of<Program>(f).loop_of(Nest).narrow.lanes;
        return terms > 0 && terms <= most_terms_to_pick(lanes) &&
               size_of<s.loop.extents[column]>(f) <=
                   most_columns_to_pick(lanes, n.if_few < column || s.is_product, shares) &&
               elements_of(s.loop, f.size, ~s.reduced) >=
                   (s.is_product ? least_picked_products : least_picked_results);
    }

    /// Of a product.
    template <int Nest>
    [[gnu::always_inline]] static bool is_better_as_sum(const frame& f) {
        constexpr const nest& n = made.nests[Nest];
        constexpr int column = n.axes[made.loops[n.loop].column_level()];
        constexpr axis_set batch = axes_covered(Program::lists.operand(s, 0)) &
                                   axes_covered(Program::lists.operand(s, 1)) & ~s.reduced;
        const std::uint64_t terms = elements_of(s.loop, f.size, s.reduced);
        if constexpr (made.loops[n.loop].form != loop_form::down) {
            return are_few_long_dots(elements_of(s.loop, f.size, n.if_single),
                                     elements_of(s.loop, f.size, ~s.reduced), terms) ||
                   elements_of(s.loop, f.size, ~s.reduced & ~batch) <= most_dotted_results;
        } else {
            // So few terms are added in the same order as by the blocked product.
            return column == last_axis(long_axes(s.loop) & ~s.reduced) && terms <= rounded_terms &&
                   is_small_product(elements_of(s.loop, f.size, ~only_axis(column) & ~batch),
                                    f.size(s.loop.extents[column]), n.multiplies);
        }
    }

    /// A value that a result only reshapes may have been computed in the output.
    [[gnu::always_inline]] static bool has_nothing_to_copy([[maybe_unused]] const frame& f) {
        if constexpr (s.is_copy && s.kind == stage_kind::map) {
            constexpr int from = Program::lists.base_of(Program::lists.operand(s, 0).buffer);
            constexpr int to = Program::lists.operand(s, 1).buffer,
                          result = Program::lists.buffers[from].lies_in;
            if constexpr (result != none && to == Program::lists.result_buffer(result))
                return f.memories[from].data == f.memories[to].data;
        }
        return false;
    }
};

template <class Program, int Sweep,
          class = std::make_integer_sequence<int, Program::lists.sweeps[Sweep].stages>>
struct sweep_nest;

template <class Program, int Sweep, int... I>
struct sweep_nest<Program, Sweep, std::integer_sequence<int, I...>> {
    static constexpr const sweep& w = Program::lists.sweeps[Sweep];
    static constexpr bool is_one_function =
        is_fixed(Program::view, Program::template lowered<simd::native>::lists, Sweep);

    template <class Isa>
    struct fixed {
        static KILN_INLINE void run(const program_code* code, const memory* memories, const index* offsets,
                                    std::byte* scratch) {
            frame f({Program::view, {}, memories}, *code, offsets, {}, 1, 0, {});
            f.scratch = scratch;
            (stage_nests<Program, w.first_stage + I>::template run_inline<Isa>(f), ...);
        }
    };

    /// `f` has the sweep's scratch.
    KILN_LAYER static void run(const frame& f, [[maybe_unused]] const sweep_layout& layout) {
        if constexpr (is_one_function) {
            f.code.fixed_sweeps[Sweep](&f.code, f.memories, f.offsets, f.scratch);
        } else {
            if constexpr (w.has_tile_buffers && !Program::view.is_one_tile(Sweep))
                if (layout.tasks > 0) return run_tiled(f, layout);
            (void)each_of{(run_whole<w.first_stage + I>(f), char{})...};
            await_streams(f);
        }
    }

private:
    template <int Stage>
    KILN_LAYER static void run_whole(const frame& f) {
        using own = stage_nests<Program, Stage>;
        // A loop's steps are as short as a usual call's stages, and many.
        if constexpr (w.loop != none && w.product == none && Program::room.stages <= most_inlined_stages) {
            typename own::room room;
            if (placed_loop placed;
                is_usual(f.threads == 1 && !f.memory_use.is_large) &&
                own::place(f, whole_box(Program::view.stages[Stage].loop, f.size), room, placed))
                return placed.run();
        }
        own::run_in_tile(f, Stage, whole_box(Program::view.stages[Stage].loop, f.size));
    }

    [[gnu::noinline]] static void run_tiled(const frame& f, const sweep_layout& layout) {
        static constexpr stage_runner stages[] = {stage_nests<Program, w.first_stage + I>::run_in_tile...};
        if constexpr (w.slab_product != none)
            if (slab_of(w, layout) > 0)
                return for_each_slab_of(f, Program::view.sweeps[Sweep], Program::tiling, layout, stages);
        constexpr band_call in_bands = w.banded != 0 ? run_in_bands : nullptr;
        for_each_tile_of(f, Program::view.sweeps[Sweep], Program::tiling, layout, stages, in_bands);
    }
};

}  // namespace kiln::KILN_DETAIL
