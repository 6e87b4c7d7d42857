// Most small calls have one thread, one tile, and operands that conform. Their stages are all placed before
// any runs. Nothing then takes the launch's address, so it lives in registers, and what no loop reads is
// dropped.
#pragma once

#include "kiln/cpu/nest/run_sweep.hpp"
#include "kiln/cpu/run_program.hpp"

namespace kiln::KILN_DETAIL {

/// Whether a fixed sweep is compiled into the launch, which has to be optimised and built for the same set.
#if defined(__OPTIMIZE__) && !KILN_DISPATCHES
inline constexpr bool inlines_fixed_sweeps = true;
#else
inline constexpr bool inlines_fixed_sweeps = false;
#endif

/// Whether a program's calls can be usual ones, and so short that this repays compiling their launch twice.
template <class Program>
inline constexpr bool has_usual_calls = [] {
    const program_view& p = Program::view;
    const auto& made = Program::template lowered<simd::native>::lists;
    int placed = 0, inlined = 0;
    for (int i = 0; i < p.swept_stages(); ++i) {
        const lowered_stage& own = made.stages[i];
        if (own.nests == 0 || !made.nests[own.first_nest + own.nests - 1].may_lie_as_it_is()) return false;
        if (is_fixed(p, made, p.stages[i].sweep))
            inlined += p.stages[i].instructions;
        else
            ++placed;
        if (placed > most_inlined_stages || inlined > most_fixed_instructions) return false;
    }
    return p.loops.empty();
}();

template <class Program, class = std::make_integer_sequence<int, Program::view.swept_stages()>>
class usual_call;

template <class Program, int... Stage>
class usual_call<Program, std::integer_sequence<int, Stage...>> {
    template <int I>
    static constexpr const stage& stage_at = Program::lists.stages[I];
    template <int I>
    static constexpr bool is_in_fixed_sweep = sweep_nest<Program, stage_at<I>.sweep>::is_one_function;

    template <int I>
    struct room_for {
        std::conditional_t<is_in_fixed_sweep<I>, bool, typename stage_nests<Program, I>::room> stage;
    };
    struct rooms : room_for<Stage>... {};

public:
    /// Returns false, having done nothing, if some stage needs copies or cuts. The launch is laid out as one
    /// tile, and `workspace` starts a line.
    KILN_LAYER static bool run(launch<Program>& call, const program_code& code, std::byte* workspace) {
        const traffic expected = expected_traffic(call);
        if (is_rare(expected.is_large)) return false;
        index shown_sizes[Program::room.buffers];
        call.bind_small(workspace, shown_sizes);
        frame f{call.at(), code, call.layout.offsets, {}, 1, 0, {.is_in_place = expected.is_in_place}};
        rooms room;
        placed_loop placed[sizeof...(Stage)];
        bool are_placed = true;
        (void)each_of{
            (are_placed = are_placed && place<Stage>(call, f, workspace, room, placed[Stage]), char{})...};
        if (is_rare(!are_placed)) return false;
        (void)each_of{(run_placed<Stage>(call, f, workspace, placed[Stage]), char{})...};
        return true;
    }

private:
    template <int I>
    [[gnu::always_inline]] static void find_scratch([[maybe_unused]] const launch<Program>& call,
                                                    [[maybe_unused]] frame& f,
                                                    [[maybe_unused]] std::byte* workspace) {
        constexpr int sweep = stage_at<I>.sweep;
        if constexpr (Program::lists.sweeps[sweep].has_tile_buffers)
            f.scratch = workspace + call.layout.sweeps[sweep].offset;
    }

    template <int I>
    [[gnu::always_inline]] static bool place(const launch<Program>& call, frame& f, std::byte* workspace,
                                             [[maybe_unused]] room_for<I>& room,
                                             [[maybe_unused]] placed_loop& to) {
        if (Program::view.skips(stage_at<I>.sweep, f.size)) return true;
        find_scratch<I>(call, f, workspace);
        if constexpr (is_in_fixed_sweep<I>)
            return true;
        else
            return stage_nests<Program, I>::place(f, whole_box(stage_at<I>.loop, f.size), room.stage, to);
    }

    template <int I>
    [[gnu::always_inline]] static void run_placed(const launch<Program>& call, frame& f, std::byte* workspace,
                                                  [[maybe_unused]] const placed_loop& placed) {
        constexpr int id = stage_at<I>.sweep;
        constexpr const sweep& w = Program::lists.sweeps[id];
        if (Program::view.skips(id, f.size)) return;
        find_scratch<I>(call, f, workspace);
        if constexpr (!is_in_fixed_sweep<I>)
            placed.run();
        else if constexpr (inlines_fixed_sweeps)
            stage_nests<Program, I>::template run_inline<simd::native>(f);
        else if constexpr (I == w.first_stage)
            sweep_nest<Program, id>::run(f, call.layout.sweeps[id]);
        if constexpr (I + 1 == w.first_stage + w.stages) check_indices(call, id);
    }
};

}  // namespace kiln::KILN_DETAIL
