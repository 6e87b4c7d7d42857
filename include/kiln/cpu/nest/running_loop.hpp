// The loop of a running sum of integers whose lanes run along the terms.
#pragma once

#include "kiln/cpu/nest/levels.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

template <class Lowered, int Loop>
class running_loop {
public:
    static KILN_INLINE void run(const block* given) {
        const block& b = *given;
        window::for_each_plane(b, [&](const window& plane) KILN_INLINE_LAMBDA {
            window w = plane.with_strides();
            const index columns = window::columns_of(b);
            for (index left = window::rows_of(b); left > 0; --left, w.step_rows(1)) {
                auto total = loop_totals<Lowered, Loop>::template first<lanes>();
                index x = 0;
                for (; x + lanes <= columns; x += lanes) body::take(w.c, x, {lanes, 1, false, &b}, &total);
                if (x < columns) body::take(w.c, x, {columns - x}, &total);
            }
        });
    }

private:
    using window = block_window<Lowered, Loop>;
    using body = loop_step<Lowered, Loop, false>;
    static constexpr int lanes = body::body.lanes;
};

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
