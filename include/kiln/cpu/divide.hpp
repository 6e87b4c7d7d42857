// Cuts a box that is too much for one block: among threads, and into blocks of terms. The order of a
// reduction's additions follows from shapes and input strides alone, so every pool gives the same bits.
#pragma once

#include "kiln/cpu/copy/copy_box.hpp"
#include "kiln/simd/memory.hpp"
#include "kiln/util/bookkeeping.hpp"
#include "kiln/window/parallel.hpp"

namespace kiln::KILN_DETAIL {

/// Orders this thread's streamed stores before whatever tells another that they are done.
[[gnu::always_inline]] inline void await_streams(const frame& f) {
    if (f.memory_use.streams) simd::stream_fence();
}

}  // namespace kiln::KILN_DETAIL

KILN_BEGIN_BOOKKEEPING

namespace kiln::KILN_DETAIL {

inline index volume_of(const box& b, axis_set among) {
    index volume = 1;
    for (int axis = 0; axis < b.rank; ++axis)
        if (has_axis(among, axis)) volume *= b.extent[axis];
    return volume;
}

inline int tasks_worth(const frame& f, const box& b) {
    return static_cast<int>(greater_of(1, lesser_of(f.threads, volume_of(b, ~0U) / f.p.least.task)));
}

/// Threads share the kept axes.
[[gnu::noinline]] inline void share_box(const frame& f, int id, const box& b, piece_runner run) {
    const nest& n = f.code.lowered.nests[id];
    const axis_set reduced = f.p.stages[n.stage].reduced;
    const int tasks = tasks_worth(f, b);
    if (tasks == 1) return run(f, id, b, {});
    index counts[max_rank];
    for (int axis = 0; axis < b.rank; ++axis)
        counts[axis] = has_axis(reduced, axis) || axis == n.channel_axis ? 1 : b.extent[axis];
    if (const loop& l = f.code.lowered.loop_of(id); l.form == loop_form::down)
        if (const int column = n.axes[l.column_level()];
            column != none && b.extent[column] <= most_joined_results)
            counts[column] = 1;
    const work_split split = choose_split({counts, static_cast<std::size_t>(b.rank)}, tasks);
    f.workers.run(split.tasks, [&](int task) {
        const interval share = balanced_part(b.extent[split.axis], task, split.tasks);
        box part = b;
        part.start[split.axis] += share.start, part.extent[split.axis] = share.stop - share.start;
        run(f, id, part, {});
        await_streams(f);
    });
}

/// Pieces of a box along some of a nest's levels, each as long in the inner ones as `most` elements allow.
class box_grid {
public:
    [[gnu::noinline]] box_grid(const box& whole, const int* axes, int levels, index most) : whole_(whole) {
        for (int level = levels - 1; level >= 0; --level) {
            if (axes[level] == none) continue;
            const index extent = whole.extent[axes[level]], each = greater_of(1, lesser_of(extent, most));
            cuts_[count_++] = {axes[level], each, parts_of(extent, each)};
            total *= cuts_[count_ - 1].pieces, largest *= each, most /= each;
        }
    }

    /// Narrows `b` to a piece. They are numbered in the nest's order.
    [[gnu::noinline]] void place(index number, box& b) const {
        for (int i = 0; i < count_; ++i) {
            const cut& c = cuts_[i];
            const index outer = number < c.pieces ? 0 : number / c.pieces,
                        start = (number - outer * c.pieces) * c.each;
            b.start[c.axis] = whole_.start[c.axis] + start;
            b.extent[c.axis] = lesser_of(c.each, whole_.extent[c.axis] - start);
            number = outer;
        }
    }

    /// As `place`, but the piece is dealt every so many indices of the innermost axis. The pieces that follow
    /// each start one further on. Returns how many are like it, itself among them.
    index deal(index number, box& b, index& step) const {
        place(number, b);
        const cut& c = cuts_[0];
        const index first = number % c.pieces, extent = whole_.extent[c.axis];
        step = c.pieces;
        b.start[c.axis] = whole_.start[c.axis] + first, b.extent[c.axis] = parts_of(extent - first, step);
        return lesser_of(step, extent - (b.extent[c.axis] - 1) * step) - first;
    }

