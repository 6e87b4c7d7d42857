// What every executor that kiln ships must do.
#pragma once

#include <atomic>
#include <cfenv>
#include <stdexcept>
#include <thread>
#include <vector>

#include "interop/checks.hpp"

namespace checks {

/// Runs `f(task)` on two threads: neither task ends until both have begun.
void on_two_threads(auto& executor, auto f) {
    std::atomic<int> begun = 0;
    executor.run(2, [&](int task) {
        ++begun;
        while (begun < 2) std::this_thread::yield();
        f(task);
    });
}

void check_executor(kiln::executor auto& executor) {
    std::atomic<int> visits[3][3] = {};
    executor.run(0, [&](int) { ++visits[0][0]; });
    executor.run(3, [&](int outer) { executor.run(3, [&](int inner) { ++visits[outer][inner]; }); });
    for (const auto& row : visits)
        for (const auto& count : row) CHECK(count == 1);

    for (const int mode : {FE_TONEAREST, FE_UPWARD, FE_TONEAREST}) {
        int modes[2] = {};
        std::fesetround(mode);
        on_two_threads(executor, [&](int task) { modes[task] = std::fegetround(); });
        CHECK((modes[0] == mode && modes[1] == mode));
    }

    const auto fail = [](int task) { throw std::runtime_error(std::to_string(task)); };
    CHECK_THROWS_WITH(on_two_threads(executor, fail), "0");

    auto t = counting<int>(300, 200);
    kiln::window_loop(executor, kiln::window_of(t), [](auto at, int& x) { x -= at[0] * 200 + at[1]; }, t);
    CHECK(kiln::all_zero(std::span(t.data(), t.size())));
}

}  // namespace checks
