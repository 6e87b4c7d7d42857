// Turns a stage's instructions into a loop's two bodies: a wide one, and a narrow one that takes what is left
// over with the same instructions.
#pragma once

#include "kiln/cpu/lower/assign_slots.hpp"
#include "kiln/cpu/lower/bound_quotients.hpp"
#include "kiln/cpu/lower/choices.hpp"
#include "kiln/cpu/lower/choose_access.hpp"
#include "kiln/cpu/lower/choose_lanes.hpp"
#include "kiln/cpu/lower/join_lookups.hpp"
#include "kiln/cpu/lower/known_entries.hpp"
#include "kiln/cpu/lower/mark_even_lookups.hpp"
#include "kiln/cpu/lower/mark_powers.hpp"
#include "kiln/cpu/lower/mark_sources.hpp"
#include "kiln/cpu/lower/narrow_totals.hpp"
#include "kiln/cpu/lower/narrow_wide_integers.hpp"
#include "kiln/cpu/lower/pack_lone_step.hpp"
#include "kiln/cpu/lower/pair_lookups.hpp"
#include "kiln/cpu/lower/roll_channels.hpp"
#include "kiln/cpu/lower/round_in_integers.hpp"
#include "kiln/cpu/lower/slide_columns.hpp"
#include "kiln/cpu/lower/unroll_rows.hpp"

namespace kiln::KILN_DETAIL {

constexpr int vector_cost(const list<instruction>& code) {
    int cost = 0;
    for (int n = 0; n < code.count; ++n) {
        const instruction& i = code.items[n];
        if (i.code == ir::opcode::pow && i.bits != 0)
            cost += constant_power_cost;
        else if (i.kind == instruction_kind::compute)
            cost += i.is_hoisted ? 0 : row_of(i.code).cost;
        else if (i.kind == instruction_kind::look_up)
            cost += i.is_even ? row_lookup_cost : lookup_cost;
        else if (i.kind == instruction_kind::load || i.kind == instruction_kind::store ||
                 i.kind == instruction_kind::slide)
            ++cost;
    }
    return cost;
}

class loop_former {
public:
    constexpr loop_former(const known_layouts& known, const stage& s, const nest& n, const loop& levels,
                          const target& t, nests& made)
        : known_(known), p_(known.p), s_(s), nest_(n), target_(t), made_(made), loop_(levels) {}

    /// Returns the loop's number, which is an earlier one's if that is equal.
    constexpr int form(list<loop_operand> operands) {
        operands_ = static_cast<list<loop_operand>&&>(operands);
        list<instruction> code;
        code.assign(p_.instructions.items + s_.first_instruction, s_.instructions);
        for (int c = 0; c < s_.carried; ++c) {
            carried_value value = p_.carried[s_.first_carried + c];
            value.operand = none;
            totals_.push_back({value, value.type});
            operands_.push_back({access::spaced, value.type});
            loop_.rounds = loop_.rounds || (s_.kind == stage_kind::reduce && is_float(value.type) &&
                                            value.merge == ir::opcode::add);
            loop_.total_bytes = static_cast<int>(greater_of(loop_.total_bytes, bytes_of(value.type)));
        }
        fold_integer_entries(p_, s_, code);
        if (s_.kind == stage_kind::reduce) code = without_unused(code);  // a fused product
        if (s_.kind == stage_kind::reduce)
            narrow_totals(code, totals_, loop_.form), narrow_positions(p_, s_, code, totals_);
        if (wide_integers wide(p_, s_, code.items, code.count); wide.fit(nest_.limit))
            wide.narrow(code, totals_);
        bound_quotients(p_, s_, code);
        mark_even_lookups(code, operands_.items);
        is_narrowed_ = round_in_integers(code) || narrow_integers(code);
        code = unroll_rows(code, operands_.items, 1);
        if (lookup_joiner(known_, s_, code).join()) code = unroll_rows(code, operands_.items, 1);
        if (!s_.has_pixels && !s_.is_recurrence && !nest_.pins_rows) pair_lookups(known_, s_, code);
        if (s_.kind == stage_kind::map && s_.has_pixels && !s_.is_stencil) try_rolling(code);
        if (s_.is_recurrence && nest_.axes[loop_.column_level()] == none) try_packing(code);
        if (s_.is_recurrence) prologue_ = hoist_prologue(find_repeated(p_, s_, code), code);
        mark_powers(p_, s_, code);
        if (s_.kind == stage_kind::map && s_.is_stencil && !s_.has_pixels) try_sliding(code);
        hide_long_choices(code);
        hide_shared_loads(code, operands_.items, loop_.form);
        describe(code);
        add_bodies(code);
        loop_.sums_in_parts =
            loop_.form == loop_form::along && loop_.rounds && loop_.wide.lanes > loop_.narrow.lanes;
        for (const loop_total& total : totals_)
            loop_.sums_in_parts = loop_.sums_in_parts && total.step_type == total.value.type;
        return shared_with_equal();
    }

