#pragma once

#include <array>
#include <boost/hana/at.hpp>
#include <boost/hana/basic_tuple.hpp>
#include <cstddef>
#include <iosfwd>
#include <type_traits>
#include <utility>

#include "kiln/tensor/shape.hpp"
#include "kiln/util/error.hpp"
#include "kiln/window/range.hpp"
#include "kiln/window/range_algebra.hpp"

namespace kiln {
namespace KILN_DETAIL {

/// The range with run-time bounds. It keeps a constant step, which is what lets a compiler vectorise.
template <class Range>
using with_any_bounds = range<index, index, typename Range::step_type>;

template <class Range>
using with_any_step = range<>;

/// Intersecting with a range of step 1 leaves the step as it is.
template <class Range, class Other>
using intersection_of =
    std::conditional_t<constant_of<typename Other::step_type> == 1, with_any_bounds<Range>, range<>>;

}  // namespace KILN_DETAIL

/// One range for each axis, outermost first. The members return new windows, and a negative axis counts from
/// the last.
template <class... Ranges>
class window {
    static_assert((detail::is_range<Ranges> && ...), "kiln::window: give one kiln::range for each axis");
    static_assert(sizeof...(Ranges) <= max_rank, "kiln::window: the rank is at most 8");

    using ranges = std::array<range<>, sizeof...(Ranges)>;
    using numbers = std::array<index, sizeof...(Ranges)>;
    using each_axis = std::index_sequence_for<Ranges...>;
    using part_type = window<detail::with_any_bounds<Ranges>...>;

public:
    KILN_ABI constexpr explicit(sizeof...(Ranges) == 1) window(Ranges... each) : ranges_(each...) {}

    /// From `axes()`. Fails if a range disagrees with a constant of this type.
    KILN_ABI constexpr explicit window(const ranges& each) : window(each, each_axis{}) {}

    /// A window converts to one with fewer constants.
    template <class... Others>
        requires(sizeof...(Others) == sizeof...(Ranges) && (std::is_convertible_v<Others, Ranges> && ...))
    KILN_ABI constexpr window(const window<Others...>& other) : window(other.axes()) {}

    KILN_ABI static constexpr int rank() { return sizeof...(Ranges); }

    [[gnu::always_inline]] constexpr ranges axes() const { return axes(each_axis{}); }
    KILN_ABI constexpr range<> operator[](index axis) const {
        return axes()[detail::checked_axis("window", axis, rank())];
    }

    /// The number of points on each axis, on one axis, and in all. A step of 0 is an error.
    [[gnu::always_inline]] constexpr numbers counts() const { return counts(each_axis{}); }
    KILN_ABI constexpr index count(index axis) const { return (*this)[axis].size(); }
    KILN_ABI constexpr index size() const {
        index total = 1;
        bool overflows = false;
        for (const index points : counts()) {
            if (points == 0) return 0;
            overflows |= __builtin_mul_overflow(total, points, &total);
        }
        if (overflows) detail::fail("window: the size of ", counts(), " points overflows 64 bits");
        return total;
    }

    /// Whether every point lies inside `extents`. An empty window fits anything.
    template <class... Es>
    [[gnu::always_inline]] constexpr bool fits(const shape<Es...>& extents) const {
        static_assert(sizeof...(Es) == sizeof...(Ranges), "kiln::window: the operand differs in rank");
        return fits(extents.to_array(), each_axis{});
    }

    /// Fails unless a loop over this window could run on an operand of shape `extents`.
    template <class... Es>
    KILN_ABI constexpr void validate(const shape<Es...>& extents) const {
        static_cast<void>(size());
        if (!fits(extents)) detail::fail_outside(axes(), extents.to_array());
    }

    /// Adds `by` to each point of an axis.
    KILN_ABI constexpr part_type shift(index axis, index by) const {
        const range<> r = (*this)[axis];
        const detail::wide_index distance = by;
        return with(axis,
                    detail::checked_range("shift", r.start() + distance, r.stop() + distance, r.step()));
    }

    /// Multiplies each point of an axis by `factor`. A factor of 0 makes an operand's window broadcast.
    KILN_ABI constexpr window<detail::with_any_step<Ranges>...> scale(index axis, index factor) const {
        const range<> r = (*this)[axis];
        const detail::wide_index f = factor;
        return with<window<detail::with_any_step<Ranges>...>>(
            axis, detail::checked_range("scale", r.start() * f, r.stop() * f, r.step() * f));
    }

