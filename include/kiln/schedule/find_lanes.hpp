// A loop's state can stay in registers if no element of it meets another along the long axes. Those axes are
// then the lanes, and the short, constant ones are unrolled.
#pragma once

#include "kiln/passes/tidy_loops.hpp"
#include "kiln/schedule/lookup.hpp"

namespace kiln::KILN_DETAIL {

/// The axis of a stage's loop that each axis of a value runs along.
struct lane_map {
    std::uint64_t bits = 0;  // a hexadecimal digit for each, which is 0 for one that is unrolled

    constexpr int operator[](int axis) const { return static_cast<int>(bits >> 4 * axis & 15) - 1; }
    constexpr void set(int axis, int lane) {
        bits = (bits & ~(std::uint64_t{15} << 4 * axis)) | static_cast<std::uint64_t>(lane + 1) << 4 * axis;
    }
    constexpr lane_map with_axis(int axis) const {
        return {below(axis) | bits >> 4 * axis << 4 * (axis + 1)};
    }
    constexpr lane_map without_axis(int axis) const {
        return {below(axis) | bits >> 4 * (axis + 1) << 4 * axis};
    }

private:
    constexpr std::uint64_t below(int axis) const { return bits & ((std::uint64_t{1} << 4 * axis) - 1); }
};

/// Follows some of a loop's results back through its step.
class lane_finder {
public:
    /// Constant extents up to `longest_unrolled` are unrolled.
    constexpr lane_finder(ir::operation end, const list<bool>& changes, index longest_unrolled)
        : end_(end),
          changes_(changes),
          longest_(longest_unrolled),
          maps_(changes.count),
          is_reached_(changes.count),
          is_free_(changes.count) {
        const ir_store& store = store_of(end);
        for (int op = start_of_loop(end).id(); op != end.id(); op = store.operations.items[op].next) {
            const operation_record& r = store.operations.items[op];
            if (r.results == 0) continue;
            bool is_free = r.code <= ir::opcode::broadcast || r.code == ir::opcode::loop_item ||
                           r.code == ir::opcode::loop_index;
            for (int i = 0; i < r.operands; ++i) {
                const int source = store.operands.items[r.first_operand + i].source;
                is_free = is_free && (is_free_.items[source] || !changes.items[source]);
            }
            is_free_.items[r.first_result] = is_free;
        }
    }

    static constexpr bool is_unrolled(index extent, index longest) {
        return extent >= 1 && extent <= longest;
    }

    /// The axes of a `t` that are lanes.
    static constexpr ir::type batch_of(ir::type t, index longest) {
        for (int axis = t.rank - 1; axis >= 0; --axis)
            if (is_unrolled(t.extents[axis], longest)) t = detail::without_axis(t, axis);
        return t;
    }

    /// The map of a value that the stage stores, whose batch is the stage's.
    constexpr lane_map own_map(const ir::type& t) const {
        lane_map map;
        for (int axis = 0, lane = 0; axis < t.rank; ++axis)
            if (!is_unrolled(t.extents[axis], longest_)) map.set(axis, lane++);
        return map;
    }

    constexpr void add_result(ir::value v) { reach(v, own_map(v.type())); }

    /// Returns whether the step can run so.
    constexpr bool follow() {
        list<bool> is_done(changes_.count);
        const ir_store& store = store_of(end_);
        const int start = start_of_loop(end_).id();
        // A state leads to its next value, which lies later.
        for (bool goes_round = true; goes_round && suits_;) {
            goes_round = false;
            for (int op = store.operations.items[end_.id()].previous; op != start && suits_;
                 op = store.operations.items[op].previous) {
                const operation_record& r = store.operations.items[op];
                if (r.results == 0 || !is_reached_.items[r.first_result] || is_done.items[r.first_result])
                    continue;
                is_done.items[r.first_result] = true;
                goes_round = goes_round || r.code == ir::opcode::loop_state;
                visit({&store_of(end_), op}, maps_.items[r.first_result]);
            }
        }
        return suits_ && carried_ <= most_loop_states && instructions_ <= most_loop_instructions;
    }

    constexpr bool is_reached(ir::value v) const { return is_reached_[v.id()]; }
    constexpr lane_map map_of(ir::value v) const { return maps_[v.id()]; }

