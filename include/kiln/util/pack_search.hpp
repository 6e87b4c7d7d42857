// The second phase of `pack_buffers`: a search over the priorities with which buffers are stacked.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kiln/util/index.hpp"
#include "kiln/util/pack_greedily.hpp"
#include "kiln/util/small_buffer.hpp"

namespace kiln::KILN_DETAIL {

/// Up to this many buffers, packing stays on the stack.
inline constexpr int small_packing = 64;

/// The most bytes that are live at once. No packing needs fewer.
constexpr std::size_t live_bytes_bound(const lifetime* buffers, int count) {
    std::size_t bound = 0;
    for (int i = 0; i < count; ++i) {
        const index now = buffers[i].begin;
        std::size_t live = 0;
        for (int j = 0; j < count; ++j)
            live += buffers[j].begin <= now && now < buffers[j].end ? buffers[j].bytes : 0;
        if (live > bound) bound = live;
    }
    return bound;
}

/// Builds a packing from the bottom: the next buffer is the one that would rest lowest on those already
/// placed, and `order` breaks ties. Returns the bytes needed.
constexpr std::size_t stack_lowest_first(const lifetime* buffers, const int* order, int count,
                                         std::size_t* offsets, int* waiting) {
    for (int i = 0; i < count; ++i) {
        waiting[i] = order[i];
        offsets[order[i]] = 0;
    }
    std::size_t total = 0;
    for (int next = 0; count > 0;) {
        const int gone = next;
        const lifetime placed = buffers[waiting[gone]];
        const std::size_t top = offsets[waiting[gone]] + placed.bytes;
        if (top > total) total = top;
        std::size_t lowest = ~std::size_t{0};
        --count;
        for (int i = 0; i < count; ++i) {
            const int id = waiting[i] = waiting[i < gone ? i : i + 1];
            if (buffers[id].begin < placed.end && placed.begin < buffers[id].end && offsets[id] < top)
                offsets[id] = top;
            if (offsets[id] < lowest) {
                lowest = offsets[id];
                next = i;
            }
        }
    }
    return total;
}

/// Moves each buffer that reaches above `ceiling` forward in `order`, by a random part of half its way.
constexpr void promote_protruding(const lifetime* buffers, const std::size_t* offsets, std::size_t ceiling,
                                  int* order, int count, std::uint64_t& random) {
    for (int i = 1; i < count; ++i) {
        const int id = order[i];
        if (offsets[id] + buffers[id].bytes <= ceiling) continue;
        random = random * 6364136223846793005U + 1442695040888963407U;
        const int to = i - static_cast<int>(random >> 33) % ((i + 1) / 2 + 1);
        for (int at = i; at > to; --at) order[at] = order[at - 1];
        order[to] = id;
    }
}

/// Tries `rounds` packings of the `listed` buffers in `order`, stopping early at `bound`. Each one that beats
/// `best` is written to `offsets`. Returns the bytes that the best one needs.
constexpr std::size_t search_packings(const lifetime* buffers, int count, int* order, int listed,
                                      index rounds, std::size_t bound, std::size_t best,
                                      std::size_t* offsets) {
    // Long-lived buffers start in front: low down they strand the least room. Unsigned lengths cannot
    // overflow.
    const auto length = [buffers](int id) {
        return static_cast<std::size_t>(buffers[id].end) - static_cast<std::size_t>(buffers[id].begin);
    };
    for (int i = 1; i < listed; ++i) {
        const int id = order[i];
        const std::size_t own = length(id);
        int at = i;
        for (; at > 0 && length(order[at - 1]) < own; --at) order[at] = order[at - 1];
        order[at] = id;
    }

    small_buffer<int, small_packing> waiting(listed);
    small_buffer<std::size_t, small_packing> trial_storage(count);
    std::size_t* const trial = trial_storage.data();
    std::uint64_t random = 1;
    for (; rounds > 0 && best > bound; --rounds) {
        const std::size_t total = stack_lowest_first(buffers, order, listed, trial, waiting.data());
        if (total < best) {
            best = total;
            for (int i = 0; i < listed; ++i) offsets[order[i]] = trial[order[i]];
        }
        promote_protruding(buffers, trial, bound + (best - bound) / 4 * 3, order, listed, random);
    }
    return best;
}

}  // namespace kiln::KILN_DETAIL
