#pragma once

#include <cstdint>
#include <initializer_list>

#include "kiln/tensor/element.hpp"
#include "kiln/util/error.hpp"
#include "kiln/util/hash_table.hpp"
#include "kiln/util/index.hpp"

namespace kiln::KILN_DETAIL {

/// Sizes below this name an entry of the module's size table; the others are themselves.
inline constexpr index lowest_constant = INT64_MIN + (index{1} << 31);

constexpr index symbol_at(int position) { return INT64_MIN + position; }
constexpr int position_of(index symbol) { return static_cast<int>(symbol - INT64_MIN); }

}  // namespace kiln::KILN_DETAIL

namespace kiln::ir {

/// A size in the IR is a `kiln::index` that is either a constant or a symbol of its module.
constexpr bool is_constant(index size) { return size >= detail::lowest_constant; }

/// Equal types have provably equal extents.
struct type {
    kiln::element element = kiln::element::f32;
    int rank = 0;
    index extents[max_rank] = {};  // Zero past the rank.

    constexpr type() = default;
    constexpr type(kiln::element e) : element(e) {}
    constexpr type(kiln::element e, std::initializer_list<index> shape) : element(e) {
        if (shape.size() > max_rank) detail::fail("ir::type: the rank is over 8");
        for (const index extent : shape) extents[rank++] = extent;
    }

    constexpr bool same_shape(const type& other) const {
        int axis = 0;
        while (axis < rank && extents[axis] == other.extents[axis]) ++axis;
        return axis == rank && rank == other.rank;
    }
    constexpr bool operator==(const type& other) const {
        return element == other.element && same_shape(other);
    }

    friend constexpr std::uint64_t hash_of(const type& t) {
        auto hash = static_cast<std::uint64_t>(t.element);
        for (int axis = 0; axis < t.rank; ++axis) hash = (hash + t.extents[axis] + 1) * detail::hash_factor;
        return hash;
    }

    constexpr bool has_constant_shape() const {
        for (int axis = 0; axis < rank; ++axis)
            if (!is_constant(extents[axis])) return false;
        return true;
    }

    /// An error unless the shape is constant and the size fits 64 bits.
    constexpr index size_in_bytes() const {
        if (!has_constant_shape()) detail::fail("ir::type: the size depends on a run-time extent");
        index bytes = detail::bytes_of(element);
        for (int axis = 0; axis < rank; ++axis)
            if (__builtin_mul_overflow(bytes, extents[axis], &bytes))
                detail::fail("ir::type: the size overflows 64 bits");
        return bytes;
    }
};

}  // namespace kiln::ir

namespace kiln::KILN_DETAIL {

constexpr ir::type with_element(ir::type t, element e) {
    t.element = e;
    return t;
}

constexpr ir::type with_extent(ir::type t, int axis, index extent) {
    t.extents[axis] = extent;
    return t;
}

constexpr ir::type without_axis(ir::type t, int axis) {
    for (int i = axis + 1; i < t.rank; ++i) t.extents[i - 1] = t.extents[i];
    t.extents[--t.rank] = 0;
    return t;
}

constexpr ir::type with_new_axis(ir::type t, int axis, index extent) {
    for (int i = t.rank++; i > axis; --i) t.extents[i] = t.extents[i - 1];
    t.extents[axis] = extent;
    return t;
}

inline constexpr int none = -1;

/// A set of axes, one bit each.
using axis_set = unsigned;

constexpr bool has_axis(axis_set set, int axis) { return (set >> axis & 1U) != 0; }
constexpr axis_set only_axis(int axis) { return 1U << axis; }
constexpr int first_axis(axis_set set) { return set == 0 ? none : __builtin_ctz(set); }
constexpr int last_axis(axis_set set) { return set == 0 ? none : 31 - __builtin_clz(set); }
constexpr axis_set axis_or_none(int axis) { return axis == none ? 0 : only_axis(axis); }
constexpr int count_axes(axis_set set) { return __builtin_popcount(set); }

/// The axes whose extent may be other than 1.
constexpr axis_set long_axes(const ir::type& t) {
    axis_set set = 0;
    for (int axis = 0; axis < t.rank; ++axis) set |= t.extents[axis] != 1 ? 1U << axis : 0;
    return set;
}

}  // namespace kiln::KILN_DETAIL
