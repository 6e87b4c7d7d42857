// Times calls under Google Benchmark, and prints "workload<TAB>label<TAB>microseconds<TAB>checksum".
// README.md lists the environment variables that choose what runs, and for how long.
#pragma once

#include <benchmark/benchmark.h>
#include <malloc.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "buffer.hpp"

#ifndef PEER
#define PEER "kiln"  // starts each label
#endif

namespace bench {

// Freed memory stays in the heap, so that a library's own temporaries are warm too.
inline const bool heap_is_warm = mallopt(M_MMAP_MAX, 0) != 0 && mallopt(M_TRIM_THRESHOLD, -1) != 0;

/// Keeps the fastest of the batches of calls that Google Benchmark runs.
class fastest_batch : public benchmark::BenchmarkReporter {
public:
    void run(const std::function<void(benchmark::State&)>& batch, int repetitions) {
        benchmark::RegisterBenchmark("batch", batch)
            ->UseRealTime()
            ->MinTime(200e-6)
            ->Repetitions(repetitions);
        benchmark::RunSpecifiedBenchmarks(this);
        benchmark::ClearRegisteredBenchmarks();
    }

    double call_seconds = std::numeric_limits<double>::max();
    double batch_seconds = 0;

private:
    bool ReportContext(const Context&) override { return true; }

    void ReportRuns(const std::vector<Run>& runs) override {
        for (const Run& each : runs) {
            if (each.run_type != Run::RT_Iteration) continue;
            batch_seconds = each.real_accumulated_time;
            call_seconds = std::min(call_seconds, batch_seconds / double(each.iterations));
        }
    }
};

inline double time_batches(const std::function<void(benchmark::State&)>& batch) {
    const char* const setting = std::getenv("SECONDS_EACH");
    const double budget = setting != nullptr ? std::atof(setting) : 0.4;
    fastest_batch fastest;
    fastest.run(batch, 1);
    const int at_least = fastest.batch_seconds > 0.1 ? 1 : 3;  // a long call averages the noise by itself
    fastest.run(batch, std::max(at_least, int(budget / fastest.batch_seconds)));
    return 1e6 * fastest.call_seconds;
}

/// The least time of one call. Short calls run in batches of 200 us or more.
template <class Call>
double min_microseconds(Call&& call) {
    return time_batches([&](benchmark::State& state) {
        for (auto _ : state) {
            call();
            benchmark::ClobberMemory();
        }
    });
}

/// A pointer or integer that the compiler knows nothing about, so that it can hoist nothing that uses it.
template <class T>
[[gnu::always_inline]] inline T opaque(T x) {
    asm volatile("" : "+r"(x));
    return x;
}

/// Whether an environment variable, a list with commas, holds `item`.
inline bool is_listed(const char* variable, const std::string& item) {
    const char* const list = std::getenv(variable);
    return list != nullptr && ("," + std::string(list) + ",").find("," + item + ",") != std::string::npos;
}

/// ONLY picks "odd/W4_softmax" by that name, by "odd/W4" or by "odd". A name with no group is in "main".
inline bool selected(const std::string& workload) {
    const std::size_t slash = workload.find('/');
    return std::getenv("ONLY") == nullptr || is_listed("ONLY", workload) ||
           is_listed("ONLY", workload.substr(0, workload.find('_'))) ||
           is_listed("ONLY", slash == std::string::npos ? "main" : workload.substr(0, slash));
}

inline void report(const std::string& workload, const std::string& label, double microseconds, double sum) {
    std::printf("%s\t%s\t%.6g\t%.8g\n", workload.c_str(), label.c_str(), microseconds, sum);
    std::fflush(stdout);
}

/// A fact to keep with the results, such as a library's version.
inline void note(const char* key, const std::string& value) {
    std::fprintf(stderr, "%s\t%s\n", key, value.c_str());
}

inline std::string dotted(int major, int minor, int patch) {
    return std::to_string(major) + "." + std::to_string(minor) + "." + std::to_string(patch);
}

template <class Workload>
std::string name_of() {
    return std::string(Workload::setting::group) + Workload::name;
}

inline std::string label_of(const std::string& variant) {
    return variant.empty() ? PEER : PEER "/" + variant;
}

/// Whether to time this variant. Under LIST=1 it is described instead.
template <class Workload>
bool is_wanted(const std::string& variant) {
    if (!selected(name_of<Workload>()) || is_listed("SKIP", label_of(variant))) return false;
    if (std::getenv("LIST") == nullptr) return true;
    std::printf("%s\t%s\t%.0f", name_of<Workload>().c_str(), label_of(variant).c_str(), Workload::work);
    for (const int extent : Workload::shape) std::printf("\t%d", extent);
    std::puts("");
    return false;
}

/// Makes fresh data, gets the call from `prepare(data)`, takes the checksum after one call, then times it.
template <class Workload, class Prepare>
void run_prepared(const std::string& variant, Prepare prepare) {
    if (!is_wanted<Workload>(variant)) return;
    Workload data;
    auto call = prepare(data);
    call();
    const double sum = data.result();
    report(name_of<Workload>(), label_of(variant), min_microseconds(call), sum);
}

/// The same for a `compute(data)` that needs no preparation.
template <class Workload, class Compute>
void run(const std::string& variant, Compute compute) {
    run_prepared<Workload>(variant, [&](Workload& data) { return [&] { compute(data); }; });
}

}  // namespace bench
