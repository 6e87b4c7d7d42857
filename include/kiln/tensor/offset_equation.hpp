#pragma once

#include <cstdint>

#include "kiln/util/bookkeeping.hpp"
#include "kiln/util/index.hpp"

KILN_BEGIN_BOOKKEEPING

namespace kiln::KILN_DETAIL {

/// Decides whether `step[0] * x[0] + step[1] * x[1] + ... + slack == target` has a solution with each
/// `x[i]` in `[0, most[i]]` and `slack` in `[0, most_slack]`. Every question about overlap has this form.
class offset_equation {
public:
    using bytes = std::uint64_t;
    static constexpr bytes no_limit = ~bytes{0};

    constexpr explicit offset_equation(bytes most_slack) : slack_(most_slack) {}

    /// Keeps the terms in rising order of step.
    [[gnu::noinline]] constexpr void add_term(bytes step, bytes most) {
        if (step == 0 || most == 0) return;
        int at = count_++;
        for (; at > 0 && terms_[at - 1].step > step; --at) terms_[at] = terms_[at - 1];
        terms_[at] = {step, most, 0, 0};
    }

    /// Gives up, and says yes, after trying `budget` values.
    [[gnu::noinline]] constexpr bool has_solution(bytes target, bytes budget) {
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

    [[gnu::noinline]] constexpr bool search(int level, bytes target, bytes& budget) const {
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

}  // namespace kiln::KILN_DETAIL

KILN_END_BOOKKEEPING
