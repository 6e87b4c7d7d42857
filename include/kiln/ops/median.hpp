#pragma once

#include "kiln/ops/reduction.hpp"
#include "kiln/ops/sorter.hpp"

namespace kiln {
namespace KILN_DETAIL {

/// A median needs only a part of a network, so it can afford a window of 7 by 7.
inline constexpr index longest_median_network = 49;

class median_finder {
public:
    /// With no `axes`, all are reduced.
    constexpr median_finder(const value& x, const list<index>* axes)
        : at_("median", x),
          x_(without_bools(at_, as_tensor(at_.own(x)))),
          type_(traced_type(x_)),
          axes_(axes != nullptr ? at_.axes(*axes, type_.rank) : only_axis(type_.rank) - 1),
          count_(at_.elements_in(type_, axes_)),
          is_odd_(count_ > 0 && count_ % 2 == 1),
          is_bool_(element_in(x) == element::boolean) {}

    constexpr value find(bool keeps_axes) {
        if (!at_.store().error.empty()) return x_;
        value middle;
        if (count_ >= 1 && count_ <= longest_median_network)
            middle = by_network();
        else
            middle = by_sorting();
        // As in a mean, it is never -0.
        if (is_float(element_in(middle))) middle += 0;
        if (is_bool_ && is_odd_) middle = converted(at_, middle, element::boolean);
        for (int axis = 0; axis < type_.rank && keeps_axes; ++axis)
            if (has_axis(axes_, axis)) middle = expanded(at_, middle, axis);
        return middle;
    }

private:
    constexpr value real(const value& x) {
        return converted(at_, x, is_float(element_in(x)) ? element_in(x) : element::f64);
    }

    /// A middle element that stands for both must not overflow.
    constexpr value midway(const value& a, const value& b) {
        return marked(kiln::where(a == b, a, (a + b) * 0.5), ir::mark::holds_second);
    }

    constexpr value by_network() {
        list<value> wires = slices_of(at_, x_, axes_);
        if (is_odd_) {
            const median_network found(wires.size());
            run_network(at_, found.network, wires, std::uint64_t{1} << found.result);
            return wires[found.result];
        }
        const int half = wires.size() / 2;
        list<comparator> network;
        add_sorting_network(network, 0, wires.size(), 1);
        run_network(at_, network, wires, std::uint64_t{3} << (half - 1));
        const value low = real(wires[half - 1]);
        return midway(low, real(wires[half]));
    }

    /// With the axes made one, and that axis.
    constexpr value in_lines(int& axis) {
        axis = __builtin_ctz(axes_);
        if (axes_ == only_axis(axis)) return x_;
        integer_list order;
        ir::type lines(type_.element);
        for (const bool is_reduced : {false, true})
            for (int i = 0; i < type_.rank; ++i) {
                if (has_axis(axes_, i) != is_reduced) continue;
                order.push_back(i);
                if (!is_reduced) lines.extents[lines.rank++] = type_.extents[i];
            }
        axis = lines.rank;
        return at_.view(ir::opcode::reshape, kiln::transpose(x_, order), with_new_axis(lines, axis, count_));
    }

    /// Sorts the greater half, whose first element is a NaN if any is.
    constexpr value by_sorting() {
        int axis = 0;
        const value lines = in_lines(axis);
        const size count = at_.size_for(count_), half = count / 2;
        value sorted = sorter(at_, lines, axis, symbol_of(kiln::minimum(half + 1, count)), true).values();
        // An empty axis reads this NaN.
        if (count_ <= 0)
            sorted =
                shifted(at_, real(sorted), axis, 0, symbol_of(half + 1), border::constant(__builtin_nan("")));
        value middle = selected(at_, sorted, axis, symbol_of(half));
        if (!is_odd_) {
            const value above = real(selected(at_, sorted, axis, symbol_of(kiln::maximum(count - 1, 0) / 2)));
            middle = midway(real(middle), above);
        }
        if (!is_float(type_.element)) return middle;
        const value greatest = selected(at_, sorted, axis, 0);
        return kiln::where(kiln::isnan(greatest), greatest, middle);
    }

    op_site at_;
    value x_;
    ir::type type_;
    axis_set axes_;
    index count_;  // negative if only the call knows it
    bool is_odd_, is_bool_;
};

}  // namespace KILN_DETAIL

/// NaN if any element is, or if there is none. Integers give f64, unless their count is an odd constant.
constexpr value median(const value& x) { return detail::median_finder(x, nullptr).find(false); }
constexpr value median(const value& x, keepdims_t) { return detail::median_finder(x, nullptr).find(true); }
constexpr value median(const value& x, const detail::integer_list& axes) {
    return detail::median_finder(x, &axes).find(false);
}
constexpr value median(const value& x, const detail::integer_list& axes, keepdims_t) {
    return detail::median_finder(x, &axes).find(true);
}

}  // namespace kiln
