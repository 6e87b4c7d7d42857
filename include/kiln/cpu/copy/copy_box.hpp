#pragma once

#include "kiln/cpu/code.hpp"
#include "kiln/util/bookkeeping.hpp"

KILN_BEGIN_BOOKKEEPING

namespace kiln::KILN_DETAIL {

/// Copies finished values to where they belong: totals, or a result from its stand-in. It takes any strides,
/// and is quick where both sides have runs of adjacent elements. The two do not overlap.
[[gnu::noinline]] inline void copy_box(memory to, memory from, int rank, index* extents, index bytes) {
    for (int pass = 0; pass < rank; ++pass)
        for (int axis = 0; axis < rank; ++axis)
            if (to.strides[axis] == bytes && from.strides[axis] == bytes && extents[axis] > 1)
                bytes *= extents[axis], extents[axis] = 1;
    const auto step = [&](int axis, index by) {
        to.data += by * to.strides[axis], from.data += by * from.strides[axis];
    };
    walk(rank, extents, step, [&](const index*) {
        if (bytes == 4)
            __builtin_memcpy(to.data, from.data, 4);
        else
            __builtin_memcpy(to.data, from.data, static_cast<std::size_t>(bytes));
    });
}

}  // namespace kiln::KILN_DETAIL

KILN_END_BOOKKEEPING