    /// Adds points before the first and after the last of an axis, at the same step.
    KILN_ABI constexpr part_type grow(index axis, index before, index after) const {
        return extend("grow", axis, before, after);
    }

    /// Removes points from the ends of an axis, down to none.
    KILN_ABI constexpr part_type shrink(index axis, index before, index after) const {
        return extend("shrink", axis, -detail::wide_index{before}, -detail::wide_index{after});
    }

    /// Part `part` of an axis cut into `parts`, whose counts differ by 1 at most.
    KILN_ABI constexpr part_type split(index axis, index part, index parts) const {
        return with(axis, detail::split_range((*this)[axis], part, parts));
    }

    /// The points that both windows have, in this one's order.
    template <class... Others>
        requires(sizeof...(Others) == sizeof...(Ranges))
    KILN_ABI constexpr auto intersect(const window<Others...>& other) const {
        ranges each = axes();
        for (int axis = 0; axis < rank(); ++axis)
            each[axis] = detail::intersect_ranges(each[axis], other[axis]);
        return window<detail::intersection_of<Ranges, Others>...>(each);
    }

    /// Whether the ranges are equal on every axis.
    template <class... Others>
        requires(sizeof...(Others) == sizeof...(Ranges))
    KILN_ABI constexpr bool operator==(const window<Others...>& other) const {
        return axes() == other.axes();
    }

    template <class Char, class Traits>
    KILN_ABI friend std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& out,
                                                                 const window& w) {
        out << "window(";
        for (int axis = 0; axis < rank(); ++axis) out << (axis > 0 ? ", " : "") << w[axis];
        return out << ')';
    }

private:
    template <std::size_t... Axes>
    KILN_ABI constexpr window([[maybe_unused]] const ranges& each, std::index_sequence<Axes...>)
        : ranges_(Ranges(each[Axes].start(), each[Axes].stop(), each[Axes].step())...) {}

    // A loop's set-up is inlined, so that its checks fold and the compiler sees which operands step alike.
    template <std::size_t... Axes>
    [[gnu::always_inline]] constexpr ranges axes(std::index_sequence<Axes...>) const {
        return {range<>(boost::hana::at_c<Axes>(ranges_))...};
    }

    template <std::size_t... Axes>
    [[gnu::always_inline]] constexpr numbers counts(std::index_sequence<Axes...>) const {
        return {boost::hana::at_c<Axes>(ranges_).size()...};
    }

    template <std::size_t... Axes>
    [[gnu::always_inline]] constexpr bool fits([[maybe_unused]] const numbers& extents,
                                               std::index_sequence<Axes...>) const {
        return ((detail::count_touched(boost::hana::at_c<Axes>(ranges_)) == 0) || ...) ||
               (detail::lies_within(boost::hana::at_c<Axes>(ranges_), extents[Axes]) && ...);
    }

    template <class Result = part_type>
    KILN_ABI constexpr Result with(index axis, const range<>& replacement) const {
        ranges each = axes();
        each[detail::checked_axis("window", axis, rank())] = replacement;
        return Result(each);
    }

    KILN_ABI constexpr part_type extend(const char* operation, index axis, detail::wide_index before,
                                        detail::wide_index after) const {
        return with(axis,
                    detail::take_points(operation, (*this)[axis], -before, count(axis) + before + after));
    }

    boost::hana::basic_tuple<Ranges...> ranges_;
};

namespace KILN_DETAIL {

template <class T>
inline constexpr bool names_window = false;
template <class... Ranges>
inline constexpr bool names_window<window<Ranges...>> = true;

template <class T>
concept is_window = names_window<std::remove_cvref_t<T>>;

}  // namespace KILN_DETAIL

/// Every point of a shape, or of a view or tensor. Constant extents stay constant.
template <class... Es>
KILN_ABI constexpr auto window_of(const shape<Es...>& extents) {
    using zero = detail::constant_entry<0>;
    using one = detail::constant_entry<1>;
    return [&]<std::size_t... Axes>(std::index_sequence<Axes...>) {
        return window<range<zero, Es, one>...>(range<zero, Es, one>(0, extents.to_array()[Axes])...);
    }(std::index_sequence_for<Es...>{});
}

template <class Source>
    requires requires(const Source& source) { kiln::window_of(source.shape()); }
KILN_ABI constexpr auto window_of(const Source& source) {
    return kiln::window_of(source.shape());
}

}  // namespace kiln
