// Times a kernel beside its plain loop, compares their results, and keeps the score.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <kiln/kiln.hpp>
#include <span>
#include <type_traits>
#include <vector>

#include "../harness.hpp"
#include "loops.hpp"

namespace variety {

using namespace kiln::literals;
using kiln::value;

template <class T, class... Extents>
auto view_of(const bench::buffer<T>& buffer, Extents... extents) {
    return kiln::view(buffer.data, kiln::shape(extents...));
}

/// The slack of integers that are rounded from fractions, since the two sides may break a tie differently.
inline constexpr int rounded = 1;

/// Floats may differ by 1e-4 of the largest, and integers by `slack`.
template <class T>
bool agree(std::span<const T> results, std::span<const T> expected, double slack) {
    if constexpr (std::is_floating_point_v<T>)
        for (const T each : expected) slack = std::max(slack, 1e-4 * std::abs(each));
    return std::ranges::equal(results, expected,
                              [=](double a, double b) { return std::abs(a - b) <= slack; });
}

/// What a call may spend on its checks, in microseconds.
inline constexpr double allowance = 0.010;

struct scoreboard {
    int wins = 0, ties = 0, losses = 0, different = 0;
    double log_speeds = 0;

    int count() const { return wins + ties + losses + different; }
    double mean_speed() const { return std::exp(log_speeds / count()); }

    /// `loop` takes the data of `out`, and then of each argument. All of them are dense.
    template <int Slack = 0, class Loop, class Body, class Out, class... Args>
    void compare(const char* name, Loop loop, Body body, Out out, const Args&... arguments) {
        if (!bench::selected(name)) return;
        const double plain = bench::min_microseconds([&] { loop(out.data(), arguments.data()...); });

        using element = typename Out::value_type;
        const std::vector<element> expected(out.data(), out.data() + out.size());
        // Otherwise an element that the kernel skips would keep the loop's answer.
        std::memset(out.data(), 0x55, expected.size() * sizeof(element));
        const double ours = bench::min_microseconds([&] { kiln::kernel(body).into(out)(arguments...); });
        record(name, ours, plain, agree<element>({out.data(), expected.size()}, expected, Slack));
    }

private:
    void record(const char* name, double ours, double plain, bool is_same) {
        constexpr double tie = 1.15;
        const double speed = (plain + allowance) / ours;
        log_speeds += std::log(speed);
        ++(!is_same ? different : speed > tie ? wins : speed < 1 / tie ? losses : ties);
        std::printf("%-22s kiln %9.3f us   loop %9.3f us   %6.2fx%s\n", name, ours, plain, speed,
                    is_same ? "" : "   DIFFERENT");
        std::fflush(stdout);
    }
};

void run_images(scoreboard& score);
void run_networks(scoreboard& score);
void run_algebra(scoreboard& score);
void run_signals(scoreboard& score);

}  // namespace variety
