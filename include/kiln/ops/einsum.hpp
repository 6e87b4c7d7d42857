// Einstein's sums. Operands are taken two at a time, and each pair becomes a product in `matmul`'s form.
#pragma once

#include <concepts>
#include <string_view>

#include "kiln/ops/einsum_reader.hpp"
#include "kiln/ops/matmul.hpp"
#include "kiln/ops/param.hpp"
#include "kiln/ops/rearrange.hpp"

namespace kiln {
namespace KILN_DETAIL {

/// The term with its axes in the given order, and an extent of 1 for each that it lacks after its first.
constexpr value aligned(op_site& at, const einsum_term& term, const axis_labels& order) {
    integer_list permutation;
    for (const int label : order)
        if (term.has(label)) permutation.push_back(term.labels.find(label));
    value x = kiln::transpose(term.x, permutation);
    int axis = 0;
    for (const int label : order) {
        if (!term.has(label) && axis > 0) x = expanded(at, x, axis);
        if (term.has(label) || axis > 0) ++axis;
    }
    return x;
}

/// The diagonal of two axes, in the place of the first.
constexpr einsum_term diagonal_of(op_site& at, const einsum_term& term, int first, int second) {
    const ir::type t = traced_type(term.x);
    at.require(relation::equal, t.extents[first], t.extents[second],
               "the axes of a repeated letter differ in shape $0", t);
    integer_list order;
    axis_labels labels;
    for (int axis = 0; axis < t.rank; ++axis) {
        if (axis != second) order.push_back(axis), labels.push_back(term.labels[axis]);
        if (axis == first) order.push_back(second);
    }
    const index n = better_known(t.extents[first], t.extents[second]);
    const ir::type flat = with_extent(without_axis(t, second), first, at.algebra().multiply(n, n));
    const value square = at.view(ir::opcode::reshape, kiln::transpose(term.x, order), flat);
    if (ir::is_constant(n)) return {strided(at, square, first, 0, n, n + 1), labels};
    return {gathered(at, square, positions(at, n) * (at.size_for(n) + 1), first), labels};
}

class contraction {
public:
    constexpr contraction(op_site& at, const einsum_reader& read)
        : at_(&at), terms_(read.terms), output_(read.output) {}

    constexpr value result() {
        promoted common = promoted_of(terms_[0].x);
        for (einsum_term& term : terms_) {
            common = promote(common, promoted_of(term.x));
            for (int axis = term.labels.size() - 1; axis > 0; --axis)
                if (const int first = term.labels.find(term.labels[axis]); first != axis)
                    term = diagonal_of(*at_, term, first, axis);
        }
        if (terms_.size() == 1 && terms_[0].labels.size() == output_.size())
            return aligned(*at_, terms_[0], output_);
        const element e = widened_for_products(common.element);
        for (einsum_term& term : terms_) term.x = as_tensor(coerced(*at_, term.x, e));
        for (int k = 0; k < terms_.size(); ++k) sum_own_axes(k);
        while (terms_.size() > 1)
            if (!contract_cheapest_pair()) return at_->own(terms_[0].x);
        return converted(*at_, aligned(*at_, terms_[0], output_),
                         common.element == element::boolean ? common.element : e);
    }

private:
    /// Whether the output, or a term other than these two, has the label.
    constexpr bool outlives(int label, int a, int b) const {
        for (int k = 0; k < terms_.size(); ++k)
            if (k != a && k != b && terms_[k].has(label)) return true;
        return output_.find(label) != none;
    }

    constexpr axis_labels labels_of(int a, int b) const {
        axis_labels both = terms_[a].labels;
        for (const int label : terms_[b].labels) both.intern(label);
        return both;
    }

    /// Fills `kept` with the other labels.
    constexpr axis_set summed_axes(const axis_labels& labels, int a, int b, axis_labels& kept) const {
        axis_set summed = 0;
        for (int axis = 0; axis < labels.size(); ++axis) {
            if (outlives(labels[axis], a, b))
                kept.push_back(labels[axis]);
            else
                summed |= only_axis(axis);
        }
        return summed;
    }

