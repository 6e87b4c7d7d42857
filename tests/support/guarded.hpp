// Memory between two unreadable pages, so that one step too far is a fault.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdlib>

namespace support {

class guarded_memory {
public:
    explicit guarded_memory(std::size_t at_least) : bytes_((at_least + page() - 1) / page() * page()) {
        void* const mapping =
            mmap(nullptr, bytes_ + 2 * page(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (mapping == MAP_FAILED) std::abort();
        first_ = static_cast<char*>(mapping) + page();
        if (mprotect(first_, bytes_, PROT_READ | PROT_WRITE) != 0) std::abort();
    }
    guarded_memory(const guarded_memory&) = delete;
    guarded_memory& operator=(const guarded_memory&) = delete;
    ~guarded_memory() { munmap(first_ - page(), bytes_ + 2 * page()); }

    std::byte* begin() const { return first<std::byte>(); }
    std::byte* end() const { return last<std::byte>(0); }

    /// Elements that begin just after an unreadable page.
    template <class T>
    T* first() const {
        return reinterpret_cast<T*>(first_);
    }

    /// `count` elements that end just before one.
    template <class T>
    T* last(std::ptrdiff_t count) const {
        return reinterpret_cast<T*>(first_ + bytes_) - count;
    }

private:
    static std::size_t page() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

    std::size_t bytes_;
    char* first_;
};

}  // namespace support
