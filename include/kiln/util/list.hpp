#pragma once

#include <initializer_list>

#include "kiln/util/opaque.hpp"

namespace kiln::KILN_DETAIL {

/// A growable array for constant expressions. std::vector costs the compilers several times the steps, and
/// clang rejects parts of libstdc++ 12's. `T` must be default-constructible.
template <class T>
class list {
public:
    constexpr list() = default;
    constexpr explicit list(int n) : items(n > 0 ? new T[n]() : nullptr), count(n), room_(n) {}
    constexpr list(int n, const T& item) { resize(n, item); }
    constexpr list(std::initializer_list<T> given) { assign(given.begin(), static_cast<int>(given.size())); }
    constexpr list(const list& other) { assign(other.items, other.count); }
    constexpr list(list&& other) noexcept : items(other.items), count(other.count), room_(other.room_) {
        other.items = nullptr, other.count = other.room_ = 0;
    }
    constexpr list& operator=(const list& other) {
        if (this != &other) assign(other.items, other.count);
        return *this;
    }
    constexpr list& operator=(list&& other) noexcept {
        T* const old_items = items;
        const int old_count = count, old_room = room_;
        items = other.items, count = other.count, room_ = other.room_;
        other.items = old_items, other.count = old_count, other.room_ = old_room;
        return *this;
    }
    constexpr ~list() { delete[] items; }

    constexpr int size() const { return count; }
    constexpr bool empty() const { return count == 0; }
    constexpr T* data() { return items; }
    constexpr const T* data() const { return items; }
    constexpr T* begin() { return items; }
    constexpr T* end() { return count == 0 ? items : items + count; }
    constexpr const T* begin() const { return items; }
    constexpr const T* end() const { return count == 0 ? items : items + count; }
    constexpr T& operator[](int i) { return items[i]; }
    constexpr const T& operator[](int i) const { return items[i]; }
    constexpr T& back() { return items[count - 1]; }
    constexpr const T& back() const { return items[count - 1]; }

    /// Returns the new item's position. Takes a copy, so the item may come from this list.
    constexpr int push_back(T item) {
        if (count == room_) reserve(room_ == 0 ? 8 : 2 * room_);
        return items[count] = static_cast<T&&>(item), count++;
    }
    constexpr void pop_back() { --count; }
    constexpr void clear() { count = 0; }

    constexpr void resize(int n, const T& item = T()) {
        if (n > room_) reserve(n > 2 * room_ ? n : 2 * room_);
        for (int i = count; i < n; ++i) items[i] = item;
        count = n;
    }

    constexpr void assign(const T* given, int n) {
        count = 0;
        reserve(n);
        if (!__builtin_is_constant_evaluated()) given = with_unknown_contents(given);
        for (int i = 0; i < n; ++i) items[i] = given[i];
        count = n;
    }

    constexpr void reserve(int room) {
        if (room <= room_) return;
        // g++ warns of writes past the array unless it knows these bounds, and `new` makes it forget `count`.
        const int kept = count;
        if (room <= 0 || kept > room) __builtin_unreachable();
        T* const grown = new T[room];
        for (int i = 0; i < kept; ++i) grown[i] = static_cast<T&&>(items[i]);
        delete[] items;
        items = grown, room_ = room;
    }

    /// The position of the first item equal to `item`, or -1.
    constexpr int find(const T& item) const {
        int i = 0;
        while (i < count && !(items[i] == item)) ++i;
        return i < count ? i : -1;
    }

    /// The position of `item`, which is appended if it is new.
    constexpr int intern(const T& item) {
        const int known = find(item);
        return known >= 0 ? known : push_back(item);
    }

    // Code that runs for every operation reads these: in a constant expression a call costs more than the
    // work.
    T* items = nullptr;
    int count = 0;

private:
    int room_ = 0;
};

}  // namespace kiln::KILN_DETAIL
