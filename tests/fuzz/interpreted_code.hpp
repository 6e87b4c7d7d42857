// Stands in for the compiled loops, so that programs made at run time can go through the real launch, tiles,
// cuts and copies.
#pragma once

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>
#include <vector>

#include "fuzz/call_memory.hpp"
#include "fuzz/interpreted_routines.hpp"
#include "fuzz/placed_recurrence.hpp"
#include "kiln/cpu/copy/copy_code.hpp"
#include "kiln/cpu/nest/run_sweep.hpp"

namespace fuzz {

using detail::word;

/// One call of a loop. It takes wide steps where they fit, and keeps totals for each lane as the real one
/// does.
class interpreted_block {
public:
    interpreted_block(const detail::nests_view& made, const detail::loop& l, const detail::block& b)
        : made_(made), loop_(l), block_(b), packed_(l.wide.is_packed ? l.wide.lanes : 1) {
        // A slide reads the lanes of the next columns.
        for (int n = 0; n < l.narrow.count; ++n)
            packed_ = std::max(packed_, 1 + made.instructions[l.narrow.first + n].further_columns);
        for (int e = 0; e < detail::element_count; ++e)
            slots_[e].resize(index{packed_} * std::max(l.wide.slots[e], l.narrow.slots[e]));
    }

    void run(int level = 0) {
        const bool is_row = level == loop_.row_level();
        for (index& i = at_[level] = 0; level < loop_.kept && i < block_.extents[level];) {
            if (is_row)
                body_ =
                    i + loop_.wide.rows <= block_.extents[level] && is_wide() ? &loop_.wide : &loop_.narrow;
            run(level + 1);
            i += is_row ? body_->rows : 1;
        }
        if (level == loop_.kept) run_results();
    }

    static void merge(const detail::loop_total* totals, int count, word* to, const word* from) {
        const std::vector<word> before(to, to + count);
        for (int c = 0; c < count; ++c) {
            const detail::carried_value& value = totals[c].value;
            const int by = value.ranked_by;
            if (by != detail::none && beats(totals[by].value, from[by], before[by]))
                to[c] = from[c];
            else if (by == detail::none || !beats(totals[by].value, before[by], from[by]))
                to[c] = detail::pointwise_result(value.merge, value.type, value.type, to[c], from[c], 0);
        }
    }

private:
    static bool beats(const detail::carried_value& order, word a, word b) {
        const auto test = [&](ir::opcode code, word x, word y) {
            return detail::pointwise_result(code, order.type, element::boolean, x, y, 0) != 0;
        };
        if (order.merge == ir::opcode::minimum)
            return test(ir::opcode::equal, b, b) && !test(ir::opcode::less_equal, b, a);
        return test(ir::opcode::equal, b, b) && !test(ir::opcode::less_equal, a, b);
    }

    bool is_wide() const { return block_.extents[loop_.column_level()] % 3 != 1; }
    const detail::loop_total* totals() const { return made_.totals.items + loop_.first_total; }

    void run_results() {
        const int lanes = loop_.form == detail::loop_form::along ? loop_.wide.lanes : body_->rows * packed_;
        carried_.clear();
        for (int i = 0; i < lanes * loop_.totals; ++i) {
            const detail::loop_total& total = totals()[i % loop_.totals];
            const bool goes_on = loop_.form == detail::loop_form::scan && block_.holds_totals;
            carried_.push_back(load(
                goes_on ? total_address(i % loop_.totals, 0) : static_cast<const void*>(&total.value.first),
                total.step_type));
        }
        for (int n = 0; n < body_->prologue; ++n) execute(made_.instructions[body_->first + n]);
        for (goes_on_ = true; std::exchange(goes_on_, false);) run_terms(loop_.kept);
        for (int i = 0; i < lanes * loop_.totals; ++i)
            if (const int k = totals()[i % loop_.totals].origin; k != detail::none)
                carried_[i] += first_position(k);
        for (int lane = 1; lane < lanes && loop_.form == detail::loop_form::along; ++lane)
            merge(totals(), loop_.totals, carried_.data(), &carried_[lane * loop_.totals]);
        for (int row = 0; row < body_->rows && loop_.totals > 0; ++row)
            deliver(row, &carried_[row * loop_.totals]);
    }

    void deliver(int row, word* own) const {
        std::vector<word> held(loop_.totals);
        if (block_.holds_totals && loop_.form != detail::loop_form::scan) {
            for (int c = 0; c < loop_.totals; ++c)
                held[c] = load(total_address(c, row), totals()[c].value.type);
            merge(totals(), loop_.totals, own, held.data());
        }
        for (int c = 0; c < loop_.totals; ++c)
            if (std::byte* const to = total_address(c, row)) store(to, totals()[c].value.type, own[c]);
    }

