// Turns a stage's demands into its operands and its straight-line code.
#pragma once

#include "kiln/cpu/lower/assign_slots.hpp"
#include "kiln/cpu/lower/bound_quotients.hpp"
#include "kiln/cpu/lower/round_in_integers.hpp"
#include "kiln/cpu/lower/unroll_rows.hpp"
#include "kiln/ir/builder.hpp"
#include "kiln/schedule/draft.hpp"
#include "kiln/schedule/pack_pixels.hpp"

namespace kiln::KILN_DETAIL {

class body_former {
public:
    constexpr body_former(ir_store& store, program& p, draft& d, const target& t)
        : store_(store), program_(p), draft_(d), target_(t), instruction_of_(d.demands.size(), none) {}

    /// Goes on appending the drafted stages to the program, in their order, and then their twins. Returns
    /// whether all are there.
    constexpr bool resume(budget& work) {
        const int stages = draft_.order.size();
        int& next = draft_.at.cursor;
        for (next = next == none ? 0 : next;; ++next) {
            if (!code_.empty()) {
                if (!work.take(100 * code_.size())) return false;
                const int before = program_.instructions.size();
                add_bodies(program_.stages.back());
                work.charge(unrolled_ * 60 + (program_.instructions.size() - before) * 10);
                code_.clear();
            }
            if (next == 2 * stages) return true;
            const draft_stage& s = draft_.stages[draft_.order[next % stages]];
            if (next >= stages && !needs_twin(program_.stages[next - stages])) continue;
            if (!work.take(500 + 100 * s.demands)) return false;
            if (next < stages)
                form(s, s.header);
            else
                form_for_pixels(s, next - stages);
            work.charge((200 + 2 * loads_.size()) * loads_.size());
        }
    }

private:
    /// Whether it is a stencil whose last extent is known only at run time, with no taps along that axis.
    constexpr bool needs_twin(const stage& s) const {
        if (!s.is_stencil || s.has_pixels || s.channel_axis != none || s.row_axis == none ||
            ir::is_constant(s.loop.extents[s.column_axis]))
            return false;
        for (int k = 0; k < s.loads; ++k)
            if (program_.operand(s, k).column_span > 0) return false;
        return true;
    }

    constexpr void form_for_pixels(const draft_stage& s, int formed) {
        stage twin = s.header;
        const stencil_axes axes(with_extent(twin.loop, twin.column_axis, most_channels));
        twin.row_axis = axes.row, twin.column_axis = axes.column, twin.channel_axis = axes.channel;
        program_.stages[formed].for_pixels = program_.stages.size();
        form(s, twin);
    }

    /// Leaves in `code_` what is still to become the stage's bodies.
    constexpr void form(const draft_stage& drafted, const stage& header) {
        stage_ = header;
        for (int i = 0; i < visited_.count; ++i) instruction_of_.items[visited_.items[i]] = none;
        visited_.clear();
        loads_.clear();
        for (int i = drafted.first_store; i != none; i = draft_.stores[i].next)
            if (draft_.stores[i].demand != none) linearise(draft_.stores[i].demand);
        stage_.first_operand = program_.operands.size();
        stage_.loads = loads_.size();
        finish_loads();
        // A copy and a sum of products have loops of their own, which take any strides.
        stage_.sums_products =
            stage_.kind == stage_kind::reduce && stage_.reduction == ir::opcode::sum && code_.size() == 3 &&
            stage_.loads == 2 && code_.items[2].kind == instruction_kind::compute &&
            code_.items[2].code == ir::opcode::multiply && code_.items[1].kind != instruction_kind::look_up;
        if (code_.size() > 1 && !stage_.sums_products) pack_pixels(program_, stage_, code_);
        mark_row_scalars();
        // Stores come last, so that a stage may write over what it reads.
        for (int i = drafted.first_store; i != none; i = draft_.stores[i].next) {
            const draft_store& s = draft_.stores[i];
            const element e = program_.buffers[s.operand.buffer].type.element;
            if (s.channel == 0) program_.operands.push_back(s.operand), ++stage_.stores;
            if (s.demand != none)
                code_.push_back({.kind = instruction_kind::store,
                                 .type = e,
                                 .source_type = e,
                                 .sources = {instruction_of_.items[s.demand], none, none},
                                 .operand = stage_.operands() - 1,
                                 .number = s.channel});
        }
        for (int k = 0; k < stage_.operands(); ++k)
            mark_prefetch(program_.operands[stage_.first_operand + k]);
        stage_.is_copy = code_.size() == 2 && stage_.loads == 1;

        stage_.is_product =
            stage_.sums_products && is_matrix_product(axes_covered(loads_.items[0].operand),
                                                      axes_covered(loads_.items[1].operand), stage_.reduced);
        if (stage_.is_copy || stage_.kind == stage_kind::count) code_.clear();
        program_.stages.push_back(stage_);
    }

