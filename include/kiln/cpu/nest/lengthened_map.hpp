// A map whose short rows follow one another in memory, but for operands that all rows share, as a gain for
// each channel. Those are written out several times, so that as many rows are one.
#pragma once

#include "kiln/cpu/copy/copy_stretch.hpp"
#include "kiln/cpu/nest/site.hpp"

namespace kiln::KILN_DETAIL {

/// A block, with the site whose arrays it points to, and the loop that is to run on it.
struct lengthened_block : block {
    void* site;
    void (*loop)(const block*);
};

template <class Program, int Nest>
class lengthened_map {
    using place = site<Program, Nest>;
    static constexpr const loop& l = place::l;

    struct is_dense {
        constexpr bool operator()(int k) const { return place::made.operand(l, k).how == access::dense; }
    };

public:
    /// `given` is a `lengthened_block`.
    KILN_LAUNCHER static void run(const block* given) {
        const auto& own = static_cast<const lengthened_block&>(*given);
        place& at = *static_cast<place*>(own.site);
        block_operand* const places = at.places;
        index *const pitches = at.strides[l.row_level()], &rows = at.extents[l.row_level()],
                     &columns = at.extents[l.column_level()];
        const index length = columns, all = rows;
        const int shift = doublings(all, length);
        const auto room_for = [&](int k) KILN_FOLDED {
            return pitches[k] == 0 ? to_whole_lines((length << shift) * place::made.operand(l, k).bytes())
                                   : 0;
        };
        index bytes = 0;
        for_each_below<l.loads>(l.loads, is_dense{}, [&](int k) KILN_FOLDED { bytes += room_for(k); });
        if (bytes > least_stack_room) return own.loop(given);
        auto* spare = static_cast<std::byte*>(__builtin_alloca_with_align(bytes + 1, 8 * line_bytes));
        for_each_below<l.loads>(l.loads, is_dense{}, [&](int k) KILN_FOLDED {
            if (pitches[k] != 0) return;
            const index row = length * place::made.operand(l, k).bytes();
            copier_for(row)(spare, row, places[k].data, 0, index{1} << shift, row);
            places[k].data = spare, spare += room_for(k);
        });
        for_each_below<l.operands()>(l.operands(), is_dense{},
                                     [&](int k) KILN_FOLDED { pitches[k] *= index{1} << shift; });
        rows = all >> shift, columns = length << shift;
        own.loop(given);
        for_each_below<l.operands()>(l.operands(), is_dense{},
                                     [&](int k) KILN_FOLDED { places[k].data += rows * pitches[k]; });
        columns = (all - (rows << shift)) * length, rows = 1;
        if (columns > 0) own.loop(given);
    }

private:
    /// From one row to the fewest that fill whole vectors, and on while the longer copies are repaid. A few
    /// long rows are left in any case.
    [[gnu::always_inline]] static int doublings(index rows, index columns) {
        constexpr index lanes = line_bytes / l.widest_bytes;
        int shift = static_cast<int>(greater_of(__builtin_ctzll(lanes) - __builtin_ctzll(columns), 0));
        while (columns << shift < 16 * lanes && index{32} << shift <= rows) ++shift;
        while (index{4} << shift > rows) --shift;
        return shift;
    }
};

}  // namespace kiln::KILN_DETAIL
