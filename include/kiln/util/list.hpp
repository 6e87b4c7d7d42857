#pragma once

#include <initializer_list>

#include "kiln/util/abi.hpp"

namespace kiln::KILN_DETAIL {

/// A growable array for constant expressions. std::vector costs the compilers several times the steps, and
/// clang rejects parts of libstdc++ 12's. `T` must be default-constructible.
template <class T>
class list {
public:
    constexpr list() = default;
    constexpr explicit list(int count)
        : items_(count > 0 ? new T[count]() : nullptr), size_(count), room_(count) {}
    constexpr list(int count, const T& item) : list(count) {
        for (int i = 0; i < count; ++i) items_[i] = item;
    }
    constexpr list(std::initializer_list<T> items) { assign(items.begin(), static_cast<int>(items.size())); }
    constexpr list(const list& other) { assign(other.items_, other.size_); }
    constexpr list(list&& other) noexcept { swap(other); }
    constexpr list& operator=(const list& other) {
        if (this != &other) assign(other.items_, other.size_);
        return *this;
    }
    constexpr list& operator=(list&& other) noexcept {
        swap(other);
        return *this;
    }
    constexpr ~list() { delete[] items_; }

    constexpr int size() const { return size_; }
    constexpr bool empty() const { return size_ == 0; }
    constexpr T* data() { return items_; }
    constexpr const T* data() const { return items_; }
    constexpr T* begin() { return items_; }
    constexpr T* end() { return size_ == 0 ? items_ : items_ + size_; }
    constexpr const T* begin() const { return items_; }
    constexpr const T* end() const { return size_ == 0 ? items_ : items_ + size_; }
    constexpr T& operator[](int i) { return items_[i]; }
    constexpr const T& operator[](int i) const { return items_[i]; }
    constexpr T& back() { return items_[size_ - 1]; }
    constexpr const T& back() const { return items_[size_ - 1]; }

    /// Returns the new item's position. Takes a copy, so the item may come from this list.
    constexpr int push_back(T item) {
        if (size_ == room_) reserve(room_ == 0 ? 8 : 2 * room_);
        items_[size_] = static_cast<T&&>(item);
        return size_++;
    }
    constexpr void pop_back() { --size_; }
    constexpr void clear() { size_ = 0; }

    constexpr void resize(int count, const T& item = T()) {
        if (count > room_) reserve(count > 2 * room_ ? count : 2 * room_);
        for (int i = size_; i < count; ++i) items_[i] = item;
        size_ = count;
    }

    constexpr void assign(const T* items, int count) {
        size_ = 0;
        reserve(count);
        for (int i = 0; i < count; ++i) items_[i] = items[i];
        size_ = count;
    }

    constexpr void reserve(int room) {
        if (room <= room_) return;
        if (room <= 0) __builtin_unreachable();  // or g++ warns of an empty array
        T* const grown = new T[room]();
        for (int i = 0; i < size_; ++i) grown[i] = static_cast<T&&>(items_[i]);
        delete[] items_;
        items_ = grown;
        room_ = room;
    }

    /// The position of the first item equal to `item`, or -1.
    constexpr int find(const T& item) const {
        for (int i = 0; i < size_; ++i)
            if (items_[i] == item) return i;
        return -1;
    }

    /// The position of `item`, which is appended if it is new.
    constexpr int intern(const T& item) {
        const int known = find(item);
        return known >= 0 ? known : push_back(item);
    }

private:
    constexpr void swap(list& other) noexcept {
        T* const items = items_;
        const int size = size_;
        const int room = room_;
        items_ = other.items_, size_ = other.size_, room_ = other.room_;
        other.items_ = items, other.size_ = size, other.room_ = room;
    }

    T* items_ = nullptr;
    int size_ = 0;
    int room_ = 0;
};

}  // namespace kiln::KILN_DETAIL
