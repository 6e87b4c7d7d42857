// Adds buffers, demands, stores and stages to a draft.
#pragma once

#include "kiln/schedule/draft.hpp"

namespace kiln::KILN_DETAIL {

class drafter {
protected:
    constexpr drafter(ir_store& store, program& p, draft& d) : store_(store), program_(p), draft_(d) {}

    constexpr int map_id(const index_map& map) { return known_maps_.intern(draft_.maps, map); }

    constexpr int add_buffer(buffer_kind kind, ir::value v, index source = 0) {
        const int id = program_.buffers.size();
        return program_.buffers.push_back(
            {.kind = kind, .type = v.type(), .value = v.id(), .source = source, .home = id});
    }

    /// The buffer of a value that is in memory. It is made on first mention, by a view or by the walk.
    constexpr int buffer_of(ir::value v) {
        if (buffer_of_.items[v.id()] != none) return buffer_of_.items[v.id()];
        if (is_last_of_repeated_state(v))
            return buffer_of_.items[v.id()] = buffer_of(v.defining_op().source(1));
        const value_facts& facts = facts_.items[v.id()];
        if (!facts.is_stored) return buffer_of_.items[v.id()] = add_leaf(v);
        const int id = buffer_of_.items[v.id()] = add_buffer(buffer_kind::whole, v);
        if (v.element() == element::i32 && facts.range.fits_16_bits() && !facts.keeps_type && !facts.is_whole)
            program_.buffers[id].type.element = facts.range.narrowest();
        return id;
    }

    constexpr bool is_last_of_repeated_state(ir::value v) const {
        return store_.made_by(v.id(), ir::opcode::loop_result) != nullptr &&
               !facts_.items[v.defining_op().source(1).id()].is_in_step;
    }

    constexpr int add_leaf(ir::value v) {
        using enum ir::opcode;
        if (v.is_argument()) return v.id();
        const ir::operation op = v.defining_op();
        if (op.code() == size) return add_buffer(buffer_kind::size, v, op.attribute(0));
        if (op.code() == loop_index && !is_in_one_stage(op))
            return add_buffer(buffer_kind::size, v, op.attribute(1));
        if (op.code() == arange || op.code() == loop_index) {
            const int id = add_buffer(buffer_kind::positions, v);
            program_.buffers[id].type = {element::i64,
                                         {op.code() == arange ? v.type().extents[0] : op.attribute(0)}};
            return id;
        }
        if (op.code() == reshape) return add_buffer(buffer_kind::reshaped, v, buffer_of(op.source(0)));
        if (op.code() == windows) {
            const int id = add_buffer(buffer_kind::windows, v, buffer_of(op.source(0)));
            program_.buffers[id].axis = static_cast<int>(op.attribute(0));
            return id;
        }
        const int first = program_.tables.size();
        const int bytes = bytes_of(v.element());
        program_.tables.resize(first + op.attribute_count() * bytes / 8 + 1);
        for (int i = 0; i < op.attribute_count(); ++i)
            program_.tables[first + i * bytes / 8] |= bytes_in_memory(v.element(), op.attribute(i))
                                                      << (i * bytes % 8 * 8);
        return add_buffer(buffer_kind::table, v, first);
    }

    constexpr int find_demand(int value, int stage, int map) {
        int i = first_demand_.items[value];
        while (i != none && (draft_.demands.items[i].map != map || draft_.demands.items[i].stage != stage))
            i = draft_.demands.items[i].next, ++searched_;
        return i;
    }

    constexpr int add_demand(int value, int stage, int map, axis_set loose) {
        if (const int i = find_demand(value, stage, map); i != none)
            return draft_.demands.items[i].loose |= loose, i;
        ++draft_.stages.items[stage].demands;
        return first_demand_.items[value] =
                   draft_.demands.push_back({value, stage, map, loose, first_demand_.items[value]});
    }

    constexpr int add_demand(ir::value v, int stage, loose_map m) {
        if (!m.map.has_fill) {
            const axis_set varying = facts_.items[v.id()].varying;
            for (int axis = 0, rank = v.rank(); axis < rank; ++axis)
                if (!has_axis(varying, axis)) m.map.at[axis] = {};
            m.loose &= varying;
        }
        return add_demand(v.id(), stage, map_id(m.map), m.loose);
    }

    constexpr int append_store(int stage, const draft_store& added) {
        const int id = draft_.stores.push_back(added);
        int* link = &draft_.stages.items[stage].first_store;
        while (*link != none) link = &draft_.stores[*link].next;
        return *link = id;
    }

    constexpr draft_store& add_store(int stage, int demand, int buffer, const index_map& map,
                                     const pixel_layout& pixel = {}, int channel = 0) {
        draft_store added{
            .demand = demand, .operand = {.buffer = buffer, .pixel = pixel}, .channel = channel};
        for (int axis = 0; axis < max_rank; ++axis) added.operand.at[axis] = map.at[axis];
        const int id = append_store(stage, added);
        program_.buffers[buffer].sweep = draft_.stages.items[stage].header.sweep;
        if (pixel.channels > 1) draft_.stages.items[stage].header.unfold_channels();
        return draft_.stores[id];
    }

    /// The pixel that a stage which stores the value, as a `t`, takes at each index.
    constexpr pixel_layout unrolled_pixel(ir::value v, const ir::type& t) const {
        const value_facts& facts = facts_.items[v.id()];
        if (!facts.mixes_channels) return {};
        const pixel_layout pixel = pixel_of(t);
        return facts.picks_channel || is_worth_unrolling_channels(pixel.channels, facts.cost)
                   ? pixel
                   : pixel_layout();
    }

    /// The same for work on pixels that ends as planes, which are then all stored from one pass. A mere copy
    /// does that by itself.
    constexpr pixel_layout unrolled_planes(ir::value v) const {
        const value_facts& facts = facts_.items[v.id()];
        const ir::operation op = v.defining_op();
        const bool is_copy =
            facts.is_stored ? !op || !ir::is_pointwise(op.code()) : facts.is_plain && !facts.is_irregular;
        if (facts.plane_axis == none || is_copy || !has_axis(facts.varying, facts.plane_axis) ||
            pixel_of(v.type()).inner != none)
            return {};
        const pixel_layout planes{static_cast<int>(v.type().extents[facts.plane_axis]), facts.plane_axis};
        return is_worth_unrolling_channels(planes.channels, facts.cost) ? planes : pixel_layout();
    }

    constexpr int add_stage(draft_stage s, const ir::type& loop) {
        const stencil_axes axes(loop);
        s.header.loop = loop;
        s.header.row_axis = axes.row, s.header.column_axis = axes.column,
        s.header.channel_axis = axes.channel;
        return draft_.stages.push_back(s);
    }

    constexpr draft_stage root_stage(const ir::type& domain, int level) {
        draft_stage root;
        root.header.sweep = draft_.add_sweep(domain, level);
        for (int axis = 0; axis < domain.rank; ++axis) root.header.follows[axis] = axis;
        return root;
    }

    ir_store& store_;
    program& program_;
    draft& draft_;
    list<value_facts>& facts_ = draft_.facts;
    list<int>& first_demand_ = draft_.first_demand;
    list<int>& buffer_of_ = draft_.buffer_of;
    list<int>& least_level_ = draft_.least_level;
    list_index known_maps_;
    int searched_ = 0;  // demands, for the present operation
    int nowhere_ = map_id(index_map());
};

}  // namespace kiln::KILN_DETAIL
