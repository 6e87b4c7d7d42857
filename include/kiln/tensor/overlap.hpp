#pragma once

#include <cstdint>

#include "kiln/util/index.hpp"

namespace kiln::KILN_DETAIL {

/// The bytes that a view touches. `base` is the address of the element whose indices are all 0.
struct footprint {
    std::uintptr_t base;
    int element_bytes;
    int rank;
    const index* extents;
    const index* byte_strides;
};

/// Decides whether `step[0] * x[0] + step[1] * x[1] + ... + slack == target` has a solution with each
/// `x[i]` in `[0, most[i]]` and `slack` in `[0, most_slack]`. Every question about overlap has this form.
class offset_equation {
public:
    using bytes = std::uint64_t;
    static constexpr bytes no_limit = ~bytes{0};

    constexpr explicit offset_equation(bytes most_slack) : slack_(most_slack) {}

    /// Keeps the terms in rising order of step.
    constexpr void add_term(bytes step, bytes most) {
        if (step == 0 || most == 0) return;
        int at = count_++;
        for (; at > 0 && terms_[at - 1].step > step; --at) terms_[at] = terms_[at - 1];
        terms_[at] = {step, most, 0, 0};
    }

    /// Gives up, and says yes, after trying `budget` values.
    constexpr bool has_solution(bytes target, bytes budget) {
        merge_terms();
        return search(count_ - 1, target, budget);
    }

private:
    struct term {
        bytes step;
        bytes most;
        bytes reach_below;  // the largest sum of the slack and the smaller terms
        bytes divisor;      // divides this step and the smaller ones
    };

    /// Where a smaller term fills the gaps of a larger one, the two act as one. This leaves the usual
    /// layouts a term or two, with a candidate or two each.
    constexpr void merge_terms() {
        int kept = 0;
        for (int i = 0; i < count_; ++i) {
            const term next = terms_[i];
            if (next.step <= slack_ + 1) {
                slack_ += next.step * next.most;
            } else if (!merge_into_first(kept, next)) {
                terms_[kept++] = next;
            }
        }
        count_ = kept;
        bytes reach = slack_;
        bytes divisor = 0;
        for (int i = 0; i < count_; ++i) {
            terms_[i].reach_below = reach;
            terms_[i].divisor = divisor = common_divisor(terms_[i].step, divisor);
            reach += terms_[i].step * terms_[i].most;
        }
    }

    constexpr bool merge_into_first(int count, const term& larger) {
        for (int i = 0; i < count; ++i) {
            const bytes ratio = larger.step / terms_[i].step;
            if (ratio * terms_[i].step == larger.step && ratio <= terms_[i].most + 1) {
                terms_[i].most += ratio * larger.most;
                return true;
            }
        }
        return false;
    }

    static constexpr bytes common_divisor(bytes a, bytes b) { return b == 0 ? a : common_divisor(b, a % b); }

    constexpr bool search(int level, bytes target, bytes& budget) const {
        if (level < 0) return target <= slack_;
        const term& t = terms_[level];
        if (target % t.divisor > slack_) return false;
        const bytes least = target > t.reach_below ? (target - t.reach_below - 1) / t.step + 1 : 0;
        for (bytes x = least; x <= t.most && x <= target / t.step; ++x) {
            if (budget == 0) return true;
            if (search(level - 1, target - x * t.step, --budget)) return true;
        }
        return false;
    }

    term terms_[2 * max_rank] = {};
    int count_ = 0;
    bytes slack_;
};

/// The addresses `[first, stop)` that hold a footprint. They are equal if it has no elements.
struct byte_range {
    std::uintptr_t first;
    std::uintptr_t stop;
};

constexpr std::uint64_t step_size(const footprint& f, int axis) {
    const auto step = static_cast<std::uint64_t>(f.byte_strides[axis]);
    return f.byte_strides[axis] < 0 ? 0 - step : step;
}

constexpr std::uint64_t last_index(const footprint& f, int axis) {
    return static_cast<std::uint64_t>(f.extents[axis] - 1);
}

constexpr byte_range bounds_of(const footprint& f) {
    byte_range bounds{f.base, f.base + static_cast<std::uintptr_t>(f.element_bytes)};
    for (int axis = 0; axis < f.rank; ++axis) {
        if (f.extents[axis] == 0) return {0, 0};
        const std::uint64_t reach = step_size(f, axis) * last_index(f, axis);
        if (f.byte_strides[axis] < 0) {
            bounds.first -= reach;
        } else {
            bounds.stop += reach;
        }
    }
    return bounds;
}

constexpr bool find_shared_byte(const footprint& a, const footprint& b, std::uint64_t budget) {
    const byte_range in_a = bounds_of(a);
    const byte_range in_b = bounds_of(b);
    if (in_a.stop <= in_b.first || in_b.stop <= in_a.first) return false;
    // Count up from a's first byte and down from b's last: a shared byte is where the two meet.
    offset_equation equation(static_cast<std::uint64_t>(a.element_bytes + b.element_bytes - 2));
    for (int axis = 0; axis < a.rank; ++axis) equation.add_term(step_size(a, axis), last_index(a, axis));
    for (int axis = 0; axis < b.rank; ++axis) equation.add_term(step_size(b, axis), last_index(b, axis));
    return equation.has_solution(in_b.stop - 1 - in_a.first, budget);
}

/// Whether some byte belongs to both. Exact, however long the search takes.
constexpr bool shares_bytes(const footprint& a, const footprint& b) {
    return find_shared_byte(a, b, offset_equation::no_limit);
}

/// Like `shares_bytes`, in bounded time: strides too tangled to settle count as overlapping.
constexpr bool may_overlap(const footprint& a, const footprint& b) { return find_shared_byte(a, b, 256); }

/// Whether two elements of `f` share a byte. Exact.
constexpr bool overlaps_itself(const footprint& f) {
    if (bounds_of(f).stop == 0) return false;
    const auto spare = static_cast<std::uint64_t>(f.element_bytes - 1);
    // Of the axes on which two such elements differ, let `top` have the largest step. Its index differs by
    // 1 or more, and the smaller axes, which may differ either way, have to make that up.
    for (int top = 0; top < f.rank; ++top) {
        if (f.extents[top] == 1) continue;
        const std::uint64_t step = step_size(f, top);
        const auto is_below = [&](int axis) {
            return step_size(f, axis) < step || (step_size(f, axis) == step && axis < top);
        };
        std::uint64_t reach = spare;
        for (int axis = 0; axis < f.rank; ++axis) {
            if (is_below(axis)) reach += step_size(f, axis) * last_index(f, axis);
        }
        if (reach < step) continue;
        offset_equation equation(2 * spare);
        equation.add_term(step, last_index(f, top) - 1);
        for (int axis = 0; axis < f.rank; ++axis) {
            if (is_below(axis)) equation.add_term(step_size(f, axis), 2 * last_index(f, axis));
        }
        if (equation.has_solution(reach - step, offset_equation::no_limit)) return true;
    }
    return false;
}

}  // namespace kiln::KILN_DETAIL
