// Turns a stage's demands into its operands and its straight-line code.
#pragma once

#include "kiln/ir/builder.hpp"
#include "kiln/schedule/carry_totals.hpp"
#include "kiln/schedule/join_loads.hpp"
#include "kiln/schedule/pack_pixels.hpp"

namespace kiln::KILN_DETAIL {

class body_former : load_joiner {
public:
    constexpr body_former(ir_store& store, program& p, draft& d)
        : load_joiner(store, p, d), instruction_of_(d.demands.size(), none) {}

    /// Goes on appending the drafted stages to the program, in their order, and then their twins. Returns
    /// whether all are there.
    constexpr bool resume(budget& work) {
        const int stages = draft_.order.size();
        int& next = draft_.at.cursor;
        for (next = next == none ? 0 : next;; ++next) {
            if (next == 2 * stages) return true;
            const draft_stage& s = draft_.stages[draft_.order[next % stages]];
            if (next >= stages && !needs_twin(program_.stages[next - stages])) continue;
            if (!work.take(1000 + 130 * s.demands)) return false;
            if (next < stages)
                form(s, s.header);
            else
                form_for_pixels(s, next - stages);
            work.charge((200 + 2 * loads_.size()) * loads_.size());
        }
    }

private:
    /// Whether it is a stencil, or pads an image, and its last extent is known only at run time, with no taps
    /// or border along that axis.
    constexpr bool needs_twin(const stage& s) const {
        bool pads_image = false;
        for (int k = 0; k < s.loads && count_axes(long_axes(s.loop)) > 2; ++k) {
            const stage_operand& o = program_.operand(s, k);
            if (!s.is_stencil && has_only_borders_along(s, o, s.column_axis)) return false;
            pads_image = pads_image || has_only_borders_along(s, o, s.row_axis);
        }
        if ((!s.is_stencil && !pads_image) || s.has_pixels || s.channel_axis != none || s.row_axis == none ||
            ir::is_constant(s.loop.extents[s.column_axis]))
            return false;
        for (int k = 0; k < s.loads; ++k)
            if (const stage_operand& o = program_.operand(s, k);
                o.column_span > 0 || o.has_moving_table() ||
                program_.buffers[o.buffer].kind == buffer_kind::positions)
                return false;
        return true;
    }

    constexpr void form_for_pixels(const draft_stage& s, int formed) {
        stage twin = s.header;
        const stencil_axes axes(with_extent(twin.loop, twin.column_axis, most_channels));
        twin.row_axis = axes.row, twin.column_axis = axes.column, twin.channel_axis = axes.channel;
        program_.stages[formed].for_pixels = program_.stages.size();
        form(s, twin);
    }

    constexpr void form(const draft_stage& drafted, const stage& header) {
        if (header.kind == stage_kind::routine) return form_routine(drafted);
        stage_ = header;
        linearise_all(drafted);
        if (const int rows = outer_axis_of_taps(); rows != none)
            stage_.row_axis = rows, linearise_all(drafted);
        stage_.first_operand = program_.operands.size();
        stage_.loads = loads_.size();
        finish_loads();
        // A factor that is a constant, or only seems to move along an axis, leaves an ordinary sum.
        stage_.is_product = stage_.is_product && stage_.loads == 2 && !reads_positions() &&
                            is_matrix_product(axes_covered(loads_[0].operand),
                                              axes_covered(loads_[1].operand), stage_.reduced);
        stage_.is_copy =
            stage_.kind == stage_kind::map && code_.size() == 1 &&
            code_[0].type ==
                program_.buffers[draft_.stores[drafted.first_store].operand.buffer].type.element &&
            stage_.loads == 1 && !reads_positions() && draft_.stores[drafted.first_store].next == none;
        // A copy and a product take any strides.
        if (!stage_.is_copy && !stage_.is_product && stage_.kind != stage_kind::scan)
            pack_pixels(program_, stage_, code_);
        // Stores come last, so that a stage may write over what it reads.
        add_stores(drafted);
        if (stage_.stores > 0) pack_stores(program_, stage_, code_);
        for (int i = drafted.first_store; i != none; i = draft_.stores[i].next) {
            if (draft_.stores[i].role == store_role::totalled) add_total(draft_.stores[i]);
            if (draft_.stores[i].role > store_role::input) add_recurrent(draft_.stores[i]);
        }
        for (int k = 0; k < stage_.loads + stage_.stores; ++k)
            mark_prefetch(program_.operands[stage_.first_operand + k]);
        stage_.first_instruction = program_.instructions.size(), stage_.instructions = code_.size();
        for (int i = 0; i < code_.count; ++i) program_.instructions.push_back(code_.items[i]);
        program_.stages.push_back(stage_);
    }