    int unrolled = 0;  // instructions, for the budget

private:
    /// A tile may hold only some of them.
    constexpr index channels_in_block() const {
        const sweep& w = p_.sweeps[s_.sweep];
        const index all = s_.loop.extents[nest_.channel_axis];
        const bool is_cut =
            w.has_tile_buffers && (w.tileable & axis_or_none(s_.follows[nest_.channel_axis])) != 0;
        return ir::is_constant(all) && !is_cut ? all : dynamic;
    }

    constexpr void try_rolling(list<instruction>& code) {
        for (const loop_operand& o : operands_)
            if (o.repeats > 1) return;
        const int channels = operands_.back().channels;
        const list<instruction> rolled = channel_roller(code, operands_).roll();
        unrolled += 30 * code.size();
        if (!rolled.empty() && (vector_cost(rolled) + rolled_shuffles(rolled, operands_)) * channels <
                                   vector_cost(code) + parted_shuffles(code, operands_))
            code = rolled, channels_ = channels;
    }

    constexpr index lanes_in_register(const list<instruction>& code) const {
        index widest = 1;
        for (int n = 0; n < code.count; ++n) widest = greater_of(widest, bytes_of(code.items[n].type));
        return target_.vector_bytes / widest;
    }

    constexpr void try_sliding(list<instruction>& code) {
        const int column = nest_.axes[loop_.column_level()];
        bool has_taps = false;
        for (const loop_operand& o : operands_) has_taps = has_taps || (o.row_span > 0 && o.column_span > 1);
        if (!has_taps || nest_.channel_axis != none || column != s_.column_axis) return;
        const index columns = ir::is_constant(s_.loop.extents[column]) ? s_.loop.extents[column] : endless;
        if (lesser_of(lanes_in_register(code), columns) < widest_slide) return;
        const list<instruction> slid = column_slider(code, operands_.items).slide();
        unrolled += 3 * code.size();
        if (!slid.empty()) code = slid, slides_ = true;
    }

    constexpr void try_packing(list<instruction>& code) {
        if (code.count < least_packed_instructions || code.count > most_packed_instructions) return;
        const auto lanes = static_cast<int>(lesser_of(most_packed_lanes, lanes_in_register(code)));
        const list<bool> repeats = find_repeated(p_, s_, code);
        const list<instruction> packed =
            step_packer(code, repeats, p_.carried.items + s_.first_carried, lanes).pack();
        unrolled += 5 * code.size();
        if (!packed.empty()) code = packed, packed_lanes_ = lanes;
    }

    constexpr void describe(const list<instruction>& code) {
        loop_.loads = s_.loads, loop_.stores = s_.stores, loop_.totals = s_.carried;
        loop_.cost = vector_cost(code), loop_.is_recurrence = s_.is_recurrence,
        loop_.picks_lanes = nest_.picks_lanes;
        loop_.mask_bytes = cheapest_mask_bytes(code);
        if (nest_.channel_axis != none) loop_.channels = channels_in_block();
        for (const instruction& i : code) {
            if (i.kind >= instruction_kind::compute && bytes_of(i.type) > loop_.widest_bytes)
                loop_.widest_bytes = bytes_of(i.type);
            if (i.kind == instruction_kind::go_on) loop_.repeats = true;
            if (i.may_mix_lanes) sums_bytes_ = true;
            if (i.row > span_) span_ = i.row;
        }
    }

    /// Whether three quarters of its instructions would fill half of a register at most.
    constexpr bool is_mostly_narrow(const list<instruction>& code) const {
        int all = 0, wide = 0;
        for (const instruction& i : code) {
            if (i.kind < instruction_kind::compute || i.is_hoisted) continue;
            const index bytes = i.type == element::boolean ? loop_.mask_bytes : bytes_of(i.type);
            ++all, wide += bytes == loop_.widest_bytes ? 1 : 0;
        }
        return 4 * wide <= all;
    }

