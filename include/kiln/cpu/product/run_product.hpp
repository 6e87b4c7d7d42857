// Runs a sum of products as a blocked matrix product. Any number of axes may stand for its rows, its depth
// and its batch, so a convolution over windows is one too. Each result adds its terms in the same order,
// whatever the tiles, the output's strides or the roles that the factors take.
#pragma once

#include "kiln/cpu/copy/copy_box.hpp"
#include "kiln/cpu/product/offset_walk.hpp"
#include "kiln/cpu/product/product_panels.hpp"

namespace kiln::KILN_DETAIL {

/// A product places its two factors, and then this.
inline constexpr int sums_operand = 2;

/// It is a template only so that a file with no product does not compile it.
template <class Loops = loop_order>
class product_driver {
public:
    /// The operands are the factors and the sums, and then those of the epilogue, if there is one.
    product_driver(Loops& loops, int id)
        : loops_(loops), id_(id), code_(loops.f.code.products[id]), bytes_(loops.operands[0].bytes) {
        const axis_set covered[] = {axes_covered(*loops.operands[0].operand),
                                    axes_covered(*loops.operands[1].operand)};
        for (int k = 0; k < 2; ++k) own_[k] = covered[k] & ~covered[1 - k] & ~loops.s.reduced;
        for (int axis = 0; axis < loops.whole.rank; ++axis) {
            (has_axis(loops.s.reduced, axis) ? terms_ : results_) *= loops.extent(axis);
            for (int k = 0; k < 2; ++k) sides_[k] *= has_axis(own_[k], axis) ? loops.extent(axis) : 1;
        }
    }

    /// Returns whether it ran the epilogue too.
    bool run() {
        const axis_set reduced = loops_.s.reduced;
        if (count_axes(reduced) > 1) loops_.sort_axes(0), loops_.merge_axes(reduced);
        offset_walk terms(loops_, reduced, 0, 1);
        const axis_set batch = (only_axis(loops_.whole.rank) - 1) & ~reduced & ~own_[0] & ~own_[1];
        // A plain matrix is in order already.
        if (batch != 0 || count_axes(own_[0] | own_[1]) > 2 ||
            loops_.stride(output, loops_.innermost(~reduced)) != bytes_) {
            loops_.sort_axes(output);
            for (const axis_set alike : {own_[0], own_[1], batch})
                if (count_axes(alike) > 1) loops_.merge_axes(alike);
        }
        choose_columns(terms);
        const product_scratch scratch(loops_.f.p.least, results_, terms_, bytes_);
        if (scratch.left > 0) left_scratch_ = loops_.f.scratch + scratch.right;
        if (scratch.blocks.levels > 1) return add_in_pieces(terms, scratch), false;
        const bool finishes = loops_.placed > first_after && can_finish();
        add_terms(terms, terms_, scratch.blocks.each, finishes);
        return finishes;
    }

private:
    static constexpr int output = sums_operand, first_after = output + 1;

    const loop& epilogue_loop() const {
        const nests_view& made = loops_.f.code.lowered;
        return made.loop_of(made.stages[made.stages[id_].epilogue].first_nest);
    }

    /// Whether the epilogue's operands conform to the columns that were chosen, and have evenly spaced rows.
    bool can_finish() const {
        const loop& l = epilogue_loop();
        if (loops_.stride(output, loops_.column) != bytes_ || l.narrow.lanes != code_.lanes) return false;
        for (int k = 0; k < l.operands(); ++k) {
            const loop_operand& own = loops_.f.code.lowered.operand(l, k);
            const placed_operand& o = loops_.operands[first_after + k];
            const index step = o.strides[loops_.column];
            if (o.irregular != 0 || o.is_dropped ||
                (own.how == access::dense && step != o.bytes * own.step) ||
                (own.is_same_for_all_lanes() && step != 0))
                return false;
            if (!has_even_rows(o)) return false;
        }
        return true;
    }

    bool has_even_rows(const placed_operand& o) const {
        for (int i = loops_.count - 1, inner = none; i >= 0; --i) {
            const int axis = loops_.axes[i];
            if (!has_axis(own_[1 - right_], axis)) continue;
            if (inner != none && !can_merge(o.strides[axis], o.strides[inner], loops_.extent(inner)))
                return false;
            inner = axis;
        }
        return true;
    }

