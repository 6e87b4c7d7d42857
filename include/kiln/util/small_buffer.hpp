#pragma once

#include "kiln/util/index.hpp"

namespace kiln::KILN_DETAIL {

/// Uninitialized scratch that is on the stack up to `Local` items, and on the heap beyond.
template <class T, index Local>
class small_buffer {
public:
    constexpr explicit small_buffer(index count) : heap_(count > Local ? new T[count] : nullptr) {}
    small_buffer(const small_buffer&) = delete;
    small_buffer& operator=(const small_buffer&) = delete;
    constexpr ~small_buffer() {
        if (heap_ != nullptr) delete[] heap_;
    }

    constexpr T* data() { return heap_ != nullptr ? heap_ : local_; }

private:
    T* heap_;
    T local_[Local];
};

}  // namespace kiln::KILN_DETAIL
