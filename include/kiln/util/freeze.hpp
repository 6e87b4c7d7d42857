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
    int needed;         // That of the longest list. If it is over their room, the lists are incomplete.
    int longest[1024];  // The same among the lists whose items have each size.
};

template <template <class> class Lists, int Room>
struct frozen {
    Lists<roomy_lists<Room>> lists;
    list_lengths lengths;
};

struct freeze_list {
    list_lengths& lengths;

    template <class T, int Room>
    constexpr void operator()(roomy_list<T, Room>& to, const list<T>& from) const {
        const int count = from.count;
        if (count > lengths.needed) lengths.needed = count;
        if (count > lengths.longest[sizeof(T)]) lengths.longest[sizeof(T)] = count;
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
    template <class T, int Room>
    constexpr void operator()(list<T>& to, const roomy_list<T, Room>& from) const {
        to.clear();
        to.reserve(from.count);
        copy(to, from);
    }
    template <class T, int Fixed, int Room>
    constexpr void operator()(fixed_list<T, Fixed>& to, const roomy_list<T, Room>& from) const {
        copy(to, from);
    }

private:
    template <class To, class From>
    static constexpr void copy(To& to, const From& from) {
        auto* const items = to.items;
        const int count = to.count = from.count;
        for (int i = 0; i < count; ++i) items[i] = from.cells[i].item;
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

/// What `Step::run<Room>()` freezes. It is for constant expressions only: its spare room must not reach the
/// binary. Measuring first would run every step twice; this runs twice only one with a huge table.
template <class Step, int Room = 1 << 15>
inline constexpr const auto& frozen_by =
    attempt<Step, (attempt<Step, Room>.lengths.needed > Room ? attempt<Step, Room>.lengths.needed : Room)>;

template <class Step>
struct fitted_lists {
    template <class T>
    using of = fixed_list<
        T, (frozen_by<Step>.lengths.longest[sizeof(T)] > 0 ? frozen_by<Step>.lengths.longest[sizeof(T)] : 1)>;
};

/// The `Lists` within what `Step` freezes, without the spare room.
template <template <class> class Lists, class Step, class Source>
constexpr Lists<fitted_lists<Step>> fitted(const Source& source) {
    Lists<fitted_lists<Step>> result{};
    result.pair_lists(source, copy_list());
    return result;
}

}  // namespace kiln::KILN_DETAIL