    constexpr void sum_own_axes(int k) {
        axis_labels kept;
        if (const axis_set summed = summed_axes(terms_[k].labels, k, k, kept); summed != 0)
            terms_[k] = {reduced(*at_, ir::opcode::sum, terms_[k].x, summed), kept};
    }

    /// Extents may be unknown, so the cheapest has the fewest loops, and then the fewest axes in its result.
    constexpr bool contract_cheapest_pair() {
        int first = 0, second = 1, least = INT32_MAX;
        for (int a = 0; a < terms_.size(); ++a) {
            for (int b = a + 1; b < terms_.size(); ++b) {
                const axis_labels both = labels_of(a, b);
                axis_labels kept;
                summed_axes(both, a, b, kept);
                if (const int cost = 4 * max_rank * both.size() + kept.size(); cost < least)
                    least = cost, first = a, second = b;
            }
        }
        if (!at_->allows_rank(labels_of(first, second).size())) return false;
        if (terms_[first].labels.size() < terms_[second].labels.size())
            terms_[first] = product_of(second, first);
        else
            terms_[first] = product_of(first, second);
        for (int k = second + 1; k < terms_.size(); ++k) terms_[k - 1] = terms_[k];
        terms_.pop_back();
        return true;
    }

    /// Gives two terms one extent for each label that they share.
    constexpr void match_extents(einsum_term& a, einsum_term& b) {
        const ir::type left = traced_type(a.x), right = traced_type(b.x);
        ir::type wide_left = left, wide_right = right;
        for (const int label : a.labels) {
            if (!b.has(label)) continue;
            const index n = a.extent(label), m = b.extent(label);
            at_->require(relation::broadcasts_with, n, m,
                         "shapes $0 and $1 differ on an axis that they share", left, right);
            wide_left.extents[a.labels.find(label)] = wide_right.extents[b.labels.find(label)] =
                at_->algebra().broadcast(n, m);
        }
        a.x = at_->spread(a.x, wide_left), b.x = at_->spread(b.x, wide_right);
    }

    constexpr einsum_term product_of(int a, int b) {
        match_extents(terms_[a], terms_[b]);
        axis_labels order = labels_of(a, b), kept;
        const axis_set summed = summed_axes(order, a, b, kept);
        // The last product is made in the output's order, so that no copy follows it.
        if (terms_.size() == 2) kept = output_;
        for (int axis = 0, next = 0; axis < order.size(); ++axis)
            if (!has_axis(summed, axis)) order[axis] = kept[next++];
        const value left = aligned(*at_, terms_[a], order), right = aligned(*at_, terms_[b], order);
        if (__builtin_popcount(summed) == 1) {
            const int axis = __builtin_ctz(summed);
            return {sum_of_products(*at_, left, right, order.size() - axis, terms_[a].extent(order[axis])),
                    kept};
        }
        const value products = apply_op(*at_, ir::opcode::multiply, left, right);
        if (summed == 0) return {products, kept};
        return {reduced(*at_, ir::opcode::sum, products, summed), kept};
    }

    op_site* at_;
    list<einsum_term> terms_;
    axis_labels output_;
};

constexpr value einsum_of(std::string_view subscripts, const list<value>& operands) {
    op_site at("einsum", operands);
    einsum_reader reader(at);
    if (!reader.read(subscripts, operands)) return at.number(element::f32, 0);
    return contraction(at, reader).result();
}

}  // namespace KILN_DETAIL

/// NumPy's, as in `einsum<"ij,kj->ik">(a, b)`. The element type of a sum or a product is `matmul`'s.
template <detail::fixed_name Subscripts, std::convertible_to<value>... Values>
constexpr value einsum(const Values&... operands) {
    return detail::einsum_of({Subscripts.chars, sizeof(Subscripts.chars) - 1}, {value(operands)...});
}

}  // namespace kiln
