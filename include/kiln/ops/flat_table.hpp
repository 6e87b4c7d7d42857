// Reading a tensor by several coordinates, as one `take` from its flattened elements. The schedule makes that
// one instruction of a stage, so neither the coordinates nor the elements are stored.
#pragma once

#include "kiln/ops/take.hpp"

namespace kiln::KILN_DETAIL {

class flat_table {
public:
    /// The first `axes` of `x` get coordinates, of the type `offsets` unless i32 is sure to do.
    constexpr flat_table(op_site& at, const value& x, int axes, element offsets = element::i64)
        : at_(at), x_(x), shape_(traced_type(x)), axes_(axes), offsets_(offsets) {
        // The schedule unrolls a pixel's channels, and they share one index.
        const index last = shape_.extents[shape_.rank - 1];
        has_pixels_ = axes + 1 == shape_.rank && last >= 2 && last <= 4;
        const index entries = at.elements_in(shape_, has_pixels_ ? only_axis(axes) - 1 : ~0U);
        if (ir::is_constant(entries)) offsets_ = entries <= INT32_MAX ? element::i32 : element::i64;
        if (offsets_ == element::i32)
            at.require(relation::at_most, entries, INT32_MAX,
                       "shape $0 is too large for f32 positions; use f64", shape_);
        flat_ = {shape_.element, {entries}};
        if (has_pixels_) flat_ = with_new_axis(flat_, 1, last);
        // f16 and bf16 stay as they are held, or all of the table would be widened first.
        id_ = at.held_id_of(x);
        if (flat_ != shape_)
            id_ = at.record(ir::opcode::reshape, {id_}, flat_);
        else if (is_computed())
            id_ = at.record(ir::opcode::materialize, {id_}, flat_);
    }

    constexpr element offsets() const { return offsets_; }
    constexpr size extent(int axis) const { return at_.size_for(shape_.extents[axis]); }
    constexpr value number(const size& n) const { return as_tensor(converted(at_, n, offsets_)); }

    /// An empty table then reads as zeros.
    constexpr void allow_empty() {
        const ir::type padded = with_extent(flat_, 0, at_.algebra().maximum(flat_.extents[0], 1));
        if (padded == flat_) return;
        id_ = at_.record(ir::opcode::shift, {id_}, flat_ = padded,
                         {0, 0, static_cast<index>(ir::border_mode::constant), 0});
    }

    /// `x` with an axis of 1 for each that comes along, so that it broadcasts with what is read.
    constexpr value beside(value x) const {
        for (int axis = axes_; axis < shape_.rank && rank_in(x) > 0; ++axis) x = expanded(at_, x, rank_in(x));
        return x;
    }

    /// From one place on the axis to the next.
    constexpr size step(int axis) const {
        const axis_set inner = (has_pixels_ ? only_axis(axes_) - 1 : ~0U) & ~(only_axis(axis + 1) - 1);
        return at_.size_for(at_.elements_in(shape_, inner));
    }

    /// Whether the places along the axis are neighbouring bytes.
    constexpr bool has_bytes_along(int axis) const {
        return !has_pixels_ && bytes_of(flat_.element) == 1 && symbol_of(step(axis)) == 1;
    }

    /// What a place on one axis adds to an offset.
    constexpr value offset(int axis, const value& place) const {
        value result = as_tensor(converted(at_, place, offsets_));
        if (symbol_of(step(axis)) != 1) result *= number(step(axis));
        return result;
    }

    /// The elements at a sum of offsets, which is clamped to the table.
    constexpr value read(value offsets, const size& further = 0) const {
        if (!has_pixels_) offsets = beside(offsets);
        for (int axis = axes_; axis < shape_.rank && !has_pixels_; ++axis)
            offsets += offset(axis, positions(at_, shape_.extents[axis], shape_.rank - 1 - axis));
        if (symbol_of(further) != 0) offsets += number(further);
        ir::type to = with_element(traced_type(offsets), flat_.element);
        const index count = at_.elements_in(to);
        at_.require(relation::at_most, least_extent_for(at_, offsets, count), flat_.extents[0],
                    "shape $0 is empty", shape_);
        int places = at_.id_of(converted(at_, offsets, element::i64));
        if (to.rank != 1) places = at_.record(ir::opcode::reshape, {places}, {element::i64, {count}});
        int id = at_.record(ir::opcode::take, {id_, places}, with_extent(flat_, 0, count), {0});
        if (has_pixels_) to = with_new_axis(to, to.rank, flat_.extents[1]);
        if (to.rank != flat_.rank) id = at_.record(ir::opcode::reshape, {id}, to);
        return at_.moved(id, x_);
    }

private:
    constexpr bool is_computed() const {
        const ir_store& store = at_.store();
        return store.values[id_].op != none && store.made_by(id_, ir::opcode::constant) == nullptr &&
               store.made_by(id_, ir::opcode::reshape) == nullptr;
    }

    op_site& at_;
    value x_;
    ir::type shape_, flat_;
    int axes_, id_ = none;
    element offsets_;
    bool has_pixels_ = false;
};

}  // namespace kiln::KILN_DETAIL
