#pragma once

#include "kiln/emit/code.hpp"
#include "kiln/util/bookkeeping.hpp"

KILN_BEGIN_BOOKKEEPING

namespace kiln::KILN_DETAIL {

/// Of results that are reduced together.
inline constexpr index strip_bytes = 4096;

/// Totals a strip of results block by block. Each level takes `radix` totals of the one below, so the error
/// grows with the logarithm of their number.
class cascade {
public:
    cascade(const stage_code& code, index count) : reduce_(code.reduce_columns), count_(count) {}

    /// Where the next block is reduced to.
    std::byte* total() { return totals_[0]; }
    bool is_empty() const { return held_[0] == 0; }

    void count_block() {
        if (++held_[0] == radix) carry();
    }

    /// With no blocks, the totals are the reduction's identity.
    [[gnu::noinline]] const std::byte* finish() {
        for (int level = 1; level < levels; ++level)
            if (held_[level] > 0) combine(0, level, 1);
        if (is_empty()) combine(0, 0, 0);
        return total();
    }

private:
    static constexpr int levels = 4, radix = 64;

    void combine(int to, int from, index rows) {
        const reduction_block b{totals_[to], totals_[from], 0, rows, count_, held_[to]++ == 0};
        reduce_(&b);
    }

    [[gnu::noinline]] void carry() {
        for (int level = 0; level + 1 < levels && held_[level] == radix; held_[level++] = 0)
            combine(level + 1, level, 1);
    }

    alignas(line_bytes) std::byte totals_[levels][strip_bytes];
    void (*reduce_)(const reduction_block*);
    index count_;
    index held_[levels] = {};
};

}  // namespace kiln::KILN_DETAIL

KILN_END_BOOKKEEPING
