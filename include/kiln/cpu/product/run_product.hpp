// Runs a sum of products as a blocked matrix product. Any number of axes may stand for its rows, its depth
// and its batch, so a convolution over windows is one too. Each result adds its terms in the same order,
// whatever the tiles, the output's strides or the roles that the factors take.
#pragma once

#include "kiln/cpu/product/product_panels.hpp"
#include "kiln/emit/run_column_products.hpp"

namespace kiln::KILN_DETAIL {

class product_driver {
public:
    explicit product_driver(loop_order& loops)
        : loops_(loops), code_(loops.f.code_of(loops.s)), bytes_(loops.operands[0].bytes) {
        for (int i = 0; i < loops.count; ++i) {
            const int axis = loops.axes[i];
            const bool is_reduced = has_axis(loops.s.reduced, axis);
            (is_reduced ? terms_ : results_) *= loops.extent(axis);
            const int k = loops.stride(1, axis) != 0 ? 1 : 0;
            if (!is_reduced && loops.stride(k, axis) != 0 && loops.stride(1 - k, axis) == 0)
                own_[k] |= only_axis(axis), sides_[k] *= loops.extent(axis);
        }
        for (int k = 0; k < 2; ++k)
            if (own_[k] == 0) own_[k] = axes_cut_to_one(k);
    }

    /// False if the extents or the strides of this call make it no matrix product.
    bool applies() const {
        return (loops_.operands[0].irregular | loops_.operands[1].irregular) == 0 &&
               !is_empty(loops_.whole) && own_[0] != 0 && own_[1] != 0;
    }

    void run() {
        const axis_set reduced = loops_.s.reduced;
        loops_.sort_axes(0);
        loops_.merge_axes(reduced);
        offset_walk terms(loops_, reduced, 0, 1);
        loops_.sort_axes(output);
        loops_.merge_axes(~reduced);
        choose_columns(terms);
        const product_scratch scratch(loops_.f.p.least, results_, terms_, bytes_);
        if (scratch.left > 0) left_scratch_ = loops_.f.panel + scratch.right;
        if (scratch.blocks.levels == 1)
            add_terms(terms, terms_, scratch.blocks.each);
        else
            add_in_pieces(terms, scratch);
    }

private:
    static constexpr int output = 2;

    /// A factor's own axes of which a last tile has one index. That tile must add in the order of the others.
    axis_set axes_cut_to_one(int k) const {
        const frame& f = loops_.f;
        const stage& s = loops_.s;
        const axis_set own = axes_covered(f.p.operand(s, k)) & ~axes_covered(f.p.operand(s, 1 - k));
        axis_set cut = 0;
        for (int axis = 0; axis < s.loop.rank; ++axis)
            if (loops_.extent(axis) == 1 && f.size(s.loop.extents[axis]) > 1) cut |= only_axis(axis);
        return own & cut & ~s.reduced;
    }

    /// The axis along which vectors cost the fewest cycles for each product, with the copies that they need.
    void choose_columns(const offset_walk& terms) {
        int inner = loops_.innermost(own_[0] | own_[1]);
        if (inner == none) inner = __builtin_ctz(own_[1]);
        loops_.column = inner, right_ = has_axis(own_[1], inner) ? 1 : 0;
        // Whole strips that need no copy are good enough, and a small product saves the search.
        if (loops_.stride(right_, inner) == bytes_ && loops_.stride(output, inner) == bytes_ &&
            loops_.extent(inner) >= code_.product_columns)
            return;
        float least = 1e9F;
        for (int i = 0; i < loops_.count; ++i) {
            const int axis = loops_.axes[i];
            if (!has_axis(own_[0] | own_[1], axis)) continue;
            const int k = has_axis(own_[1], axis) ? 1 : 0;
            const auto share = [](index a, index b) { return static_cast<float>(a) / static_cast<float>(b); };
            const index columns = loops_.extent(axis), rows = sides_[1 - k];
            const index steps = greater_of(3, 2 * parts_of(columns, code_.product_lanes));
            constexpr index call = 200;  // what starting a copy costs, in elements
            const index copied =
                lesser_of(columns, code_.product_columns) * lesser_of(terms.even_run(k), product_depth);
            const float cost =
                share(steps, 4 * columns) * share(greater_of(rows, 4), rows) +
                (loops_.stride(k, axis) == bytes_
                     ? 0
                     : share(copied + call, 2 * copied * lesser_of(rows, product_rows_at_once))) +
                (loops_.stride(output, axis) == bytes_ ? 0 : share(2, lesser_of(terms_, product_depth)));
            if (cost <= least) least = cost, loops_.column = axis, right_ = k;
        }
    }

