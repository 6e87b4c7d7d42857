#pragma once

#include "kiln/cpu/code.hpp"
#include "kiln/util/bookkeeping.hpp"

KILN_BEGIN_BOOKKEEPING

namespace kiln::KILN_DETAIL {

/// Of results that are reduced together.
inline constexpr index strip_bytes = 4096;

/// Totals a strip of results block by block. Each level takes `radix` totals of the one below, so the error
/// grows with the logarithm of their number.
class cascade {
public:
    /// `count` results of `bytes` each take no more than `strip_bytes`, or than `widest_strip` allows.
    cascade(const stage_code& code, index count, index bytes)
        : reduce_(code.reduce_columns),
          count_(count),
          width_((count * bytes + line_bytes - 1) & -line_bytes) {}

    /// Fewer blocks reach fewer levels, which leaves more bytes to each.
    static index widest_strip(index blocks) { return room / (blocks < radix * radix ? 2 : levels); }

    /// Where the next block is reduced to.
    std::byte* total() { return totals_; }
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
    static constexpr index room = 2 * levels * strip_bytes;

    void combine(int to, int from, index rows) {
        const reduction_block b{totals_ + to * width_, totals_ + from * width_, 0, rows, count_,
                                held_[to]++ == 0};
        reduce_(&b);
    }

    [[gnu::noinline]] void carry() {
        for (int level = 0; level + 1 < levels && held_[level] == radix; held_[level++] = 0)
            combine(level + 1, level, 1);
    }

    alignas(line_bytes) std::byte totals_[room];
    void (*reduce_)(const reduction_block*);
    index count_, width_;
    index held_[levels] = {};
};

}  // namespace kiln::KILN_DETAIL

KILN_END_BOOKKEEPING
