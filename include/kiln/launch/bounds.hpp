// Bounds inference: for one tile of a sweep, the part of each tile buffer that must be computed.
#pragma once

#include "kiln/launch/tile_shape.hpp"
#include "kiln/util/bookkeeping.hpp"
#include "kiln/window/box.hpp"

KILN_BEGIN_BOOKKEEPING

namespace kiln::KILN_DETAIL {

/// Part of an axis that may run over its end and on from its start, so that a tile at the edge of a `wrap`
/// border needs little.
struct arc {
    index start, length;

    [[gnu::noinline]] constexpr void cover(const arc& other, index n) {
        if (other.length == 0) return;
        if (length == 0) start = other.start;
        const index ahead = other.start - start + (other.start < start ? n : 0);
        const index from_here = greater_of(length, ahead + other.length);
        const index from_there = greater_of(other.length, n - ahead + length);
        if (from_there < from_here) start = other.start;
        length = lesser_of(from_here, from_there);
        if (length >= n) *this = {0, n};
    }

    /// The positions from `low` to `high`, with those outside moved to the ends.
    constexpr void cover_clamped(index low, index high, index n) {
        const auto inside = [n](index i) { return clamped(i, n - 1); };
        if (low <= high && n > 0) cover({inside(low), inside(high) - inside(low) + 1}, n);
    }
};

struct region {
    arc along[max_rank];
};

/// Widens `need`, on an axis of `n` elements, to the positions of `indices`.
constexpr void cover_positions(const locator& at, const coordinate& c, interval indices, index n, arc& need) {
    index low = indices.start + c.offset;
    index high = indices.stop - 1 + c.offset;
    if (at.follow_ends(c.chain, low, high)) return need.cover_clamped(low, high, n);
    for (index i = indices.start; i < indices.stop && need.length < n;) {
        const run r = at.locate(c, i, n);
        const index length = lesser_of(r.length, indices.stop - i);
        const index reach = r.slope * (length - 1);
        if (!r.is_outside) need.cover({r.position + lesser_of(reach, 0), distance_from_zero(reach) + 1}, n);
        i += length;
    }
}

/// The indices that a stage visits: on each axis, two intervals that may be empty.
struct stage_bounds {
    interval parts[max_rank][2];
};

/// The tiles of a sweep, in row-major order.
struct tile_grid {
    int rank;
    index extents[max_rank] = {}, tile[max_rank] = {}, counts[max_rank] = {};
    index total = 1;

    constexpr tile_grid(const locator& at, const sweep& w, const index* shape) : rank(w.domain.rank) {
        for (int axis = 0; axis < rank; ++axis) {
            extents[axis] = at.size(w.domain.extents[axis]), tile[axis] = shape[axis];
            counts[axis] = tile[axis] >= extents[axis] ? 1 : parts_of(extents[axis], tile[axis]);
            total *= counts[axis];
        }
    }

    constexpr void place(box& b, int axis, index number) const {
        b.start[axis] = number * tile[axis];
        b.extent[axis] = lesser_of(tile[axis], extents[axis] - b.start[axis]);
    }

    constexpr box operator[](index number) const {
        box b{rank, {}, {}};
        for (int axis = rank - 1; axis >= 0; --axis) {
            const index outer = number < counts[axis] ? 0 : number / counts[axis];
            place(b, axis, number - outer * counts[axis]);
            number = outer;
        }
        return b;
    }
};

template <class F>
constexpr void for_each_tile_buffer(const program_view& p, const sweep& w, F f) {
    for (int id = w.first_tile; id != none; id = p.buffers[id].next_tile) f(id);
}

/// Each axis is inferred apart from the others, so the largest need is found without visiting every tile.
class bounds_inference {
public:
    /// `regions` has an entry for each tile buffer.
    constexpr bounds_inference(const locator& at, const sweep& w, const tiling_rules& rules, region* regions)
        : at_(at), p_(at.p), sweep_(w), rules_(rules), regions_(regions) {}

    /// `tile` must outlive the calls of `bounds_of`.
    constexpr void infer(const box& tile) {
        tile_ = &tile;
        for_each_tile_buffer(p_, sweep_, [&](int id) {
            for (int axis = 0; axis < p_.buffers[id].type.rank; ++axis) need_of(id, axis) = {0, 0};
        });
        for (int i = sweep_.stages - 1; i >= 0; --i) {
            const stage& s = p_.stages[sweep_.first_stage + i];
            if (const int view = p_.buffers[p_.operand(s, s.loads).buffer].view; view != none)
                rules_.need_under_reshape(at_, p_.buffers[view], regions_);
            unite_siblings(s);
            const stage_bounds bounds = bounds_of(s);
            add_needs(s, bounds);
            // A twin may join taps into one operand, and then reads the gaps between them too.
            if (s.for_pixels != none) add_needs(p_.stages[s.for_pixels], bounds);
        }
    }

