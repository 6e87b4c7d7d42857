// Turns a stage's demands into its operands and its straight-line code.
#pragma once

#include "kiln/ir/builder.hpp"
#include "kiln/passes/draft.hpp"
#include "kiln/passes/unroll_rows.hpp"

namespace kiln::KILN_DETAIL {

class body_former {
public:
    constexpr body_former(ir_store& store, program& p, const draft& d, const target& t)
        : store_(store), program_(p), draft_(d), target_(t), instruction_of_(d.demands.size(), none) {}

    /// Appends the drafted stage to the program.
    constexpr void form(int id, int sweep) { form_as(id, sweep, draft_.stages[id].header); }

    /// Appends a twin of a stencil whose last extent is known only at run time, if it has no taps along that
    /// axis.
    constexpr void form_for_pixels(int id, int formed) {
        const stage first = program_.stages[formed];
        if (!first.is_stencil || first.channel_axis != none || first.row_axis == none ||
            ir::is_constant(first.loop.extents[first.column_axis]))
            return;
        for (int k = 0; k < first.loads; ++k)
            if (program_.operand(first, k).column_span > 0) return;
        const stencil_axes axes(with_extent(first.loop, first.column_axis, most_channels));

        stage twin = draft_.stages[id].header;
        twin.row_axis = axes.row, twin.column_axis = axes.column, twin.channel_axis = axes.channel;
        program_.stages[formed].for_pixels = program_.stages.size();
        form_as(id, first.sweep, twin);
    }

private:
    constexpr void form_as(int id, int sweep, const stage& header) {
        stage_ = header;
        stage_.sweep = sweep;
        for (const int formed : visited_) instruction_of_[formed] = none;
        visited_.clear();
        code_.clear();
        loads_.clear();
        for (const draft_store& s : draft_.stores)
            if (s.stage == id && s.demand != none) linearise(s.demand);
        stage_.first_operand = program_.operands.size();
        stage_.loads = loads_.size();
        finish_loads();
        // Stores come last, so that a stage may write over what it reads.
        for (const draft_store& s : draft_.stores) {
            if (s.stage != id) continue;
            const element e = program_.buffers[s.operand.buffer].type.element;
            if (s.demand != none)
                code_.push_back({.kind = instruction_kind::store,
                                 .type = e,
                                 .source_type = e,
                                 .sources = {instruction_of_[s.demand], none, none},
                                 .operand = stage_.operands()});
            program_.operands.push_back(s.operand);
            ++stage_.stores;
        }
        for (int k = 0; k < stage_.operands(); ++k)
            mark_prefetch(program_.operands[stage_.first_operand + k]);
        stage_.is_copy = code_.size() == 2 && stage_.loads == 1;
        stage_.sums_products = stage_.kind == stage_kind::reduce && stage_.reduction == ir::opcode::sum &&
                               code_.size() == 4 && stage_.loads == 2 &&
                               code_[2].code == ir::opcode::multiply;
        stage_.is_product =
            stage_.sums_products && is_matrix_product(axes_covered(loads_[0].operand),
                                                      axes_covered(loads_[1].operand), stage_.reduced);
        if (!stage_.is_copy && stage_.kind != stage_kind::count) add_bodies();
        program_.stages.push_back(stage_);
    }
    /// A load, with the furthest taps that have joined it. `operand.at` holds the nearest.
    struct load {
        stage_operand operand;
        bool has_fill = false;
        index last_row = 0, last_column = 0;
    };

    /// Depth first, which keeps few values live. A loop, since constant evaluation limits recursion.
    constexpr void linearise(int root) {
        list<int> pending{root};
        while (!pending.empty()) {
            const int id = pending.back();
            const demand& d = draft_.demands[id];
            const int waiting = pending.size();
            for (int i = 2; i >= 0; --i)
                if (d.sources[i] != none && instruction_of_[d.sources[i]] == none)
                    pending.push_back(d.sources[i]);
            if (pending.size() > waiting) continue;
            pending.pop_back();
            if (instruction_of_[id] != none) continue;
            instruction_of_[id] = add_instruction(d);
            visited_.push_back(id);
        }
    }