    /// Points the epilogue's operands at one matrix of the batch.
    void place_epilogue(const index* at, int row_axis, block_operand* places, index* strides) const {
        const loop& l = epilogue_loop();
        for (int k = 0; k < l.operands(); ++k) {
            const stage_operand& o = *loops_.operands[first_after + k].operand;
            places[k].data = loops_.address(first_after + k, at);
            if (o.is_table)
                places[k].entry_stride = loops_.f.memories[o.buffer].strides[0],
                places[k].last_entry = loops_.f.extent(o.buffer, 0) - 1;
            strides[l.row_level() * l.operands() + k] = loops_.stride(first_after + k, row_axis);
            strides[l.column_level() * l.operands() + k] = loops_.stride(first_after + k, loops_.column);
        }
    }

    /// The axis along which vectors cost the fewest cycles for each product, with the copies that they need.
    void choose_columns(const offset_walk& terms) {
        int inner = loops_.innermost(own_[0] | own_[1]);
        if (inner == none) inner = __builtin_ctz(own_[1]);
        loops_.column = inner, right_ = has_axis(own_[1], inner) ? 1 : 0;
        // Whole strips that need no copy are good enough, and a small product saves the search.
        if (loops_.stride(right_, inner) == bytes_ && loops_.stride(output, inner) == bytes_ &&
            loops_.extent(inner) >= code_.columns)
            return;
        float least = 1e9F;
        for (int i = 0; i < loops_.count; ++i) {
            const int axis = loops_.axes[i];
            if (!has_axis(own_[0] | own_[1], axis)) continue;
            const int k = has_axis(own_[1], axis) ? 1 : 0;
            const auto share = [](index a, index b) { return static_cast<float>(a) / static_cast<float>(b); };
            const index columns = loops_.extent(axis), rows = sides_[1 - k];
            const index steps = greater_of(3, 2 * parts_of(columns, code_.lanes));
            constexpr index call = 200;  // what starting a copy costs, in elements
            const index copied =
                lesser_of(columns, code_.columns) * lesser_of(terms.even_run(k), product_depth);
            const float cost =
                share(steps, 4 * columns) * share(greater_of(rows, 4), rows) +
                (loops_.stride(k, axis) == bytes_
                     ? 0
                     : share(copied + call, 2 * copied * lesser_of(rows, product_rows_at_once))) +
                (loops_.stride(output, axis) == bytes_
                     ? 0
                     : share(columns < few_rows ? 4 : 2, lesser_of(terms_, product_depth)));
            if (cost <= least) least = cost, loops_.column = axis, right_ = k;
        }
    }

    /// The right factor's `term` in the matrix after the one `at`, or the first matrix's `later` term.
    const std::byte* following(const index* batch, const index* at, index term, index later) const {
        const std::byte* matrix = loops_.address(right_, at);
        for (int axis = loops_.whole.rank - 1; axis >= 0; --axis) {
            if (at[axis] + 1 < batch[axis]) return matrix + loops_.stride(right_, axis) + term;
            matrix -= at[axis] * loops_.stride(right_, axis);
        }
        return matrix + later;
    }