    /// Sets the output to the sum of the next `count` terms.
    [[gnu::noinline]] void add_terms(offset_walk& terms, index count, index each) const {
        const int left = 1 - right_, column = loops_.column, row_axis = loops_.innermost(own_[left]);
        const axis_set batch = ~loops_.s.reduced & ~own_[left] & ~only_axis(column);
        offset_walk factors(loops_, batch, left, right_);
        offset_walk results(loops_, batch, output, output);
        offset_walk rows(loops_, own_[left], left, output);
        const index left_row = loops_.stride(left, row_axis);
        const bool has_adjacent_rows = loops_.extent(row_axis) == rows.total && left_row == bytes_;
        const product_panels panels{loops_.f,
                                    code_,
                                    bytes_,
                                    loops_.extent(column),
                                    loops_.stride(right_, column),
                                    loops_.stride(output, column),
                                    has_adjacent_rows ? left_scratch_ : nullptr};
        index row_offsets[2][product_rows_at_once];
        index term_offsets[2][product_depth];
        index ahead[product_depth];
        product_block b{};
        b.left_rows = row_offsets[0], b.to_rows = row_offsets[1];
        b.left_terms = b.left_ahead = term_offsets[left], b.right_terms = term_offsets[right_];
        for (index done = 0; done < count; done += each) {
            b.is_first = done == 0;
            b.depth = lesser_of(each, count - done);
            terms.take(b.depth, term_offsets[0], term_offsets[1]);
            // The terms of a large factor take turns to ask for the rows of the next group.
            if (rows.total * terms_ > loops_.f.p.least.task) {
                for (index k = 0; k < b.depth; ++k)
                    ahead[k] =
                        b.left_terms[k] + (product_rows + lesser_of(k & 7, product_rows - 1)) * left_row;
                b.left_ahead = ahead;
            }
            for (index i = 0; i < factors.total; ++i) {
                b.left = loops_.operands[left].data + factors.offset(0);
                b.right = loops_.operands[right_].data + factors.offset(1);
                b.to = loops_.operands[output].data + results.offset(0);
                factors.advance(1), results.advance(1);
                for (index row = 0; row < rows.total; row += product_rows_at_once) {
                    if (b.rows != rows.total) {  // A few rows are listed once for all.
                        b.rows = lesser_of(product_rows_at_once, rows.total - row);
                        rows.take(b.rows, row_offsets[0], row_offsets[1]);
                    }
                    panels.run(b);
                }
            }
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
            return loops_.f.panel + scratch.right + scratch.left + level * scratch.level;
        };
        placed_operand& dense = loops_.operands[output];
        dense.data = totals(0), dense.strides[loops_.column] = bytes_;
        for (index i = loops_.count - 1, stride = columns * bytes_; i >= 0; --i)
            if (const int axis = loops_.axes[i]; has_axis(across, axis))
                dense.strides[axis] = stride, stride *= loops_.extent(axis);

        const index group = product_radix * blocks.each;
        for (index number = 0; number * group < terms_; ++number) {
            const index count = lesser_of(group, terms_ - number * group);
            add_terms(terms, count, blocks.each);
            index held = number;  // by each level in turn, before this carry
            for (int level = 1; level < blocks.levels; ++level, held /= product_radix) {
                const reduction_block carry{totals(level),        totals(level - 1),        0, 1,
                                            rows.total * columns, held % product_radix == 0};
                code_.reduce_columns(&carry);
                if ((held + 1) % product_radix != 0 && number * group + count < terms_) break;
            }
        }
        dense = target;
        for (index row = 0; row < rows.total; ++row, rows.advance(1))
            loops_.f.copy(bytes_,
                          {target.data + rows.offset(0), 0, target.strides[loops_.column],
                           totals(blocks.levels - 1) + row * columns * bytes_, 0, bytes_, 1, columns});
    }

    loop_order& loops_;
    const stage_code& code_;
    int bytes_;
    axis_set own_[2] = {};     // the kept axes that only this factor moves along
    index sides_[2] = {1, 1};  // and their elements
    index results_ = 1, terms_ = 1;
    int right_ = 1;  // the factor that is read a vector at a time
    std::byte* left_scratch_ = nullptr;
};

inline void run_product(const frame& f, const stage& s, const box& b, executor_ref workers) {
    placed_operand placed[3];
    loop_order loops(f, s, b, placed);
    if (product_driver driver(loops); driver.applies())
        driver.run();
    else
        sum_products(loops, workers);
}

}  // namespace kiln::KILN_DETAIL
