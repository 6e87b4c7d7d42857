// A map with borders whose copies all fit the stack needs no cuts, and so none of the peeler's choices. What
// is left of those is compiled with the nest, where most of it is constant.
#pragma once

#include "kiln/cpu/nest/site.hpp"

namespace kiln::KILN_DETAIL {

template <class Program, int Nest>
class staged_whole {
    using place = site<Program, Nest>;
    static constexpr const loop& l = place::l;
    static constexpr const stage& s = place::s;
    static constexpr int row = l.row_level();

    struct is_mapped {
        constexpr bool operator()(int k) const {
            return place::made.operand(l, k).is_in_memory() &&
                   is_uneven(Program::view, Program::lists.operand(s, k));
        }
    };

public:
    /// A loop that spreads repeated columns is told so by the peeler.
    static constexpr bool is_compiled = [] {
        int mapped = 0;
        for (int k = 0; k < l.loads; ++k) {
            if (place::made.operand(l, k).repeats > 1) return false;
            mapped += is_mapped{}(k) ? 1 : 0;
        }
        return mapped <= most_inlined_operands && l.loads <= most_unrolled_numbers;
    }();

    /// Returns false, having done nothing, unless the block is small. It points to the arrays of `at`.
    KILN_LAUNCHER static bool run(const frame& f, place& at, const block& all, void (*loop)(const block*)) {
        const peeled_part part{row > 0 ? at.extents[greater_of(row - 1, 0)] : 1, 0, at.extents[row], 0,
                               at.extents[row + 1] / at.channels};
        bool suits = true;
        index bytes = 0;
        for_each_below<row - 1>(0, [&](int level) KILN_FOLDED { suits = suits && at.extents[level] == 1; });
        for_each_below<l.loads>(l.loads, is_mapped{}, [&](int k) KILN_FOLDED {
            for_each_below<row>(0,
                                [&](int level) KILN_FOLDED { suits = suits && at.maps[level][k].is_even(); });
            // The peeler reads many such rows where they lie.
            const mapped_level &down = at.maps[row][k], &across = at.maps[row + 1][k];
            suits =
                suits && (part.rows <= few_rows || (down.period == 0 && !down.has_many_cycles(part.rows) &&
                                                    !across.has_many_cycles(part.columns)));
            bytes += operand(at, all, k).staged_bytes(part.planes, part.rows, part.columns);
        });
        // A lone row has only its two ends to peel.
        const index most = part.planes * part.rows == 1 ? most_staging_bytes / 2 : most_staging_bytes;
        if (!suits || bytes > lesser_of(most, f.stack_room)) return false;
        if constexpr (s.is_copy && place::made.operand(l, 0).how == access::dense &&
                      place::made.operand(l, 0).step == 1) {
            const peeled_operand output = operand(at, all, 1);
            return copy<0>(f, operand(at, all, 0), part, {output.plane, output.pitch, output.plane_pitch}),
                   true;
        } else {
            auto* room = static_cast<std::byte*>(__builtin_alloca_with_align(bytes, 8 * line_bytes));
            [&]<int... K>(std::integer_sequence<int, K...>) KILN_FOLDED {
                (stage_in<K>(f, at, all, part, room), ...);
            }(std::make_integer_sequence<int, l.loads>{});
            return loop(&all), true;
        }
    }

private:
    [[gnu::always_inline]] static peeled_operand operand(const place& at, const block& all, int k) {
        return {l, place::made.operand(l, k), Program::lists.operand(s, k), all, *at.maps, k};
    }

    /// Leaves `at` with the copy, and `room` after it.
    template <int K>
    [[gnu::always_inline]] static void stage_in([[maybe_unused]] const frame& f, [[maybe_unused]] place& at,
                                                [[maybe_unused]] const block& all,
                                                [[maybe_unused]] const peeled_part& part,
                                                [[maybe_unused]] std::byte*& room) {
        if constexpr (is_mapped{}(K)) {
            const peeled_operand o = operand(at, all, K);
            const laid_planes to = o.lay_out(room, part.rows, part.columns);
            room += o.staged_bytes(part.planes, part.rows, part.columns);
            at.places[K].data = to.data, at.strides[row][K] = to.pitch;
            if constexpr (row > 0) at.strides[row - 1][K] = to.plane_pitch;
            copy<K>(f, o, part, to);
        }
    }

    /// Each run waits for the length of the last, so a call to locate it would take a fifth of the time.
    template <int K>
    [[gnu::always_inline]] static void copy(const frame& f, const peeled_operand& o, const peeled_part& part,
                                            const laid_planes& to) {
        if constexpr (place::may_peel_planes_as_rows)
            o.copy(f, part, to);
        else
            o.copy(
                part, to, [&](index y) KILN_FOLDED { return locate<K, row>(f, *o.down, y, 1); },
                [&](index x) KILN_FOLDED { return locate<K, row + 1>(f, *o.across, x, o.step); });
    }

    template <int K, int Level, int Axis = 0>
    [[gnu::always_inline]] static kiln::detail::run locate([[maybe_unused]] const frame& f,
                                                           [[maybe_unused]] const mapped_level& map, index i,
                                                           index step) {
        constexpr const stage_operand& o = Program::lists.operand(s, K);
        if constexpr (Axis == max_rank)
            return {i * step, step, endless};
        else if constexpr (o.at[Axis].axis == place::n.axes[Level] && !is_affine(Program::view, o.at[Axis]))
            return slots_along<Program, o.buffer, Axis, o.at[Axis].chain>(f, map.first + i);
        else
            return locate<K, Level, Axis + 1>(f, map, i, step);
    }
};

}  // namespace kiln::KILN_DETAIL
