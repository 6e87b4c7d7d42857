#include "kiln/tensor/overlap.hpp"

#include <bitset>
#include <cstdint>
#include <random>

#include "support/test.hpp"

namespace {

using kiln::detail::footprint;

constexpr std::uintptr_t origin = 1024;

/// A footprint of rank 0 to 3, and each byte of it, found by visiting every element.
struct sample {
    explicit sample(std::mt19937& random) {
        const auto below = [&](int n) { return static_cast<int>(random() % n); };
        const int size = 1 << below(4);
        const int unit = below(2) == 0 ? size : 1;
        shown = {origin + below(48), size, below(4), extents, strides};
        for (int axis = 0; axis < shown.rank; ++axis) {
            extents[axis] = below(30) == 0 ? 0 : 1 + below(4);
            strides[axis] = (below(2 * 64 / unit + 1) - 64 / unit) * unit;
        }
        for (int i = 0; i < extents[0]; ++i)
            for (int j = 0; j < extents[1]; ++j)
                for (int k = 0; k < extents[2]; ++k)
                    for (int byte = 0; byte < size; ++byte) {
                        const auto at = shown.base + i * strides[0] + j * strides[1] + k * strides[2] + byte;
                        repeats |= bytes.test(at);
                        bytes.set(at);
                    }
    }

    kiln::index extents[3] = {1, 1, 1};
    kiln::index strides[3] = {};
    footprint shown{};
    std::bitset<2 * origin> bytes;
    bool repeats = false;
};

}  // namespace

TEST_CASE("overlap agrees with a list of every byte") {
    std::mt19937 random(1);
    constexpr int trials = 100'000;
    int wrong = 0;
    int shared = 0;
    int repeating = 0;
    for (int trial = 0; trial < trials; ++trial) {
        const sample a(random);
        const sample b(random);
        const bool expected = (a.bytes & b.bytes).any();
        wrong += kiln::detail::shares_bytes(a.shown, b.shown) != expected;
        wrong += expected && !kiln::detail::may_overlap(a.shown, b.shown);
        wrong += kiln::detail::overlaps_itself(a.shown) != a.repeats;
        shared += expected;
        repeating += a.repeats;
    }
    CHECK(wrong == 0);
    CHECK((shared > trials / 10 && shared < trials / 10 * 9));
    CHECK((repeating > trials / 20 && repeating < trials / 10 * 9));
}

TEST_CASE("the bounded test tells apart the usual layouts of a large image") {
    const auto may_overlap = [](kiln::index width, kiln::index step, kiln::index second_starts_at) {
        const kiln::index extents[] = {1 << 20, width};
        const kiln::index strides[] = {4 * 3840 * 3, 4 * step};
        return kiln::detail::may_overlap({origin, 4, 2, extents, strides},
                                         {origin + 4 * second_starts_at, 4, 2, extents, strides});
    };
    CHECK_FALSE(may_overlap(3840, 3, 1));  // two channels
    CHECK(may_overlap(3840, 3, 3));
    CHECK_FALSE(may_overlap(5760, 1, 5760));  // the left and right halves
    CHECK(may_overlap(5760, 1, 5759));
}
