// What every workload shares: buffers, inputs, checksums and timing.
// Each program prints "workload<TAB>peer<TAB>microseconds<TAB>checksum".
// Environment: ONLY=W4,W11 runs a subset; SECONDS_EACH=0.4 is the time per line;
// HUGE_PAGES=1 asks for transparent huge pages under every Buf.
#pragma once
#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

#ifndef PEER
#define PEER "kiln"  // the label in the second column
#endif

namespace bench {

// Keep freed memory in the heap, so a peer's internal temporaries are warm too.
inline const bool heap_is_warm = mallopt(M_MMAP_MAX, 0) && mallopt(M_TRIM_THRESHOLD, -1);

// Uniform in [0, 1); a pure function of (seed, i), the same under every compiler.
inline float uniform(std::uint64_t seed, std::uint64_t i) {
    std::uint64_t z = i * 0x9E3779B97F4A7C15ull + seed * 0xD1B54A32D192ED03ull;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ull;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBull;
    return float(std::int32_t(z >> 40)) * 0x1p-24f;
}

// Zeroed, 64-byte aligned storage. Buffers start at different page offsets (no 4K aliasing).
template <class T = float>
class Buf {
public:
    explicit Buf(std::size_t n) : size(n) {
        static std::size_t count = 0;
        constexpr std::size_t huge = std::size_t(2) << 20;
        mapped_ = n * sizeof(T) + 3 * huge;
        base_ = mmap(nullptr, mapped_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (base_ == MAP_FAILED) std::abort();
        if (std::getenv("HUGE_PAGES")) madvise(base_, mapped_, MADV_HUGEPAGE);
        const auto start = (reinterpret_cast<std::uintptr_t>(base_) + huge - 1) / huge * huge;
        data = reinterpret_cast<T*>(start + count++ % 7 * 576);
        std::memset(data, 0, n * sizeof(T));
    }
    Buf(std::size_t n, int seed, double lo, double hi) : Buf(n) {
        for (std::size_t i = 0; i < n; ++i) data[i] = T(lo + (hi - lo) * uniform(seed, i));
    }
    Buf(const Buf&) = delete;
    Buf& operator=(const Buf&) = delete;
    ~Buf() { munmap(base_, mapped_); }
    operator T*() const { return data; }

    T* data;
    std::size_t size;

private:
    void* base_;
    std::size_t mapped_;
};

// Zero-mean random weights make the sum sensitive to layout and to border errors.
inline double checksum(const Buf<>& b, int seed = 1000) {
    double s = 0;
    for (std::size_t i = 0; i < b.size; ++i) s += double(b.data[i]) * (uniform(seed, i) - 0.5);
    return s;
}

// Minimum time of one call in microseconds. Short kernels run in batches of about 200 us.
template <class F>
double min_microseconds(F&& f) {
    using clock = std::chrono::steady_clock;
    const auto sample = [&](int calls) {
        const auto t0 = clock::now();
        for (int i = 0; i < calls; ++i) {
            f();
            asm volatile("" ::: "memory");
        }
        return std::chrono::duration<double, std::micro>(clock::now() - t0).count() / calls;
    };
    const char* seconds = std::getenv("SECONDS_EACH");
    const double budget = 1e6 * (seconds ? std::atof(seconds) : 0.4);
    double best = sample(1), spent = best;
    const int calls = int(std::clamp(200.0 / best, 1.0, 1000.0));
    for (int n = 1; n < 4 || spent < budget; ++n) {
        const double t = sample(calls);
        best = std::min(best, t);
        spent += t * calls;
    }
    return best;
}

inline bool selected(const std::string& workload) {
    const char* only = std::getenv("ONLY");
    const std::string id = workload.substr(0, workload.find('_'));
    return !only || ("," + std::string(only) + ",").find("," + id + ",") != std::string::npos;
}

inline void report(const std::string& workload, const std::string& peer, double us, double sum) {
    std::printf("%s\t%s\t%.3f\t%.8g\n", workload.c_str(), peer.c_str(), us, sum);
    std::fflush(stdout);
}

// Builds a fresh W, lets setup(w) return the kernel, checksums one call, then times it.
template <class W, class Setup>
void run_prepared(const std::string& variant, Setup setup) {
    if (!selected(W::name)) return;
    W w;
    auto kernel = setup(w);
    kernel();
    const double sum = w.sum();
    report(W::name, variant.empty() ? PEER : PEER "/" + variant, min_microseconds(kernel), sum);
}

// The same, for a kernel(w) that needs no setup.
template <class W, class Kernel>
void run(const std::string& variant, Kernel kernel) {
    run_prepared<W>(variant, [&](W& w) { return [&] { kernel(w); }; });
}

}  // namespace bench
