// Networks of comparators, as plain lists: which wires meet, and in which order.
#pragma once

#include <cstdint>

#include "kiln/util/list.hpp"

namespace kiln::KILN_DETAIL {

/// Leaves the lesser of two wires on `low`, and the greater on `high`.
struct comparator {
    int low, high;
    bool needs_low = true, needs_high = true;
};

/// Batcher's merge exchange, on `count` wires that are `step` apart.
constexpr void add_sorting_network(list<comparator>& network, int first, int count, int step) {
    int top = 1;
    while (2 * top < count) top *= 2;
    for (int bit = top; bit > 0; bit /= 2)
        for (int span = 2 * top, gap = bit; span >= 2 * bit; span /= 2, gap = span - bit)
            for (int i = 0; i + gap < count; ++i)
                if (((i & bit) == 0) == (span == 2 * top))
                    network.push_back({first + i * step, first + (i + gap) * step});
}

/// Marks what the wires in the set `wanted` depend on.
constexpr void mark_needed(list<comparator>& network, std::uint64_t wanted) {
    for (int i = network.count - 1; i >= 0; --i) {
        comparator& c = network.items[i];
        c.needs_low = (wanted >> c.low & 1) != 0, c.needs_high = (wanted >> c.high & 1) != 0;
        if (c.needs_low || c.needs_high) wanted |= std::uint64_t{1} << c.low | std::uint64_t{1} << c.high;
    }
}

/// The median of an odd number of wires, taken as a grid. Its rows are sorted first, which the rows of a
/// stencil share. Once its columns are sorted too, only a band about one diagonal can hold the median.
class median_network {
public:
    list<comparator> network;
    int result = 0;

    constexpr explicit median_network(int count) : count_(count), outcomes_(count) {
        for (int rows = 3; rows * rows <= count; rows += 2)
            if (count % rows == 0) rows_ = rows;
        columns_ = count / rows_;
        if (rows_ > 1) add_cases(0, 0, count / 2), add_cases(0, 0, count / 2 + 1);
        if (rows_ == 1 || cases_ > 64) {
            add_sorting_network(network, 0, count, 1);
            result = count / 2;
            return;
        }
        for (int row = 0; row < rows_; ++row) add_sorting_network(network, row * columns_, columns_, 1);
        for (int column = 0; column < columns_; ++column)
            add_sorting_network(network, column, rows_, columns_);
        sort_band();
    }

private:
    /// A network that is right on zeros and ones is right on all numbers. This one has only to tell a bare
    /// majority of ones from a bare minority, in a grid that is sorted both ways. Each such grid is a case.
    constexpr void add_cases(int row, int least, int ones) {
        if (row == rows_) return static_cast<void>(cases_ += ones == 0 ? 1 : 0);
        for (int here = least; here <= columns_ && here * (rows_ - row) <= ones && cases_ <= 64; ++here) {
            const int first = cases_;
            add_cases(row + 1, here, ones - here);
            if (cases_ == first || cases_ > 64) continue;
            const std::uint64_t added = ~std::uint64_t{0} >> (64 - cases_ + first) << first;
            for (int i = 1; i <= here; ++i) outcomes_[(row + 1) * columns_ - i] |= added;
        }
    }

    /// Leaves out each comparator whose outcome is the same in every case.
    constexpr void sort_band() {
        list<int> band;
        for (int wire = 0; wire < count_; ++wire) {
            const int row = wire / columns_, column = wire % columns_, most = count_ / 2 + 1;
            if ((row + 1) * (column + 1) <= most && (rows_ - row) * (columns_ - column) <= most)
                band.push_back(wire);
        }
        list<comparator> steps;
        add_sorting_network(steps, 0, band.size(), 1);
        for (const comparator& step : steps) {
            const int low = band[step.low], high = band[step.high];
            const std::uint64_t a = outcomes_[low], b = outcomes_[high];
            if ((a & b) == a) continue;
            if ((a & b) == b) {
                band[step.low] = high, band[step.high] = low;
            } else {
                outcomes_[low] = a & b, outcomes_[high] = a | b;
                network.push_back({low, high});
            }
        }
        result = band[band.size() / 2];
    }

    int count_, rows_ = 1, columns_ = 1, cases_ = 0;
    list<std::uint64_t> outcomes_;  // by wire: its value in each case
};

}  // namespace kiln::KILN_DETAIL
