// Runs a sum of products as a blocked matrix product. Any number of axes may stand for its rows, its depth
// and its batch, so a convolution over windows is one too. Each result adds its terms in the same order,
// whatever the tiles, the output's strides or the roles that the factors take.
#pragma once

#include "kiln/emit/run_column_products.hpp"

namespace kiln::KILN_DETAIL {

class product_driver {
public:
    explicit product_driver(loop_order& loops)
        : loops_(loops), code_(loops.f.code_of(loops.s)), bytes_(loops.operands[0].bytes) {}

    /// False if the extents or the strides of this call make it no matrix product.
    bool applies() const {
        return (loops_.operands[0].irregular | loops_.operands[1].irregular) == 0 &&
               !is_empty(loops_.whole) && axes_of(0) != 0 && axes_of(1) != 0;
    }

    void run() {
        const axis_set reduced = loops_.s.reduced;
        loops_.sort_axes(0);
        loops_.merge_axes(reduced);
        offset_walk terms(loops_, reduced, 0, 1);
        loops_.sort_axes(output);
        loops_.merge_axes(~reduced);
        choose_columns();
        const axis_set rows = axes_of(1 - right_);
        offset_walk row_walk(loops_, rows, 1 - right_, output);
        const axis_set batch = ~reduced & ~rows & ~only_axis(loops_.column);
        offset_walk factors(loops_, batch, 1 - right_, right_);
        offset_walk results(loops_, batch, output, output);

        const index each = parts_of(terms.total, parts_of(terms.total, product_depth));
        index term_offsets[2][product_depth];
        for (index done = 0; done < terms.total; done += each) {
            product_block b{};
            b.depth = lesser_of(each, terms.total - done);
            b.is_first = done == 0;
            terms.take(b.depth, term_offsets[0], term_offsets[1]);
            b.left_terms = term_offsets[1 - right_], b.right_terms = term_offsets[right_];
            for (index i = 0; i < factors.total; ++i) {
                index at[3];
                factors.take(1, &at[0], &at[1]);
                results.take(1, &at[2], &at[2]);
                b.left = loops_.operands[1 - right_].data + at[0];
                b.right = loops_.operands[right_].data + at[1];
                b.to = loops_.operands[output].data + at[2];
                run_panels(b, row_walk);
            }
        }
    }

private:
    static constexpr int output = 2;
    static constexpr index rows_at_once = 8 * product_rows;

    /// The kept axes that only this factor moves along.
    axis_set axes_of(int k) const {
        axis_set own = 0;
        for (int i = 0; i < loops_.count; ++i)
            if (const int axis = loops_.axes[i];
                loops_.stride(k, axis) != 0 && loops_.stride(1 - k, axis) == 0)
                own |= only_axis(axis);
        return own & ~loops_.s.reduced;
    }

    /// The axis that fills vectors best. One that the output is dense along saves a copy.
    void choose_columns() {
        const axis_set own[2] = {axes_of(0), axes_of(1)};
        index best = -1;
        for (int i = 0; i < loops_.count; ++i) {
            const int axis = loops_.axes[i];
            if (!has_axis(own[0] | own[1], axis)) continue;
            const index used = lesser_of(loops_.extent(axis), 4 * code_.product_lanes);
            const index score = (loops_.stride(output, axis) == bytes_ ? 192 : 64) * used /
                                round_up(used, code_.product_lanes);
            if (score >= best) best = score, loops_.column = axis, right_ = has_axis(own[1], axis) ? 1 : 0;
        }
    }

    void run_panels(const product_block& whole, offset_walk& rows) const {
        const index columns = loops_.extent(loops_.column);
        const index stride = loops_.stride(right_, loops_.column);
        index packed_terms[product_depth];
        for (index column = 0; column < columns; column += code_.product_columns) {
            product_block b = whole;
            b.columns = lesser_of(code_.product_columns, columns - column);
            b.right += column * stride;
            b.to += column * loops_.stride(output, loops_.column);
            // Terms that lie close together, or are read just once or twice, are as quick to read where they
            // are.
            const bool is_near = distance_from_zero(b.right_terms[b.depth - 1] - b.right_terms[0]) <=
                                 product_depth * product_row_bytes;
            if (stride != bytes_ || b.columns % code_.product_lanes != 0 ||
                (!is_near && rows.total > 2 * product_rows))
                pack(b, packed_terms);
            for (index done = 0; done < rows.total; done += rows_at_once) {
                index left_rows[rows_at_once];
                index to_rows[rows_at_once];
                b.rows = lesser_of(rows_at_once, rows.total - done);
                rows.take(b.rows, left_rows, to_rows);
                b.left_rows = left_rows, b.to_rows = to_rows;
                if (loops_.stride(output, loops_.column) == bytes_)
                    code_.multiply(&b);
                else
                    multiply_to_strided(b);
            }
        }
    }

    /// Copies the right factor's columns to the panel, one term a row, padded to whole vectors.
    void pack(product_block& b, index* packed_terms) const {
        const index row = round_up(b.columns, code_.product_lanes) * bytes_;
        std::byte* const panel = loops_.f.panel;
        if (row != b.columns * bytes_) __builtin_memset(panel, 0, row * b.depth);
        for (index k = 0, run = 1; k < b.depth; k += run) {
            const index step = k + 1 < b.depth ? b.right_terms[k + 1] - b.right_terms[k] : 0;
            for (run = 1; k + run < b.depth && b.right_terms[k + run] - b.right_terms[k + run - 1] == step;)
                ++run;
            loops_.f.copy(bytes_, {panel + k * row, row, bytes_, b.right + b.right_terms[k], step,
                                   loops_.stride(right_, loops_.column), run, b.columns});
        }
        for (index k = 0; k < b.depth; ++k) packed_terms[k] = k * row;
        b.right = panel, b.right_terms = packed_terms;
    }

    void multiply_to_strided(const product_block& b) const {
        alignas(line_bytes) std::byte sums[rows_at_once * product_row_bytes];
        index sum_rows[rows_at_once];
        const index stride = loops_.stride(output, loops_.column);
        for (index row = 0; row < b.rows; ++row) {
            sum_rows[row] = row * product_row_bytes;
            if (!b.is_first)
                loops_.f.copy(bytes_, {sums + sum_rows[row], 0, bytes_, b.to + b.to_rows[row], 0, stride, 1,
                                       b.columns});
        }
        product_block dense = b;
        dense.to = sums, dense.to_rows = sum_rows;
        code_.multiply(&dense);
        for (index row = 0; row < b.rows; ++row)
            loops_.f.copy(bytes_,
                          {b.to + b.to_rows[row], 0, stride, sums + sum_rows[row], 0, bytes_, 1, b.columns});
    }

    loop_order& loops_;
    const stage_code& code_;
    int bytes_;
    int right_ = 1;  // the factor that is read a vector at a time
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
