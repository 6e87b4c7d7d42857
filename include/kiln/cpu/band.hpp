// A band is a tile so thin that it stays in the nearest cache, and that memory takes its results while the
// next is computed. Placing each would take longer than its work, so the stages' calls are kept, and moved.
#pragma once

#include <cstring>
#include <new>

#include "kiln/cpu/code.hpp"

KILN_BEGIN_BOOKKEEPING

namespace kiln::KILN_DETAIL {

/// The calls of loops that compute one band.
class band_calls {
public:
    /// Keeps a copy of the call, if there is room. `operands` and `levels` are its loop's.
    [[gnu::noinline]] void keep(void (*loop)(const block*), const block& b, int operands, int levels) {
        const index bytes = bytes_of_call(operands, levels);
        if (used_ + bytes > most_band_bytes) return;
        std::byte* free = room_ + used_;
        used_ += bytes;
        call& own = *new (take<call>(free, 1)) call{loop, b, operands};
        own.all.operands = own.places = copy_to(free, b.operands, operands);
        own.all.extents = copy_to(free, b.extents, levels);
        own.all.strides = copy_to(free, b.strides, levels * operands);
        own.steps = take<index>(free, operands);
        (count_++ == 0 ? first_ : last_->next) = &own;
        last_ = &own;
    }

    int count() const { return count_; }

    /// Finds how far each operand moves from band to band. `later` has the same calls, so many bands on.
    /// Returns false if it has others.
    bool find_steps(const band_calls& later, index bands) {
        if (later.count_ != count_) return false;
        for (call *own = first_, *other = later.first_; own != nullptr;
             own = own->next, other = other->next) {
            if (other->loop != own->loop) return false;
            for (int k = 0; k < own->operands; ++k)
                own->steps[k] = (other->places[k].data - own->places[k].data) / bands;
        }
        return true;
    }

    void skip(index bands) {
        for (call* own = first_; own != nullptr; own = own->next) own->move(bands);
    }

    void run(index bands) {
        for (; bands > 0; --bands)
            for (call* own = first_; own != nullptr; own = own->next) own->loop(&own->all), own->move(1);
    }

private:
    struct call {
        void (*loop)(const block*);
        block all;
        int operands;
        block_operand* places = nullptr;
        index* steps = nullptr;
        call* next = nullptr;

        [[gnu::always_inline]] void move(index bands) const {
            for (int k = 0; k < operands; ++k) places[k].data += bands * steps[k];
        }
    };

    static constexpr index bytes_of_call(index operands, index levels) {
        return static_cast<index>(sizeof(call) + operands * sizeof(block_operand) +
                                  (levels + (levels + 1) * operands) * sizeof(index));
    }

    template <class T>
    static T* take(std::byte*& free, int count) {
        return reinterpret_cast<T*>(std::exchange(free, free + count * sizeof(T)));
    }

    template <class T>
    static T* copy_to(std::byte*& free, const T* from, int count) {
        return static_cast<T*>(std::memcpy(take<T>(free, count), from, count * sizeof(T)));
    }

    alignas(call) std::byte room_[most_band_bytes];
    index used_ = 0;
    int count_ = 0;
    call *first_ = nullptr, *last_ = nullptr;
};

}  // namespace kiln::KILN_DETAIL

KILN_END_BOOKKEEPING