    /// Lays out a piece densely, and returns its elements.
    index lay_out(const box& b, index* steps) const {
        index count = 1;
        for (int i = 0; i < count_; ++i) steps[cuts_[i].axis] = count, count *= b.extent[cuts_[i].axis];
        return count;
    }

    index total = 1, largest = 1;

private:
    struct cut {
        int axis;
        index each, pieces;
    };

    const box& whole_;
    cut cuts_[max_rank];
    int count_ = 0;
};

/// Calls the nest's loop for each turn of a piece whose terms were dealt. The arrays are the block's.
[[gnu::noinline]] inline void run_in_turns(const frame& f, int id, const block& all, block_operand* places,
                                           index* extents, index* strides, const partial_totals& partial) {
    const loop& l = f.code.lowered.loop_of(id);
    const auto run = f.code.loops[f.code.lowered.nests[id].loop].run;
    const int operands = l.operands();
    index* const terms = strides + (l.levels() - 1) * operands;
    // Where there is one row of results, the turns are rows that share their totals.
    const bool are_rows = extents[l.row_level()] == 1 && l.wide.rows == 1;
    auto* const steps = are_rows ? strides + l.row_level() * operands
                                 : static_cast<index*>(__builtin_alloca(operands * sizeof(index)));
    for (int k = 0; k < operands; ++k) steps[k] = std::exchange(terms[k], terms[k] * partial.term_step);
    // What follows part of a row is the same part of the next.
    for (int k = 0; k < l.loads + l.stores && all.prefetches; ++k)
        if (const index length = extents[l.column_level()] * f.code.lowered.operand(l, k).bytes();
            steps[k] > length)
            places[k].ahead = steps[k] * parts_of(prefetch_distance, length);
    if (are_rows) return extents[l.row_level()] = partial.turns, run(&all);
    for (index turn = 0; turn < partial.turns; ++turn) {
        run(&all);
        for (int k = 0; k < l.loads + l.stores; ++k) places[k].data += steps[k];
    }
}

/// How the terms of each result are cut.
struct term_cut {
    index most = endless;
    bool are_dealt = false;  // so that each of a block's rows runs on in the next block, as one stream
    index spare_stack = 0;   // that is kept for copies, which its blocks do not need

    constexpr bool is_cut() const { return most != endless; }
};

/// Totals strips of results block by block. A sum of floats has levels of totals, each of which takes
/// `rounded_terms` of the one below, so its error grows with the logarithm of the number of terms.
class blocked_totals {
public:
    blocked_totals(const frame& f, int id, const box& b, piece_runner run, term_cut terms)
        : f_(f),
          id_(id),
          nest_(f.code.lowered.nests[id]),
          loop_(f.code.lowered.loop_of(id)),
          merge_(f.code.loops[nest_.loop].merge),
          run_(run),
          whole_(b),
          blocks_(b, nest_.axes + loop_.kept, loop_.reduced, terms.most),
          are_dealt_(terms.are_dealt),
          room_(f.stack_room + terms.spare_stack) {
        for (index left = blocks_.total; loop_.rounds && left > rounded_terms;
             left = parts_of(left, rounded_terms))
            ++levels_;
    }

    void run() const {
        const index kept = volume_of(whole_, ~f_.p.stages[nest_.stage].reduced);
        const index bytes = index{loop_.totals} * loop_.total_bytes;
        const index parts =
            lesser_of(lesser_of(most_parts, blocks_.total), volume_of(whole_, ~0U) / f_.p.least.task);
        if (loop_.form != loop_form::scan && parts > 1 && kept * bytes <= most_part_bytes)
            return share_terms(parts);
        const int tasks = tasks_worth(f_, whole_);
        const index fitting = lesser_of(most_strip_bytes, room_ / levels_) / bytes & -16;
        const box_grid strips(whole_, nest_.axes, loop_.kept,
                              lesser_of(greater_of(fitting, 16), round_up(parts_of(kept, tasks), 16)));
        share(tasks, strips.total, [&](index strip) {
            box piece = whole_;
            strips.place(strip, piece);
            add_up(strips, piece, {0, blocks_.total}, nullptr);
        });
    }

private:
    template <class F>
    void share(index tasks, index count, const F& f) const {
        tasks = lesser_of(tasks, count);
        f_.workers.run(static_cast<int>(tasks), [&](int task) {
            const interval own = tasks == 1 ? interval{0, count} : balanced_part(count, task, tasks);
            for (index i = own.start; i < own.stop; ++i) f(i);
        });
    }

