#include "kiln/cpu/copy/copy_pixels.hpp"

#include <algorithm>
#include <cstring>

#include "harness.hpp"
#include "support/guarded.hpp"

using namespace harness;
using kiln::detail::pixel_move;

namespace {

using count = kiln::index;

struct permuter {
    bool (*copy)(const pixel_move&);
    const char* isa;
};

std::vector<permuter> permuters() {
    std::vector<permuter> all;
    for_each_isa([&]<class Isa> {
        if constexpr (kiln::detail::lanewise::permutes_at_run_time<1, Isa>)
            all.push_back({kiln::detail::permute_pixels<Isa>, Isa::name});
    });
    return all;
}

class arena {
public:
    arena() {
        std::uint64_t i = 0;
        for (std::byte& b : source_) b = static_cast<std::byte>(scramble(i++));
    }

    /// Copies rows of `pixels` pixels to rows that should show the `expected` ones, with the rows against
    /// either unreadable page. Returns whether the copy was accepted.
    bool check(const permuter& p, pixel_move m, count pixels, const std::vector<count>& expected) {
        const count read = (pixels - 1) * std::abs(m.stride) + m.pixel;
        const count first = m.stride < 0 ? read - m.pixel : 0;
        const count length = std::ssize(expected) * m.pixel;
        const std::byte* const low = source_.begin() + first;
        const std::byte* const high = source_.end() - read + first;
        bool is_accepted = true;
        // Rows of like alignment take another path.
        for (const auto& rows :
             {std::array{low, high}, std::array{low + 64, low}, std::array{high, high - 64}}) {
            m.from = rows.data(), m.rows = 2, m.to_row = length + 4;
            const count written = m.to_row + length;
            m.to = rows[0] == low ? target_.begin() : target_.end() - written;
            wanted_.assign(written, std::byte{0xa5});
            std::memcpy(m.to, wanted_.data(), written);
            if (!p.copy(m)) {
                is_accepted = false;
                continue;
            }
            for (count y = 0; y < m.rows; ++y)
                for (count x = 0; x < std::ssize(expected); ++x)
                    std::memcpy(&wanted_[y * m.to_row + x * m.pixel], rows[y] + expected[x] * m.stride,
                                m.pixel);
            if (std::memcmp(m.to, wanted_.data(), written) != 0)
                FAIL(p.isa << ", " << m.count << " of " << pixels << " pixels of " << m.pixel << " bytes, "
                           << m.stride << " apart, " << m.times << " times");
        }
        return is_accepted;
    }

    bool check_spaced(const permuter& p, count pixel, count stride, count pixels, count times) {
        std::vector<count> expected(pixels * times);
        for (count x = 0; x < pixels * times; ++x) expected[x] = x / times;
        return check(p, {nullptr, 0, nullptr, 0, pixel, stride, pixels, times}, pixels, expected);
    }

    template <class Position>
    bool check_picked(const permuter& p, count pixel, count stride, count pixels, count n,
                      Position position) {
        auto* const positions = positions_.last<count>(n);
        std::vector<count> expected(n);
        for (count x = 0; x < n; ++x)
            expected[x] = std::clamp<count>(positions[x] = position(x), 0, pixels - 1);
        const auto* const table = reinterpret_cast<const std::byte*>(positions);
        return check(p, {nullptr, 0, nullptr, 0, pixel, stride, n, 1, table, pixels - 1}, pixels, expected);
    }

private:
    support::guarded_memory source_{1 << 20}, target_{1 << 16}, positions_{1 << 12};
    std::vector<std::byte> wanted_;
};

constexpr count pixel_sizes[] = {1, 2, 3, 4, 6, 8, 12, 16, 24, 32};

}  // namespace

TEST_CASE("evenly spaced pixels are copied as a plain loop copies them, at every length") {
    arena memory;
    for (const permuter& p : permuters()) {
        for (const count pixel : pixel_sizes)
            for (const count stride : {pixel, -pixel, 2 * pixel, -2 * pixel, pixel + 1, pixel + 4, 4 * pixel})
                for (const count times : {1, 2, 3, 8})
                    for (count n = 1; n <= 140 / pixel + 8; ++n)
                        memory.check_spaced(p, pixel, stride, n, times);
        CHECK(memory.check_spaced(p, 3, -3, 100, 1));
        CHECK(memory.check_spaced(p, 1, 2, 100, 2));
    }
}

TEST_CASE("pixels at rising or falling positions are copied as a plain loop copies them, at every length") {
    arena memory;
    for (const permuter& p : permuters()) {
        for (const count pixel : pixel_sizes)
            for (const count stride : {pixel, -pixel, pixel + 4})
                for (const count tenths : {1, 5, 9, 14, 20, 30, 37, 57, 130})
                    for (count n = 1; n <= kiln::detail::most_picked_pixels;
                         n += n < 140 / pixel + 20 ? 1 : 176) {
                        const count pixels = std::max<count>(n * tenths / 10 - 2, 1);
                        memory.check_picked(p, pixel, stride, pixels, n, [&](count x) {
                            return (n % 3 == 0 ? n - 1 - x : x) * tenths / 10 - 1;
                        });
                    }
        CHECK(memory.check_picked(p, 1, 1, 1024, 512, [](count x) { return 2 * x; }));
        CHECK(memory.check_picked(p, 4, 4, 300, 512, [](count x) { return x / 2; }));
    }
}

TEST_CASE("positions that jump are copied as a plain loop copies them, or refused") {
    arena memory;
    const auto wild = [](count x) { return static_cast<count>(scramble(x)); };
    for (const permuter& p : permuters()) {
        for (const count pixel : pixel_sizes) {
            for (count pixels = 1; pixels <= 260 / pixel + 1; ++pixels)
                for (const count n : {1, 5, 17, 70})
                    memory.check_picked(p, pixel, pixel, pixels, n, [&](count x) {
                        return x % 7 == 6 ? wild(x) : (wild(x) & 0xffff) % pixels;
                    });
            for (count odd = 0; odd < 70; ++odd) {
                memory.check_picked(p, pixel, pixel, 999, 70, [&](count x) { return x == odd ? 900 : x; });
                memory.check_picked(p, pixel, pixel, 999, 70,
                                    [&](count x) { return x >= odd ? x + 900 : x; });
            }
        }
        CHECK(memory.check_picked(p, 1, 1, 10, 70, wild));
    }
}
