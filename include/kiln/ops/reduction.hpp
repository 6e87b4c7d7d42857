#pragma once

#include "kiln/ops/elementwise.hpp"
#include "kiln/ops/views.hpp"

namespace kiln {

struct keepdims_t {
    explicit keepdims_t() = default;
};

/// As a reduction's last argument: reduced axes stay, with extent 1.
inline constexpr keepdims_t keepdims{};

namespace KILN_DETAIL {

/// A reduction over some axes of one shape. Each public reduction is a member.
class reducer {
public:
    /// With no `axes`, all are reduced.
    constexpr reducer(const char* name, const value& x, const list<index>* axes, bool keeps_axes)
        : at_(name, x),
          x_(as_tensor(at_.own(x))),
          type_(traced_type(x)),
          axes_(axes != nullptr ? at_.axes(*axes, type_.rank) : only_axis(type_.rank) - 1),
          keeps_axes_(keeps_axes) {}

    constexpr value sum() { return reduce(ir::opcode::sum, widened(), keeps_axes_); }
    constexpr value prod() { return reduce(ir::opcode::prod, widened(), keeps_axes_); }
    constexpr value cumsum() {
        const value x = widened();
        if (axes_ == 0) return at_.own(x);
        return at_.view(ir::opcode::cumsum, x, traced_type(x), {__builtin_ctz(axes_)});
    }
    constexpr value mean() { return mean_of(x_, keeps_axes_); }
    constexpr value var() {
        const value deviation = x_ - mean_of(x_, true);
        return mean_of(deviation * deviation, keeps_axes_);
    }
    constexpr value stddev() { return kiln::sqrt(var()); }
    constexpr value norm() {
        const value x = converted(at_, x_, is_float(element_in(x_)) ? element_in(x_) : element::f64);
        return kiln::sqrt(reduce(ir::opcode::sum, x * x, keeps_axes_));
    }
    constexpr value logsumexp() {
        const value x = converted(at_, x_, float_for(element_in(x_))),
                    most = reduce(ir::opcode::amax, x, true);
        // An infinity less itself would be NaN.
        value offset = kiln::where(kiln::isinf(most), 0, most);
        const value total =
            reduce(ir::opcode::sum, kiln::exp(marked(x - offset, ir::mark::holds_second)), keeps_axes_);
        for (int axis = type_.rank - 1; axis >= 0 && !keeps_axes_; --axis)
            if (has_axis(axes_, axis)) offset = selected(at_, offset, axis, 0);
        return marked(kiln::log(total) + offset, ir::mark::holds_second);
    }

    constexpr value amax() { return extreme(ir::opcode::amax); }
    constexpr value amin() { return extreme(ir::opcode::amin); }
    constexpr value argmax() { return first_extreme(ir::opcode::amax); }
    constexpr value argmin() { return first_extreme(ir::opcode::amin); }
    constexpr value any() { return reduce_truth(ir::opcode::amax); }
    constexpr value all() { return reduce_truth(ir::opcode::amin); }

    /// `x` has the reducer's shape, and is not bool.
    constexpr value reduce(ir::opcode code, const value& x, bool keeps_axes) {
        // A sum starts from +0, so it is never -0.
        if (axes_ == 0 && code == ir::opcode::sum && is_float(element_in(x))) return at_.own(x + 0);
        if (axes_ == 0) return at_.own(x);
        ir::type t = with_element(type_, element_in(x));
        for (int axis = t.rank - 1; axis >= 0; --axis)
            if (has_axis(axes_, axis)) t = keeps_axes ? with_extent(t, axis, 1) : without_axis(t, axis);
        return at_.view(code, x, t, {axes_});
    }

private:
    constexpr value widened() {
        if (is_float(type_.element)) return x_;
        return converted(at_, unpacked(x_, element::u64),
                         is_unsigned_integer(type_.element) ? element::u64 : element::i64);
    }

