#pragma once

#include <pthread.h>
#include <sched.h>

#include <cfenv>
#include <cstring>
#include <exception>
#include <new>

#include "kiln/exec/executor.hpp"
#include "kiln/exec/threads.hpp"
#include "kiln/util/error.hpp"

namespace kiln {

/// The built-in executor. Any number of threads may call `run` at once, and so may a task. `fork` copies no
/// threads, so in a child the parent's pool runs every task on its caller.
class thread_pool {
public:
    /// `workers` counts the calling thread, so a pool of 1 starts no thread.
    KILN_ABI explicit thread_pool(int workers) : thread_pool(not_started{}) {
        if (workers < 1) detail::fail("thread_pool: needs at least 1 worker, not ", workers);
        detail::watch_forks();
        threads_ = new (std::nothrow) pthread_t[static_cast<unsigned>(workers - 1)];
        if (threads_ == nullptr) detail::fail("thread_pool: out of memory");
        for (; thread_count_ < workers - 1; ++thread_count_) {
            if (const int problem = pthread_create(&threads_[thread_count_], nullptr, serve, this))
                detail::fail("thread_pool: cannot start ", workers, " workers: ", std::strerror(problem));
        }
    }

    thread_pool(const thread_pool&) = delete;
    thread_pool& operator=(const thread_pool&) = delete;

    KILN_ABI ~thread_pool() {
        if (!is_inherited()) stop();
        delete[] threads_;
    }

    KILN_ABI int concurrency() const { return thread_count_ + 1; }

    /// Calls `f(task)` for each task in `[0, count)`, in the caller's floating-point mode, and allocates
    /// nothing. If tasks throw, the rest still run, and the lowest task's exception reaches the caller.
    template <class Function>
    KILN_ABI void run(int count, Function&& f) {
        const auto call = [&f](int task) { f(task); };
        if (count == 1) call(0);
        if (count <= 1) return;
        if (is_inherited()) return run_alone(count, detail::task_ref(call));
        share(count, detail::task_ref(call));
    }

private:
    /// One call of `run`. It lives on the caller's stack, and is listed while it has unclaimed tasks.
    struct job {
        detail::task_ref body;
        int count;
        detail::shared_count unfinished{count};
        int claimed = 1;  // the caller keeps task 0
        job* next = nullptr;
        std::fenv_t float_mode{};
        std::exception_ptr failure{};
        int failed_task = count;
    };

    // Once this constructor is done, a failure in the public one runs the destructor, which joins.
    struct not_started {};
    KILN_ABI explicit thread_pool(not_started) {}

    /// If so, the mutex and the jobs are as some thread of the parent left them, and must not be touched.
    KILN_ABI bool is_inherited() const { return *forks_ != forks_at_start_; }

    KILN_ABI void stop() {
        {
            const detail::mutex_lock lock(mutex_);
            stopping_ = true;
        }
        pthread_cond_broadcast(&work_posted_);
        for (int i = 0; i < thread_count_; ++i) pthread_join(threads_[i], nullptr);
        pthread_cond_destroy(&job_done_);
        pthread_cond_destroy(&work_posted_);
        pthread_mutex_destroy(&mutex_);
    }

    /// Runs a task, and gives what it threw.
    KILN_ABI static std::exception_ptr attempt(detail::task_ref body, int task) {
#if defined(__cpp_exceptions)
        try {
            body(task);
        } catch (...) {
            return std::current_exception();
        }
#else
        body(task);
#endif
        return nullptr;
    }

    KILN_ABI static void run_alone(int count, detail::task_ref body) {
        std::exception_ptr first;
        for (int task = 0; task < count; ++task) {
            const std::exception_ptr failure = attempt(body, task);
            if (!first) first = failure;
        }
        if (first) std::rethrow_exception(first);
    }

