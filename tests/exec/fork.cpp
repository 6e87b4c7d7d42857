// What a child process may do with its parent's pool.
#include <atomic>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "kiln/exec/thread_pool.hpp"
#include "support/child.hpp"
#include "support/test.hpp"

using support::status_of_child;

namespace {

kiln::thread_pool global_pool(3);

bool runs_each_once(kiln::thread_pool& pool) {
    std::vector<int> visits(3);
    pool.run(3, [&](int task) { ++visits[task]; });
    return visits == std::vector{1, 1, 1} && pool.concurrency() == 3;
}

}  // namespace

TEST_CASE("a child may use a global pool and exit, whatever the parent's threads were doing") {
    const std::jthread other_caller([](const std::stop_token& token) {
        while (!token.stop_requested()) global_pool.run(3, [](int) {});
    });
    for (int round = 0; round < 50; ++round) {
        REQUIRE(status_of_child([]() -> bool { std::exit(runs_each_once(global_pool) ? 0 : 1); }) == 0);
        REQUIRE(runs_each_once(global_pool));
    }
}

TEST_CASE("in a child, every task runs and the lowest one's exception reaches the caller") {
    const auto fail_twice = [] {
        int ran = 0;
        try {
            global_pool.run(3, [&](int task) {
                ++ran;
                if (task > 0) throw std::runtime_error(std::to_string(task));
            });
        } catch (const std::runtime_error& problem) {
            return ran == 3 && problem.what() == std::string("1");
        }
        return false;
    };
    CHECK(status_of_child(fail_twice) == 0);
}

TEST_CASE("a pool made in a child has threads of its own, which a grandchild does without") {
    const auto use_own_pool = [] {
        kiln::thread_pool own(3);
        std::atomic<int> begun = 0;
        own.run(3, [&](int) {
            ++begun;
            while (begun < 3) std::this_thread::yield();
        });
        return status_of_child([&] { return runs_each_once(own) && runs_each_once(global_pool); }) == 0;
    };
    CHECK(status_of_child(use_own_pool) == 0);
}
