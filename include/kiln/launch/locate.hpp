// Evaluates index chains, a run of evenly spaced positions at a time.
#pragma once

#include <cstddef>

#include "kiln/schedule/program.hpp"
#include "kiln/window/box.hpp"

namespace kiln::KILN_DETAIL {

/// Where a buffer's elements are in one call. Strides are in bytes.
struct memory {
    std::byte* data;
    index strides[max_rank];
};

inline constexpr index line_bytes = 64;
inline constexpr index endless = INT64_MAX;

/// `floor_quotient`, for a `divisor` above 0. Most are powers of two, and a division takes long.
[[gnu::always_inline]] constexpr index quotient_of(index i, index divisor) {
    if ((divisor & (divisor - 1)) == 0) return i >> __builtin_ctzll(static_cast<std::uint64_t>(divisor));
    return i / divisor - (i % divisor < 0 ? 1 : 0);
}

/// The next `length` loop indices read `position`, `position + slope` and so on, or else the constant border.
struct run {
    index position, slope, length;
    index is_outside = 0;  // a whole word, so that copying a run does not stall on it

    /// Ends the run where it leaves `[low, high]`.
    [[gnu::always_inline]] constexpr void keep_within(index low, index high) {
        if (slope == 0 || (slope > 0 ? high == endless : low == -endless)) return;
        const index room = slope > 0 ? high - position : position - low;
        length = lesser_of(length, quotient_of(room, distance_from_zero(slope)) + 1);
    }
};

[[gnu::always_inline]] constexpr run through_border(run r, ir::border_mode mode, index n) {
    using enum ir::border_mode;
    const index i = r.position;
    if (i >= 0 && i < n) {
        r.keep_within(0, n - 1);
        return r;
    }
    if (mode == edge || mode == constant || n <= 1) {
        r.keep_within(i < 0 ? -endless : n, i < 0 ? -1 : endless);
        return {i < 0 ? 0 : n - 1, 0, r.length, mode == constant || n == 0 ? 1 : 0};
    }
    const index period = mode == reflect ? n - 1 : n;
    const index lap = i >= -period && i < 2 * period ? (i < 0 ? -1 : 1) : quotient_of(i, period);
    const index phase = i - lap * period;
    r.keep_within(i - phase, i - phase + period - 1);
    if (mode == wrap || (lap & 1) == 0) return {phase, r.slope, r.length};
    return {n - 1 - phase, -r.slope, r.length};
}

[[gnu::always_inline]] constexpr run through_division(run r, index divisor) {
    if (divisor == 1) return r;
    if (divisor <= 0) return {floor_quotient(r.position, divisor), 0, r.slope == 0 ? r.length : 1};
    const index quotient = quotient_of(r.position, divisor);
    if (r.slope >= divisor) return {quotient, 0, 1};
    r.keep_within(quotient * divisor, quotient * divisor + divisor - 1);
    return {quotient, 0, r.length};
}

struct index_table {
    const std::byte* data;
    index stride, count;

    index inside(index i) const {
        index found = 0;
        __builtin_memcpy(&found, data + i * stride, sizeof(found));
        return found;
    }
    /// An index is clamped later; this keeps the arithmetic until then from overflowing.
    index operator()(index i) const {
        return count == 0 ? 0 : lesser_of(greater_of(inside(clamped(i, count - 1)), -1), endless / 2);
    }
};

/// A program and the sizes of one call. Without `memories`, it cannot follow a lookup.
struct locator {
    const program_view& p;
    size_values size;
    const memory* memories = nullptr;

    [[gnu::always_inline]] constexpr index extent(int id, int axis) const {
        return size(p.buffers[id].type.extents[axis]);
    }

    [[gnu::always_inline]] index_table table(index id, index count) const {
        return {memories[id].data, memories[id].strides[0], count};
    }

    constexpr run follow(int chain, index i) const {
        // A loop keeps the run in registers. Only a very long chain recurses.
        constexpr int most_steps = 16;
        const index_step* steps[most_steps];
        int count = 0;
        for (; chain != none && count < most_steps; chain = steps[count++]->previous)
            steps[count] = &p.steps[chain];
        run r = chain == none ? run{i, 1, endless} : follow(chain, i);
        while (count > 0 && !r.is_outside) {
            const index_step& step = *steps[--count];
            const index a = size(step.a);
            if (step.kind == step_kind::affine)
                r = {r.position * a + size(step.b), r.slope * a, r.length};
            else if (step.kind == step_kind::border)
                r = through_border(r, step.mode, a);
            else if (step.kind == step_kind::divide)
                r = through_division(r, a);
            else
                r = {table_of(step)(r.position), 0, r.slope == 0 ? r.length : 1};
        }
        return r;
    }

