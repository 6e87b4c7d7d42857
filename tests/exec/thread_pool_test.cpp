#include "kiln/exec/thread_pool.hpp"

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "support/test.hpp"

namespace {

// [executor]
/// Starts a thread for each task.
struct fresh_threads {
    int concurrency() const { return 4; }

    void run(int count, auto task) const {
        std::vector<std::jthread> threads(count);
        for (int i = 0; i < count; ++i) threads[i] = std::jthread(task, i);
    }
};
static_assert(kiln::executor<fresh_threads>);
// [/executor]
static_assert(kiln::executor<kiln::thread_pool> && !kiln::executor<int>);

/// Runs `f(task)` once on each worker: no task ends until all have begun.
void on_every_worker(kiln::thread_pool& pool, auto f) {
    std::atomic<int> begun = 0;
    pool.run(pool.concurrency(), [&](int task) {
        ++begun;
        while (begun < pool.concurrency()) std::this_thread::yield();
        f(task);
    });
}

/// The counts are not atomic, so that ThreadSanitizer checks that `run` orders them.
bool runs_each_once(auto&& executor, int count) {
    std::vector<int> visits(count);
    executor.run(count, [&](int task) { ++visits[task]; });
    return std::count(visits.begin(), visits.end(), 1) == count;
}

constexpr std::chrono::milliseconds until_asleep(50);

}  // namespace

TEST_CASE("a pool runs each task once") {
    for (const int workers : {1, 2, 3, 7}) {
        kiln::thread_pool pool(workers);
        CHECK(pool.concurrency() == workers);
        for (int round = 0; round < 500; ++round) REQUIRE(runs_each_once(pool, round % 20));
    }
    CHECK_THROWS_WITH(kiln::thread_pool(0), "thread_pool: needs at least 1 worker, not 0");
}

TEST_CASE("sleeping workers and a sleeping caller are woken") {
    kiln::thread_pool pool(3);
    std::this_thread::sleep_for(until_asleep);
    std::vector<std::thread::id> threads(3);
    on_every_worker(pool, [&](int task) {
        if (task > 0) std::this_thread::sleep_for(until_asleep);
        threads[task] = std::this_thread::get_id();
    });
    CHECK(threads[0] == std::this_thread::get_id());
    CHECK((threads[1] != threads[0] && threads[2] != threads[0] && threads[1] != threads[2]));
}

TEST_CASE("tasks and other threads may call the same pool") {
    kiln::thread_pool pool(3);
    std::atomic<int> right = 0;
    fresh_threads{}.run(4, [&](int) {
        for (int round = 0; round < 50; ++round)
            pool.run(3, [&](int) { pool.run(2, [&](int) { right += runs_each_once(pool, 5); }); });
    });
    CHECK(right == 4 * 50 * 3 * 2);
}

TEST_CASE("the lowest task's exception reaches the caller, after every task has run") {
    kiln::thread_pool pool(4);
    std::atomic<int> ran = 0;
    const auto fail_on_workers = [&](int task) {
        ++ran;
        if (task > 0) throw std::runtime_error(std::to_string(task));
    };
    for (int round = 0; round < 20; ++round) CHECK_THROWS_WITH(on_every_worker(pool, fail_on_workers), "1");
    CHECK(ran == 80);
    CHECK(runs_each_once(pool, 4));
}

TEST_CASE("workers take the caller's floating-point mode") {
    kiln::thread_pool pool(3);
    for (const int mode : {FE_UPWARD, FE_TONEAREST}) {
        std::vector<int> modes(3);
        std::fesetround(mode);
        on_every_worker(pool, [&](int task) { modes[task] = std::fegetround(); });
        CHECK(modes == std::vector{mode, mode, mode});
    }
}

TEST_CASE("an executor_ref reaches any executor, or none") {
    using kiln::detail::executor_ref;
    const fresh_threads threads;
    kiln::thread_pool pool(2);
    CHECK(executor_ref().concurrency() == 1);
    CHECK(executor_ref(threads).concurrency() == 4);
    for (const executor_ref any : {executor_ref(), executor_ref(threads), executor_ref(pool)})
        for (const int count : {0, 1, 2}) CHECK(runs_each_once(any, count));
}