    constexpr stage_bounds bounds_of(const stage& s) const {
        stage_bounds bounds;
        if (std::is_constant_evaluated()) bounds = {};  // clang copies nothing that is partly unset
        for (int axis = 0; axis < s.loop.rank; ++axis) {
            bounds.parts[axis][0] = {0, at_.size(s.loop.extents[axis])};
            bounds.parts[axis][1] = {0, 0};
        }
        const stage_operand& store = p_.operand(s, s.loads);
        const buffer& b = p_.buffers[store.buffer];
        if (sweep_.is_sequential && b.kind != buffer_kind::tile) {
            for (int axis = 0; axis < s.loop.rank; ++axis)
                bounds.parts[axis][0] = {tile_->start[axis], tile_->start[axis] + tile_->extent[axis]};
            return bounds;
        }
        for (int axis = 0; axis < b.type.rank; ++axis) {
            const coordinate& c = store.at[axis];
            if (c.axis == none || has_axis(s.reduced, c.axis)) continue;
            const bool is_tile = b.kind == buffer_kind::tile;
            const int root = s.follows[c.axis];
            const arc need =
                is_tile ? need_of(store.buffer, axis) : arc{tile_->start[root], tile_->extent[root]};
            const index n = is_tile ? at_.extent(store.buffer, axis) : endless;
            const index stop = need.start + need.length;
            // Only a piece of a `concat` has a chain, which is one step to its start.
            const index shift = c.offset + (c.chain == none ? 0 : at_.size(p_.steps[c.chain].b));
            const index limit = bounds.parts[c.axis][0].stop;
            const auto clip = [&](index i) { return clamped(i - shift, limit); };
            bounds.parts[c.axis][0] = {clip(need.start), clip(lesser_of(stop, n))};
            if (stop > n) bounds.parts[c.axis][1] = {clip(0), clip(stop - n)};
        }
        return bounds;
    }

private:
    constexpr arc& need_of(int id, int axis) const { return regions_[p_.buffers[id].slot].along[axis]; }

    /// A stage computes all that it stores over one box.
    constexpr void unite_siblings(const stage& s) {
        // The pieces of a `concat` are one buffer.
        const int first = p_.operand(s, s.loads).buffer;
        int other = s.loads + 1;
        while (other < s.operands() && p_.operand(s, other).buffer == first) ++other;
        if (other == s.operands() || p_.tile_under(first) == none) return;
        arc all[max_rank] = {};
        for (const bool shares : {false, true})
            for (int k = s.loads; k < s.operands(); ++k)
                for (int axis = 0, rank = p_.buffers[p_.operand(s, k).buffer].type.rank; axis < rank;
                     ++axis) {
                    const stage_operand& o = p_.operand(s, k);
                    const int along = o.at[axis].axis;
                    if (along == none) continue;
                    if (shares)
                        need_of(o.buffer, axis) = all[along];
                    else
                        all[along].cover(need_of(o.buffer, axis), at_.extent(o.buffer, axis));
                }
    }

    constexpr void add_needs(const stage& s, const stage_bounds& bounds) {
        for (int k = 0; k < s.loads && !s.is_idle; ++k)
            if (p_.tile_under(p_.operand(s, k).buffer) != none) add_need(s, p_.operand(s, k), bounds);
    }

    constexpr void add_need(const stage& s, const stage_operand& load, const stage_bounds& bounds) {
        const int id = p_.tile_under(load.buffer);
        const buffer& b = p_.buffers[id];
        const int sliding = id == load.buffer ? none : p_.buffers[load.buffer].axis;
        for (int axis = 0; axis < b.type.rank; ++axis) {
            const coordinate& c = load.at[axis];
            const index n = at_.size(b.type.extents[axis]);
            arc& need = need_of(id, axis);
            const int root = c.axis == none ? none : s.follows[c.axis];
            if (!has_axis(b.tiled, axis) || axis == b.slab_axis || !has_axis(sweep_.tileable, root)) {
                need = {0, n};
                continue;
            }
            const index span =
                axis == sliding ? at_.extent(load.buffer, b.type.rank) - 1 : s.span_of(load, c.axis);
            for (const interval& part : bounds.parts[c.axis]) {
                if (part.stop <= part.start) continue;
                if (c.chain == none)
                    need.cover_clamped(part.start + c.offset, part.stop + span - 1 + c.offset, n);
                else
                    rules_.cover_positions(at_, c, {part.start, part.stop + span}, n, need);
            }
        }
    }

    const locator& at_;
    const program_view& p_;
    const sweep& sweep_;
    const tiling_rules& rules_;
    region* regions_;
    const box* tile_ = nullptr;
};

}  // namespace kiln::KILN_DETAIL

KILN_END_BOOKKEEPING
