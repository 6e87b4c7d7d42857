// A recurrence is never cut along its steps or copied, so its loop must reach each operand where that lies.
#pragma once

#include <vector>

#include "fuzz/trial.hpp"
#include "kiln/cpu/code.hpp"
#include "kiln/cpu/lower/choose_access.hpp"

namespace fuzz {

/// What `detail::site` works out with constants.
class placed_recurrence {
public:
    placed_recurrence(const detail::frame& f, int nest, const detail::box& b)
        : f_(f),
          box_(b),
          nest_(f.code.lowered.nests[nest]),
          loop_(f.code.lowered.loops[nest_.loop]),
          stage_(f.p.stages[nest_.stage]),
          places_(loop_.operands()),
          strides_(static_cast<std::size_t>(loop_.levels()) * places_.size()),
          conforms_(nest_.conforms != detail::conformity::never && nest_.channel_axis == detail::none) {
        for (int level = 0; level < loop_.levels(); ++level)
            extents_.push_back(nest_.axes[level] == detail::none ? 1 : b.extent[nest_.axes[level]]);
        const int moving = loop_.loads + loop_.stores;
        for (int k = 0; k < moving; ++k) place(k, k);
        for (int c = 0; c < loop_.totals; ++c)
            if (const int k = f.p.carried[stage_.first_carried + c].operand; k != detail::none)
                place(k, moving + c);
    }

    bool conforms() const { return conforms_; }

    void run() const {
        const detail::block all{places_.data(), extents_.data(), strides_.data()};
        f_.code.loops[nest_.loop].run(&all);
    }

private:
    void place(int k, int to) {
        const detail::stage_operand& o = f_.p.operand(stage_, k);
        const index* const strides = f_.memories[o.buffer].strides;
        places_[to].data = f_.data_of(o.buffer);
        if (o.is_table)
            places_[to].entry_stride = strides[0], places_[to].last_entry = f_.extent(o.buffer, 0) - 1;
        for (int axis = o.is_table ? 1 : 0; axis < f_.p.buffers[o.buffer].type.rank; ++axis) {
            conforms_ = conforms_ && is_affine(f_.p, o.at[axis]);
            if (f_.extent(o.buffer, axis) != 1) follow(o, axis, to);
        }
        const detail::loop_operand& own = f_.code.lowered.operand(loop_, to);
        if (own.how == detail::access::dense && extents_[loop_.column_level()] > 1)
            conforms_ = conforms_ && stride_at(loop_.column_level(), to) == own.bytes() * own.step;
    }

    void follow(const detail::stage_operand& o, int axis, int to) {
        const detail::coordinate& c = o.at[axis];
        const index stride = f_.memories[o.buffer].strides[axis];
        index slope = 1, position = c.offset + (c.axis == detail::none ? 0 : box_.start[c.axis]);
        if (c.chain != detail::none) {
            slope = f_.size(f_.p.steps[c.chain].a);
            position = slope * position + f_.size(f_.p.steps[c.chain].b);
        }
        places_[to].data += f_.slot_of(o.buffer, axis, position) * stride;
        for (int level = 0; level < loop_.levels() && c.axis != detail::none; ++level)
            if (nest_.axes[level] == c.axis) stride_at(level, to) = slope * stride;
    }

    index& stride_at(int level, int k) { return strides_[level * loop_.operands() + k]; }

    const detail::frame& f_;
    const detail::box& box_;
    const detail::nest& nest_;
    const detail::loop& loop_;
    const detail::stage& stage_;
    std::vector<detail::block_operand> places_;
    std::vector<index> extents_, strides_;
    bool conforms_;
};

/// A `piece_runner`. The nest after an optional one is the usual one.
inline void run_recurrence(const detail::frame& f, int nest, const detail::box& b,
                           const detail::partial_totals& unused) {
    if (const placed_recurrence placed(f, nest, b); placed.conforms()) return placed.run();
    if (!f.code.lowered.nests[nest].is_optional)
        detail::fail("an operand of a recurrence would have to be copied");
    run_recurrence(f, nest + 1, b, unused);
}

}  // namespace fuzz