    /// A load, with the furthest taps that have joined it. `operand.at` holds the nearest.
    struct load {
        stage_operand operand;
        bool has_fill = false;
        index last_row = 0, last_column = 0;
        std::uint64_t family = 0;  // Loads that differ in this cannot be taps of one operand.
        std::uint64_t shift = 0;   // Loads that agree in this do not trail each other.
    };

    /// The row and the column at which an instruction loads.
    struct tap {
        int instruction;
        index row, column;
    };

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
        if (d.buffer != none) {
            add_load(d, next);
            return code_.push_back(next);
        }
        const operation_record& op = store_.operations.items[store_.values.items[d.value].op];
        if (op.code == ir::opcode::constant) {
            next.kind = instruction_kind::constant;
            next.number =
                static_cast<word>(bytes_in_memory(next.type, store_.attributes.items[op.first_attribute]));
            return code_.push_back(next);
        }
        if (!ir::is_pointwise(op.code)) return instruction_of_.items[d.sources[0]];
        next.code = op.code;
        if (op.code == ir::opcode::exp) next.number = is_less_its_maximum(source_of(op, 0)) ? 1 : 0;
        for (int i = 0; i < 3 && d.sources[i] != none; ++i) {
            next.sources[i] = instruction_of_.items[d.sources[i]];
            next.source_type = code_.items[next.sources[i]].type;
        }
        return code_.push_back(next);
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
        return maximum != nullptr && source_of(*maximum, 0) == x &&
               store_.type_of(top).rank == store_.type_of(x).rank;
    }

    constexpr int add_lookup(const demand& d, instruction next) {
        load table{{.buffer = d.buffer, .is_uniform = true, .is_table = true}};
        if (program_.buffers[d.buffer].type.rank == 2)
            table.operand.at[1] = draft_.maps[d.map].at[store_.type_of(d.value).rank - 1];
        next.kind = instruction_kind::look_up;
        next.sources[0] = instruction_of_.items[d.sources[0]];
        next.source_type = code_.items[next.sources[0]].type;
        next.operand = 0;
        while (next.operand < loads_.count &&
               !(loads_.items[next.operand].operand.is_table &&
                 loads_.items[next.operand].operand.buffer == d.buffer &&
                 loads_.items[next.operand].operand.at[1] == table.operand.at[1]))
            ++next.operand;
        if (next.operand == loads_.count) loads_.push_back(table);
        return code_.push_back(next);
    }

    constexpr void add_load(const demand& d, instruction& next) {
        const index_map& map = draft_.maps[d.map];
        const ir::type& t = program_.buffers[d.buffer].type;
        load added{{.buffer = d.buffer, .fill = bytes_in_memory(t.element, map.fill), .is_uniform = true},
                   map.has_fill};
        index row = 0;
        index column = 0;
        for (int axis = 0; axis < t.rank; ++axis) {
            const coordinate& c = added.operand.at[axis] = map.at[axis];
            if (c.axis == none) continue;
            added.operand.is_uniform = false;
            if (is_scattered(program_.steps, c.chain)) added.operand.scattered |= only_axis(c.axis);
            if (c.axis == stage_.row_axis) added.last_row = row = c.offset;
            if (c.axis == stage_.column_axis) added.last_column = column = c.offset;
        }
        next.kind = added.operand.is_uniform ? instruction_kind::uniform : instruction_kind::load;
        added.family = family_of(added.operand, t.rank);
        next.operand = 0;
        while (next.operand < loads_.count && (loads_.items[next.operand].family != added.family ||
                                               !absorb(loads_.items[next.operand], added, t)))
            ++next.operand;
        if (next.operand == loads_.size()) loads_.push_back(added);
        if (next.kind == instruction_kind::load) taps_.push_back({code_.count, row, column});
    }

