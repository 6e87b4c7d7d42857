// What the pool needs of POSIX threads. The standard library's wrappers would add to every file's compile
// time, say nothing of `fork`, and have destructors that wait for threads which a child process lacks.
#pragma once

#include <pthread.h>

#include "kiln/util/abi.hpp"
#include "kiln/util/error.hpp"

namespace kiln {

// Outside `detail`, because a pool may pass between files with different flags.
namespace detail_shared {
/// Changes in the child at each `fork`, once `watch_forks` has been called.
inline unsigned fork_count = 0;
inline bool forks_are_watched = false;
}  // namespace detail_shared

namespace KILN_DETAIL {

/// It takes no lock, which a child could inherit. Threads that race each add a handler, to no harm.
inline void watch_forks() {
    if (__atomic_load_n(&detail_shared::forks_are_watched, __ATOMIC_ACQUIRE)) return;
    if (pthread_atfork(nullptr, nullptr, [] { ++detail_shared::fork_count; }) != 0)
        fail("thread_pool: out of memory");
    __atomic_store_n(&detail_shared::forks_are_watched, true, __ATOMIC_RELEASE);
}

/// Holds a mutex for its lifetime.
class mutex_lock {
public:
    explicit mutex_lock(pthread_mutex_t& mutex) : mutex_(mutex) { pthread_mutex_lock(&mutex_); }
    mutex_lock(const mutex_lock&) = delete;
    mutex_lock& operator=(const mutex_lock&) = delete;
    ~mutex_lock() { pthread_mutex_unlock(&mutex_); }

private:
    pthread_mutex_t& mutex_;
};

/// A count that threads share without a lock. Its operations are sequentially consistent.
class shared_count {
public:
    explicit shared_count(int count) : count_(count) {}

    int get() const { return __atomic_load_n(&count_, __ATOMIC_SEQ_CST); }

    /// Gives the new count.
    int add(int amount) { return __atomic_add_fetch(&count_, amount, __ATOMIC_SEQ_CST); }

private:
    int count_;
};

}  // namespace KILN_DETAIL
}  // namespace kiln