    /// Sets the output to the sum of the next `count` terms. If it `finishes`, the last block's sums go
    /// through the epilogue instead.
    [[gnu::noinline]] void add_terms(offset_walk& terms, index count, index each, bool finishes) const {
        const int left = 1 - right_, column = loops_.column, row_axis = loops_.innermost(own_[left]);
        offset_walk rows(loops_, own_[left], left, output);
        const bool has_adjacent_rows =
            loops_.extent(row_axis) == rows.total && loops_.stride(left, row_axis) == bytes_;
        const product_panels panels{loops_.f,
                                    code_,
                                    bytes_,
                                    loops_.extent(column),
                                    loops_.stride(right_, column),
                                    loops_.stride(output, column),
                                    has_adjacent_rows ? left_scratch_ : nullptr};
        const auto after = static_cast<std::size_t>(loops_.placed - first_after);
        auto* const places = static_cast<block_operand*>(__builtin_alloca(after * sizeof(block_operand) + 1));
        auto* const strides = static_cast<index*>(__builtin_alloca(after * most_levels * sizeof(index) + 1));
        const block epilogue{places, nullptr, strides};
        index batch[max_rank];
        for (int axis = 0; axis < loops_.whole.rank; ++axis)
            batch[axis] =
                has_axis(loops_.s.reduced | own_[left], axis) || axis == column ? 1 : loops_.extent(axis);
        index row_offsets[2][product_rows_at_once], term_offsets[2][product_depth];
        product_block b;
        b.rows = 0;
        b.left_rows = row_offsets[0], b.to_rows = row_offsets[1];
        b.left_terms = term_offsets[left], b.right_terms = term_offsets[right_];
        const auto multiply = [&](const index* at) {
            b.left = loops_.address(left, at), b.right = loops_.address(right_, at),
            b.to = loops_.address(output, at);
            if (b.epilogue != nullptr) place_epilogue(at, row_axis, places, strides);
            for (b.first_row = 0; b.first_row < rows.total; b.first_row += product_rows_at_once) {
                if (b.rows != rows.total) {  // A few rows are listed once for all.
                    b.rows = lesser_of(product_rows_at_once, rows.total - b.first_row);
                    rows.take(b.rows, row_offsets[0], row_offsets[1]);
                }
                const bool is_last = b.first_row + b.rows == rows.total;
                panels.run(b, is_last ? following(batch, at, b.right_terms[0], terms.offset(right_))
                                      : b.right + b.right_terms[0]);
            }
        };
        for (index done = 0; done < count; done += each) {
            b.is_first = done == 0, b.depth = lesser_of(each, count - done);
            b.epilogue = finishes && done + each >= count ? &epilogue : nullptr;
            terms.take(b.depth, term_offsets[0], term_offsets[1]);
            walk(loops_.whole.rank, batch, [](int, index) {}, multiply);
        }
    }

    /// Halves the results until their totals fit in the scratch.
    [[gnu::noinline]] void add_in_pieces(offset_walk& terms, const product_scratch& scratch) {
        int longest = loops_.column;
        index results = 1;
        for (int i = 0; i < loops_.count; ++i) {
            const int axis = loops_.axes[i];
            if (has_axis(loops_.s.reduced, axis)) continue;
            results *= loops_.extent(axis);
            if (loops_.extent(axis) > loops_.extent(longest)) longest = axis;
        }
        if (results * bytes_ <= scratch.level) return add_in_levels(terms, scratch);
        index& extent = loops_.whole.extent[longest];
        const index all = extent, half = all / 2;
        const auto move_by = [&](index count) {
            for (int k = 0; k <= output; ++k) loops_.operands[k].data += count * loops_.stride(k, longest);
        };
        extent = half;
        add_in_pieces(terms, scratch);
        move_by(half);
        extent = all - half;
        add_in_pieces(terms, scratch);
        move_by(-half);
        extent = all;
    }

    /// Keeps dense totals at each level, so that the error grows with the logarithm of the number of terms.
    void add_in_levels(offset_walk& terms, const product_scratch& scratch) {
        const term_blocks& blocks = scratch.blocks;
        const placed_operand target = loops_.operands[output];
        const axis_set across = ~loops_.s.reduced & ~only_axis(loops_.column);
        const index columns = loops_.extent(loops_.column);
        offset_walk rows(loops_, across, output, output);
        const auto totals = [&](int level) {
            return loops_.f.scratch + scratch.right + scratch.left + level * scratch.level;
        };
        placed_operand& dense = loops_.operands[output];
        dense.data = totals(0), dense.strides[loops_.column] = bytes_;
        for (index i = loops_.count - 1, stride = columns * bytes_; i >= 0; --i)
            if (const int axis = loops_.axes[i]; has_axis(across, axis))
                dense.strides[axis] = stride, stride *= loops_.extent(axis);

        const index group = product_radix * blocks.each;
        for (index number = 0; number * group < terms_; ++number) {
            const index count = lesser_of(group, terms_ - number * group);
            add_terms(terms, count, blocks.each, false);
            index held = number;  // by each level in turn, before this carry
            for (int level = 1; level < blocks.levels; ++level, held /= product_radix) {
                if (held % product_radix == 0)
                    __builtin_memcpy(totals(level), totals(level - 1), rows.total * columns * bytes_);
                else
                    code_.add(totals(level), totals(level - 1), rows.total * columns);
                if ((held + 1) % product_radix != 0 && number * group + count < terms_) break;
            }
        }
        dense = target;
        for (index row = 0; row < rows.total; ++row, rows.advance(1))
            loops_.f.copy(bytes_,
                          {target.data + rows.offset(0), 0, target.strides[loops_.column],
                           totals(blocks.levels - 1) + row * columns * bytes_, 0, bytes_, 1, columns});
    }

