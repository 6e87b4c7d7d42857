#pragma once

#include <cstdint>

#include "kiln/util/list.hpp"

namespace kiln::KILN_DETAIL {

inline constexpr std::uint64_t hash_factor = 0x9E3779B97F4A7C15ULL;

constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t word) {
    return ((hash ^ (hash >> 29)) + word + 1) * hash_factor;
}

/// A set of ids whose keys live elsewhere. It keeps the passes linear, which constant evaluation needs.
class hash_table {
public:
    /// Makes room for `count` ids, if none has been added yet.
    constexpr void expect(int count) {
        if (slots_.count == 0) slots_ = list<slot>(64 << (32 - __builtin_clz(count / 32 + 1)));
    }

    /// The id with this hash that `same` accepts. If there is none, `fresh` is returned, and added unless it
    /// is -1.
    template <class Same>
    constexpr int find_or_add(std::uint64_t hash, int fresh, Same same) {
        if (2 * count_ >= slots_.count) grow();
        const int tag = static_cast<int>((hash ^ hash >> 32) * hash_factor >> 33), mask = slots_.count - 1;
        slot* at = slots_.items + (tag & mask);
        while (at->id_plus_one != 0 && (at->tag != tag || !same(at->id_plus_one - 1)))
            at = slots_.items + ((at - slots_.items + 1) & mask);
        if (at->id_plus_one == 0 && fresh >= 0) *at = {tag, fresh + 1}, ++count_;
        return at->id_plus_one - 1;
    }

private:
    struct slot {
        int tag;
        int id_plus_one;
    };

    constexpr void grow() {
        list<slot> grown(slots_.count == 0 ? 32 : 4 * slots_.count);
        const int mask = grown.count - 1;
        for (int i = 0; i < slots_.count; ++i) {
            int at = slots_.items[i].tag & mask;
            while (slots_.items[i].id_plus_one != 0 && grown.items[at].id_plus_one != 0) at = (at + 1) & mask;
            if (slots_.items[i].id_plus_one != 0) grown.items[at] = slots_.items[i];
        }
        slots_ = static_cast<list<slot>&&>(grown);
    }

    list<slot> slots_;
    int count_ = 0;
};

/// Finds the items of one list that only grows. It catches up with items that it has not seen, so it need not
/// be frozen with the list. `T` has `hash_of` and `==`.
class list_index {
public:
    /// The position of `item`, which is appended if it is new.
    template <class T>
    constexpr int intern(list<T>& all, const T& item) {
        const T* wanted = &item;
        const auto same = [&](int i) { return all.items[i] == *wanted; };
        if (seen_ < all.count) table_.expect(all.count);
        for (; seen_ < all.count; ++seen_)
            wanted = all.items + seen_, table_.find_or_add(hash_of(*wanted), seen_, same);
        wanted = &item;
        const int id = table_.find_or_add(hash_of(item), seen_, same);
        return id < seen_ ? id : (++seen_, all.push_back(item));
    }

private:
    hash_table table_;
    int seen_ = 0;
};

}  // namespace kiln::KILN_DETAIL