    constexpr void linearise_all(const draft_stage& drafted) {
        for (int i = 0; i < visited_.count; ++i) instruction_of_.items[visited_.items[i]] = none;
        visited_.clear(), forget_loads(), code_.clear();
        stage_.first_carried = program_.carried.size(), stage_.carried = 0;
        for (int i = drafted.first_store; i != none && stage_.is_recurrence; i = draft_.stores[i].next)
            if (draft_.stores[i].role == store_role::carried) add_carried(draft_.stores[i].state);
        for (int i = drafted.first_store; i != none; i = draft_.stores[i].next)
            for (const int root :
                 {draft_.stores[i].demand, draft_.stores[i].position, draft_.stores[i].start})
                if (root != none) linearise(root);
    }

    constexpr void form_routine(const draft_stage& drafted) {
        stage s = drafted.header;
        s.first_operand = program_.operands.size(), s.stores = 1;
        for (int i = drafted.first_store; i != none; i = draft_.stores[i].next) {
            stage_operand o = draft_.stores[i].operand;
            if (draft_.stores[i].role == store_role::input) {
                const demand& d = draft_.demands[draft_.stores[i].demand];
                o.buffer = d.buffer, ++s.loads;
                for (int axis = 0; axis < max_rank; ++axis) o.at[axis] = draft_.maps[d.map].at[axis];
            }
            program_.operands.push_back(o);
        }
        program_.stages.push_back(s);
    }

    constexpr void add_stores(const draft_stage& drafted) {
        list<int> stored;
        total_carrier carrier(program_, stage_, code_);
        for (int i = drafted.first_store; i != none; i = draft_.stores[i].next) {
            const draft_store& s = draft_.stores[i];
            if (s.role != store_role::stored) continue;
            const int term = instruction_of_.items[s.demand];
            const bool is_running_sum = stage_.kind == stage_kind::scan && !stage_.is_recurrence;
            stored.push_back(is_running_sum
                                 ? carrier.scan(term)
                                 : carrier.converted(term, program_.buffers[s.operand.buffer].type.element));
        }
        for (int i = drafted.first_store, next = 0; i != none; i = draft_.stores[i].next)
            if (draft_.stores[i].role == store_role::stored) add_store(draft_.stores[i], stored[next++]);
    }

    constexpr void add_store(const draft_store& s, int stored) {
        const element e = code_[stored].type;
        if (s.channel == 0) program_.operands.push_back(s.operand), ++stage_.stores;
        code_.push_back({.kind = instruction_kind::store,
                         .type = e,
                         .source_type = e,
                         .sources = {stored, none, none},
                         .operand = stage_.operands() - 1,
                         .channel = s.channel});
    }

    constexpr void add_total(const draft_store& s) {
        const ir::operation reduction(&store_, s.total);
        const int term = instruction_of_.items[s.demand], operand = stage_.operands();
        program_.operands.push_back(s.operand), ++stage_.totals;
        total_carrier carrier(program_, stage_, code_);
        const ir::value terms = reduction.source(0);
        if (s.position != none) {
            const integer_range range = draft_.facts[terms.id()].range;
            const bool is_narrow = terms.element() == element::i32 && range.fits_16_bits();
            return carrier.rank(reduction.code(),
                                is_narrow ? carrier.converted(term, range.narrowest()) : term,
                                instruction_of_.items[s.position], operand);
        }
        carrier.reduce(reduction.code(), term, operand,
                       terms.has_one_use() && store_.made_by(terms.id(), ir::opcode::multiply) != nullptr);
    }

