// Views compute nothing: each changes the map from a stage's loop to the positions that are read.
#pragma once

#include "kiln/schedule/index_formula.hpp"
#include "kiln/schedule/program.hpp"

namespace kiln::KILN_DETAIL {

struct index_map {
    coordinate at[max_rank] = {{}, {}, {}, {}, {}, {}, {}, {}};
    bool has_fill = false;
    word fill = 0;

    constexpr bool operator==(const index_map& other) const {
        int i = 0;
        while (i < max_rank && at[i].axis == other.at[i].axis && at[i].chain == other.at[i].chain &&
               at[i].offset == other.at[i].offset)
            ++i;
        return i == max_rank && has_fill == other.has_fill && fill == other.fill;
    }
};

constexpr std::uint64_t hash_of(const index_map& map) {
    std::uint64_t h = 0;
    for (const coordinate* c = map.at; c != map.at + max_rank; ++c)
        h = (h * hash_factor + c->offset) * hash_factor + c->chain * 8 + c->axis;
    return h;
}

/// A map, with the axes on which it may pass the value's extent because that is a run-time 1 being broadcast.
struct loose_map {
    index_map map;
    axis_set loose = 0;

    constexpr void remove_axis(int axis) {
        for (int i = axis; i + 1 < max_rank; ++i) map.at[i] = map.at[i + 1];
        map.at[max_rank - 1] = {};
        loose = (loose & (only_axis(axis) - 1)) | (loose >> (axis + 1) << axis);
    }
    constexpr void insert_axis(int axis) {
        for (int i = max_rank - 1; i > axis; --i) map.at[i] = map.at[i - 1];
        map.at[axis] = {};
        loose = (loose & (only_axis(axis) - 1)) | (loose >> axis << (axis + 1));
    }
};

constexpr index_map identity_map(int rank) {
    index_map map;
    for (int axis = 0; axis < rank; ++axis) map.at[axis].axis = axis;
    return map;
}

template <class Steps>
constexpr bool has_step(const Steps& steps, int chain, step_kind kind) {
    for (; chain != none; chain = steps.items[chain].previous)
        if (steps.items[chain].kind == kind) return true;
    return false;
}

template <class Steps>
constexpr bool is_scattered(const Steps& steps, int chain) {
    return has_step(steps, chain, step_kind::lookup) || has_step(steps, chain, step_kind::divide);
}

class map_composer {
public:
    constexpr map_composer(list<index_step>* steps, size_algebra sizes) : steps_(steps), sizes_(sizes) {}

    constexpr void push_affine(coordinate& c, index scale, index offset) {
        if (c.is_fixed() && is_small(c.offset) && is_small(scale) && is_small(offset)) {
            c.offset = c.offset * scale + offset;
            return;
        }
        if (scale == 1 && (offset == 0 || (c.chain == none && ir::is_constant(offset)))) {
            c.offset += offset;
            return;
        }
        if (c.chain != none && (*steps_)[c.chain].kind == step_kind::affine) {
            const index_step inner = (*steps_)[c.chain];
            c.chain = inner.previous;
            push_affine(c, sizes_.multiply(inner.a, scale),
                        sizes_.add(sizes_.multiply(inner.b, scale), offset));
            return;
        }
        push(c, {step_kind::affine, {}, none, scale, offset});
    }

    /// The map of a view's source, given the view's. `table` is the buffer of a `take`'s indices, or none for
    /// a formula.
    constexpr loose_map through(ir::operation view, loose_map m, int table) {
        using enum ir::opcode;
        if (view.code() == transpose) return transposed(view, m);
        const auto axis = static_cast<int>(view.attribute(0));
        if (view.code() == expand_dims) {
            m.remove_axis(axis);
            return m;
        }
        if (view.code() == select) m.insert_axis(axis);
        coordinate& c = m.map.at[axis];
        const index extent = view.source(0).type().extents[axis];
        // A zero stride would not do: the broadcast has to come before an offset or a border. But most
        // borders continue one element with itself, and without the factor their taps can share an operand.
        const auto mode =
            view.code() == shift ? static_cast<ir::border_mode>(view.attribute(2)) : ir::border_mode::valid;
        const bool repeats_one = mode != ir::border_mode::valid && mode != ir::border_mode::constant &&
                                 extent == view.result().type().extents[axis];
        if (has_axis(m.loose, axis) && !repeats_one)
            push_affine(c, sizes_.not_one(view.result().type().extents[axis]), 0);
        m.loose &= ~only_axis(axis);
        if (view.code() == repeat) {
            push(c, {step_kind::divide, {}, none, view.attribute(1)});
        } else if (view.code() == take) {
            const ir::operation indices = view.source(1).defining_op();
            if (c.is_fixed() && indices && indices.code() == constant && c.offset >= 0 &&
                c.offset < indices.attribute_count())
                c.offset =
                    lesser_of(greater_of(indices.attribute(static_cast<int>(c.offset)), 0), INT64_MAX / 2);
            else if (table == none)
                push_formula(c, view.source(1));
            else
                push(c, {step_kind::lookup, {}, none, table});
            push(c, {step_kind::border, ir::border_mode::edge, none, extent});
        } else if (view.code() == windows) {
            push_affine(c, 1, m.map.at[view.source(0).rank()].offset);
            m.remove_axis(view.source(0).rank());
        } else {
            push_affine(c, view.code() == slice ? view.attribute(2) : 1, view.attribute(1));
        }
        if (mode != ir::border_mode::valid) push(c, {step_kind::border, mode, none, extent});
        if (mode == ir::border_mode::constant) m.map.has_fill = true, m.map.fill = view.attribute(3);
        return m;
    }

private:
    constexpr void push(coordinate& c, index_step step) {
        if (c.is_fixed() && step.kind == step_kind::border && step.mode != ir::border_mode::constant &&
            step.a > 0 && is_small(step.a) && is_small(c.offset))
            return static_cast<void>(c.offset = apply_border(step.mode, c.offset, step.a));
        if (c.is_fixed() && c.offset >= 0 && step.a > 0) {
            if (step.kind == step_kind::border && c.offset < step.a) return;
            if (step.kind == step_kind::divide) return static_cast<void>(c.offset /= step.a);
        }
        step.previous = c.chain;
        c.chain = known_.intern(*steps_, step);
    }

    constexpr void push_formula(coordinate& c, ir::value indices) {
        using enum ir::opcode;
        const std::optional<formula_step> step = last_step_of(indices.defining_op());
        if (!step) return;
        push_formula(c, step->inner);
        if (step->op == floor_divide)
            push(c, {step_kind::divide, {}, none, step->number});
        else if (step->op == multiply)
            push_affine(c, step->number, 0);
        else
            push_affine(c, 1, step->op == add ? step->number : sizes_.subtract(0, step->number));
    }

    static constexpr loose_map transposed(ir::operation view, const loose_map& m) {
        loose_map source = m;
        source.loose = 0;
        for (int axis = 0; axis < view.attribute_count(); ++axis) {
            const auto from = static_cast<int>(view.attribute(axis));
            source.map.at[from] = m.map.at[axis];
            if (has_axis(m.loose, axis)) source.loose |= only_axis(from);
        }
        return source;
    }

    list<index_step>* steps_;
    list_index known_;
    size_algebra sizes_;
};

}  // namespace kiln::KILN_DETAIL
