// How a loop nest is shared among the workers of an executor.
#pragma once

#include <span>
#include <type_traits>

#include "kiln/exec/executor.hpp"
#include "kiln/util/error.hpp"
#include "kiln/window/box.hpp"
#include "kiln/window/nest.hpp"

namespace kiln {

/// The fewest points that are worth a task of their own. Lower it for a body that does much work.
struct grain {
    index points = 4096;
};

namespace KILN_DETAIL {

struct work_split {
    int axis;
    int tasks;
};

/// Picks the outermost axis that shares out evenly enough, since that keeps each task's memory together, and
/// otherwise the longest. An axis that must stay whole has a count of 1 here.
constexpr work_split choose_split(std::span<const index> counts, index tasks) {
    work_split best{0, 1};
    index longest = 1;
    for (std::size_t axis = 0; axis < counts.size() && tasks > 1; ++axis) {
        const index count = counts[axis];
        if (count >= 8 * tasks || count % tasks == 0)
            return {static_cast<int>(axis), static_cast<int>(tasks)};
        if (count > longest) {
            longest = count;
            best = {static_cast<int>(axis), static_cast<int>(count < tasks ? count : tasks)};
        }
    }
    return best;
}

/// Whether tasks on different parts of an axis could write the same element of this operand.
template <class T, class Steps>
constexpr bool is_shared_along(const stepper<T, Steps>& operand, int axis) {
    return !std::is_const_v<T> && operand.steps[axis] == 0;
}

template <class T, class Steps>
constexpr stepper<T, Steps> advanced(stepper<T, Steps> operand, int axis, index count) {
    operand.offset = stepped(operand.offset, operand.steps[axis], count);
    return operand;
}

/// Calls `run_part(nest, operands...)` for parts of `w`, in parallel if there is enough work.
template <class Window, class RunPart, class... Steppers>
void share_out(executor_ref workers, grain least, const Window& w, const RunPart& run_part,
               const Steppers&... operands) {
    if (least.points < 1) fail("window: a grain of ", least.points, " points must be positive");
    const loop_nest whole(w);
    auto counts = whole.counts;
    for (int axis = 0; axis < whole.rank; ++axis) {
        if (whole.unrolled[axis] != dynamic || (detail::is_shared_along(operands, axis) || ...))
            counts[axis] = 1;
    }
    const index worth = w.size() / least.points;
    const work_split split =
        choose_split(counts, worth < workers.concurrency() ? worth : workers.concurrency());

    if constexpr (Window::rank() == 0) {
        run_part(whole, operands...);
    } else {
        workers.run(split.tasks, [&](int task) {
            const interval points = balanced_part(whole.counts[split.axis], task, split.tasks);
            auto part = whole;
            part.starts[split.axis] += points.start * whole.steps[split.axis];
            part.counts[split.axis] = points.stop - points.start;
            run_part(part, detail::advanced(operands, split.axis, points.start)...);
        });
    }
}

}  // namespace KILN_DETAIL
}  // namespace kiln
