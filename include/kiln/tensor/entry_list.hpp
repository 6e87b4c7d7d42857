#pragma once

#include <array>
#include <cstddef>
#include <iosfwd>
#include <type_traits>

#include "kiln/tensor/literals.hpp"
#include "kiln/util/axes.hpp"
#include "kiln/util/error.hpp"
#include "kiln/util/index.hpp"

namespace kiln::KILN_DETAIL {

/// The position of `axis`, which may count from the last, among `rank` axes.
constexpr int checked_axis(const char* operation, index axis, int rank) {
    const auto position = normalize_axis(axis, rank);
    if (!position) fail(operation, ": axis ", axis, " is out of range for rank ", rank);
    return *position;
}

/// `Count` integers. `Owner` keeps the empty cases distinct, so that two of them can share an address.
template <class Owner, int Count>
struct stored_entries {
    index values[Count] = {};
};
template <class Owner>
struct stored_entries<Owner, 0> {};

/// What shapes and strides have in common: a list of integers that stores only its run-time entries.
template <template <class...> class List, class... Es>
class entry_list {
    static_assert(sizeof...(Es) <= max_rank, "kiln: the rank is at most 8");
    static_assert((std::is_same_v<Es, entry_of<Es>> && ...),
                  "kiln: let the entry types be deduced, as in kiln::shape(n, 3_c)");

    using array = std::array<index, sizeof...(Es)>;

public:
    static constexpr int rank() { return sizeof...(Es); }

    /// Each constant entry, and `detail::dynamic` for each run-time one.
    static constexpr array constants{constant_of<Es>...};

    /// Run-time entries start at 0.
    constexpr entry_list() = default;

    template <integer_like... Values>
        requires(sizeof...(Values) == sizeof...(Es) && sizeof...(Es) > 0)
    constexpr explicit(sizeof...(Es) == 1) entry_list(Values... values) {
        assign({static_cast<index>(values)...});
    }

    /// Forgetting a constant is implicit. Gaining one is explicit, and checked.
    template <class... Others>
        requires(sizeof...(Others) == sizeof...(Es) &&
                 ((std::is_same_v<Es, Others> || std::is_same_v<Es, index> ||
                   std::is_same_v<Others, index>) &&
                  ...))
    constexpr explicit(((constant_integer<Es> && !constant_integer<Others>) || ...))
        entry_list(const entry_list<List, Others...>& other) {
        assign(other.to_array());
    }

    /// Fails if `values` disagrees with a constant entry.
    [[gnu::always_inline]] static constexpr List<Es...> from_array(const array& values) {
        List<Es...> result;
        result.assign(values);
        return result;
    }

    constexpr array to_array() const {
        [[maybe_unused]] int slot = 0;
        return {read<Es>(slot)...};
    }

    /// A negative axis counts from the last.
    constexpr index operator[](index axis) const { return to_array()[checked_axis("[]", axis, rank())]; }

    /// Lists of different ranks are unequal.
    template <class... Others>
    friend constexpr bool operator==(const List<Es...>& a, const List<Others...>& b) {
        if constexpr (sizeof...(Others) == sizeof...(Es)) {
            for (int axis = 0; axis < rank(); ++axis) {
                if (a[axis] != b[axis]) return false;
            }
        }
        return sizeof...(Others) == sizeof...(Es);
    }

    template <class Char, class Traits>
    friend std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& out,
                                                        const List<Es...>& list) {
        message text;
        text.append(list.to_array());
        return out << text.c_str();
    }

private:
    template <class E>
    constexpr index read(int& slot) const {
        if constexpr (constant_integer<E>) {
            return E::value;
        } else {
            return stored_.values[slot++];
        }
    }

    template <class E>
    [[gnu::always_inline]] constexpr void write(const array& values, std::size_t axis, int& slot) {
        if constexpr (constant_integer<E>) {
            if (values[axis] != E::value) {
                fail("entry ", axis, " of ", values, " must be the constant ", E::value);
            }
        } else {
            stored_.values[slot++] = values[axis];
        }
    }

    [[gnu::always_inline]] constexpr void assign([[maybe_unused]] const array& values) {
        [[maybe_unused]] std::size_t axis = 0;
        [[maybe_unused]] int slot = 0;
        (write<Es>(values, axis++, slot), ...);
    }

    [[no_unique_address]] stored_entries<entry_list, (0 + ... + int{!constant_integer<Es>})> stored_;
};

}  // namespace kiln::KILN_DETAIL
