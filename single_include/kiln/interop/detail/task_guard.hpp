#pragma once

#include <cfenv>
#include <climits>
#include <exception>
#include <mutex>

#include "kiln/kiln.hpp"

namespace kiln::KILN_DETAIL {

/// Gives tasks on another library's threads what the built-in pool promises: the caller's floating-point
/// mode, and the lowest task's exception once all have run. Those threads get their own mode back.
class task_guard {
public:
    task_guard() { std::fegetenv(&float_mode_); }

    template <class Function>
    void run(Function& f, int task) {
        std::fenv_t own_mode;
        std::fegetenv(&own_mode);
        std::fesetenv(&float_mode_);
#if defined(__cpp_exceptions)
        try {
            f(task);
        } catch (...) {
            const std::lock_guard lock(mutex_);
            if (task < failed_task_) {
                failed_task_ = task;
                failure_ = std::current_exception();
            }
        }
#else
        f(task);
#endif
        std::fesetenv(&own_mode);
    }

    void rethrow_failure() const {
        if (failure_) std::rethrow_exception(failure_);
    }

private:
    std::fenv_t float_mode_{};
    std::mutex mutex_;
    std::exception_ptr failure_;
    int failed_task_ = INT_MAX;
};

}  // namespace kiln::KILN_DETAIL
