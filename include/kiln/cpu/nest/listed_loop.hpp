// The loop of a map that gathers short rows, as of an image's features. It is given a list of where they lie,
// so none is copied, and one list serves all planes.
#pragma once

#include "kiln/cpu/copy/scattered_columns.hpp"
#include "kiln/cpu/nest/levels.hpp"

namespace kiln::KILN_DETAIL {

struct listed_block : block {
    const index* offsets;  // in bytes: `batched_rows` for each listed load
};

template <class Nests>
constexpr bool lists_rows(const Nests& made, const loop& l) {
    for (int k = 0; k < l.loads; ++k)
        if (made.operand(l, k).is_listed) return true;
    return false;
}

/// The strides of `whole` are the buffers' own, and its operands start at their first rows.
inline void run_listed_rows(const frame& f, int id, const box& b, const block& whole, block_operand* places,
                            index* extents) {
    const nest& n = f.code.lowered.nests[id];
    const loop& l = f.code.lowered.loop_of(id);
    const stage& s = f.p.stages[n.stage];
    const int along = n.axes[l.row_level()];
    const index* const pitches = whole.strides + l.row_level() * l.operands();
    index offsets[most_listed_loads * batched_rows];
    const listed_block part{whole, offsets};
    for (index y = 0; y < b.extent[along]; y += batched_rows) {
        const index rows = extents[l.row_level()] = lesser_of(batched_rows, b.extent[along] - y);
        index* list = offsets;
        for (int k = 0; k < l.operands(); ++k) {
            const stage_operand& o = f.p.operand(s, k);
            if (!f.code.lowered.operand(l, k).is_listed) {
                if (y > 0) places[k].data += batched_rows * pitches[k];
                continue;
            }
            int axis = 0;
            while (o.at[axis].axis != along) ++axis;
            locate_each_slot(f, o, axis, b.start[along] + y, rows, list);
            for (index i = 0; i < rows; ++i) list[i] *= pitches[k];
            list += batched_rows;
        }
        f.code.loops[n.loop].run(&part);
    }
}

}  // namespace kiln::KILN_DETAIL

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

template <class Lowered, int Loop>
class listed_loop {
public:
    static KILN_INLINE void run(const block* given) {
        const index* const offsets = static_cast<const listed_block*>(given)->offsets;
        const index rows = window::rows_of(*given), columns = window::columns_of(*given);
        window plane = window::at_start(*given).with_strides();
        typename window::plane_count planes;
        do {
            for (index y = 0; y < rows; ++y) {
                const window row = row_of(plane, y, offsets, std::make_integer_sequence<int, l.operands()>{});
                for (index x = 0; x < columns; x += lanes)
                    loop_step<Lowered, Loop, false>::take(row.c, x, {lesser_of(lanes, columns - x)},
                                                          static_cast<bundle<>*>(nullptr));
            }
        } while (plane.next_plane(*given, planes));
    }

private:
    static constexpr const loop& l = Lowered::lists.loops[Loop];
    static constexpr index lanes = l.narrow.lanes;
    using window = block_window<Lowered, Loop>;

    /// The number of its list, or none.
    template <int K>
    static constexpr int list_of = [] {
        int earlier = 0;
        for (int k = 0; k < K; ++k) earlier += Lowered::lists.operand(l, k).is_listed ? 1 : 0;
        return Lowered::lists.operand(l, K).is_listed ? earlier : none;
    }();

    template <int... K>
    static KILN_INLINE window row_of(window w, index y, const index* offsets,
                                     std::integer_sequence<int, K...>) {
        (void)each_of{
            (w.c[K].at += list_of<K> == none ? y * w.c[K].row : offsets[list_of<K> * batched_rows + y],
             char{})...};
        return w;
    }
};

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