    /// Where a vector holds whole pixels, all of one is read before any of it is written.
    void run_step() {
        for (channel_ = 0; channel_ < body_->channels; ++channel_)
            for (int n = body_->prologue; n < body_->count; ++n)
                execute(made_.instructions[body_->first + n]);
        for (const auto& [at, e, bits] : stores_) store(at, e, bits);
        stores_.clear();
    }

    void run_terms(int level) {
        if (level == loop_.levels()) run_step();
        if (level == loop_.column_level() && loop_.is_running) carried_[0] = 0;
        for (index& i = at_[level] = 0; level < loop_.levels() && i < block_.extents[level]; ++i)
            run_terms(level + 1);
    }

    std::byte* total_address(int c, int row) const {
        return address(loop_.loads + loop_.stores + c, row, loop_.kept);
    }

    std::byte* address(int k, int row, int levels) const {
        const detail::loop_operand& o = made_.operand(loop_, k);
        std::byte* at = block_.operands[k].data;
        for (int level = 0; level < levels && o.how > detail::access::table; ++level) {
            index stride = block_.strides[level * loop_.operands() + k];
            if (level == loop_.column_level() && o.how == detail::access::dense) stride = o.bytes() * o.step;
            if (level == loop_.column_level() && o.how == detail::access::scalar) stride = 0;
            at += (at_[level] + (level == loop_.row_level() ? row : 0)) * stride;
        }
        return at;
    }

    std::byte* address(const detail::instruction& i) const {
        const index tap = i.column * block_.channels * made_.operand(loop_, i.operand).channels;
        index channel = i.channel;
        if (body_->channels > 1 && i.kind != detail::instruction_kind::uniform)
            channel = i.kind == detail::instruction_kind::load ? i.bits >> 4 * channel_ & 15 : channel_;
        return address(i.operand, i.row, loop_.levels()) + (tap + channel) * detail::bytes_of(i.type);
    }

    word& carried_by(const detail::instruction& i) {
        const index lane = loop_.form == detail::loop_form::along && !loop_.is_running
                               ? at_[loop_.column_level()] % loop_.wide.lanes
                               : i.row + lane_;
        return carried_.at(lane * loop_.totals + i.operand);
    }

    word source(const detail::instruction& i, int k) const {
        const element e = k == 0 && i.code == ir::opcode::where ? element::boolean : i.source_type;
        return i.sources[k] == detail::none ? 0 : in_slot(e, i.sources[k], lane_);
    }

    word in_slot(element e, int slot, index lane) const {
        return slots_[static_cast<int>(e)].at(index{slot} * packed_ + lane);
    }

    word looked_up(const detail::instruction& i) const {
        const detail::block_operand& table = block_.operands[i.operand];
        if (table.last_entry < 0) return 0;
        const bool is_huge = i.source_type == element::u64 && source(i, 0) < 0;
        const int further = detail::is_paired_lookup(i) ? i.channel : 0;
        const index given = detail::wrap_to(i.source_type, source(i, 0) + further),
                    at = i.counts_from_end && given < 0 ? given + table.last_entry + 1 : given;
        const index entry = is_huge ? table.last_entry : std::clamp<index>(at, 0, table.last_entry);
        if (i.bits == 0)
            return load(address(i.operand, i.row, loop_.levels()) + entry * table.entry_stride +
                            (i.channel - further) * detail::bytes_of(i.type),
                        i.type);
        word pixel = 0;
        __builtin_memcpy(&pixel, table.data + entry * table.entry_stride, static_cast<std::size_t>(i.bits));
        return pixel;
    }

    static word position_at(const std::byte* at) {
        return static_cast<word>(reinterpret_cast<std::uintptr_t>(at) - detail::position_origin);
    }
    word first_position(int k) const { return position_at(block_.operands[k].data); }

    word result_above(element e) const {
        const index up = block_.strides[loop_.kept * loop_.operands() + loop_.loads];
        return at_[loop_.kept] == 0 ? 0 : load(address(loop_.loads, 0, loop_.levels()) - up, e);
    }

    word result_of(const detail::instruction& i) {
        using enum detail::instruction_kind;
        if (i.kind == compute)
            return detail::pointwise_result(i.code, i.source_type, i.type, source(i, 0), source(i, 1),
                                            source(i, 2));
        if (i.kind == constant) return fuzz::load(&i.bits, i.type);
        if (i.kind == look_up) return looked_up(i);
        if (i.kind == shuffle) {
            const index from = i.bits >> 4 * lane_ & 15;
            return in_slot(i.type, i.sources[from / packed_], from % packed_);
        }
        if (i.kind == slide) {
            const index from = lane_ + i.column;
            return from < i.bits ? in_slot(i.type, i.sources[0], std::min<index>(from, packed_ - 1))
                                 : in_slot(i.type, i.sources[1], from - i.bits);
        }
        if (i.kind == carried)
            return loop_.is_running && i.operand == 1 ? result_above(i.type) : carried_by(i);
        if (i.kind == channel) return i.channel == channel_ ? 1 : 0;
        if (made_.operand(loop_, i.operand).how == detail::access::position)
            return detail::wrap_to(
                i.type, position_at(address(i)) - (i.is_from_block ? first_position(i.operand) : 0));
        return fuzz::load(address(i) + std::min(lane_, i.further_columns) * detail::bytes_of(i.type), i.type);
    }