    static constexpr index unrolled_elements(const ir::type& t, lane_map map) {
        index count = 1;
        for (int axis = 0; axis < t.rank; ++axis)
            if (map[axis] == none) count *= t.extents[axis];
        return count;
    }

private:
    constexpr void reach(ir::value v, lane_map map) {
        if (!changes_[v.id()] || is_free_[v.id()]) return;
        const ir::type& t = store_of(v).type_of(v.id());
        for (int axis = 0; axis < t.rank; ++axis) {
            if (t.extents[axis] == 1) map.set(axis, none);
            suits_ = suits_ && (map[axis] == none) == is_unrolled(t.extents[axis], longest_);
        }
        suits_ = suits_ && (!is_reached_[v.id()] || maps_[v.id()].bits == map.bits);
        is_reached_[v.id()] = true, maps_[v.id()] = map;
    }

    constexpr void reach_broadcast(ir::value source, ir::value user, lane_map map) {
        reach(source, {map.bits >> 4 * (user.rank() - source.rank())});
    }

    constexpr void visit(ir::operation op, lane_map map) {
        using enum ir::opcode;
        const ir::opcode code = op.code();
        const ir::value v = op.result();
        const index copies = unrolled_elements(store_of(v).type_of(v.id()), map);
        if (ir::is_pointwise(code) || code == broadcast) {
            instructions_ += copies;
            for (int i = 0; i < op.operand_count(); ++i) reach_broadcast(op.source(i), v, map);
        } else if (code == loop_state) {
            carried_ += copies;
            for (int i = 2; i < end_.operand_count(); i += 2)
                if (end_.source(i) == v) reach(end_.source(i + 1), map);
            reach_broadcast(end_.source(1), v, map);
        } else if (const table_lookup found = lookup_of(op); found.table) {
            instructions_ += copies;
            suits_ = suits_ && !changes_[found.table.id()] &&
                     (!found.keeps_columns() || map[v.rank() - 1] == none);
            reach(found.indices, map);
        } else if (ir::is_reduction(code)) {
            visit_reduction(op, map);
        } else {
            visit_view(op, map);
        }
    }

    constexpr void visit_reduction(ir::operation op, lane_map map) {
        const ir::value terms = op.source(0);
        for (int axis = 0; axis < terms.rank() && op.result().rank() < terms.rank(); ++axis)
            if (has_axis(static_cast<axis_set>(op.attribute(0)), axis)) map = map.with_axis(axis);
        suits_ = suits_ && op.operand_count() == 1;
        for (int axis = 0; axis < terms.rank(); ++axis)
            if (has_axis(static_cast<axis_set>(op.attribute(0)), axis))
                suits_ = suits_ && is_unrolled(terms.type().extents[axis], longest_unrolled_state);
        reach(terms, map);
        if (suits_) instructions_ += unrolled_elements(terms.type(), map);
    }

    constexpr void visit_view(ir::operation op, lane_map map) {
        using enum ir::opcode;
        const ir::opcode code = op.code();
        suits_ = suits_ && ((code >= transpose && code <= expand_dims) || code == concat);
        if (!suits_) return;
        const auto axis = static_cast<int>(op.attribute(0));
        if (code == expand_dims) return reach(op.source(0), map.without_axis(axis));
        if (code == transpose) {
            lane_map from;
            for (int i = 0; i < op.attribute_count(); ++i)
                from.set(static_cast<int>(op.attribute(i)), map[i]);
            return reach(op.source(0), from);
        }
        if (code == select) map = map.with_axis(axis);
        suits_ = map[axis] == none && (code == concat || ir::is_constant(op.attribute(1)));
        for (int i = 0; i < op.operand_count(); ++i) {
            suits_ = suits_ && ir::is_constant(op.source(i).type().extents[axis]);
            reach(op.source(i), map);
        }
    }

    ir::operation end_;
    const list<bool>& changes_;
    index longest_;
    list<lane_map> maps_;
    list<bool> is_reached_;
    list<bool> is_free_;  // It needs no state, so any of its elements can be computed in any lane.
    bool suits_ = true;
    index carried_ = 0, instructions_ = 0;
};

}  // namespace kiln::KILN_DETAIL