    constexpr value mean_of(const value& x, bool keeps_axes) {
        const element from = element_in(x);
        const element e = is_float(from) ? from : element::f64;
        // Narrow integers have an exact sum, which is also the cheaper one.
        const value terms = converted(at_, x, is_float(from) || bytes_of(from) == 8 ? e : element::i64);
        const value total = converted(at_, reduce(ir::opcode::sum, terms, keeps_axes), e);
        return total / at_.size_for(at_.elements_in(type_, axes_));
    }

    constexpr value reduce_truth(ir::opcode code) {
        const value flags = converted(at_, converted(at_, x_, element::boolean), element::u8);
        return converted(at_, reduce(code, flags, keeps_axes_), element::boolean);
    }

    constexpr void require_elements() {
        for (int axis = 0; axis < type_.rank; ++axis)
            if (has_axis(axes_, axis))
                at_.require(relation::at_most, 1, type_.extents[axis], "axis $n of shape $0 is empty", type_,
                            {}, axis);
    }

    constexpr value extreme(ir::opcode code) {
        require_elements();
        if (type_.element == element::boolean) return reduce_truth(code);
        return reduce(code, x_, keeps_axes_);
    }

    constexpr value first_extreme(ir::opcode code) {
        require_elements();
        if (axes_ == 0) return at_.number(element::i64, 0);
        const value x = without_bools(at_, x_);
        value is_hit = x == reduce(code, x, true);
        // If there is a NaN, the extreme is one too and equals nothing.
        if (is_float(type_.element)) is_hit |= kiln::isnan(x);
        value flat;
        for (int axis = 0; axis < type_.rank; ++axis) {
            if (!has_axis(axes_, axis)) continue;
            const value along = positions(at_, type_.extents[axis], type_.rank - 1 - axis);
            if (state_of(flat).form == value_form::unassigned)
                flat = along;
            else
                flat = flat * at_.size_for(type_.extents[axis]) + along;
        }
        // The last position stands for a miss, so that the result's range shows it to be a position.
        const size last = at_.size_for(at_.elements_in(type_, axes_)) - 1;
        return reduce(ir::opcode::amin, kiln::where(is_hit, flat, last), keeps_axes_);
    }

    op_site at_;
    value x_;
    ir::type type_;
    axis_set axes_;
    bool keeps_axes_;
};

/// Exactly one axis.
struct single_axis : list<index> {
    template <integer_like E>
    constexpr single_axis(E axis) : list<index>{static_cast<index>(axis)} {}
};

}  // namespace KILN_DETAIL

#define KILN_REDUCTION(name, axis_type)                                                               \
    constexpr value name(const value& x) { return detail::reducer(#name, x, nullptr, false).name(); } \
    constexpr value name(const value& x, keepdims_t) {                                                \
        return detail::reducer(#name, x, nullptr, true).name();                                       \
    }                                                                                                 \
    constexpr value name(const value& x, const detail::axis_type& axes) {                             \
        return detail::reducer(#name, x, &axes, false).name();                                        \
    }                                                                                                 \
    constexpr value name(const value& x, const detail::axis_type& axes, keepdims_t) {                 \
        return detail::reducer(#name, x, &axes, true).name();                                         \
    }

KILN_REDUCTION(sum, integer_list)
KILN_REDUCTION(prod, integer_list)
KILN_REDUCTION(mean, integer_list)
KILN_REDUCTION(var, integer_list)
KILN_REDUCTION(stddev, integer_list)
KILN_REDUCTION(norm, integer_list)
KILN_REDUCTION(logsumexp, integer_list)
KILN_REDUCTION(amax, integer_list)
KILN_REDUCTION(amin, integer_list)
KILN_REDUCTION(any, integer_list)
KILN_REDUCTION(all, integer_list)
KILN_REDUCTION(argmax, single_axis)
KILN_REDUCTION(argmin, single_axis)

#undef KILN_REDUCTION

/// Element `i` along `axis` is the sum of those up to and including `i`.
constexpr value cumsum(const value& x, const detail::single_axis& axis) {
    return detail::reducer("cumsum", x, &axis, true).cumsum();
}

}  // namespace kiln
