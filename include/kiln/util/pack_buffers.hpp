#pragma once

#include <cstddef>
#include <span>
#include <type_traits>

#include "kiln/util/error.hpp"
#include "kiln/util/index.hpp"
#include "kiln/util/pack_greedily.hpp"
#include "kiln/util/pack_search.hpp"
#include "kiln/util/small_buffer.hpp"

namespace kiln {
namespace KILN_DETAIL {

constexpr void check_packing_problem(std::span<const lifetime> buffers, std::size_t offset_count) {
    if (buffers.size() != offset_count)
        fail("pack_buffers: ", buffers.size(), " lifetimes, but ", offset_count, " offsets");
    if (buffers.size() > 0x7fffffff) fail("pack_buffers: ", buffers.size(), " lifetimes are too many");
    std::size_t sum = 0;
    for (const lifetime& buffer : buffers) {
        if (buffer.end < buffer.begin)
            fail("pack_buffers: lifetime ", &buffer - buffers.data(), " begins at ", buffer.begin,
                 ", after its end at ", buffer.end);
        if (__builtin_add_overflow(sum, buffer.bytes, &sum)) fail("pack_buffers: the sizes overflow 64 bits");
    }
}

/// A round costs `count` squared. Small problems are packed inside kernel calls and constant expressions,
/// which must agree, so they get a short search everywhere.
constexpr index search_rounds(index count) {
    const bool brief = count <= small_packing || std::is_constant_evaluated();
    const index affordable = (brief ? 40'000 : 200'000'000) / (count * count);
    const index useful = (brief ? 2 : 64) * count;
    return affordable < useful ? affordable : useful;
}

}  // namespace KILN_DETAIL

/// Gives each buffer an offset such that no two that are live at once share a byte, and returns the bytes
/// needed. Greedy by size, then a bounded, deterministic search. Every offset is a sum of sizes, so sizes
/// that are multiples of an alignment give aligned offsets. Allocates nothing for up to 64 buffers.
KILN_ABI constexpr std::size_t pack_buffers(std::span<const lifetime> buffers,
                                            std::span<std::size_t> offsets) {
    detail::check_packing_problem(buffers, offsets.size());
    const int count = static_cast<int>(buffers.size());
    detail::small_buffer<int, detail::small_packing> storage(count);
    int* const order = storage.data();
    const int listed = detail::order_by_size(buffers.data(), count, offsets.data(), order);
    const std::size_t greedy = detail::place_first_fit(buffers.data(), order, listed, offsets.data());
    const index rounds = listed > 2 ? detail::search_rounds(count) : 0;
    if (rounds == 0) return greedy;

    const std::size_t bound = detail::live_bytes_bound(buffers.data(), count);
    if (greedy == bound) return greedy;
    return detail::search_packings(buffers.data(), count, order, listed, rounds, bound, greedy,
                                   offsets.data());
}

}  // namespace kiln