    // The caller takes every task that no worker has claimed, and so only ever waits for tasks that are
    // running. That is why a nested call cannot deadlock.
    KILN_ABI void share(int count, detail::task_ref body) {
        job mine{body, count};
        std::fegetenv(&mine.float_mode);
        post(mine);
        for (int task = 0; task < count; task = claim_own(mine)) execute(mine, task);

        const auto is_done = [&mine] { return mine.unfinished.get() == 0; };
        if (!spin_until(is_done)) {
            const detail::mutex_lock lock(mutex_);
            sleeping_callers_.add(1);
            while (!is_done()) pthread_cond_wait(&job_done_, &mutex_);
            sleeping_callers_.add(-1);
        }
        if (mine.failure) std::rethrow_exception(mine.failure);
    }

    KILN_ABI void post(job& fresh) {
        {
            const detail::mutex_lock lock(mutex_);
            fresh.next = jobs_;
            jobs_ = &fresh;
            listed_jobs_.add(1);
        }
        for (int task = 1; task < fresh.count && task <= thread_count_; ++task)
            pthread_cond_signal(&work_posted_);
    }

    /// The next task of a job that has one. Needs the lock.
    KILN_ABI int claim(job& from) {
        if (from.claimed + 1 == from.count) {
            job** link = &jobs_;
            while (*link != &from) link = &(*link)->next;
            *link = from.next;
            listed_jobs_.add(-1);
        }
        return from.claimed++;
    }

    KILN_ABI int claim_own(job& mine) {
        const detail::mutex_lock lock(mutex_);
        return mine.claimed < mine.count ? claim(mine) : mine.count;
    }

    KILN_ABI void execute(job& from, int task) {
        if (const std::exception_ptr failure = attempt(from.body, task)) {
            const detail::mutex_lock lock(mutex_);
            if (task < from.failed_task) {
                from.failed_task = task;
                from.failure = failure;
            }
        }
        // The job may be gone as soon as its count reaches 0.
        if (from.unfinished.add(-1) == 0 && sleeping_callers_.get() > 0) {
            const detail::mutex_lock lock(mutex_);
            pthread_cond_broadcast(&job_done_);
        }
    }

    /// Returns with the lock, when there may be a job or the pool is stopping.
    KILN_ABI void await_work() {
        if (spin_until([this] { return listed_jobs_.get() > 0 && pthread_mutex_trylock(&mutex_) == 0; }))
            return;
        pthread_mutex_lock(&mutex_);
        // After any wake-up, the worker spins again: a caller that got there first is likely to be back soon.
        if (jobs_ == nullptr && !stopping_) pthread_cond_wait(&work_posted_, &mutex_);
    }

    KILN_ABI static void* serve(void* owner) {
        thread_pool& pool = *static_cast<thread_pool*>(owner);
        for (;;) {
            pool.await_work();
            const bool is_stopping = pool.stopping_;
            job* const from = is_stopping ? nullptr : pool.jobs_;
            const int task = from == nullptr ? 0 : pool.claim(*from);
            pthread_mutex_unlock(&pool.mutex_);
            if (is_stopping) return nullptr;
            if (from == nullptr) continue;
            std::fesetenv(&from->float_mode);  // or the bits of a result would depend on the thread
            pool.execute(*from, task);
        }
    }

    /// Waking a thread costs more than a short job, so poll for a moment before sleeping.
    template <class Condition>
    KILN_ABI static bool spin_until(Condition holds) {
        for (int polls = 1; polls <= 1 << 14; ++polls) {
            if (holds()) return true;
            if (polls % 128 == 0) sched_yield();
        }
        return false;
    }

    pthread_t* threads_ = nullptr;
    int thread_count_ = 0;

    // A pointer, since each shared library may have a count of its own.
    const unsigned* forks_ = &detail_shared::fork_count;
    unsigned forks_at_start_ = *forks_;

    // Guards jobs_, stopping_, and each job's claims and failure.
    pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
    job* jobs_ = nullptr;
    bool stopping_ = false;
    detail::shared_count listed_jobs_{0};
    detail::shared_count sleeping_callers_{0};
    pthread_cond_t work_posted_ = PTHREAD_COND_INITIALIZER;
    pthread_cond_t job_done_ = PTHREAD_COND_INITIALIZER;
};

}  // namespace kiln