    Loops& loops_;
    int id_;
    const product_code& code_;
    int bytes_;
    axis_set own_[2] = {};     // the kept axes that only this factor moves along
    index sides_[2] = {1, 1};  // and their elements
    index results_ = 1, terms_ = 1;
    int right_ = 1;  // the factor that is read a vector at a time
    std::byte* left_scratch_ = nullptr;
};

/// A `product_code::run`.
template <class Loops>
bool run_in_blocks(Loops& loops, int id) {
    return product_driver(loops, id).run();
}

[[gnu::cold]] inline void clear_sums(const loop_order& loops) {
    const placed_operand& sums = loops.operands[sums_operand];
    word zero = 0;
    memory to{sums.data, {}};
    index extents[max_rank];
    for (int axis = 0; axis < loops.whole.rank; ++axis)
        to.strides[axis] = sums.strides[axis],
        extents[axis] = has_axis(loops.s.reduced, axis) ? 1 : loops.extent(axis);
    copy_box(to, {reinterpret_cast<std::byte*>(&zero), {}}, loops.whole.rank, extents, sums.bytes);
}

/// The box of a product that its epilogue needs for the box `after`.
inline box box_of_product(const frame& f, int id, const box& after) {
    const stage& s = f.p.stages[id];
    box b;
    b.rank = s.loop.rank;
    for (int axis = 0; axis < b.rank; ++axis)
        b.start[axis] = 0, b.extent[axis] = f.size(s.loop.extents[axis]);
    for (int axis = 0; axis < after.rank; ++axis)
        if (const int along = f.p.operand(s, s.loads).at[axis].axis; along != none)
            b.start[along] = after.start[axis], b.extent[along] = after.extent[axis];
    return b;
}

/// Adds the operands of the product's epilogue, with strides by the product's axes. It adds none if a sum
/// might be finished twice to ill effect, or if the epilogue's results end at different places.
inline void place_epilogue(loop_order& loops, const stage& after, int sums, const box& b) {
    const frame& f = loops.f;
    for (int k = after.loads; k < after.operands(); ++k) {
        const int id = f.p.operand(after, k).buffer;
        if (!may_store_twice(f.p.buffers[id], id, f.memory_use)) return;
        for (int axis = 0; axis < b.rank && after.stores > 1; ++axis)
            if (f.extent(id, axis) != f.size(after.loop.extents[axis])) return;
    }
    for (int k = 0; k < after.operands(); ++k) {
        if (k == sums) {
            loops.operands[loops.placed++] = loops.operands[sums_operand];
            continue;
        }
        placed_operand& o = loops.add(after, k, b);
        // The product has the same axes in the same order, and others among them.
        for (int axis = b.rank - 1; axis >= 0; --axis) {
            const index stride = std::exchange(o.strides[axis], 0);
            if (const int along = loops.operands[sums_operand].operand->at[axis].axis; along != none)
                o.strides[along] = stride;
        }
    }
}

/// Given the box `after` of its epilogue, it runs that too if the operands allow, and returns whether it did.
[[gnu::noinline]] inline bool run_product(const frame& f, int id, const box& b, const box* after) {
    const stage& s = f.p.stages[id];
    const stage* const epilogue =
        after == nullptr ? nullptr : &f.p.stages[f.code.lowered.stages[id].epilogue];
    const std::size_t count = s.operands() + (after == nullptr ? 0 : epilogue->operands());
    loop_order loops(f, s, b, static_cast<placed_operand*>(__builtin_alloca(count * sizeof(placed_operand))));
    for (int k = 0; k < s.operands(); ++k) loops.add(s, k, b);
    for (int axis = 0; axis < b.rank; ++axis)
        if (b.extent[axis] == 0) return clear_sums(loops), false;
    if (after != nullptr)
        place_epilogue(loops, *epilogue, f.code.lowered.stages[f.code.lowered.stages[id].epilogue].sums,
                       *after);
    return f.code.products[id].run(loops, id);
}

}  // namespace kiln::KILN_DETAIL
