// The built-in pool shares a process with other people's threads, so it must not hold a core while idle.
#include <chrono>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

#include "kiln/exec/thread_pool.hpp"
#include "support/test.hpp"

namespace {

/// Asks Linux. A thread that polls, even one that yields, is running.
int running_threads() {
    int count = 0;
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
        std::string line;
        std::getline(std::ifstream(task.path() / "stat"), line);
        count += line.find(") R ") != std::string::npos ? 1 : 0;
    }
    return count;
}

}  // namespace

TEST_CASE("an idle pool sleeps") {
    kiln::thread_pool pool(4);
    for (int round = 0; round < 3; ++round) {
        pool.run(4, [](int) {});
        for (int polls = 0; polls < 3000 && running_threads() > 1; ++polls)
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
        REQUIRE(running_threads() == 1);
    }
}
