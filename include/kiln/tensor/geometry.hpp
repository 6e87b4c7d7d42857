#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include "kiln/tensor/shape.hpp"
#include "kiln/util/error.hpp"
#include "kiln/util/index.hpp"

namespace kiln::KILN_DETAIL {

/// Fails unless every element can be counted, and reached by a byte offset, in 64 bits.
/// Empty `steps` mean a dense layout.
constexpr void check_layout(const char* operation, std::span<const index> extents,
                            std::span<const index> steps, index bytes_each) {
    index count = steps.empty() ? bytes_each : 1;
    index reach = bytes_each;
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        const index extent = extents[axis];
        if (extent < 0) fail(operation, ": shape ", extents, " has a negative extent");
        if (extent > 0 && __builtin_mul_overflow(count, extent, &count)) {
            fail(operation, ": the size of shape ", extents, " overflows 64 bits");
        }
        if (steps.empty()) continue;
        index bytes = 0;
        if (__builtin_mul_overflow(steps[axis], steps[axis] < 0 ? -bytes_each : bytes_each, &bytes) ||
            __builtin_mul_overflow(bytes, extent > 0 ? extent - 1 : 0, &bytes) ||
            __builtin_add_overflow(reach, bytes, &reach)) {
            fail(operation, ": the offsets of shape ", extents, " with strides ", steps, " overflow 64 bits");
        }
    }
}

/// Selects a constructor whose caller has already checked the arguments.
struct unchecked {};

/// Where the elements of a view, a tensor or a spec lie.
template <class Shape, class Strides>
class geometry {
    static constexpr bool is_dense = std::is_same_v<Strides, dense>;

public:
    using shape_type = Shape;

    static constexpr int rank() { return Shape::rank(); }
    constexpr Shape shape() const { return shape_; }

    /// In elements. A dense layout gives constants wherever its extents allow.
    constexpr auto strides() const {
        if constexpr (is_dense) {
            return dense_strides(shape_, std::make_index_sequence<Shape::rank()>{});
        } else {
            return strides_;
        }
    }

    /// A negative axis counts from the last.
    constexpr index extent(index axis) const {
        return shape_.to_array()[checked_axis("extent", axis, rank())];
    }
    constexpr index stride(index axis) const {
        return strides().to_array()[checked_axis("stride", axis, rank())];
    }

    /// The number of elements.
    constexpr index size() const {
        index count = 1;
        for (const index extent : shape_.to_array()) count *= extent;
        return count;
    }

protected:
    constexpr geometry() = default;
    constexpr geometry(Shape extents, Strides steps) : shape_(extents), strides_(steps) {}

    constexpr void check(const char* operation, index bytes_each) const {
        if constexpr (is_dense) {
            check_layout(operation, shape_.to_array(), {}, bytes_each);
        } else {
            static_assert(Strides::rank() == Shape::rank(), "kiln: shape and strides differ in rank");
            check_layout(operation, shape_.to_array(), strides_.to_array(), bytes_each);
        }
    }

    template <class... At>
    constexpr index offset(At... at) const {
        static_assert(sizeof...(At) == Shape::rank(), "kiln: give one index for each axis");
        [[maybe_unused]] const auto steps = strides().to_array();
        [[maybe_unused]] std::size_t axis = 0;
        index sum = 0;
        ((sum += static_cast<index>(at) * steps[axis++]), ...);
        return sum;
    }

    template <class... At>
    constexpr index checked_offset(At... at) const {
        const std::array<index, sizeof...(At)> point{static_cast<index>(at)...};
        int axis = 0;
        for (const index i : point) {
            if (i < 0 || i >= extent(axis++)) fail("at: ", point, " is outside shape ", shape_.to_array());
        }
        return offset(at...);
    }

    [[no_unique_address]] Shape shape_;
    [[no_unique_address]] Strides strides_;
};

}  // namespace kiln::KILN_DETAIL