    constexpr void add_carried(int state) {
        const ir::type& t = store_.type_of(draft_.demands[state].value);
        const axis_set axes = long_axes(t);
        const bool starts_row =
            axes == 0 || draft_.maps[draft_.demands[state].map].at[last_axis(axes)].offset == 0;
        instruction_of_[state] =
            total_carrier(program_, stage_, code_).start({.type = t.element, .starts_row = starts_row});
        visited_.push_back(state);
    }

    constexpr void add_recurrent(const draft_store& s) {
        total_carrier carrier(program_, stage_, code_);
        if (s.role == store_role::condition) return carrier.go_on(instruction_of_[s.demand]);
        const int state = instruction_of_[s.state];
        carrier.carry(state, instruction_of_[s.start], instruction_kind::start);
        carrier.carry(state, instruction_of_[s.demand]);
        if (s.operand.buffer == none) return;
        program_.carried[stage_.first_carried + code_[state].operand].operand = stage_.operands();
        program_.operands.push_back(s.operand), ++stage_.totals;
    }

    /// Depth first, which keeps few values live. A loop, since constant evaluation limits recursion.
    constexpr void linearise(int root) {
        list<int> pending{root};
        while (pending.count > 0) {
            const int waiting = pending.count, id = pending.items[waiting - 1];
            const demand& d = draft_.demands.items[id];
            for (int i = 2; i >= 0; --i)
                if (d.sources[i] != none && instruction_of_.items[d.sources[i]] == none)
                    pending.push_back(d.sources[i]);
            if (pending.count > waiting) continue;
            --pending.count;
            if (instruction_of_.items[id] != none) continue;
            instruction_of_.items[id] = add_instruction(d);
            visited_.push_back(id);
        }
    }

    constexpr int add_instruction(const demand& d) {
        instruction next{.type = store_.type_of(d.value).element};
        if (d.buffer != none && d.sources[0] != none) return add_lookup(d, next);
        if (word known = 0; d.buffer != none && reads_known_number(d, next.type, known))
            return code_.push_back({.kind = instruction_kind::constant,
                                    .type = next.type,
                                    .bits = static_cast<word>(bytes_in_memory(next.type, known))});
        if (d.buffer != none) {
            add_load(d, next);
            const element held = program_.buffers[d.buffer].type.element, wanted = next.type;
            next.type = held;
            const int loaded = code_.push_back(next);
            // Positions are i64.
            if (held == wanted) return loaded;
            return code_.push_back({.code = ir::opcode::cast,
                                    .type = wanted,
                                    .source_type = held,
                                    .sources = {loaded, none, none},
                                    .bits = bytes_of(held) == 2 ? range_bits(d.value) : 0});
        }
        const operation_record& op = store_.operations.items[store_.values.items[d.value].op];
        if (op.code == ir::opcode::constant) {
            next.kind = instruction_kind::constant;
            next.bits =
                static_cast<word>(bytes_in_memory(next.type, store_.attributes.items[op.first_attribute]));
            return code_.push_back(next);
        }
        if (!ir::is_pointwise(op.code)) return instruction_of_.items[d.sources[0]];
        next.code = op.code;
        if (op.code == ir::opcode::cast && next.type == element::i32) next.bits = range_bits(d.value);
        if (op.code == ir::opcode::cast && is_integer(next.type) && bytes_of(next.type) == 8 &&
            has_integer_range(store_.type_of(source_of(op, 0)).element))
            next.bits = range_bits(source_of(op, 0));
        if (op.code == ir::opcode::exp) next.is_bounded = is_less_its_maximum(source_of(op, 0));
        for (int i = 0; i < 3 && d.sources[i] != none; ++i) {
            next.sources[i] = instruction_of_.items[d.sources[i]];
            next.source_type = code_.items[next.sources[i]].type;
        }
        return code_.push_back(next);
    }

