// The loops by which a block's threads go over a box of a map, a recurrence, a reduction or a running sum. On
// each axis the box has `n0` indices from `from0`. Every thread reaches every barrier: a loop that has one is
// a `do`, since PoCL miscompiles barriers that may be skipped.
#pragma once

#include "kiln/gpu/source/access.hpp"

namespace kiln::KILN_DETAIL::offload {

class loop_writer : public access_writer {
public:
    constexpr loop_writer(const device_program& p, list<char>& out, const signature& given)
        : access_writer(p, out), given_(given) {}

protected:
    /// Takes the indices on `axes` from the number `rest`. They vary fastest on `inner`, and then as in
    /// memory.
    constexpr void put_indices(axis_set axes, int inner = none) {
        while (axes != 0) {
            const int axis = (axes & axis_or_none(inner)) != 0 ? inner : last_axis(axes);
            axes &= ~only_axis(axis);
            put(axes == 0 ? "const i64 i$0 = from$0 + rest;\n"
                          : "const i64 i$0 = from$0 + digit(&rest, n$0);\n",
                {axis});
        }
    }

    /// Opens a loop that shares the indices on `axes` among the threads, but for those on `inner`.
    constexpr void open_rows(axis_set axes, int inner, int box) {
        put("const i32 lane = thread & ((1 << lane_bits$0) - 1);\nconst i64 rows = working * ", {box});
        put_product("n", axes & ~axis_or_none(inner));
        put(";\nfor (i64 row = thread >> lane_bits$0; row < rows; row += THREADS >> lane_bits$0) {\ni64 rest "
            "= row;\n",
            {box});
        put_indices(axes & ~axis_or_none(inner));
    }

    constexpr void open_lanes(int inner, int box) {
        put("for (i64 i$0 = from$0 + lane; i$0 < from$0 + n$0; i$0 += 1 << lane_bits$1) {\n", {inner, box});
    }

    constexpr void put_map(int id, int box) {
        const stage& s = p_.stages[id];
        const int inner = inner_axis(p_, s);
        open_rows(kept_axes(s), inner, box);
        put_row(id, inner, box, "NARROW");
        put("}\n");
    }

    constexpr void put_recurrence(int id) {
        const stage& s = p_.stages[id];
        put("const i64 results = working * "), put_product("n", kept_axes(s));
        put(";\nfor (i64 own = thread; own < results; own += THREADS) {\ni64 rest = own;\n");
        put_indices(kept_axes(s));
        put(R"(TOTALS$0(DECLARE)
{ START$0 }
for (u8 goes_on = 1; goes_on;) {
goes_on = 0;
for (i64 i$1 = 0; i$1 < $2; ++i$1) { STEP$0(NARROW) }
}
DELIVER$0
}
)",
            {id, s.loop.rank - 1, size_term(s.loop.extents[s.loop.rank - 1])});
    }

    /// Also the totals of a running sum's blocks.
    constexpr void put_reduction(int id, int box) {
        const stage& s = p_.stages[id];
        const int inner = inner_axis(p_, s), along = (axis_or_none(inner) & s.reduced) != 0 ? inner : none;
        open_results(s, box, along != none);
        put("TOTALS$0(DECLARE)\nconst i32 lane = thread & ((1 << lane_bits$1) - 1);\nconst i64 terms = live "
            "? ",
            {id, box});
        put_product("n", summed_axes(s) & ~axis_or_none(along));
        put(" : 0;\nfor (i64 term = way >> (lane_bits$0 - lo); term < terms; term += 1 << way_bits$0) {\n"
            "i64 rest = term;\n",
            {box});
        put_indices(summed_axes(s) & ~axis_or_none(along));
        put_row(id, along, box, is_running_sum(s) ? "READING" : "NARROW");
        put("}\nCOMBINE(TOTALS$0, MERGE$0)\nif (live && way == 0) {\n", {id});
        put_delivery(id);
        put("}\n"), close_results();
    }

    constexpr void put_merge(int id) {
        open_results(p_.stages[id], 0, false);
        put_result_number(p_.stages[id]);
        put(R"(TOTALS$0(DECLARE)
for (i64 earlier = way; live && earlier < parts; earlier += ways) { TOTALS$0(FROM_PARTIAL) MERGE$0 }
COMBINE(TOTALS$0, MERGE$0)
if (live && way == 0) { DELIVER$0 }
)",
            {id});
        close_results();
    }

    /// Each thread totals a run of terms, learns the sum of all before them, and goes over them again.
    constexpr void put_running_sum(int id, int box) {
        const stage& s = p_.stages[id];
        const int axis = last_axis(s.reduced);
        if (summed_axes(s) == 0) put("WHOLE($0, 1)\n", {axis});
        open_results(s, box, inner_axis(p_, s) == axis);
        put("TOTALS$0(DECLARE)\nconst $1 nothing = total0;\n",
            {id, type_name(p_.carried[s.first_carried].type)});
        if (!given_.is_fused()) {
            put_result_number(s);
            put("for (i64 earlier = 0; live && earlier < part; ++earlier) { TOTALS$0(FROM_PARTIAL) MERGE$0 "
                "}\n",
                {id});
        }
        put(R"(i64 done = 0;
do {
const i64 start = from$1 + done + way * run$2, stop = live ? lesser(start + run$2, from$1 + n$1) : 0;
const $3 before = total0;
total0 = nothing;
for (i64 i$1 = start; i$1 < stop && ways > 1; ++i$1) { STEP$0(READING) }
i32 distance = 1;
do {
CELL($3, 0, thread) = total0;
BARRIER;
if (way >= distance) { const $3 other0 = CELL($3, 0, thread - (distance << lo)); MERGE$0 }
BARRIER;
} while ((distance *= 2) < ways);
CELL($3, 0, thread) = total0;
BARRIER;
const $3 ahead = way > 0 ? CELL($3, 0, thread - (1 << lo)) : nothing;
const $3 added = CELL($3, 0, thread + ((ways - 1 - way) << lo));
total0 = before;
{ const $3 other0 = ahead; MERGE$0 }
for (i64 i$1 = start; i$1 < stop; ++i$1) { STEP$0(NARROW) }
if (ways > 1) { const $3 other0 = added; total0 = before; MERGE$0 }
BARRIER;
} while ((done += run$2 * ways) < n$1);
)",
            {id, axis, box, type_name(p_.carried[s.first_carried].type)});
        close_results();
    }

    /// To the result, or to the partial totals if other blocks have more of its terms.
    constexpr void put_delivery(int id) {
        if (given_.is_fused()) return put("DELIVER$0\n", {id});
        put_result_number(p_.stages[id]);
        put("if (parts > 1) { TOTALS$0(TO_PARTIAL) } else { DELIVER$0 }\n", {id});
    }

    constexpr const char* space_of(int id) const { return given_.is_shared(p_, id) ? "SHARED" : "GLOBAL"; }

    const signature& given_;

