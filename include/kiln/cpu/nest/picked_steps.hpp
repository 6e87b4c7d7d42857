// Cuts the results of a reduction over a few terms into the steps of its loop: see picked_loop.hpp.
#pragma once

#include "kiln/cpu/code.hpp"
#include "kiln/util/bookkeeping.hpp"

KILN_BEGIN_BOOKKEEPING

namespace kiln::KILN_DETAIL {

/// The word that each word of a vector is taken from, among so many `words`.
struct picked_lanes {
    std::int32_t order[line_bytes / sizeof(std::int32_t)];
    index words;
};

struct picked_step {
    picked_lanes loads[most_picked_loads];
    index total_steps[most_picked_totals];  // from lane to lane, in bytes
    bool has_adjacent_totals;
    index count;  // of its lanes
};

/// Each point of its kept levels is one step.
struct picked_block : block {
    const picked_step* step;
};

/// The short, last kept levels are a cell. A step takes a group of whole cells, or a part of one.
class picked_steps {
public:
    picked_steps(const frame& f, int id, const block& whole)
        : l_(f.code.lowered.loop_of(id)),
          operands_(&f.code.lowered.operand(l_, 0)),
          loop_(f.code.loops[f.code.lowered.nests[id].loop].run),
          whole_(whole),
          count_(l_.operands()),
          along_(l_.kept - 1) {
        for (; along_ > 0 && cell_ * whole.extents[along_] <= most_picked_results; --along_)
            cell_ *= whole.extents[along_];
    }

    [[gnu::noinline]] void run() {
        for (int k = 0; k < count_; ++k) list_offsets(k);
        const index cells = whole_.extents[along_], whole = lanes_from(0, cells * cell_) / cell_;
        // Where a cell takes several steps, each passes over a strip that stays in the cache.
        const index strip = whole == 0 ? most_picked_cells : cells;
        for (index done = 0; done < cells;) {
            const index group = lesser_of(greater_of(whole, 1), cells - done),
                        groups = lesser_of(strip, cells - done) / group;
            for (index first = 0; first < group * cell_; first += step_.count) {
                plan_step(first, whole == 0 ? lanes_from(first, cell_) : group * cell_);
                run_step(done, group, groups);
            }
            done += groups * group;
        }
    }

private:
    static constexpr int most_operands = most_picked_loads + most_picked_totals;
    static constexpr index word_bytes = sizeof(std::int32_t);

    index stride(int level, int k) const { return whole_.strides[level * count_ + k]; }

    /// Of operand `k`, for as many results from the start of a cell as any step reaches.
    void list_offsets(int k) {
        index* const offsets = offsets_[k];
        offsets[0] = 0;
        for (index level = l_.kept - 1, inner = 1; level >= along_; inner *= whole_.extents[level--]) {
            const index stop =
                level == along_ ? greater_of(cell_, l_.narrow.lanes) : inner * whole_.extents[level];
            for (index i = inner, step = stride(static_cast<int>(level), k); i < stop; ++i)
                offsets[i] = offsets[i - inner] + step;
        }
    }

    /// How many of the results can share a step: a load's elements fit two registers, and a total's are
    /// evenly spaced.
    index lanes_for(int k, const index* offsets, index most) const {
        const index reach = 2 * index{l_.narrow.lanes} * l_.widest_bytes;
        index count = 1;
        for (index low = offsets[0], high = low; count < most; ++count) {
            low = lesser_of(low, offsets[count]), high = greater_of(high, offsets[count]);
            if (k < l_.loads ? high - low >= reach
                             : offsets[count] - offsets[count - 1] != offsets[1] - offsets[0])
                break;
        }
        return count;
    }

    index lanes_from(index first, index stop) const {
        index count = lesser_of(l_.narrow.lanes, stop - first);
        for (int k = 0; k < count_; ++k) count = lanes_for(k, offsets_[k] + first, count);
        return count;
    }

    void plan_step(index first, index count) {
        step_.count = count, step_.has_adjacent_totals = true;
        for (int k = l_.loads; k < count_; ++k) {
            starts_[k] = offsets_[k][first];
            const index spacing = count > 1 ? offsets_[k][first + 1] - starts_[k] : 0;
            step_.total_steps[k - l_.loads] = spacing;
            if (spacing != 0 && spacing != operands_[k].bytes()) step_.has_adjacent_totals = false;
        }
        for (int k = 0; k < l_.loads; ++k) {
            const index* const offsets = offsets_[k] + first;
            index low = offsets[0], high = low;
            for (index i = 1; i < count; ++i)
                low = lesser_of(low, offsets[i]), high = greater_of(high, offsets[i]);
            const int halves = operands_[k].bytes() > word_bytes ? 1 : 0;
            picked_lanes& own = step_.loads[k] = {{}, (high - low) / word_bytes + 1 + halves};
            for (index i = 0; i < count << halves; ++i)
                own.order[i] = static_cast<std::int32_t>(((offsets[i >> halves] - low) >> 2) + (i & halves));
            starts_[k] = low;
        }
    }

    /// The levels of the cell go outside, with one point each.
    void run_step(index first_cell, index group, index groups) const {
        block_operand places[most_operands];
        index extents[most_levels], strides[most_levels * most_operands];
        for (int k = 0; k < count_; ++k) {
            places[k] = whole_.operands[k];
            if (places[k].data != nullptr) places[k].data += first_cell * stride(along_, k) + starts_[k];
        }
        for (int level = 0; level < l_.levels(); ++level) {
            const int from = level < l_.kept ? level - (l_.kept - 1 - along_) : level;
            extents[level] = from < 0 ? 1 : from == along_ ? groups : whole_.extents[from];
            for (int k = 0; k < count_; ++k)
                strides[level * count_ + k] = from < 0 ? 0 : stride(from, k) * (from == along_ ? group : 1);
        }
        const picked_block part{{.operands = places, .extents = extents, .strides = strides}, &step_};
        loop_(&part);
    }

    const loop& l_;
    const loop_operand* operands_;
    decltype(loop_code::run) loop_;
    const block& whole_;
    int count_;
    int along_;  // the level from cell to cell
    index cell_ = 1;
    index offsets_[most_operands][most_picked_results];
    picked_step step_;
    index starts_[most_operands];  // of the step, from those of its group
};

}  // namespace kiln::KILN_DETAIL

KILN_END_BOOKKEEPING