    constexpr std::uint64_t family_of(const stage_operand& o, int rank) const {
        std::uint64_t hash = o.buffer;
        for (int axis = 0; axis < rank; ++axis) {
            const coordinate& c = o.at[axis];
            int chain = c.chain;
            while (chain != none && program_.steps[chain].kind == step_kind::border)
                chain = program_.steps[chain].previous;
            hash = mix(mix(hash, chain),
                       c.axis == stage_.row_axis || c.axis == stage_.column_axis ? 0 : c.offset);
        }
        return hash;
    }

    /// Whether `bordered` is `plain` with a border at the buffer's own ends, which no plain read reaches.
    constexpr bool adds_idle_border(const coordinate& bordered, const coordinate& plain, index extent) const {
        if (bordered.chain == none || plain.axis == none) return false;
        const index_step& last = program_.steps[bordered.chain];
        return last.kind == step_kind::border && last.previous == plain.chain && last.a == extent &&
               (last.mode != ir::border_mode::constant || stage_.loop.extents[plain.axis] == extent);
    }

    /// Makes `added` a tap of `known`, if the two differ only by short steps along the rows and columns.
    constexpr bool absorb(load& known, const load& added, const ir::type& t) const {
        if (known.operand.buffer != added.operand.buffer || known.operand.is_table) return false;
        if (known.has_fill && added.has_fill && known.operand.fill != added.operand.fill) return false;
        load joint = known;
        if (added.has_fill) joint.has_fill = true, joint.operand.fill = added.operand.fill;
        for (int axis = 0; axis < t.rank; ++axis) {
            coordinate& c = joint.operand.at[axis];
            const coordinate& other = added.operand.at[axis];
            if (c.axis != other.axis) return false;
            if (adds_idle_border(other, c, t.extents[axis]))
                c.chain = other.chain;
            else if (c.chain != other.chain && !adds_idle_border(c, other, t.extents[axis]))
                return false;
            if (c.offset == other.offset) continue;
            const bool is_row = c.axis == stage_.row_axis;
            if (stage_.kind != stage_kind::map || c.axis == none || (!is_row && c.axis != stage_.column_axis))
                return false;
            index& last = is_row ? joint.last_row : joint.last_column;
            last = greater_of(last, other.offset);
            c.offset = lesser_of(c.offset, other.offset);
            if (last - c.offset > (is_row ? row_reach : column_reach)) return false;
        }
        known = joint;
        return true;
    }

    /// Counts each tap from its operand's first.
    constexpr void finish_loads() {
        for (load& l : loads_) {
            l.shift = shift_of(l.operand);
            for (const coordinate& c : l.operand.at) {
                if (c.axis == none) continue;
                if (c.axis == stage_.row_axis) l.operand.row_span = static_cast<int>(l.last_row - c.offset);
                if (c.axis == stage_.column_axis)
                    l.operand.column_span = static_cast<int>(l.last_column - c.offset);
            }
            stage_.is_stencil = stage_.is_stencil || l.operand.row_span > 0 || l.operand.column_span > 0;
            program_.operands.push_back(l.operand);
        }
        for (const tap& t : taps_) {
            instruction& i = code_.items[t.instruction];
            const load& l = loads_.items[i.operand];
            i.row = static_cast<int>(t.row - l.last_row) + l.operand.row_span;
            i.column = static_cast<int>(t.column - l.last_column) + l.operand.column_span;

            if (i.column == 1) program_.operands[stage_.first_operand + i.operand].has_close_taps = true;
        }
        taps_.clear();
    }

