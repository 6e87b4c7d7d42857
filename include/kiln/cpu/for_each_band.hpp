// Runs a sweep's tiles band by band, where all bands are alike but for their addresses.
#pragma once

#include "kiln/cpu/band.hpp"
#include "kiln/cpu/for_each_tile.hpp"

KILN_BEGIN_BOOKKEEPING

namespace kiln::KILN_DETAIL {

class band_runner {
public:
    band_runner(tile_runner& tiles, const tile_grid& grid)
        : tiles_(tiles), f_(tiles.f), w_(tiles.w), grid_(grid), axis_(f_.next_axis) {}

    /// Returns the first of the tiles that it leaves undone.
    index run(interval tiles) {
        if (!choose_width()) return tiles.start;
        const index step = std::exchange(f_.next_step, width_), in_line = grid_.counts[axis_];
        while (tiles.start < tiles.stop) {
            const index count = lesser_of(tiles.stop - tiles.start, in_line - tiles.start % in_line);
            box part = grid_[tiles.start];
            part.extent[axis_] =
                lesser_of(count * grid_.tile[axis_], grid_.extents[axis_] - part.start[axis_]);
            if (!run_bands(part)) break;
            const index rest = part.extent[axis_] % width_;
            part.start[axis_] += part.extent[axis_] - rest, part.extent[axis_] = rest;
            if (rest > 0) tiles_.run(part);
            tiles.start += count;
        }
        f_.next_step = step;
        return tiles.start;
    }

private:
    /// It divides the tile, so the bands are the same however threads share the tiles.
    bool choose_width() {
        const index tile = grid_.tile[axis_], volume = tile_volume(f_.p, w_, f_.size, grid_.tile);
        const index fitting = tile * band_elements / volume;
        width_ = least_width();
        while (2 * width_ <= fitting && tile % (2 * width_) == 0) width_ *= 2;
        return tile % width_ == 0 && 4 * width_ <= tile && width_ <= 4 * fitting + 1;
    }

    /// A loop keeps its rows at once and its long runs, unless it only finishes a number for each row.
    index least_width() const {
        const nests_view& made = f_.code.lowered;
        index least = 1;
        for (int id = w_.first_stage; id < w_.first_stage + w_.stages; ++id) {
            const stage& s = f_.p.stages[id];
            const nest& n = made.nests[made.stages[id].first_nest + made.stages[id].nests - 1];
            const loop& l = made.loops[n.loop];
            const auto is_banded = [&](int level) {
                return n.axes[level] != none && s.follows[n.axes[level]] == axis_;
            };
            const bool is_light = count_axes(long_axes(s.loop)) == 1 && l.cost <= most_short_row_cost;
            if (is_banded(l.column_level()) && !is_light) least = greater_of(least, f_.p.least.run);
            if (is_banded(l.row_level())) least = greater_of(least, l.wide.rows);
        }
        return least;
    }

    /// Runs the whole bands of tiles that follow each other. Returns false, having done nothing, if the
    /// axis's first and last bands are not alike.
    [[gnu::noinline]] bool run_bands(const box& part) {
        const index last = grid_.extents[axis_] / width_ - 1;
        band_calls calls, last_calls;
        if (!place(part, 0, calls) || !place(part, last, last_calls) || !calls.find_steps(last_calls, last))
            return false;
        calls.skip(part.start[axis_] / width_);
        calls.run(part.extent[axis_] / width_);
        return true;
    }

    /// Returns whether each stage takes just this band, in one call of its loop.
    bool place(box part, index band, band_calls& calls) {
        part.start[axis_] = band * width_, part.extent[axis_] = width_;
        f_.band = &calls;
        tiles_.run(part);
        f_.band = nullptr;
        for (int id = w_.first_stage; id < w_.first_stage + w_.stages; ++id) {
            const stage& s = f_.p.stages[id];
            const stage_bounds bounds = tiles_.bounds.bounds_of(s);
            for (int axis = 0; axis < s.loop.rank; ++axis) {
                const auto [own, wrapped] = bounds.parts[axis];
                // A second box's call could make up the count for a stage that has kept none.
                if (wrapped.stop > wrapped.start) return false;
                if (s.follows[axis] == axis_ &&
                    (own.start != band * width_ || own.stop != (band + 1) * width_))
                    return false;
            }
        }
        return calls.count() == w_.stages;
    }

    tile_runner& tiles_;
    frame& f_;
    const sweep& w_;
    const tile_grid& grid_;
    int axis_;
    index width_ = 1;
};

/// A `band_call`. Data that is in the cache anyway does not repay the calls.
inline index run_in_bands(tile_runner& runner, const tile_grid& grid, interval tiles) {
    const frame& f = runner.f;
    if (!f.memory_use.is_large || f.threads > 1 || (runner.w.banded & axis_or_none(f.next_axis)) == 0)
        return tiles.start;
    return band_runner(runner, grid).run(tiles);
}

}  // namespace kiln::KILN_DETAIL

KILN_END_BOOKKEEPING
