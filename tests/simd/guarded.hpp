// Memory between two pages that fault when touched.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdlib>

namespace harness {

class guarded {
public:
    explicit guarded(std::size_t bytes) : size_((bytes + page_ - 1) / page_ * page_) {
        void* base = mmap(nullptr, size_ + 2 * page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (base == MAP_FAILED) std::abort();
        begin_ = static_cast<std::byte*>(base) + page_;
        if (mprotect(begin_, size_, PROT_READ | PROT_WRITE) != 0) std::abort();
    }
    guarded(const guarded&) = delete;
    guarded& operator=(const guarded&) = delete;
    ~guarded() { munmap(begin_ - page_, size_ + 2 * page_); }

    std::byte* begin() const { return begin_; }
    std::byte* end() const { return begin_ + size_; }

private:
    std::size_t page_ = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    std::size_t size_;
    std::byte* begin_;
};

}  // namespace harness
