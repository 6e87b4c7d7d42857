// An executor on oneTBB's threads.
#pragma once

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include "kiln/interop/detail/task_guard.hpp"

namespace kiln {

class tbb_executor {
public:
    /// Runs in the arena of whichever thread calls. The count of workers is read once, so that a plan's
    /// workspace stays large enough.
    tbb_executor() : workers_(tbb::this_task_arena::max_concurrency()) {}

    /// Runs in `arena`, which must outlive the executor.
    explicit tbb_executor(tbb::task_arena& arena) : arena_(&arena), workers_(arena.max_concurrency()) {}

    int concurrency() const { return workers_; }

    template <class Function>
    void run(int count, Function&& f) const {
        detail::task_guard guard;
        const auto run_all = [&] {
            // Were it bound to the caller's group, cancelling that would leave a result half written.
            tbb::task_group_context context(tbb::task_group_context::isolated);
            tbb::parallel_for(
                0, count, [&](int task) { guard.run(f, task); }, tbb::simple_partitioner{}, context);
        };
        // While it waits, the caller must not take up an outer task that may use the same workspace.
        const auto isolated = [&] { tbb::this_task_arena::isolate(run_all); };
        if (arena_ == nullptr) {
            isolated();
        } else {
            arena_->execute(isolated);
        }
        guard.rethrow_failure();
    }

private:
    tbb::task_arena* arena_ = nullptr;
    int workers_;
};

}  // namespace kiln
