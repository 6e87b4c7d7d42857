// A stage's nests as text, one to a line.
#pragma once

#include "kiln/cpu/lower/nest.hpp"
#include "kiln/schedule/print_stage.hpp"

namespace kiln::KILN_DETAIL {

constexpr void write_levels(text& out, const char* what, const int* axes, int count) {
    for (int level = 0; level < count; ++level)
        if (axes[level] != none) out << what << axes[level], what = " ";
}

constexpr void write_nest(text& out, const nest& n, const loop& l) {
    out << (n.is_optional || n.limited != 0 || n.if_few != none ? "    if it suits, loop " : "    loop ")
        << n.loop << ":";
    write_levels(out, " for axes ", n.axes, l.kept);
    write_levels(out, l.form == loop_form::scan || l.is_running ? " through axis " : " over axes ",
                 n.axes + l.kept, l.reduced);
    out << ", " << (l.wide.is_packed ? l.wide.lanes : l.wide.columns) << " lanes";
    if (l.wide.is_packed) out << " along the state's rows";
    if (const int column = n.axes[l.column_level()]; column != none) out << " along axis " << column;
    if (n.picks_lanes) out << " and on through short rows";
    if (n.channel_axis != none) out << " and " << n.channel_axis;
    if (l.wide.rows > 1) out << ", " << l.wide.rows << " rows at once";
    if (n.peels() && n.conforms != conformity::never)
        out << (n.lists_rows ? ", with listed rows" : ", peeled");
    if (n.is_optional || n.conforms == conformity::always) return;
    out << (n.conforms == conformity::never ? ", with copies" : ", with copies of odd operands");
}

constexpr void write_nests(text& out, const program_view& p, const nests_view& made, int id) {
    const lowered_stage& own = made.stages[id];
    if (own.product != none) out << "    on the product's accumulators if it suits\n";
    for (int n = own.first_nest; n < own.first_nest + own.nests; ++n)
        write_nest(out, made.nests[n], made.loop_of(n)), out << '\n';
    if (p.stages[id].is_product) out << "    blocked product\n";
}

}  // namespace kiln::KILN_DETAIL
