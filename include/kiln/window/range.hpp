#pragma once

#include <array>
#include <cstddef>
#include <iosfwd>
#include <type_traits>

#include "kiln/tensor/entry_list.hpp"
#include "kiln/tensor/literals.hpp"
#include "kiln/util/error.hpp"
#include "kiln/util/index.hpp"

namespace kiln {
namespace KILN_DETAIL {

template <class... Es>
struct range_bounds : entry_list<range_bounds, Es...> {
    using entry_list<range_bounds, Es...>::entry_list;
};

/// The number of points from `start` up to, or down to, `stop`.
[[gnu::always_inline]] constexpr index count_points(index start, index stop, index step) {
    if (step == 0) fail("window: the step of range(", start, ", ", stop, ", 0) is 0");
    if (step > 0 ? start >= stop : start <= stop) return 0;
    index distance = 0;
    if (__builtin_sub_overflow(step > 0 ? stop : start, step > 0 ? start : stop, &distance)) {
        fail("window: the length of range(", start, ", ", stop, ") overflows 64 bits");
    }
    const index whole_steps = (distance - 1) / step;
    return (step > 0 ? whole_steps : -whole_steps) + 1;
}

}  // namespace KILN_DETAIL

/// The points `start`, `start + step`, ... that come before `stop`, as in Python's `range`. Each of the three
/// is a run-time integer or a constant.
template <class Start = index, class Stop = index, class Step = index>
class range {
public:
    using start_type = Start;
    using stop_type = Stop;
    using step_type = Step;

    KILN_ABI constexpr range(detail::any_integer start, detail::any_integer stop,
                             detail::any_integer step = 1)
        : bounds_(start.value, stop.value, step.value) {}

    /// A range converts to one with fewer constants.
    template <class... Others>
        requires std::is_convertible_v<detail::range_bounds<Others...>,
                                       detail::range_bounds<Start, Stop, Step>>
    KILN_ABI constexpr range(const range<Others...>& other)
        : range(other.start(), other.stop(), other.step()) {}

    KILN_ABI constexpr index start() const { return bounds_.to_array()[0]; }
    KILN_ABI constexpr index stop() const { return bounds_.to_array()[1]; }
    KILN_ABI constexpr index step() const { return bounds_.to_array()[2]; }

    /// The number of points. A step of 0 is an error.
    [[gnu::always_inline]] constexpr index size() const {
        return detail::count_points(start(), stop(), step());
    }

    /// Ranges are equal if they give the same points in the same order.
    template <class... Others>
    KILN_ABI constexpr bool operator==(const range<Others...>& other) const {
        if (step() == 0 || other.step() == 0) return step() == other.step() && start() == other.start();
        return size() == other.size() && (size() == 0 || start() == other.start()) &&
               (size() <= 1 || step() == other.step());
    }

    template <class Char, class Traits>
    KILN_ABI friend std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& out,
                                                                 const range& r) {
        return out << "range" << r.bounds_;
    }

private:
    [[no_unique_address]] detail::range_bounds<Start, Stop, Step> bounds_;
};

template <detail::integer_like Start, detail::integer_like Stop>
range(Start, Stop) -> range<detail::entry_of<Start>, detail::entry_of<Stop>, detail::constant_entry<1>>;
template <detail::integer_like Start, detail::integer_like Stop, detail::integer_like Step>
range(Start, Stop, Step) -> range<detail::entry_of<Start>, detail::entry_of<Stop>, detail::entry_of<Step>>;

namespace KILN_DETAIL {

template <class T>
inline constexpr bool is_range = false;
template <class Start, class Stop, class Step>
inline constexpr bool is_range<range<Start, Stop, Step>> = true;

/// The number of points if the type shows it, and otherwise `dynamic`.
template <class Range>
inline constexpr index constant_count = dynamic;
template <constant_integer Start, constant_integer Stop, constant_integer Step>
    requires(Step::value != 0)
inline constexpr index constant_count<range<Start, Stop, Step>> =
    count_points(Start::value, Stop::value, Step::value);

/// The indices that a range touches in an operand: a step of 0 stays on one.
[[gnu::always_inline]] constexpr index count_touched(const range<>& r) {
    return r.step() == 0 ? 1 : r.size();
}

/// Whether a range that touches something stays within `[0, extent)`.
[[gnu::always_inline]] constexpr bool lies_within(const range<>& r, index extent) {
    const index last = r.start() + (count_touched(r) - 1) * r.step();
    return r.start() >= 0 && r.start() < extent && last >= 0 && last < extent;
}

/// Names the first axis on which `axes` leave an operand.
template <std::size_t Rank>
[[noreturn, gnu::cold, gnu::noinline]] void fail_outside(std::array<range<>, Rank> axes,
                                                         std::array<index, Rank> extents) {
    std::size_t axis = 0;
    while (lies_within(axes[axis], extents[axis])) ++axis;
    fail("window: range(", axes[axis].start(), ", ", axes[axis].stop(), ", ", axes[axis].step(),
         ") leaves axis ", axis, " of an operand of shape ", extents);
}

}  // namespace KILN_DETAIL
}  // namespace kiln
