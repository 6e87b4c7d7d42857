// Memory from `new` cannot outlive a constant expression. So a structure of lists is written as a template
// over its kind of list, with a `pair_lists` member, and is copied into fixed arrays to become a constant.
#pragma once

#include <type_traits>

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

/// A list whose spare room costs the compiler nothing, since no `T` is made there.
template <class T, int Room>
struct roomy_list {
    union cell {
        char unused;
        T item;
    };
    cell cells[Room];
    int count;
};

struct growing_lists {
    template <class T>
    using of = list<T>;
};
struct viewed_lists {
    template <class T>
    using of = list_view<T>;
};
template <int Room>
struct roomy_lists {
    template <class T>
    using of = roomy_list<T, Room>;
};

struct list_lengths {
    static constexpr int groups = 97;

    int needed;           // That of the longest list. If it is over their room, the lists are incomplete.
    int longest[groups];  // The same within each group. Lists are grouped by the size of their items.
};

template <list_lengths Lengths>
struct fitted_lists {
    template <class T>
    using of = fixed_list<T, Lengths.longest[sizeof(T) % list_lengths::groups] + 1>;
};

template <template <class> class Lists, int Room>
struct frozen {
    template <list_lengths Lengths>
    using fitted = Lists<fitted_lists<Lengths>>;

    Lists<roomy_lists<Room>> lists;
    list_lengths lengths;
};

struct freeze_list {
    list_lengths& lengths;

    template <class T, int Room>
    constexpr void operator()(roomy_list<T, Room>& to, const list<T>& from) const {
        const int count = from.count;
        if (count > lengths.needed) lengths.needed = count;
        if (int& longest = lengths.longest[sizeof(T) % list_lengths::groups]; count > longest)
            longest = count;
        if (count > Room) return;
        const T* const items = from.items;
        for (int i = 0; i < count; ++i) to.cells[i] = {.item = items[i]};
        to.count = count;
    }
};

template <int Room, template <class> class Lists, class Source>
constexpr frozen<Lists, Room> freeze(const Source& source) {
    frozen<Lists, Room> result{};
    result.lists.pair_lists(source, freeze_list{result.lengths});
    return result;
}

struct copy_list {
    template <class T, int Room>
    constexpr void operator()(list<T>& to, const fixed_list<T, Room>& from) const {
        to.assign(from.items, from.count);
    }
    template <class T, int Fixed, int Room>
    constexpr void operator()(fixed_list<T, Fixed>& to, const roomy_list<T, Room>& from) const {
        const int count = to.count = from.count;
        for (int i = 0; i < count; ++i) to.items[i] = from.cells[i].item;
    }
};

template <template <class> class Lists, class Source>
constexpr void thaw(Lists<growing_lists>& target, const Source& source) {
    target.pair_lists(source, copy_list());
}

template <template <class> class Lists, class Kind>
constexpr Lists<viewed_lists> view_lists(const Lists<Kind>& source) {
    Lists<viewed_lists> result{};
    result.pair_lists(source, [](auto& to, const auto& from) { to = {from.items, from.count}; });
    return result;
}

template <class Step, int Room>
inline constexpr auto attempt = Step::template run<Room>();

/// Measuring first would run every step twice; this runs twice only one with a huge table.
template <class Step, int Room = 1 << 15>
consteval auto run_and_fit() {
    // clang would run a local's initialiser again, and g++ -O0 would write out a global with its spare room.
#if defined(__clang__)
    constexpr const auto& roomy = attempt<Step, Room>;
#else
    constexpr auto roomy = Step::template run<Room>();
#endif
    if constexpr (roomy.lengths.needed > Room) {
        return run_and_fit<Step, roomy.lengths.needed>();
    } else {
        typename std::remove_cvref_t<decltype(roomy)>::template fitted<roomy.lengths> result{};
        result.pair_lists(roomy.lists, copy_list());
        return result;
    }
}

/// What `Step::run<Room>()` freezes, without the spare room.
template <class Step>
inline constexpr auto frozen_by = run_and_fit<Step>();

}  // namespace kiln::KILN_DETAIL
