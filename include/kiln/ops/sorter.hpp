// Order along an axis: by a network where the axis is a short constant, and else by the IR's routine.
#pragma once

#include "kiln/ops/gather.hpp"
#include "kiln/ops/sort_unrolled.hpp"

namespace kiln::KILN_DETAIL {

/// Longer networks cost more time to compile, and more of a kernel's operations, than fusing is worth.
inline constexpr index longest_network = 32, most_insertion_steps = 36;

/// Positions have no precision to settle an open float by, so their keys take the type of a result.
constexpr value closed_keys(op_site& at, const value& keys) { return converted(at, keys, keys.element()); }

/// The first `kept` places along one axis of the keys.
class sorter {
public:
    constexpr sorter(op_site& at, const value& keys, int axis, index kept, bool descends)
        : at_(at),
          keys_(without_bools(at, as_tensor(keys))),
          type_(traced_type(keys_)),
          element_(element_in(keys)),
          axis_(axis),
          length_(type_.extents[axis]),
          kept_(kept),
          descends_(descends) {}

    constexpr value values() {
        value sorted;
        if (is_integer(type_.element) && is_short() && insertion_.keys.empty())
            sorted = by_extremes();
        else if (is_inserted())
            sorted = joined(at_, network().keys, axis_, true);
        else
            sorted = at_.moved(routine(ir::opcode::sort, computed_as(type_.element)), keys_);
        return converted(at_, sorted, element_);
    }

    constexpr value positions() {
        if (!is_inserted()) return at_.recorded(routine(ir::opcode::argsort, element::i64), element::i64);
        // As wide as the keys, so that the same masks serve.
        const element narrow = integer_element(bytes_of(computed_as(type_.element)), true);
        list<value> numbers;
        for (index i = 0; i < length_; ++i) numbers.push_back(at_.number(narrow, i));
        return converted(at_, inserted(numbers), element::i64);
    }

    /// `x` with its elements moved as the keys are. Axes past the keys' rank come along.
    constexpr value companion(value x) {
        while (rank_in(x) < type_.rank) x = expanded(at_, x, 0);
        const ir::type t = traced_type(x);
        ir::type keys = with_extent(type_, axis_, t.extents[axis_]);
        while (keys.rank < t.rank) keys = with_new_axis(keys, keys.rank, 1);
        at_.require(relation::equal, length_, t.extents[axis_], "shapes $0 and $1 differ on axis $n", type_,
                    t, axis_);
        broadcast_shapes(at_, keys, t);
        if (!at_.store().error.empty()) return at_.own(x);
        if (is_inserted() && t.rank == type_.rank) {
            list<value> slices;
            for (index i = 0; i < length_; ++i) slices.push_back(slice_at(at_, as_tensor(x), axis_, i));
            return inserted(slices);
        }
        if (type_.rank == 1) return gathered(at_, x, positions(), 0);
        // The lengths are equal, but only a clamp shows that, and spares the positions a check.
        value places = positions();
        if (length_ != t.extents[axis_]) places = kiln::clip(places, 0, at_.size_for(t.extents[axis_]) - 1);
        while (rank_in(places) < t.rank) places = expanded(at_, places, rank_in(places));
        return kiln::take_along_axis(x, places, axis_);
    }

private:
    constexpr bool is_short() const { return kept_ >= 1 && kept_ <= length_ && length_ <= longest_network; }
    constexpr bool is_inserted() const {
        return is_short() && insertion::steps(length_, kept_) <= most_insertion_steps;
    }

    constexpr int routine(ir::opcode code, element e) const {
        return at_.record(code, {at_.id_of(keys_)}, with_element(with_extent(type_, axis_, kept_), e),
                          {axis_, descends_ ? 1 : 0});
    }

    /// Equal integers are alike, so their order need not be kept.
    constexpr value by_extremes() const {
        const auto count = static_cast<int>(length_), kept = static_cast<int>(kept_);
        list<value> wires = slices_of(at_, keys_, only_axis(axis_)), first;
        list<comparator> pairs;
        add_sorting_network(pairs, 0, count, 1);
        run_network(at_, pairs, wires, ((std::uint64_t{1} << kept) - 1) << (descends_ ? count - kept : 0));
        for (int i = 0; i < kept; ++i) first.push_back(wires[descends_ ? count - 1 - i : i]);
        return joined(at_, first, axis_, true);
    }

    constexpr const insertion& network() {
        if (insertion_.keys.empty())
            insertion_ =
                insertion(at_, slices_of(at_, keys_, only_axis(axis_)), static_cast<int>(kept_), descends_);
        return insertion_;
    }

    constexpr value inserted(const list<value>& slices) {
        list<value> moved = network().follow(at_, slices);
        // A lone slice has met no mask.
        if (length_ == 1)
            moved[0] = at_.spread(moved[0],
                                  broadcast_shapes(at_, traced_type(moved[0]), without_axis(type_, axis_)));
        return joined(at_, moved, axis_, true);
    }

    op_site& at_;
    value keys_;
    ir::type type_;
    element element_;
    int axis_;
    index length_, kept_;
    bool descends_;
    insertion insertion_;  // once something needs it
};

}  // namespace kiln::KILN_DETAIL
