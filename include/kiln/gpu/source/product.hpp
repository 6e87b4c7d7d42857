// A box of a matrix product. A block takes 64 by 64 sums at a time, 4 by 4 in each thread's registers, and
// passes 16 terms of each factor through shared memory. In a sweep's kernel the sums go on to a shared tile,
// which the epilogue reads.
#pragma once

#include "kiln/gpu/source/loops.hpp"

namespace kiln::KILN_DETAIL::offload {

class product_writer : public loop_writer {
public:
    using loop_writer::loop_writer;

protected:
    constexpr void put_tiled_product(int id) {
        static_assert(product_side == 64 && product_depth == 16 && block_threads == 256);
        const stage& s = p_.stages[id];
        const product_axes axes(p_, s);
        const element e = s.loop.element;
        put("const i64 all_rows = working * "), put_product("n", axes.rows), put(", columns = "),
            put_product("n", axes.columns);
        put(", terms = "), put_product("n", summed_axes(s)), put(", batch = "), put_product("n", axes.batch);
        put(R"(;
const i64 rows = batch > 0 ? all_rows : 0, row_blocks = (rows + 63) / 64, column_blocks = (columns + 63) / 64;
const i32 across = thread & 15, down = thread >> 4;
SHARED $0* const left = (SHARED $0*)shared_bytes;
SHARED $0* const right = left + 16 * 65;
i64 piece = 0;
do {
i64 rest = piece;
const i64 first_column = 64 * digit(&rest, column_blocks), first_row = 64 * digit(&rest, row_blocks);
)",
            {type_name(e)});
        put_indices(axes.batch);
        put(R"($0 recent[16], sums[16];
UNROLLED for (i32 j = 0; j < 16; ++j) recent[j] = sums[j] = 0;
i64 first_term = 0;
do {
)",
            {type_name(e)});
        put_panel(s, axes.left, axes.rows, "left", "row"),
            put_panel(s, axes.right, axes.columns, "right", "column");
        put("BARRIER;\nUNROLLED for (i32 term = 0; term < 16; ++term) {\nUNROLLED for (i32 j = 0; j < 16; "
            "++j) {\n"
            "const $0 a = left[65 * term + down + j / 4 * 16], b = right[65 * term + across + j % 4 * "
            "16];\nrecent[j] = ",
            {type_name(e)});
        put_operation(ir::opcode::fma, e, "a", "b", "recent[j]");
        // Adding in two levels keeps the error of a long sum small.
        put(";\n}\n}\nif ((first_term & 112) == 112) {\nUNROLLED for (i32 j = 0; j < 16; ++j) sums[j] = ");
        put_operation(ir::opcode::add, e, "sums[j]", "recent[j]");
        put(R"(, recent[j] = 0;
}
BARRIER;
} while ((first_term += 16) < terms);
UNROLLED for (i32 j = 0; j < 16; ++j) {
const i64 row = first_row + down + j / 4 * 16, column = first_column + across + j % 4 * 16;
if (row >= rows || column >= columns) continue;
rest = row;
)");
        put_indices(axes.rows), put("rest = column;\n"), put_indices(axes.columns);
        put("const $0 total0 = ", {type_name(e)}), put_operation(ir::opcode::add, e, "sums[j]", "recent[j]"),
            put(";\n");
        put_delivery(id);
        put("}\nBARRIER;\n} while (++piece < batch * row_blocks * column_blocks);\n");
    }

private:
    /// Neighbouring threads read along the factor's memory, whether that is its terms or its own side.
    constexpr void put_panel(const stage& s, int k, axis_set own, const char* panel, const char* side) {
        const bool is_along_terms =
            (axis_or_none(axis_along_memory(p_, s, p_.operand(s, k))) & s.reduced) != 0;
        const char *const term = is_along_terms ? "across" : "down", *const line =
                                                                         is_along_terms ? "down" : "across";
        put("{\nrest = first_term + $0;\nconst bool is_term = rest < terms && rows > 0 && columns > 0;\n",
            {term});
        put_indices(summed_axes(s));
        put("UNROLLED for (i32 j = 0; j < 64; j += 16) {\nrest = first_$0 + $1 + j;\n"
            "const bool is_inside = is_term && rest < $0s;\n",
            {side, line});
        put_indices(own);
        put("$0[65 * $1 + $2 + j] = is_inside ? (", {panel, term, line}), put_load(s, p_.operand(s, k));
        put(") : 0;\n}\n}\n");
    }
};

}  // namespace kiln::KILN_DETAIL::offload
