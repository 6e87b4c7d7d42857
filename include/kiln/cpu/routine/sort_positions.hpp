// Positions in the order of their keys. A position under its code makes one integer, so ties keep their
// order.
#pragma once

#include "kiln/cpu/routine/sort_codes.hpp"

KILN_BEGIN_EXACT_MATH

namespace kiln::KILN_DETAIL {

template <element Key, class Isa>
class position_sort {
    using coding = key_coding<Key>;

public:
    position_sort(const key_run& keys, index length)
        : keys_(keys), position_bits_(64 - __builtin_clzll(static_cast<std::uint64_t>(length))) {}

    /// Leaves the first `kept` positions in order. Those of equal keys must already ascend.
    void run(index* positions, index* spare, index count, index kept) const {
        const key_run keys = keys_;
        const int bits = position_bits_;
        index low = INT32_MIN, high = INT32_MAX;
        if (coding::bytes == 8 || bits > 31) {
            low = INT64_MAX, high = INT64_MIN;
            for (index i = 0; i < count; ++i) {
                const index code = coding::code_at(keys, positions[i]);
                low = lesser_of(low, code), high = greater_of(high, code);
            }
            if (low == high) return;
        }
        // What does not fit is dropped from the codes' low end, and settled afterwards where it matters.
        const auto dropped = static_cast<int>(greater_of(bits + 1 - __builtin_clzll(distance(low, high)), 0));
        for (index i = 0; i < count; ++i)
            positions[i] |=
                static_cast<index>(distance(low, coding::code_at(keys, positions[i])) >> dropped << bits);
        sort_integers<Isa>(positions, spare, count, dropped == 0 ? kept : count);

        const index mask = (index{1} << bits) - 1;
        for (index start = 0, stop = 0; start < kept; start = stop) {
            const index alike = positions[start] | mask;
            positions[stop++] &= mask;
            while (dropped > 0 && stop < count && positions[stop] <= alike) positions[stop++] &= mask;
            if (stop - start > 1) run(positions + start, spare, stop - start, stop - start);
        }
    }

private:
    static std::uint64_t distance(index from, index to) {
        return static_cast<std::uint64_t>(to) - static_cast<std::uint64_t>(from);
    }

    key_run keys_;
    int position_bits_;
};

}  // namespace kiln::KILN_DETAIL

KILN_END_EXACT_MATH