private:
    constexpr void open_results(const stage& s, int box, bool do_lanes_share) {
        put(do_lanes_share ? "SHARE_RESULTS(0, " : "SHARE_RESULTS(lane_bits$0, ", {box});
        put("lane_bits$0 + way_bits$0)\nconst i64 results = working * ", {box}),
            put_product("n", kept_axes(s));
        put(";\ni64 first = 0;\ndo {\n"
            "i64 rest = first + slot;\nconst bool live = rest < results;\n");
        put_indices(kept_axes(s), inner_axis(p_, s));
    }

    constexpr void close_results() { put("BARRIER;\n} while ((first += slots) < results);\n"); }

    constexpr void put_result_number(const stage& s) {
        put("i64 result = 0, all_results = 1;\n");
        for (int axis = 0; axis < s.loop.rank; ++axis)
            if (has_axis(kept_axes(s), axis))
                put("result = result * $0 + i$1, all_results *= $0;\n",
                    {size_term(s.loop.extents[axis]), axis});
    }

    /// A thread takes the same indices whether or not its accesses are wide, so alignment changes no total.
    constexpr void put_row(int id, int inner, int box, const char* access) {
        if (inner == none) return put("STEP$0($1)\n", {id, access});
        const stage& s = p_.stages[id];
        const std::uint64_t wide = wide_operands(p_, s);
        if (wide == 0) return open_lanes(inner, box), put("STEP$0($1)\n}\n", {id, access});
        put(R"(const i64 stop = from$0 + n$0;
for (i64 at = from$0 + lane * run$1; at < stop; at += run$1 << lane_bits$1) {
if (wide$1 && at + 4 <= stop) {
const i64 i$0 = at;
)",
            {inner, box});
        for (int k = 0; k < s.loads + s.stores; ++k) {
            if (!has_bit(wide, k)) continue;
            put(k < s.loads ? "const $0x4 four$1 = " : "$0x4 four$1", {type_name(element_at(p_, s, k)), k});
            if (k < s.loads) put_four(s, k);
            put(";\n");
        }
        put("UNROLLED for (i32 of_four = 0; of_four < 4; ++of_four) { const i64 i$0 = at + of_four; "
            "STEP$1(WIDE) }\n",
            {inner, id});
        for (int k = s.loads; k < s.loads + s.stores; ++k)
            if (has_bit(wide, k)) put_four(s, k), put(" = four$0;\n", {k});
        put("} else {\nfor (i64 i$0 = at; i$0 < lesser(at + run$1, stop); ++i$0) { STEP$2(NARROW) }\n}\n}\n",
            {inner, box, id});
    }

    constexpr void put_four(const stage& s, int k) {
        put("*($0 $1x4*)&", {space_of(p_.operand(s, k).buffer), type_name(element_at(p_, s, k))});
        put_place(s, p_.operand(s, k));
    }
};

}  // namespace kiln::KILN_DETAIL::offload