    /// Stores and conditions take the first lane. A target may be the slot of a source.
    void execute(const detail::instruction& i) {
        using enum detail::instruction_kind;
        if (i.kind == store) return void(stores_.emplace_back(address(i), i.type, source(i, 0)));
        if (i.kind == go_on) return void(goes_on_ = goes_on_ || source(i, 0) != 0);
        word results[detail::column_reach + 1];
        for (; lane_ < packed_; ++lane_)
            if (i.kind >= carry)
                carried_by(i) = source(i, 0);
            else
                results[lane_] = result_of(i);
        lane_ = 0;
        for (int lane = 0; lane < packed_ && i.kind < carry; ++lane)
            slots_[static_cast<int>(i.type)].at(index{i.target} * packed_ + lane) = results[lane];
    }

    const detail::nests_view& made_;
    const detail::loop& loop_;
    const detail::block& block_;
    int packed_, lane_ = 0;
    const detail::loop_body* body_ = nullptr;
    index at_[detail::most_levels + 1] = {};
    std::vector<word> slots_[detail::element_count], carried_;
    std::vector<std::tuple<std::byte*, element, word>> stores_;
    int channel_ = 0;
    bool goes_on_ = false;
};

class interpreted_code {
public:
    /// One at a time.
    interpreted_code(const detail::program_view& p, const detail::nests_view& made,
                     const detail::ir_store& store) {
        lowered = &made, functions = &store;
        if (made.loops.size() > most_loops) detail::fail("the program has too many loops");
        for (const detail::stage& s : p.stages)
            products_.push_back(s.is_product && detail::has_narrow_factors(p, s)
                                    ? detail::product_code{multiply_narrow}
                                    : products[static_cast<int>(s.loop.element)]);
        // Only the copies that a compiled kernel would have.
        const detail::reached_copies reached = detail::copies_reached(p, with_no_nest_conforming(made));
        constexpr detail::reached_copies all{15, true, true, true, true, true};
        copies_ = detail::copy_code_for<all, kiln::simd::native>();
        if (!reached.is_irregular) copies_.locate = nullptr, copies_.irregular = nullptr;
        if (!reached.is_scattered) copies_.scattered = nullptr;
        if (!reached.permutes) copies_.permute = nullptr;
    }

    detail::program_code code() const { return {*lowered, loops.data(), products_.data(), nullptr, copies_}; }

    /// A `stage_runner` that takes every operand for an odd one.
    static void run_stage(const detail::frame& f, int id, const detail::box& b) {
        const detail::stage& s = f.p.stages[id];
        if (s.kind == detail::stage_kind::routine) return interpreted_routine::run(f, id, b, *functions);
        if (detail::has_no_work(s, b)) return;
        if (s.for_pixels != detail::none && b.extent[s.column_axis] <= 2 * detail::most_channels)
            return run_stage(f, s.for_pixels, b);
        const detail::lowered_stage& own = f.code.lowered.stages[id];
        if (s.is_product) return static_cast<void>(detail::run_product(f, id, b, nullptr));
        if (s.is_copy && f.data_of(f.p.operand(s, 0).buffer) == f.data_of(f.p.operand(s, 1).buffer) &&
            f.p.buffers[f.p.base_of(f.p.operand(s, 0).buffer)].lies_in != detail::none)
            return;
        int nest = own.first_nest + static_cast<int>(f.p.least.task % own.nests);
        if (f.code.lowered.loop_of(nest).is_running && !s.sums_areas()) ++nest;  // It takes no copies.
        if (!detail::is_within_limit(f, f.p, f.code.lowered.nests[nest])) ++nest;
        if (s.kind == detail::stage_kind::map) return detail::share_box(f, nest, b, detail::conform_map);
        if (s.is_never_cut()) return detail::share_box(f, nest, b, run_recurrence);
        detail::total_in_blocks(f, nest, b, detail::conform_totals, {f.p.least.run});
    }

private:
    static constexpr int most_loops = 160;
    static inline const detail::nests_view* lowered = nullptr;
    static inline const detail::ir_store* functions = nullptr;  // of `map`

