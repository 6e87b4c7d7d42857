// The loop of a cheap map, for a block that needs no prefetches, streams, alignment or idle lanes. Beside so
// short a body, the tests for those would take half of a short row's time.
#pragma once

#include "kiln/cpu/nest/kept_loop.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

constexpr bool is_cheap_map(const loop& l) {
    return l.form == loop_form::map && l.cost <= most_cached_map_cost && l.wide.rows == 1 &&
           l.wide.columns > l.narrow.lanes && !l.has_short_rows;
}

template <class Lowered, int Loop>
class cached_map {
public:
    static KILN_INLINE void run(const block* given) {
        const index columns = window::columns_of(*given);
        // Rows that are too short to be streamed are best taken in order, which the processor can foresee.
        const bool is_far = (given->prefetches || given->streams) && columns >= wide_columns;
        if (columns < lanes || columns >= any_map::least_aligned_columns || is_far ||
            (!given->may_repeat && (columns & (lanes - 1)) != 0))
            enter<typename Lowered::isa, any_map>(given);
        else
            enter<typename Lowered::isa, whole_steps>(given);
    }

private:
    static constexpr const loop& l = Lowered::lists.loops[Loop];
    static constexpr index wide_columns = l.wide.columns, lanes = l.narrow.lanes;
    using window = block_window<Lowered, Loop>;
    using any_map = kept_loop<Lowered, Loop>;

    /// A row's last step goes back over elements that are done, which is quicker than leaving lanes idle.
    struct whole_steps {
        static KILN_INLINE void run(const block* given) {
            const index columns = window::columns_of(*given), channels = given->channels;
            const index wide = columns & -wide_columns, last = columns - lanes;
            window plane = window::at_start(*given).with_strides();
            typename window::plane_count planes;
            do {
                window w = plane;
                index left = window::rows_of(*given);
                do {
                    for (index x = 0; keeps_going(x < wide); x += wide_columns)
                        take<true>(w, x, {wide_columns, channels});
                    for (index x = wide; x < columns; x += lanes)
                        take<false>(w, lesser_of(x, last), {lanes, channels});
                    w.step_rows(1);
                } while (--left != 0);
            } while (plane.next_plane(*given, planes));
        }
    };

    template <bool IsWide>
    static KILN_INLINE void take(const window& w, index x, step_options options) {
        loop_step<Lowered, Loop, IsWide>::take(w.c, x, options, static_cast<bundle<>*>(nullptr));
    }
};

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
