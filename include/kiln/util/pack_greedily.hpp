#pragma once

#include <cstddef>
#include <span>

#include "kiln/util/index.hpp"

namespace kiln {

/// A buffer of `bytes` that is live over the steps `[begin, end)`.
struct lifetime {
    index begin = 0;
    index end = 0;
    std::size_t bytes = 0;
};

// These loops take pointers: in a constant expression, each call of a span's `[]` counts against the step
// limit.
namespace KILN_DETAIL {

/// Gives each buffer of `order` in turn the lowest offset that is free for its whole life, and returns the
/// bytes needed. The part of `order` already placed is kept sorted by offset.
constexpr std::size_t place_first_fit(const lifetime* buffers, int* order, int count, std::size_t* offsets) {
    std::size_t total = 0;
    for (int done = 0; done < count; ++done) {
        const int id = order[done];
        const lifetime next = buffers[id];
        std::size_t offset = 0;
        for (int i = 0; i < done && offsets[order[i]] < offset + next.bytes; ++i) {
            const lifetime& other = buffers[order[i]];
            const std::size_t top =
                other.begin < next.end && next.begin < other.end ? offsets[order[i]] + other.bytes : 0;
            offset = top > offset ? top : offset;
        }
        int at = done;
        for (; at > 0 && offsets[order[at - 1]] > offset; --at) order[at] = order[at - 1];
        order[at] = id;
        offsets[id] = offset;
        if (offset + next.bytes > total) total = offset + next.bytes;
    }
    return total;
}

/// Lists the buffers that need room, largest first, and returns how many there are.
/// The others get offset 0.
constexpr int order_by_size(const lifetime* buffers, int count, std::size_t* offsets, int* order) {
    int listed = 0;
    for (int id = 0; id < count; ++id) {
        const lifetime next = buffers[id];
        offsets[id] = 0;
        if (next.bytes == 0 || next.begin >= next.end) continue;
        int at = listed++;
        for (; at > 0 && buffers[order[at - 1]].bytes < next.bytes; --at) order[at] = order[at - 1];
        order[at] = id;
    }
    return listed;
}

/// Packs greedily by size, in O(n^2) and with no allocation, and returns the bytes needed. It checks nothing:
/// `offsets` and `order_scratch` must each have an entry for every buffer.
constexpr std::size_t pack_greedily(std::span<const lifetime> buffers, std::span<std::size_t> offsets,
                                    std::span<int> order_scratch) {
    int* const order = order_scratch.data();
    const int count = order_by_size(buffers.data(), static_cast<int>(buffers.size()), offsets.data(), order);
    return place_first_fit(buffers.data(), order, count, offsets.data());
}

}  // namespace KILN_DETAIL
}  // namespace kiln
