// An executor on OpenMP's threads.
#pragma once

#if !defined(_OPENMP)
#error "kiln/interop/openmp.hpp needs OpenMP: compile and link with -fopenmp"
#endif

#include <omp.h>

#include "kiln/interop/detail/task_guard.hpp"

namespace kiln {

/// Inside a parallel region, it has as many threads as OpenMP's nesting rules allow: by default, one.
class openmp_executor {
public:
    /// The count is read once, so that a plan's workspace stays large enough.
    openmp_executor() : workers_(omp_get_max_threads()) {}

    explicit openmp_executor(int workers) : workers_(workers) {
        if (workers < 1) detail::fail("openmp_executor: needs at least 1 worker, not ", workers);
    }

    int concurrency() const { return workers_; }

    template <class Function>
    void run(int count, Function&& f) const {
        detail::task_guard guard;
        // A team of constant size lets the runtime keep its threads.
#pragma omp parallel for num_threads(workers_) schedule(static, 1) if (count > 1)
        for (int task = 0; task < count; ++task) guard.run(f, task);
        guard.rethrow_failure();
    }

private:
    int workers_;
};

}  // namespace kiln