    /// The run from loop index `i` on an axis of `n` elements. It never leaves them, and an `n` of 1
    /// broadcasts.
    constexpr run locate(const coordinate& c, index i, index n) const {
        run r = c.chain == none ? run{i + c.offset, 1, endless} : follow(c.chain, i + c.offset);
        if (r.is_outside) return r;
        if (n == 1) return {0, 0, r.length};
        return through_border(r, ir::border_mode::edge, n);
    }

    /// The least and the greatest position for the indices from `low` to `high`, if the chain keeps or
    /// reverses their order. They cross if all lie in a constant border.
    constexpr bool follow_ends(int chain, index& low, index& high) const {
        if (chain == none) return true;
        const index_step& step = p.steps[chain];
        if (step.kind == step_kind::lookup || !follow_ends(step.previous, low, high)) return false;
        if (low > high) return true;
        const index a = size(step.a);
        if (step.kind == step_kind::border) {
            if (step.mode == ir::border_mode::edge)
                low = lesser_of(low, a - 1), high = greater_of(high, 0);
            else if (step.mode != ir::border_mode::constant)
                return low >= 0 && high < a;
            low = greater_of(low, 0), high = lesser_of(high, a - 1);
            return true;
        }
        const auto apply = [&](index i) {
            return step.kind == step_kind::affine ? i * a + size(step.b) : floor_quotient(i, a);
        };
        const index ends[2] = {apply(low), apply(high)};
        low = lesser_of(ends[0], ends[1]), high = greater_of(ends[0], ends[1]);
        return true;
    }

    /// As `locate`, for `count` indices, one step at a time. A position outside is negative.
    void locate_each(const coordinate& c, index first, index count, index n, index* positions) const {
        first += c.offset;
        if (is_plain_take(c.chain, n)) {
            const index_table table = table_of(p.steps[p.steps[c.chain].previous]);
            if (first >= 0 && first + count <= table.count) {
                for (index i = 0; i < count; ++i) positions[i] = clamped(table.inside(first + i), n - 1);
                return;
            }
        }
        follow_each(c.chain, first, count, positions);
        for (index i = 0; i < count; ++i)
            if (positions[i] != outside) positions[i] = clamped(positions[i], n - 1);
    }

    /// Where `count` indices lie, one after another, if the positions are those clamped to the axis. Else
    /// null.
    const std::byte* dense_indices(const coordinate& c, index first, index count, index n) const {
        if (!is_plain_take(c.chain, n)) return nullptr;
        const index_table table = table_of(p.steps[p.steps[c.chain].previous]);
        first += c.offset;
        const bool is_dense = table.stride == sizeof(index) && first >= 0 && first + count <= table.count;
        return is_dense ? table.data + first * table.stride : nullptr;
    }

private:
    static constexpr index outside = INT64_MIN;

    /// A lookup and its clamp alone, which take one pass.
    bool is_plain_take(int chain, index n) const {
        const index_step& last = p.steps[chain];
        return last.previous != none && p.steps[last.previous].kind == step_kind::lookup &&
               p.steps[last.previous].previous == none && size(last.a) == n;
    }

    index_table table_of(const index_step& lookup) const {
        return table(lookup.a, extent(static_cast<int>(lookup.a), 0));
    }

    void follow_each(int chain, index first, index count, index* positions) const {
        const index_step step = p.steps[chain];
        const bool is_first = step.previous == none;
        if (!is_first) follow_each(step.previous, first, count, positions);
        const auto change = [=](auto f) {
            for (index i = 0; i < count; ++i)
                if (const index given = is_first ? first + i : positions[i]; given != outside)
                    positions[i] = f(given);
        };
        const index a = size(step.a);
        const index b = size(step.b);
        if (step.kind == step_kind::lookup) {
            change(table_of(step));
        } else if (step.kind == step_kind::affine) {
            change([=](index i) { return i * a + b; });
        } else if (step.kind == step_kind::border && step.mode == ir::border_mode::edge && a > 0) {
            change([=](index i) { return clamped(i, a - 1); });
        } else if (step.kind == step_kind::border) {
            change([=](index i) {
                const index inside = a == 0 ? -1 : apply_border(step.mode, i, a);
                return inside < 0 ? outside : inside;
            });
        } else if (a > 0) {
            change([=](index i) { return quotient_of(i, a); });
        } else {
            change([=](index i) { return floor_quotient(i, a); });
        }
    }
};

}  // namespace kiln::KILN_DETAIL
