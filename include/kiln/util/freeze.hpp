// Memory from `new` cannot outlive a constant expression. So a structure of lists is written as a template
// over its kind of list, with a `pair_lists` member, and is copied into fixed arrays to become a constant.
#pragma once

#include "kiln/util/list.hpp"

namespace kiln::KILN_DETAIL {

template <class T, int Room>
struct fixed_list {
    T items[Room];
    int count;

    constexpr int size() const { return count; }
    constexpr bool empty() const { return count == 0; }
    constexpr const T* data() const { return items; }
    constexpr const T& operator[](int i) const { return items[i]; }
    constexpr const T* begin() const { return items; }
    constexpr const T* end() const { return items + count; }
};

/// A list that lives elsewhere.
template <class T>
struct list_view {
    const T* items = nullptr;
    int count = 0;

    constexpr int size() const { return count; }
    constexpr bool empty() const { return count == 0; }
    constexpr const T& operator[](int i) const { return items[i]; }
    constexpr const T* begin() const { return items; }
    constexpr const T* end() const { return count == 0 ? items : items + count; }
};
template <class T>
list_view(const T*, int) -> list_view<T>;

struct growing_lists {
    template <class T>
    using of = list<T>;
};
struct viewed_lists {
    template <class T>
    using of = list_view<T>;
};
template <int Room>
struct fixed_lists {
    template <class T>
    using of = fixed_list<T, Room>;
};

template <template <class> class Lists, int Room>
struct frozen {
    Lists<fixed_lists<Room>> lists;
    int needed;  // The length of the longest list. Over `Room`, the lists are incomplete.
};

template <int Room, template <class> class Lists>
constexpr frozen<Lists, Room> freeze(const Lists<growing_lists>& source) {
    frozen<Lists, Room> result{};
    result.lists.pair_lists(source, [&](auto& to, const auto& from) {
        const int count = from.size();
        if (count > result.needed) result.needed = count;
        if (count > Room) return;
        const auto* const items = from.data();
        for (int i = 0; i < count; ++i) to.items[i] = items[i];
        to.count = count;
    });
    return result;
}

template <template <class> class Lists, int Room>
constexpr void thaw(Lists<growing_lists>& target, const Lists<fixed_lists<Room>>& source) {
    target.pair_lists(source, [](auto& to, const auto& from) { to.assign(from.items, from.count); });
}

template <template <class> class Lists, class Kind>
constexpr Lists<viewed_lists> view_lists(const Lists<Kind>& source) {
    Lists<viewed_lists> result{};
    result.pair_lists(source, [](auto& to, const auto& from) { to = {from.data(), from.size()}; });
    return result;
}

template <class Step, int Room>
inline constexpr auto attempt = Step::template run<Room>();

/// What `Step::run<Room>()` freezes. Measuring first would run every step twice; this runs only a large one
/// twice.
template <class Step, int Room = 512>
inline constexpr const auto& outcome =
    attempt<Step, (attempt<Step, Room>.needed > Room ? attempt<Step, Room>.needed : Room)>.lists;

}  // namespace kiln::KILN_DETAIL