    constexpr int add_instruction(const demand& d) {
        const ir::value v(&store_, d.value);
        instruction next{.type = v.element()};
        if (d.buffer != none) {
            add_load(d, next);
            return code_.push_back(next);
        }
        const ir::operation op = v.defining_op();
        if (op.code() == ir::opcode::constant) {
            next.kind = instruction_kind::constant;
            next.number = static_cast<word>(bytes_in_memory(next.type, op.attribute(0)));
            return code_.push_back(next);
        }
        if (!ir::is_pointwise(op.code())) return instruction_of_[d.sources[0]];
        next.code = op.code();
        for (int i = 0; i < 3 && d.sources[i] != none; ++i) {
            next.sources[i] = instruction_of_[d.sources[i]];
            next.source_type = code_[next.sources[i]].type;
        }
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
        next.operand = 0;
        while (next.operand < loads_.size() && !absorb(loads_[next.operand], added, t)) ++next.operand;
        if (next.operand == loads_.size()) loads_.push_back(added);
        offsets_.resize(2 * code_.size() + 2);
        offsets_[2 * code_.size()] = row, offsets_[2 * code_.size() + 1] = column;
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
        if (known.operand.buffer != added.operand.buffer) return false;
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
            for (const coordinate& c : l.operand.at) {
                if (c.axis == none) continue;
                if (c.axis == stage_.row_axis) l.operand.row_span = static_cast<int>(l.last_row - c.offset);
                if (c.axis == stage_.column_axis)
                    l.operand.column_span = static_cast<int>(l.last_column - c.offset);
            }
            stage_.is_stencil = stage_.is_stencil || l.operand.row_span > 0 || l.operand.column_span > 0;
            program_.operands.push_back(l.operand);
        }
        for (int i = 0; i < code_.size(); ++i) {
            if (code_[i].kind != instruction_kind::load) continue;
            const load& l = loads_[code_[i].operand];
            code_[i].row = static_cast<int>(offsets_[2 * i] - l.last_row) + l.operand.row_span;
            code_[i].column = static_cast<int>(offsets_[2 * i + 1] - l.last_column) + l.operand.column_span;
        }
    }

    constexpr void mark_prefetch(stage_operand& o) const {
        const buffer_kind kind = program_.buffers[program_.base_of(o.buffer)].kind;
        const axis_set covered = axes_covered(o);
        o.is_prefetched = kind != buffer_kind::tile && kind != buffer_kind::table && covered != 0 &&
                          (long_axes(stage_.loop) & ~covered) == 0;
        for (const load& other : loads_)
            if (other.operand.buffer == o.buffer && trails(o, other.operand)) o.is_prefetched = false;
    }

    /// Whether `o` reads what `leader` has read shortly before.
    static constexpr bool trails(const stage_operand& o, const stage_operand& leader) {
        for (int axis = 0; axis < max_rank; ++axis) {
            if (o.at[axis].axis != leader.at[axis].axis) return false;
            const index lag = leader.at[axis].offset - o.at[axis].offset;
            if (lag != 0) return lag > 0 && lag <= row_reach;
        }
        return false;
    }

    static constexpr int vector_work(const list<instruction>& code) {
        int work = 0;
        for (const instruction& i : code)
            if (i.kind >= instruction_kind::load)
                work += i.kind == instruction_kind::compute ? row_of(i.code).cost : 1;
        return work;
    }

    constexpr void add_bodies() {
        const list<instruction> single = unroll_rows(code_, 1);

        int span = 0;
        for (const instruction& i : single) {
            const bool is_scalar =
                i.kind == instruction_kind::constant || i.kind == instruction_kind::uniform;
            if (!is_scalar)
                stage_.mask_bytes = static_cast<int>(greater_of(stage_.mask_bytes, bytes_of(i.type)));

            span = static_cast<int>(greater_of(span, i.row));
        }
        int rows = span > 0 ? rows_per_step(target_, single.size(), span) : 1;
        list<instruction> unrolled;
        if (rows > 1) unrolled = unroll_rows(single, rows);
        if (rows > 1 && !is_worth_unrolling(vector_work(single), vector_work(unrolled), rows)) rows = 1;
        stage_.wide = stage_.narrow = assign_slots(single, program_.instructions);
        if (rows > 1) stage_.wide = assign_slots(unrolled, program_.instructions);
        stage_.narrow.lanes = target_.vector_bytes / stage_.mask_bytes;
        stage_.wide.lanes = stage_.narrow.lanes * vectors_per_step(target_, vector_work(single), rows > 1);
        stage_.wide.rows = rows;
    }

    ir_store& store_;
    program& program_;
    const draft& draft_;
    target target_;
    list<int> instruction_of_, visited_;
    stage stage_;
    list<instruction> code_;
    list<load> loads_;
    list<index> offsets_;  // the row and the column of each instruction that loads
};

}  // namespace kiln::KILN_DETAIL
