// The facts that tell whether a value treats the channels of a pixel unalike, and so needs them unrolled.
#pragma once

#include "kiln/schedule/mark_stored.hpp"
#include "kiln/schedule/pixel.hpp"

namespace kiln::KILN_DETAIL {

class channel_follower : protected store_marker {
protected:
    constexpr channel_follower(const ir_store& store, list<value_facts>& facts, std::uint64_t dense_arguments,
                               bool unrolls_pixels)
        : store_marker(store, facts, dense_arguments), unrolls_pixels_(unrolls_pixels) {}

    constexpr pixel_layout pixel_layout_of(const ir::type& t) const {
        return unrolls_pixels_ ? pixel_of(t) : pixel_layout();
    }

    constexpr bool passes_on_mixing(int value) const {
        return facts_.items[value].mixes_channels && !facts_.items[value].is_stored;
    }

    /// Pieces that are channels need not be stored, if each user asks for one channel.
    constexpr bool visit_stacked_channels(ir::operation op, value_facts& own) {
        const auto axis = static_cast<int>(op.attribute(0));
        if (!has_axis(pixel_layout_of(op.result().type()).axes(), axis)) return false;
        for (int i = 0; i < op.operand_count(); ++i)
            if (!ir::is_constant(op.source(i).type().extents[axis])) return false;
        for (int i = 0; i < op.operand_count(); ++i) {
            const value_facts& piece = facts_[op.source(i).id()];
            own.cost = static_cast<int>(greater_of(own.cost, piece.cost)), own.bordered |= piece.bordered;
            own.is_irregular = own.is_irregular || piece.is_irregular;
        }
        own.is_plain = false;
        return own.mixes_channels = own.picks_channel = true;
    }

    /// Whether a shift only gives each channel another's place, as `roll` does in a cross product. Once the
    /// pixel is unrolled, no border is left.
    constexpr bool picks_channels(ir::operation shift) const {
        const auto axis = static_cast<int>(shift.attribute(0));
        return shift.attribute(2) != static_cast<int>(ir::border_mode::constant) &&
               has_axis(pixel_layout_of(shift.result().type()).axes(), axis) &&
               has_axis(pixel_layout_of(shift.source(0).type()).axes(), axis);
    }

    /// Of pointwise work, whose operands are `varying` along those of its axes.
    constexpr void follow_channels(const operation_record& r, const axis_set* varying,
                                   value_facts& own) const {
        const ir::type& t = store_.type_of(r.first_result);
        const int rank = t.rank;
        if (rank < 2 || t.extents[rank - 1] < 1 || t.extents[rank - 1] > most_channels) return;
        // An operand that lacks a channel axis or the one before would have to be staged. A stencil stages
        // anyway, and one number for a whole row of pixels needs nothing.
        const axis_set pixel = pixel_layout_of(t).axes();
        const axis_set before = long_axes(t) & ~pixel;
        if (pixel == 0) return;
        const axis_set run = pixel | only_axis(last_axis(before));
        own.mixes_channels = false;
        const axis_set felt = count_axes(pixel) == 1 ? run : ~0U;
        for (int i = 0; i < r.operands; ++i)
            own.mixes_channels = own.mixes_channels ||
                                 passes_on_mixing(store_.operands.items[r.first_operand + i].source) ||
                                 (own.bordered == 0 && (varying[i] & felt) != 0 && (varying[i] & run) != run);
    }

    /// Of a view.
    constexpr void follow_channels(ir::operation op, value_facts& own) const {
        using enum ir::opcode;
        const pixel_layout pixel = pixel_layout_of(op.result().type());
        if (pixel.inner == none) {
            own.plane_axis = planes_behind(op);
            return;
        }
        const int first = pixel.outer == none ? pixel.inner : pixel.outer;
        own.mixes_channels = passes_on_mixing(op.source(0).id());
        if (op.code() == transpose)
            for (int axis = first; axis < op.attribute_count(); ++axis)
                own.mixes_channels =
                    own.mixes_channels || op.attribute(axis) != axis || steps_over_pixels(op, pixel);
        else if (op.code() != expand_dims && (op.attribute(0) >= first || steps_over_pixels(op, pixel)))
            own.mixes_channels = true;
    }

    bool unrolls_pixels_;

private:
    /// The last axis, if it is so short that a stage can part its rows in registers.
    constexpr int channel_axis_of(const ir::type& t) const {
        return unrolls_pixels_ && has_few_columns(t) ? t.rank - 1 : pixel_layout_of(t).inner;
    }

    /// The `plane_axis` of a view.
    constexpr int planes_behind(ir::operation view) const {
        using enum ir::opcode;
        const value_facts& source = facts_[view.source(0).id()];
        const int planes = source.is_stored ? none : source.plane_axis;
        if (view.code() == transpose) {
            const int channels = channel_axis_of(view.source(0).type());
            for (int axis = 0; axis + 1 < view.attribute_count(); ++axis)
                if (view.attribute(axis) == channels) return axis;
        }
        if (planes != none && view.code() == expand_dims)
            return planes + (view.attribute(0) <= planes ? 1 : 0);
        return (view.code() == slice || view.code() == shift) && view.attribute(0) != planes ? planes : none;
    }

    /// Whether a slice or a transpose takes a row of pixels with a step that a load can take.
    static constexpr bool steps_over_pixels(ir::operation view, const pixel_layout& pixel) {
        const int column = last_axis(long_axes(view.result().type()) & ~pixel.axes());
        if (column == none) return false;
        if (view.code() == ir::opcode::transpose)
            return is_step_of_load(
                pixels_between(view.source(0).type(), static_cast<int>(view.attribute(column)), pixel),
                pixel.channels);
        return view.code() == ir::opcode::slice && view.attribute(0) == column &&
               is_step_of_load(view.attribute(2), pixel.channels);
    }
};

}  // namespace kiln::KILN_DETAIL
