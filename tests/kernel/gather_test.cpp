// Views that gather columns, on rows long enough for permutes, in memory that ends at an unreadable page.
#include <algorithm>
#include <kiln/kiln.hpp>
#include <vector>

#include "support/guarded.hpp"
#include "support/test.hpp"

namespace {

using kiln::index;
using kiln::value;
using u8 = std::uint8_t;

struct pixel_place {
    index row, column;
};

/// Runs `call(to, from)` between images, and expects `source(row, column)` to say where each pixel came from.
template <class Call, class Source>
void check_pixels(pixel_place from_size, pixel_place to_size, index channels, Call call, Source source) {
    static const support::guarded_memory from_memory(1 << 20), to_memory(1 << 20);
    const index count = from_size.row * from_size.column * channels;
    const kiln::view from(from_memory.last<u8>(count),
                          kiln::shape(from_size.row, from_size.column, channels));
    const kiln::view to(to_memory.last<u8>(to_size.row * to_size.column * channels),
                        kiln::shape(to_size.row, to_size.column, channels));
    for (index i = 0; i < count; ++i) from.data()[i] = static_cast<u8>(i * 2654435761 >> 13);
    call(to, from);
    index wrong = 0;
    for (index y = 0; y < to_size.row; ++y) {
        for (index x = 0; x < to_size.column; ++x) {
            const pixel_place at = source(y, x);
            for (index c = 0; c < channels; ++c) wrong += to(y, x, c) != from(at.row, at.column, c) ? 1 : 0;
        }
    }
    INFO(from_size.column << " to " << to_size.column << " columns of " << channels << " channels");
    CHECK(wrong == 0);
}

constexpr index widths[] = {1, 2, 5, 15, 16, 17, 43, 64, 65, 130, 700};

TEST_CASE("every other pixel is mirrored") {
    constexpr kiln::kernel k{[](value x) { return flip(slice(x, 1, 0, kiln::end, 2), 1); }};
    for (index channels = 1; channels <= 5; ++channels)
        for (const index w : widths)
            check_pixels(
                {19, 2 * w - 1}, {19, w}, channels, [&](auto to, auto from) { k.into(to)(from); },
                [&](index y, index x) { return pixel_place{y, 2 * (w - 1 - x)}; });
}

TEST_CASE("repeated pixels may begin and end part of the way through") {
    constexpr kiln::kernel k{
        [](value x, kiln::size times) { return slice(repeat(repeat(x, 2, 0), times, 1), 1, 1, -1); }};
    for (index channels = 1; channels <= 4; ++channels)
        for (const index w : widths)
            for (const index times : {2, 3, 7, 40})
                check_pixels(
                    {3, w}, {6, w * times - 2}, channels,
                    [&](auto to, auto from) { k.into(to)(from, times); },
                    [&](index y, index x) { return pixel_place{y / 2, (x + 1) / times}; });
}

TEST_CASE("the nearest pixel is found at any ratio") {
    constexpr kiln::kernel k{
        [](value x, kiln::size w) { return resize(x, {37, w}, {0, 1}, kiln::interp::nearest); }};
    for (index channels = 1; channels <= 4; ++channels)
        for (const index from_width : widths)
            for (const index w : widths)
                check_pixels(
                    {20, from_width}, {37, w}, channels, [&](auto to, auto from) { k.into(to)(from, w); },
                    [&](index y, index x) {
                        return pixel_place{(2 * y + 1) * 20 / 74, (2 * x + 1) * from_width / (2 * w)};
                    });
}

TEST_CASE("rows and columns are taken in any order") {
    constexpr kiln::kernel rows{[](value x, value indices) { return take(x, indices, 0); }};
    constexpr kiln::kernel columns{[](value x, value indices) { return take(x, indices, 1); }};
    for (const index channels : {1, 3}) {
        for (const index w : widths) {
            for (const index count : {5, 16, 300}) {
                std::vector<index> indices(count);
                for (index i = 0; i < count; ++i) indices[i] = i * 7919 % (2 * w) - w;
                const kiln::view table(indices.data(), kiln::shape(count));
                const auto taken = [&](index i) { return (indices[i] + w) % w; };
                check_pixels(
                    {301, w}, {301, count}, channels,
                    [&](auto to, auto from) { columns.into(to)(from, table); },
                    [&](index y, index x) { return pixel_place{y, taken(x)}; });
                check_pixels(
                    {w, w / 2 + 1}, {count, w / 2 + 1}, channels,
                    [&](auto to, auto from) { rows.into(to)(from, table); },
                    [&](index y, index x) { return pixel_place{taken(y), x}; });
            }
        }
    }
}

}  // namespace
