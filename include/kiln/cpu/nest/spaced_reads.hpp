// Whether a site's strided operands are better read lane by lane, where they lie, than copied first.
#pragma once

#include "kiln/cpu/lower/nest.hpp"
#include "kiln/cpu/tuning.hpp"
#include "kiln/util/unrolled.hpp"

namespace kiln::KILN_DETAIL {

template <class Site>
class spaced_reads {
public:
    /// The site's levels are not merged yet.
    [[gnu::always_inline]] static bool beat_copies(const Site& at) {
        const index rows = at.rows_in_all();
        if (rows <= most_spaced_rows ? rows * at.extents[column] <= most_spaced_elements
                                     : has_tiny_blocks(at, rows))
            return true;
        return holds_for_all([&](int k, index bytes) KILN_FOLDED { return lies_far(at, k, bytes); });
    }

private:
    static constexpr int column = Site::levels - 1, row = column - 1, outer = row > 0 ? row - 1 : 0;

    /// Calls `test(operand, bytes of an element)` for those that are spaced.
    template <class Test>
    [[gnu::always_inline]] static bool holds_for_all(const Test& test) {
        constexpr int count = Site::l.loads + Site::l.stores;
        bool holds = true;
        for_each_below<count>(count, [&](int k) KILN_FOLDED {
            const loop_operand& o = Site::made.operand(Site::l, k);
            holds = holds && (o.how != access::spaced || test(k, o.bytes()));
        });
        return holds;
    }

    /// A small plane that is transposed by itself is a block of its own, unless there are enough to be cells.
    [[gnu::always_inline]] static bool has_tiny_blocks(const Site& at, index rows) {
        const index own = at.extents[row], plane = own * at.extents[column];
        const bool are_cells =
            plane <= most_permuted_plane && rows > 4 * least_parted_rows && rows >= own * plane;
        return own <= most_spaced_rows && plane <= most_spaced_plane && !are_cells &&
               holds_for_all([&](int k, index bytes) KILN_FOLDED {
                   return distance_from_zero(at.strides[row][k]) == bytes &&
                          at.strides[outer][k] != at.strides[row][k] * own;
               });
    }

    /// Whether a copy too would take the operand's elements one by one.
    [[gnu::always_inline]] static bool lies_far(const Site& at, int k, index bytes) {
        const index step = distance_from_zero(at.strides[column][k]);
        bool is_far = step > most_channels * bytes;
        for_each_below<column>(0, [&](int level) KILN_FOLDED {
            is_far = is_far && (at.extents[level] == 1 || distance_from_zero(at.strides[level][k]) >= step);
        });
        return is_far;
    }
};

}  // namespace kiln::KILN_DETAIL
