// The addresses of a program's loops on one instruction set. What is not named here is not compiled.
#pragma once

#include "kiln/cpu/copy/copy_code.hpp"
#include "kiln/cpu/nest/run_sweep.hpp"
#include "kiln/cpu/product/product_code.hpp"

namespace kiln::KILN_DETAIL {

template <class Program, class Isa>
class compiled {
    using lowered = typename Program::template lowered<Isa>;
    static constexpr const auto& made = lowered::lists;
    static constexpr reached_copies reached = copies_of<Program>;

    // The launch is compiled once, from the native set's stages, and serves every set.
    static_assert([] {
        int id = 0;
        for (const lowered_stage& native : Program::template lowered<simd::native>::lists.stages)
            if (made.stages[id++] != native) return false;
        return true;
    }());

    /// A fixed sweep has its loops inside it, and a copy that never conforms needs none.
    static constexpr auto called = [] {
        std::array<bool, made.loops.size() + 1> is_called{};
        for (const nest& n : made.nests)
            if (const stage& s = Program::view.stages[n.stage];
                !is_fixed(Program::view, made, s.sweep) && !(s.is_copy && n.conforms == conformity::never))
                is_called[n.loop] = true;
        return is_called;
    }();

    template <int Loop>
    static constexpr loop_code code_of_loop() {
        loop_code own;
        if constexpr (Loop < made.loops.size() && called[Loop]) {
            own.run = enter<Isa, loop_for<lowered, Loop>, const block*>;
            if constexpr (made.loops[Loop].is_cut_into_blocks())
                own.merge =
                    enter<Isa, loop_totals<lowered, Loop>, std::byte*, const std::byte*, index, index>;
        }
        return own;
    }

    template <int Stage>
    static constexpr product_code code_of_product() {
        constexpr stage s = Program::lists.stages[Stage];
        if constexpr (s.is_product)
            return product_code_of<Program, Stage, Isa,
                                   decltype(epilogue_of<made.stages[Stage].epilogue>())>();
        return {};
    }

    template <int Stage>
    static auto epilogue_of() {
        if constexpr (Stage == none)
            return no_epilogue{};
        else
            return epilogue<lowered, made.nests[made.stages[Stage].first_nest].loop,
                            made.stages[Stage].sums>{};
    }

    template <int Sweep>
    static constexpr fixed_sweep code_of_sweep() {
        using own = sweep_nest<Program, Sweep>;
        if constexpr (own::is_one_function)
            return enter<Isa, typename own::template fixed<Isa>, const program_code*, const memory*,
                         const index*, std::byte*>;
        return nullptr;
    }

    template <int... Loop>
    static constexpr auto loops_of(std::integer_sequence<int, Loop...>) {
        return std::array<loop_code, sizeof...(Loop)>{code_of_loop<Loop>()...};
    }
    template <int... Stage>
    static constexpr auto products_of(std::integer_sequence<int, Stage...>) {
        return std::array<product_code, sizeof...(Stage)>{code_of_product<Stage>()...};
    }
    template <int... Sweep>
    static constexpr auto sweeps_of(std::integer_sequence<int, Sweep...>) {
        return std::array<fixed_sweep, sizeof...(Sweep)>{code_of_sweep<Sweep>()...};
    }

public:
    struct tables {
        static constexpr auto loops = loops_of(std::make_integer_sequence<int, made.loops.size() + 1>{});
        static constexpr auto products = products_of(std::make_integer_sequence<int, Program::room.stages>{});
        static constexpr auto sweeps = sweeps_of(std::make_integer_sequence<int, Program::room.sweeps>{});
        static constexpr program_code code{lowered::view, loops.data(), products.data(), sweeps.data(),
                                           copy_code_for<reached, Isa>()};
    };
};

}  // namespace kiln::KILN_DETAIL