    constexpr int wanted_rows(int instructions) const {
        bool are_pixels = loop_.kept > 2;
        for (const loop_operand& o : operands_) are_pixels = are_pixels && o.column_span == 0;
        if (span_ > 0) return stencil_rows_per_step(target_, instructions, span_, are_pixels);
        if (!nest_.pins_rows || s_.is_stencil || s_.is_product || nest_.picks_lanes) return 1;
        const index rows = extent_of_level(s_, nest_, loop_.row_level());
        return rows > 0 && rows <= most_shared_rows ? static_cast<int>(rows) : shared_rows;
    }

    constexpr void add_bodies(list<instruction>& single) {
        int rows = wanted_rows(single.size());
        list<instruction> wide;
        if (rows > 1) wide = unroll_rows(single, operands_.items, rows);
        unrolled += rows * single.size();
        if (span_ > 0 && !slides_ && !is_worth_unrolling(loop_.cost, vector_cost(wide), rows)) rows = 1;
        if (rows > 1 && loop_.form == loop_form::map && channels_ == 1)
            prologue_ =
                hoist_prologue(find_repeated(single, operands_.items, most_hoisted_loads(target_)), single);
        loop_.wide = loop_.narrow =
            assign_slots(with_marked_sources(single, operands_.items), made_.instructions, prologue_);
        if (rows > 1)
            loop_.wide = assign_slots(with_marked_sources(wide, operands_.items), made_.instructions);
        loop_.wide.rows = rows, loop_.wide.channels = loop_.narrow.channels = channels_;
        loop_.prefetches_far = rows > 1 || p_.sweeps[s_.sweep].has_tile_buffers;
        if (packed_lanes_ == 0)
            return lane_chooser(p_, s_, nest_, operands_, target_, loop_)
                .choose(span_ > 0, (is_narrowed_ && loop_.widest_bytes == 4) || is_mostly_narrow(single),
                        sums_bytes_);
        loop_.narrow.lanes = packed_lanes_, loop_.narrow.is_packed = true, loop_.wide = loop_.narrow;
    }

    template <class T>
    static constexpr bool are_equal(const T* a, const T* b, int count) {
        int i = 0;
        while (i < count && a[i] == b[i]) ++i;
        return i == count;
    }

    constexpr bool equals(const loop& l) const {
        const loop& own = loop_;
        const instruction* const code = made_.instructions.items;
        return l.narrow.count == own.narrow.count && l.narrow.prologue == own.narrow.prologue &&
               l.cost == own.cost && l.sliding == own.sliding && l.form == own.form &&
               l.has_one_row == own.has_one_row && l.picks_lanes == own.picks_lanes &&
               l.is_running == own.is_running && l.has_short_rows == own.has_short_rows &&
               l.kept == own.kept && l.reduced == own.reduced && l.loads == own.loads &&
               l.stores == own.stores && l.totals == own.totals && l.channels == own.channels &&
               l.prefetches_far == own.prefetches_far && l.wide.rows == own.wide.rows &&
               l.wide.channels == own.wide.channels && l.wide.lanes == own.wide.lanes &&
               l.wide.columns == own.wide.columns &&
               are_equal(made_.operands.items + l.first_operand, operands_.items, operands_.count) &&
               are_equal(made_.totals.items + l.first_total, totals_.items, totals_.count) &&
               are_equal(code + l.narrow.first, code + own.narrow.first, own.narrow.count);
    }

    constexpr int shared_with_equal() {
        for (int id = 0; id < made_.loops.count; ++id) {
            if (!equals(made_.loops.items[id])) continue;
            made_.instructions.resize(loop_.narrow.first);
            return id;
        }
        loop_.first_operand = made_.operands.size(), loop_.first_total = made_.totals.size();
        for (const loop_operand& o : operands_) made_.operands.push_back(o);
        for (const loop_total& total : totals_) made_.totals.push_back(total);
        return made_.loops.push_back(loop_);
    }

    const known_layouts& known_;
    const program_view& p_;
    const stage& s_;
    const nest& nest_;
    target target_;
    nests& made_;
    loop loop_;
    list<loop_operand> operands_;
    list<loop_total> totals_;
    int span_ = 0;  // of a stencil's rows
    int prologue_ = 0, channels_ = 1, packed_lanes_ = 0;
    bool is_narrowed_ = false, sums_bytes_ = false;
    bool slides_ = false;  // Its loads are then mostly unaligned, so rows always repay sharing them.
};

}  // namespace kiln::KILN_DETAIL