    /// Whether the demand is for one given position, or lies wholly in a constant border.
    constexpr bool reads_known_number(const demand& d, element e, word& known) const {
        const index_map& map = draft_.maps.items[d.map];
        const buffer& b = program_.buffers.items[d.buffer];
        known = map.at[0].offset;
        if (b.kind == buffer_kind::positions) {
            known = convert(ir::opcode::cast, known, element::i64, e);
            return map.at[0].is_fixed() && map.at[0].offset >= 0 && map.at[0].offset < b.type.extents[0];
        }
        known = map.fill;
        for (int axis = 0; axis < b.type.rank && map.has_fill && b.type.element == e; ++axis) {
            const coordinate& c = map.at[axis];
            if (c.axis != none || c.chain == none) continue;
            const index_step& step = program_.steps[c.chain];
            if (step.previous == none && step.kind == step_kind::border &&
                step.mode == ir::border_mode::constant && ir::is_constant(step.a) &&
                (c.offset < 0 || c.offset >= step.a))
                return true;
        }
        return false;
    }

    /// With 0 in it, which a border may add.
    constexpr word range_bits(int value) const {
        const integer_range known = draft_.facts.items[value].range;
        return range_within(element::i32, hull_of({known.low, known.high}, {0, 1})).packed();
    }

    constexpr int source_of(const operation_record& op, int i) const {
        return store_.operands.items[op.first_operand + i].source;
    }

    /// Whether the value is `x - amax(x, axes, keepdims)`, and so never above 0.
    constexpr bool is_less_its_maximum(int value) const {
        const operation_record* const difference = store_.made_by(value, ir::opcode::subtract);
        if (difference == nullptr) return false;
        const int x = source_of(*difference, 0), top = source_of(*difference, 1);
        const operation_record* const maximum = store_.made_by(top, ir::opcode::amax);
        return maximum != nullptr && maximum->operands == 1 && source_of(*maximum, 0) == x &&
               store_.type_of(top).rank == store_.type_of(x).rank;
    }

    constexpr int add_lookup(const demand& d, instruction next) {
        load table{{.buffer = d.buffer, .is_uniform = true, .is_table = true}};
        const table_lookup found = lookup_of(ir::value(&store_, d.value).defining_op(), true);
        if (found.keeps_columns())
            table.operand.at[1] = draft_.maps[d.map].at[store_.type_of(d.value).rank - 1];
        else if (found.column != none)
            table.operand.at[1].offset = found.column;
        const index channel = table.operand.at[1].offset;
        const int pixel_bytes = bytes_in_word(program_.buffers[d.buffer], table.operand.at[1]);
        if (pixel_bytes > 0) table.operand.at[1] = {};
        next.kind = instruction_kind::look_up;
        next.sources[1] = without_even_terms(code_, instruction_of_.items[d.sources[0]]);
        next.counts_from_end = found.counts_from_end;
        next.sources[0] = instruction_of_.items[d.sources[0]];
        next.source_type = code_.items[next.sources[0]].type;
        next.operand = 0;
        while (next.operand < loads_.count &&
               !(loads_.items[next.operand].operand.is_table &&
                 loads_.items[next.operand].operand.buffer == d.buffer &&
                 loads_.items[next.operand].operand.at[1] == table.operand.at[1]))
            ++next.operand;
        if (next.operand == loads_.count) loads_.push_back(table);
        return pixel_bytes > 0 ? add_channel_of_word(code_, next, pixel_bytes, channel)
                               : code_.push_back(next);
    }

    list<int> instruction_of_, visited_;
};

}  // namespace kiln::KILN_DETAIL
