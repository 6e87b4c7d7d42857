#include <algorithm>
#include <atomic>
#include <stdexcept>
#include <thread>
#include <vector>

#include "kiln/exec/thread_pool.hpp"
#include "kiln/tensor/tensor.hpp"
#include "kiln/window/window_loop.hpp"
#include "support/test.hpp"
#include "window/oracle.hpp"

using namespace kiln::literals;
using kiln::range;
using kiln::window;
using oracle::point;

namespace {

/// Runs the tasks backwards on the calling thread, and tells which one is running.
struct recording_executor {
    int workers;
    int tasks = 0;
    int current = 0;

    int concurrency() const { return workers; }
    void run(int count, auto f) {
        tasks = count;
        for (current = count - 1; current >= 0; --current) f(current);
    }
};

/// The task that visits each point of a matrix, in row-major order.
std::vector<int> owners(int workers, int rows, int columns) {
    recording_executor executor{workers};
    std::vector<int> tasks(rows * columns);
    const kiln::view v(tasks.data(), kiln::shape(rows, columns));
    kiln::window_loop(
        executor, kiln::grain{1}, kiln::window_of(v), [&](auto, int& x) { x = executor.current; }, v);
    return tasks;
}

}  // namespace

TEST_CASE("a pool visits each point of a random window once") {
    oracle::dice dice(1);
    for (const int workers : {1, 2, 3, 7}) {
        kiln::thread_pool pool(workers);
        for (int trial = 0; trial < 100; ++trial) {
            const auto w = dice.window_in({5, 9, 30});
            const auto label = [](const point& at) { return 1 + at[0] + 10 * at[1] + 100 * at[2]; };
            auto expected = kiln::zeros<kiln::index>(kiln::shape(5, 9, 30));
            auto seen = expected;
            for (const point& p : oracle::points_of(w)) expected(p[0], p[1], p[2]) = label(p);
            kiln::window_loop(pool, kiln::grain{1}, w, [&](point at, auto& x) { x += label(at); }, seen);
            CAPTURE(w, workers);
            REQUIRE(std::equal(seen.data(), seen.data() + seen.size(), expected.data()));
        }
    }
}

TEST_CASE("the outermost axis that shares out evenly is split") {
    CHECK(owners(2, 4, 2) == std::vector{0, 0, 0, 0, 1, 1, 1, 1});
    CHECK(owners(2, 1, 5) == std::vector{0, 0, 0, 1, 1});
    CHECK(owners(2, 3, 2) == std::vector{0, 1, 0, 1, 0, 1});
    CHECK(owners(7, 2, 3) == std::vector{0, 1, 2, 0, 1, 2});
}

TEST_CASE("small work stays on the caller") {
    recording_executor executor{4};
    int calls = 0;
    kiln::window_loop(executor, window(range(0, 50), range(0, 100)), [&](auto) { ++calls; });
    kiln::window_loop(executor, window<>(), [&](auto) { ++calls; });
    kiln::window_loop(executor, window(range(0, 0), range(0, 1'000'000)), [&](auto) { ++calls; });
    CHECK(calls == 5001);
    CHECK(executor.tasks == 0);
    kiln::window_loop(executor, window(range(0, 100), range(0, 1000)), [](auto) {});
    CHECK(executor.tasks == 4);
    CHECK_THROWS_AS(kiln::window_loop(executor, kiln::grain{0}, window(range(0, 9)), [](auto) {}),
                    kiln::error);
}

TEST_CASE("a sum into a broadcast operand has no race") {
    kiln::thread_pool pool(3);
    const auto ones = kiln::full(kiln::shape(3000, 7), 1);
    auto sums = kiln::zeros<int>(kiln::shape(1, 7));
    const kiln::cursor each_column(sums, window(range(0, 1, 0), range(0, 7)));
    kiln::window_loop(
        pool, kiln::window_of(ones), [](auto, int& sum, int x) { sum += x; }, each_column, ones);
    CHECK(std::count(sums.data(), sums.data() + 7, 3000) == 7);
}

TEST_CASE("an unrolled axis stays whole") {
    kiln::thread_pool pool(2);
    auto t = kiln::zeros<int>(kiln::shape(2_c, 5, 4_c));
    kiln::window_loop(pool, kiln::grain{1}, kiln::window_of(t), [](auto, int& x) { ++x; }, t);
    kiln::window_loop(
        pool, kiln::grain{1}, window(range(0_c, 2_c), range(0_c, 5_c), range(0_c, 4_c)),
        [](auto, int& x) { ++x; }, t);
    CHECK(std::count(t.data(), t.data() + 40, 2) == 40);
}

TEST_CASE("a loop may run inside a loop on the same pool") {
    kiln::thread_pool pool(3);
    auto t = kiln::zeros<int>(kiln::shape(12, 20'000));
    kiln::window_loop(pool, kiln::grain{1}, window(range(0, 12)), [&](auto row) {
        kiln::window_loop(
            pool, window(range(row[0], row[0] + 1), range(0, 20'000)), [](auto, int& x) { ++x; }, t);
    });
    CHECK(std::count(t.data(), t.data() + t.size(), 1) == t.size());
}

TEST_CASE("an exception on a worker reaches the caller") {
    kiln::thread_pool pool(2);
    const auto caller = std::this_thread::get_id();
    std::atomic<bool> worker_came = false;
    const auto body = [&](auto) {
        if (std::this_thread::get_id() != caller) {
            worker_came = true;
            throw std::range_error("from a worker");
        }
        while (!worker_came) std::this_thread::yield();
    };
    CHECK_THROWS_AS(kiln::window_loop(pool, kiln::grain{1}, window(range(0, 2)), body), std::range_error);
}
