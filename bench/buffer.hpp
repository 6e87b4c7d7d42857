// The benchmarks' storage, inputs and checksums.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace bench {

/// Uniform in [0, 1): a pure function of (seed, i), the same under every compiler.
inline float uniform(std::uint64_t seed, std::uint64_t i) {
    std::uint64_t z = i * 0x9E3779B97F4A7C15ULL + seed * 0xD1B54A32D192ED03ULL;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL;
    return float(std::int32_t(z >> 40)) * 0x1p-24F;
}

/// Buffers start at different offsets in a page, so that their loads and stores do not alias at 4 KiB.
inline std::size_t next_page_offset() {
    static std::size_t count = 0;
    return count++ % 7 * 576;
}

/// Zeroed storage, `Offset` elements past a 64-byte boundary. HUGE_PAGES=1 asks for transparent huge pages.
template <class T = float, int Offset = 0>
class buffer {
public:
    explicit buffer(std::size_t n) : size(n), mapped_(n * sizeof(T) + 3 * huge_page) {
        base_ = mmap(nullptr, mapped_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (base_ == MAP_FAILED) {
            std::perror("cannot map a buffer");
            std::abort();
        }
        if (std::getenv("HUGE_PAGES") != nullptr) madvise(base_, mapped_, MADV_HUGEPAGE);
        const auto start = (reinterpret_cast<std::uintptr_t>(base_) + huge_page - 1) / huge_page * huge_page;
        data = reinterpret_cast<T*>(start + next_page_offset()) + Offset;
        std::memset(data, 0, n * sizeof(T));
    }

    /// Uniform in [low, high).
    buffer(std::size_t n, int seed, double low, double high) : buffer(n) {
        for (std::size_t i = 0; i < n; ++i) data[i] = T(low + (high - low) * uniform(seed, i));
    }

    buffer(const buffer&) = delete;
    buffer& operator=(const buffer&) = delete;
    ~buffer() { munmap(base_, mapped_); }

    operator T*() const { return data; }

    T* data;
    std::size_t size;

private:
    static constexpr std::size_t huge_page = std::size_t{2} << 20;
    std::size_t mapped_;
    void* base_;
};

/// Random weights of mean zero make the sum sensitive to layout and to errors at a border.
template <class T, int Offset>
double checksum(const buffer<T, Offset>& values, int seed = 1000) {
    double sum = 0;
    for (std::size_t i = 0; i < values.size; ++i) sum += double(values.data[i]) * (uniform(seed, i) - 0.5);
    return sum;
}

}  // namespace bench