    static detail::nests with_no_nest_conforming(const detail::nests_view& made) {
        detail::nests copy;
        copy.pair_lists(made, [](auto& to, const auto& from) { to.assign(from.items, from.count); });
        for (detail::nest& n : copy.nests) n.is_optional = false, n.conforms = detail::conformity::never;
        return copy;
    }

    [[gnu::noinline]] static void run_loop(int id, const detail::block& b) {
        interpreted_block(*lowered, lowered->loops[id], b).run();
    }

    [[gnu::noinline]] static void merge(int id, std::byte* to, const std::byte* from, index count,
                                        index width) {
        const detail::loop& l = lowered->loops[id];
        const detail::loop_total* const totals = &lowered->totals[l.first_total];
        std::vector<word> own(l.totals), other(l.totals);
        for (index i = 0; i < count; ++i) {
            const auto offset = [&](int c) { return c * width + i * detail::bytes_of(totals[c].value.type); };
            for (int c = 0; c < l.totals; ++c) {
                const element e = totals[c].value.type;
                own[c] = from == nullptr ? load(&totals[c].value.first, e) : load(to + offset(c), e);
                if (from != nullptr) other[c] = load(from + offset(c), e);
            }
            if (from != nullptr) interpreted_block::merge(totals, l.totals, own.data(), other.data());
            for (int c = 0; c < l.totals; ++c) store(to + offset(c), totals[c].value.type, own[c]);
        }
    }

    static word apply(ir::opcode code, element e, word x, word y) {
        return detail::pointwise_result(code, e, e, x, y, 0);
    }

    [[gnu::noinline]] static void multiply(const detail::product_block& b, element e) {
        for (index row = 0; row < b.rows; ++row) {
            for (index column = 0; column < b.columns * detail::bytes_of(e); column += detail::bytes_of(e)) {
                std::byte* const to = b.to + b.to_rows[row] + column;
                word total = b.is_first ? 0 : load(to, e);
                for (index k = 0; k < b.depth; ++k)
                    total = apply(
                        ir::opcode::add, e, total,
                        apply(ir::opcode::multiply, e, load(b.left + b.left_rows[row] + b.left_terms[k], e),
                              load(b.right + b.right_terms[k] + column, e)));
                store(to, e, total);
            }
        }
    }

    /// The operands are the two factors and the sums.
    static bool multiply_narrow(detail::loop_order& placed, int) {
        const auto type = [&](int k) {
            return placed.f.p.buffers[placed.operands[k].operand->buffer].type.element;
        };
        const auto for_each_term = [&](auto f) {
            detail::walk(placed.whole.rank, placed.whole.extent, [](int, index) {}, f);
        };
        for_each_term([&](const index* at) { store(placed.address(2, at), type(2), 0); });
        for_each_term([&](const index* at) {
            const auto element_of = [&](int k) { return load(placed.address(k, at), type(k)); };
            store(placed.address(2, at), type(2),
                  apply(ir::opcode::add, type(2), element_of(2), element_of(0) * element_of(1)));
        });
        return false;
    }

    [[gnu::noinline]] static void add(std::byte* to, const std::byte* from, index count, element e) {
        for (index at = 0; at < count * detail::bytes_of(e); at += detail::bytes_of(e))
            store(to + at, e, apply(ir::opcode::add, e, load(to + at, e), load(from + at, e)));
    }

    template <int... I>
    static std::array<detail::loop_code, sizeof...(I)> loops_of(std::integer_sequence<int, I...>) {
        return {detail::loop_code{[](const detail::block* b) { run_loop(I, *b); },
                                  [](std::byte* to, const std::byte* from, index count, index width) {
                                      merge(I, to, from, count, width);
                                  }}...};
    }

    static auto merge_slab(element e) {
        using isa = kiln::simd::native;
        return e == element::f32
                   ? detail::enter<isa, detail::merge_slab<float, isa>, const detail::slab_totals*>
                   : detail::enter<isa, detail::merge_slab<double, isa>, const detail::slab_totals*>;
    }

    template <int... E>
    static std::array<detail::product_code, sizeof...(E)> products_of(std::integer_sequence<int, E...>) {
        return {detail::product_code{
            detail::run_in_blocks,
            [](const detail::product_block* b) { multiply(*b, static_cast<element>(E)); },
            [](std::byte* to, const std::byte* from, index count) {
                add(to, from, count, static_cast<element>(E));
            },
            4, 8, merge_slab(static_cast<element>(E))}...};
    }

    static inline const auto loops = loops_of(std::make_integer_sequence<int, most_loops>{});
    static inline const auto products = products_of(std::make_integer_sequence<int, detail::element_count>{});
    std::vector<detail::product_code> products_;
    detail::copy_code copies_;
};

}  // namespace fuzz
