// Counts calls of operator new. Include it in one file of a program, and in none that is built with clang's
// ThreadSanitizer, whose runtime defines the same operators.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>

namespace support {

inline std::atomic<long> allocations = 0;

/// How many allocations all threads make while `f` runs.
template <class Function>
long allocations_in(Function&& f) {
    const long before = allocations;
    f();
    return allocations - before;
}

// Neither is inlined, so that g++ does not take the pairing of `new` with `free` for a mistake.
[[gnu::noinline]] inline void* allocate(std::size_t bytes, std::align_val_t wanted = {}) {
    ++allocations;
    const auto alignment = static_cast<std::size_t>(wanted);
    void* memory = nullptr;
    if (posix_memalign(&memory, alignment < 16 ? 16 : alignment, bytes == 0 ? 1 : bytes) != 0) std::abort();
    return memory;
}
[[gnu::noinline]] inline void release(void* memory) { std::free(memory); }

}  // namespace support

// NOLINTBEGIN(misc-definitions-in-headers): a replacement may not be inline.
#define KILN_REPLACE_OPERATORS(make, drop)                                                              \
    void* operator make(std::size_t n) { return support::allocate(n); }                                 \
    void* operator make(std::size_t n, std::align_val_t a) { return support::allocate(n, a); }          \
    void* operator make(std::size_t n, const std::nothrow_t&) noexcept { return support::allocate(n); } \
    void operator drop(void* p) noexcept { support::release(p); }                                       \
    void operator drop(void* p, std::size_t) noexcept { support::release(p); }                          \
    void operator drop(void* p, std::align_val_t) noexcept { support::release(p); }                     \
    void operator drop(void* p, std::size_t, std::align_val_t) noexcept { support::release(p); }

KILN_REPLACE_OPERATORS(new, delete)
KILN_REPLACE_OPERATORS(new[], delete[])
#undef KILN_REPLACE_OPERATORS
// NOLINTEND(misc-definitions-in-headers)