    constexpr void mark_row_scalars() {
        const int last = stage_.channel_axis == none ? stage_.column_axis : stage_.channel_axis;
        if (stage_.is_stencil || last == none) return;
        // Gathered pixels and a few channels do not become the columns.
        if (const index n = stage_.loop.extents[last]; ir::is_constant(n) && n <= most_channels) return;
        for (int k = 0; k < stage_.loads; ++k)
            if (program_.operand(stage_, k).scattered != 0 && !ir::is_constant(stage_.loop.extents[last]) &&
                !has_axis(program_.operand(stage_, k).scattered, last) && stage_.loop.rank > 2)
                return;
        for (int k = 0; k < stage_.loads; ++k) {
            stage_operand& o = program_.operands[stage_.first_operand + k];
            o.is_row_scalar = !o.is_uniform && o.pixel.channels == 1 && !has_axis(axes_covered(o), last);
        }
    }

    constexpr void mark_prefetch(stage_operand& o) const {
        const buffer_kind kind = program_.buffers[program_.base_of(o.buffer)].kind;
        const axis_set covered = axes_covered(o);
        o.is_prefetched = kind != buffer_kind::tile && kind != buffer_kind::table && covered != 0 &&
                          (long_axes(stage_.loop) & ~covered) == 0;
        const std::uint64_t shift = shift_of(o);
        for (int k = 0; k < loads_.count && o.is_prefetched; ++k)
            o.is_prefetched = loads_.items[k].operand.buffer != o.buffer || loads_.items[k].shift == shift ||
                              !trails(o, loads_.items[k].operand);
    }

    static constexpr std::uint64_t shift_of(const stage_operand& o) {
        std::uint64_t hash = 0;
        for (int axis = 0; axis < max_rank; ++axis) hash = hash * hash_factor + o.at[axis].offset;
        return hash;
    }

    /// Whether `o` reads what `leader` has read shortly before.
    static constexpr bool trails(const stage_operand& o, const stage_operand& leader) {
        for (int axis = 0; axis < max_rank; ++axis) {
            if (o.at[axis].axis != leader.at[axis].axis) return false;
            const index lag = leader.at[axis].offset - o.at[axis].offset;
            if (lag != 0 && !has_axis(o.pixel.axes(), axis)) return lag > 0 && lag <= row_reach;
        }
        return false;
    }

    static constexpr int vector_work(const list<instruction>& code) {
        int work = 0;
        for (int i = 0; i < code.count; ++i) work += vector_cost(code.items[i]);
        return work;
    }

    constexpr void add_bodies(stage& s) {
        bound_quotients(program_, s, code_);
        const bool is_narrowed = round_in_integers(code_) || narrow_integers(code_);
        const list<instruction> single = unroll_rows(code_, 1);
        int span = 0;
        for (int k = 0; k < single.count; ++k) {
            const instruction& i = single.items[k];
            if (i.kind >= instruction_kind::load && bytes_of(i.type) > s.mask_bytes)
                s.mask_bytes = bytes_of(i.type);
            if (i.row > span) span = i.row;
        }
        const int work = vector_work(single);
        int rows = span > 0 ? rows_per_step(target_, single.size(), span) : 1;
        list<instruction> unrolled;
        if (rows > 1) unrolled = unroll_rows(single, rows);
        unrolled_ = rows > 1 ? rows * single.size() : 0;
        if (rows > 1 && !is_worth_unrolling(work, vector_work(unrolled), rows)) rows = 1;
        s.wide = s.narrow = assign_slots(single, program_.instructions);
        if (rows > 1) s.wide = assign_slots(unrolled, program_.instructions);
        s.narrow.lanes = target_.vector_bytes / s.mask_bytes;
        s.wide.lanes = s.narrow.lanes * vectors_per_step(target_, work, rows > 1, s.has_pixels);
        // The 16-bit values fill a register only if the others take two.
        if (is_narrowed && s.mask_bytes == 4 && s.wide.lanes == s.narrow.lanes) s.wide.lanes *= 2;
        s.wide.rows = rows;
    }

    ir_store& store_;
    program& program_;
    draft& draft_;
    target target_;
    list<int> instruction_of_, visited_;
    stage stage_;
    list<instruction>& code_ = draft_.code;
    int unrolled_ = 0;  // instructions, for the last bodies
    list<load> loads_;
    list<tap> taps_;
};

}  // namespace kiln::KILN_DETAIL
