#pragma once

#include <atomic>
#include <cfenv>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "kiln/exec/executor.hpp"
#include "kiln/util/error.hpp"

namespace kiln {

namespace KILN_DETAIL {

// Unoptimised, g++ calls a constructor of the standard library's here, and the linker may take that from a
// file built for AVX. A constant needs no call.
#if defined(__GTHREAD_MUTEX_INIT) && !defined(__clang__)
consteval std::mutex unlocked_mutex() { return {}; }
#else
inline std::mutex unlocked_mutex() { return {}; }
#endif

}  // namespace KILN_DETAIL

/// The built-in executor. Any number of threads may call `run` at once, and so may a task.
class thread_pool {
public:
    /// `workers` counts the calling thread, so a pool of 1 starts no thread.
    KILN_ABI explicit thread_pool(int workers) : thread_pool(not_started{}) {
        if (workers < 1) detail::fail("thread_pool: needs at least 1 worker, not ", workers);
#if defined(__cpp_exceptions)
        try {
            start(workers - 1);
        } catch (const std::exception& problem) {
            detail::fail("thread_pool: cannot start ", workers, " workers: ", problem.what());
        }
#else
        start(workers - 1);
#endif
    }

    thread_pool(const thread_pool&) = delete;
    thread_pool& operator=(const thread_pool&) = delete;

    KILN_ABI ~thread_pool() {
        {
            const std::lock_guard lock(mutex_);
            stopping_ = true;
        }
        work_posted_.notify_all();
        for (int i = 0; i < thread_count_; ++i) threads_[i].join();
        delete[] threads_;
    }

    KILN_ABI int concurrency() const { return thread_count_ + 1; }

    /// Calls `f(task)` for each task in `[0, count)`, in the caller's floating-point mode, and allocates
    /// nothing. If tasks throw, the rest still run, and the lowest task's exception reaches the caller.
    template <class Function>
    KILN_ABI void run(int count, Function&& f) {
        const auto call = [&f](int task) { f(task); };
        if (count == 1) call(0);
        if (count > 1) share(count, detail::task_ref(call));
    }

private:
    /// One call of `run`. It lives on the caller's stack, and is listed while it has unclaimed tasks.
    struct job {
        detail::task_ref body;
        int count;
        std::atomic<int> unfinished;
        int claimed = 1;  // the caller keeps task 0
        job* next = nullptr;
        std::fenv_t float_mode{};
        std::exception_ptr failure{};
        int failed_task = count;
    };

    // Once this constructor is done, a failure in the public one runs the destructor, which joins.
    struct not_started {};
    KILN_ABI explicit thread_pool(not_started) {}

    KILN_ABI void start(int count) {
        threads_ = new std::thread[static_cast<unsigned>(count)];
        for (; thread_count_ < count; ++thread_count_) {
            threads_[thread_count_] = std::thread([this] { serve(); });
        }
    }

    // The caller takes every task that no worker has claimed, and so only ever waits for tasks that are
    // running. That is why a nested call cannot deadlock.
    KILN_ABI void share(int count, detail::task_ref body) {
        job mine{body, count, count};
        std::fegetenv(&mine.float_mode);
        post(mine);
        for (int task = 0; task < count; task = claim_own(mine)) execute(mine, task);

        const auto is_done = [&mine] { return mine.unfinished == 0; };
        if (!spin_until(is_done)) {
            std::unique_lock lock(mutex_);
            ++sleeping_callers_;
            job_done_.wait(lock, is_done);
            --sleeping_callers_;
        }
        if (mine.failure) std::rethrow_exception(mine.failure);
    }

    KILN_ABI void post(job& fresh) {
        {
            const std::lock_guard lock(mutex_);
            fresh.next = jobs_;
            jobs_ = &fresh;
            has_work_ = true;
        }
        for (int task = 1; task < fresh.count && task <= thread_count_; ++task) work_posted_.notify_one();
    }

    /// The next task of a job that has one. Needs the lock.
    KILN_ABI int claim(job& from) {
        if (from.claimed + 1 == from.count) {
            job** link = &jobs_;
            while (*link != &from) link = &(*link)->next;
            *link = from.next;
            has_work_ = jobs_ != nullptr;
        }
        return from.claimed++;
    }

    KILN_ABI int claim_own(job& mine) {
        const std::lock_guard lock(mutex_);
        return mine.claimed < mine.count ? claim(mine) : mine.count;
    }

    KILN_ABI void execute(job& from, int task) {
#if defined(__cpp_exceptions)
        try {
            from.body(task);
        } catch (...) {
            const std::lock_guard lock(mutex_);
            if (task < from.failed_task) {
                from.failed_task = task;
                from.failure = std::current_exception();
            }
        }
#else
        from.body(task);
#endif
        // The job may be gone as soon as its count reaches 0.
        if (--from.unfinished == 0 && sleeping_callers_ > 0) {
            const std::lock_guard lock(mutex_);
            job_done_.notify_all();
        }
    }

    KILN_ABI void serve() {
        for (;;) {
            std::unique_lock lock(mutex_, std::defer_lock);
            if (!spin_until([&] { return has_work_ && lock.try_lock(); })) {
                lock.lock();
                // After any wake-up, spin again: a caller that got there first is likely to be back soon.
                if (jobs_ == nullptr && !stopping_) work_posted_.wait(lock);
            }
            if (stopping_) return;
            if (jobs_ == nullptr) continue;
            job& from = *jobs_;
            const int task = claim(from);
            lock.unlock();
            std::fesetenv(&from.float_mode);  // or the bits of a result would depend on the thread
            execute(from, task);
        }
    }

    /// Waking a thread costs more than a short job, so poll for a moment before sleeping.
    template <class Condition>
    KILN_ABI static bool spin_until(Condition holds) {
        for (int polls = 1; polls <= 1 << 14; ++polls) {
            if (holds()) return true;
            if (polls % 128 == 0) std::this_thread::yield();
        }
        return false;
    }

    std::thread* threads_ = nullptr;
    int thread_count_ = 0;

    std::mutex mutex_ =
        detail::unlocked_mutex();  // guards jobs_, stopping_, and each job's claims and failure
    job* jobs_ = nullptr;
    bool stopping_ = false;
    std::atomic<bool> has_work_ = false;
    std::atomic<int> sleeping_callers_ = 0;
    std::condition_variable work_posted_;
    std::condition_variable job_done_;
};

}  // namespace kiln
