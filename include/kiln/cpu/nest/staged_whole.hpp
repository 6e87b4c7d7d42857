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
        const auto operand = [&](int k) KILN_FOLDED {
            return peeled_operand(l, place::made.operand(l, k), Program::lists.operand(s, k), all, *at.maps,
                                  k);
        };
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
            bytes += operand(k).staged_bytes(part.planes, part.rows, part.columns);
        });
        if (!suits || bytes > lesser_of(most_staging_bytes, f.stack_room)) return false;
        if constexpr (s.is_copy && place::made.operand(l, 0).how == access::dense &&
                      place::made.operand(l, 0).step == 1) {
            const peeled_operand output = operand(1);
            return operand(0).copy(f, part, {output.plane, output.pitch, output.plane_pitch}), true;
        }
        auto* room = static_cast<std::byte*>(__builtin_alloca_with_align(bytes, 8 * line_bytes));
        for_each_below<l.loads>(l.loads, is_mapped{}, [&](int k) KILN_FOLDED {
            const peeled_operand o = operand(k);
            const laid_planes to = o.lay_out(room, part.rows, part.columns);
            room += o.staged_bytes(part.planes, part.rows, part.columns);
            at.places[k].data = to.data, at.strides[row][k] = to.pitch;
            if constexpr (row > 0) at.strides[row - 1][k] = to.plane_pitch;
            o.copy(f, part, to);
        });
        return loop(&all), true;
    }
};

}  // namespace kiln::KILN_DETAIL