    index width_of(index results) const { return round_up(results * loop_.total_bytes, line_bytes); }

    /// With few results of many terms, the blocks are cut into parts by their number alone.
    [[gnu::noinline]] void share_terms(index parts) const {
        const box_grid all(whole_, nest_.axes, loop_.kept, endless);
        partial_totals totals{.width = width_of(all.largest)};
        const index each = totals.width * loop_.totals, count = all.lay_out(whole_, totals.steps);
        totals.data = static_cast<std::byte*>(__builtin_alloca_with_align(parts * each, 8 * line_bytes));
        share(f_.threads, parts, [&](index part) {
            add_up(all, whole_, balanced_part(blocks_.total, part, parts), totals.data + part * each);
        });
        for (index part = 1; part < parts; ++part)
            merge_(totals.data, totals.data + part * each, count, totals.width);
        deliver(whole_, totals);
    }

    /// Leaves the totals of some blocks at `kept`, or else in the stage's buffers.
    [[gnu::noinline]] void add_up(const box_grid& strips, box piece, interval blocks, std::byte* kept) const {
        partial_totals totals{.width = width_of(strips.largest), .holds_totals = true};
        const index each = totals.width * loop_.totals, count = strips.lay_out(piece, totals.steps);
        totals.data = static_cast<std::byte*>(__builtin_alloca_with_align(levels_ * each, 8 * line_bytes));
        const auto clear = [&](int level) {
            merge_(totals.data + level * each, nullptr, count, totals.width);
        };
        const auto carry = [&](int level) {
            merge_(totals.data + (level + 1) * each, totals.data + level * each, count, totals.width);
        };
        for (int level = 0; level < levels_; ++level) clear(level);
        for (index i = blocks.start; i < blocks.stop; i += totals.turns) {
            if (are_dealt_)
                totals.turns = lesser_of(lesser_of(blocks_.deal(i, piece, totals.term_step), blocks.stop - i),
                                         rounded_terms - (i - blocks.start) % rounded_terms);
            else
                blocks_.place(i, piece);
            run_(f_, id_, piece, totals);
            index done = i - blocks.start + totals.turns;
            for (int level = 0; level + 1 < levels_ && done % rounded_terms == 0;
                 ++level, done /= rounded_terms)
                carry(level), clear(level);
        }
        for (int level = 0; level + 1 < levels_; ++level) carry(level);
        totals.data += (levels_ - 1) * each;
        if (kept == nullptr)
            deliver(piece, totals);
        else
            __builtin_memcpy(kept, totals.data, each);
    }

    [[gnu::noinline]] void deliver(const box& b, const partial_totals& totals) const {
        const stage& s = f_.p.stages[nest_.stage];
        for (int c = 0; c < s.carried; ++c) {
            const carried_value& value = f_.p.carried[s.first_carried + c];
            if (value.operand == none) continue;
            const stage_operand& o = f_.p.operand(s, value.operand);
            const int rank = f_.p.buffers[o.buffer].type.rank, bytes = bytes_of(value.type);
            memory to = f_.memories[o.buffer], from{totals.data + c * totals.width, {}};
            to.data = f_.data_of(o.buffer);
            index extents[max_rank];
            for (int axis = 0; axis < rank; ++axis) {
                const int along = o.at[axis].axis;
                to.data += f_.slot_of(o.buffer, axis, along == none ? o.at[axis].offset : b.start[along]) *
                           to.strides[axis];
                extents[axis] = along == none ? 1 : b.extent[along];
                from.strides[axis] = along == none ? 0 : totals.steps[along] * bytes;
            }
            copy_box(to, from, rank, extents, bytes);
        }
    }

    const frame& f_;
    int id_;
    const nest& nest_;
    const loop& loop_;
    decltype(loop_code::merge) merge_;
    piece_runner run_;
    const box& whole_;
    box_grid blocks_;
    bool are_dealt_;
    index room_;
    int levels_ = 1;
};

[[gnu::noinline]] inline void total_in_blocks(const frame& f, int id, const box& b, piece_runner run,
                                              term_cut terms) {
    blocked_totals(f, id, b, run, terms).run();
}

}  // namespace kiln::KILN_DETAIL

KILN_END_BOOKKEEPING
