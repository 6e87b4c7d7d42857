// What the whole jobs share: a race between kiln and its peers, the comparison of their results, and inputs.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <iostream>
#include <random>
#include <string_view>
#include <vector>

#include <kiln/kiln.hpp>

#ifdef WITH_OPENCV
#include <opencv2/imgproc.hpp>
#endif

using namespace kiln::literals;
using kiln::value;
using u8 = std::uint8_t;
using floats = std::vector<float>;

/// Promises that no step of the next loop depends on another, so that it may be vectorised.
#ifdef __clang__
#define INDEPENDENT_STEPS _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT_STEPS _Pragma("GCC ivdep")
#endif

/// Another way to do the job.
struct peer {
    const char* name;  // One word: plain, OpenCV, Eigen or FFTW.
    std::function<void()> run;
    std::function<double()> difference;  // From kiln's result, once both have run.
    double further_tolerance = 0;        // If its method is not quite the same.
};

/// Wrong results so far, for `main` to return.
inline int failures = 0;

/// Calls `run` at least once, and until `budget` is spent. Gives the least time. Both are in milliseconds.
inline double least_ms(const std::function<void()>& run, double budget) {
    using clock = std::chrono::steady_clock;
    double least = INFINITY;
    do {
        const auto start = clock::now();
        run();
        const double took = std::chrono::duration<double, std::milli>(clock::now() - start).count();
        least = std::min(least, took);
        budget -= took;
    } while (budget > 0);
    return least;
}

/// Times kiln and its peers in turns, so that a noisy spell hits them all, and compares their results.
/// Prints one line, which table.py reads. A ratio over 1 means that kiln is faster.
inline void race(const char* name, double tolerance, const std::function<void()>& ours,
                 const std::vector<peer>& peers) {
    const char* only = std::getenv("ONLY");
    if (only && std::string_view(name).find(only) == std::string_view::npos) return;
#ifdef WITH_OPENCV
    cv::setNumThreads(1);
#endif
    constexpr int rounds = 4;
    const char* seconds = std::getenv("SECONDS_EACH");
    const double turn_ms = (seconds ? std::atof(seconds) : 0.16) * 1000 / rounds;

    double our_ms = INFINITY;
    std::vector<double> peer_ms(peers.size(), INFINITY);
    for (int round = 0; round < rounds; ++round) {
        our_ms = std::min(our_ms, least_ms(ours, turn_ms));
        for (std::size_t i = 0; i < peers.size(); ++i)
            peer_ms[i] = std::min(peer_ms[i], least_ms(peers[i].run, turn_ms));
    }

    std::printf("%-32s | kiln %9.4f ms", name, our_ms);
    for (std::size_t i = 0; i < peers.size(); ++i) {
        const double difference = peers[i].difference();
        const bool agrees = difference <= tolerance + peers[i].further_tolerance;
        failures += !agrees;
        std::printf(" | %s %9.4f ms ratio %-6.4g diff %-8.2g %s", peers[i].name, peer_ms[i],
                    peer_ms[i] / our_ms, difference, agrees ? "ok" : "WRONG");
    }
    std::cout << '\n' << std::flush;
}

/// Prints a call's plan if $EXPLAIN is set.
#define EXPLAIN(kernel, ...)    \
    if (std::getenv("EXPLAIN")) \
    std::cout << "== " #kernel "\n" << (kernel).plan(__VA_ARGS__).explain() << '\n'

/// The greatest difference between two runs of `n` elements. It is infinite if either holds a NaN.
template <class A, class B>
double max_diff(const A* a, const B* b, long n) {
    double most = 0;
    for (long i = 0; i < n; ++i) {
        const double difference = std::abs(double(a[i]) - double(b[i]));
        if (std::isnan(difference)) return INFINITY;
        most = std::max(most, difference);
    }
    return most;
}

template <class A, class B>
double max_diff(const std::vector<A>& a, const std::vector<B>& b) {
    return a.size() == b.size() ? max_diff(a.data(), b.data(), a.size()) : INFINITY;
}

/// A row-major view of a vector's first elements.
template <class T>
auto shaped(std::vector<T>& elements, auto... extents) {
    return kiln::view(elements.data(), kiln::shape(extents...));
}

inline floats noise(long n, float low, float high, unsigned seed) {
    std::mt19937 generator(seed);
    floats result(n);
    for (float& x : result) x = std::uniform_real_distribution<float>(low, high)(generator);
    return result;
}

/// The 512 x 512 binary PGM that $PHOTO names, or else a drawn pattern with noise, tiled to h x w.
inline std::vector<u8> picture(int h, int w) {
    constexpr int side = 512;
    std::vector<u8> tile(side * side);
    if (const char* path = std::getenv("PHOTO")) {
        std::ifstream file(path, std::ios::binary);
        if (!file.seekg(-side * side, std::ios::end)
                 .read(reinterpret_cast<char*>(tile.data()), side * side)) {
            std::cerr << "PHOTO: cannot read 512 x 512 pixels from " << path << '\n';
            std::exit(1);
        }
    } else {
        std::mt19937 generator(1);
        for (int y = 0; y < side; ++y)
            for (int x = 0; x < side; ++x)
                tile[y * side + x] = u8(110 + 90 * std::sin(x * .05) * std::cos(y * .03) + generator() % 16);
    }
    std::vector<u8> result(long(h) * w);
    for (int y = 0; y < h; ++y)
        for (int x = 0; x < w; ++x) result[long(y) * w + x] = tile[y % side * side + x % side];
    return result;
}
