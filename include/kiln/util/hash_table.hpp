#pragma once

#include <cstdint>

#include "kiln/util/list.hpp"

namespace kiln::KILN_DETAIL {

constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t word) {
    return ((hash ^ (hash >> 29)) + word + 1) * 0x9E3779B97F4A7C15ULL;
}

/// A set of ids whose keys live elsewhere. It keeps the passes linear, which constant evaluation needs.
class hash_table {
public:
    /// The id with this hash that `same` accepts. If there is none, `fresh` is added and returned.
    template <class Same>
    constexpr int find_or_add(std::uint64_t hash, int fresh, Same same) {
        if (2 * count_ >= slots_.size()) grow();
        const auto tag = static_cast<int>(hash >> 33);
        const int mask = slots_.size() - 1;
        slot* const slots = slots_.data();
        int at = tag & mask;
        for (; slots[at].id_plus_one != 0; at = (at + 1) & mask)
            if (slots[at].tag == tag && same(slots[at].id_plus_one - 1)) return slots[at].id_plus_one - 1;
        slots[at] = {tag, fresh + 1};
        ++count_;
        return fresh;
    }

private:
    struct slot {
        int tag;
        int id_plus_one;
    };

    constexpr void grow() {
        list<slot> grown(slots_.empty() ? 64 : 4 * slots_.size());
        const int mask = grown.size() - 1;
        for (const slot& old : slots_) {
            if (old.id_plus_one == 0) continue;
            int at = old.tag & mask;
            while (grown[at].id_plus_one != 0) at = (at + 1) & mask;
            grown[at] = old;
        }
        slots_ = static_cast<list<slot>&&>(grown);
    }

    list<slot> slots_;
    int count_ = 0;
};

/// Gives equal items one id. `T` has `hash()` and `==`.
template <class T>
class interner {
public:
    constexpr int add(const T& item) {
        const int id = table_.find_or_add(item.hash(), items.size(), [&](int i) { return items[i] == item; });
        if (id == items.size()) items.push_back(item);
        return id;
    }
    constexpr const T& operator[](int id) const { return items[id]; }

    list<T> items;

private:
    hash_table table_;
};

}  // namespace kiln::KILN_DETAIL
