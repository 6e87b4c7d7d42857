#pragma once

#include <string>
#include <string_view>

#include "kiln/ir/module.hpp"
#include "kiln/ir/scalar.hpp"
#include "kiln/util/text.hpp"

namespace kiln::KILN_DETAIL {

constexpr void write_number(text& out, element e, word w) {
    if (e == element::u64)
        out << static_cast<unsigned_word>(w);
    else if (!is_float(e))
        out << w;
    else if (is_nan_word(w))
        out << "nan";
    else if (magnitude_of(w) == infinity_word)
        out << (w < 0 ? "-inf" : "inf");
    else if (magnitude_of(w) == 0)
        out << (w < 0 ? "-0" : "0");
    else {
        // Seven digits: enough to recognise a constant.
        double rest = real_of(magnitude_of(w));
        int exponent = 0;
        for (; rest >= 1e7; ++exponent) rest /= 10;
        for (; rest < 1e6; --exponent) rest *= 10;
        auto digits = static_cast<word>(real_of(round_word(ir::opcode::round, word_of(rest))));
        for (; digits % 10 == 0 && exponent != 0; ++exponent) digits /= 10;
        const text all = join(digits);
        const int whole = static_cast<int>(all.view().size()) + exponent;
        out << (w < 0 ? "-" : "");
        if (exponent == 0)
            out << all;
        else if (exponent > 0 || whole < -3)
            out << all << 'e' << exponent;
        else if (whole > 0)
            out << all.view().substr(0, whole) << '.' << all.view().substr(whole);
        else
            out << std::string_view("0.000", 2 - whole) << all;
    }
}

constexpr void write_symbolic(text& out, index size) {
    if (ir::is_constant(size))
        out << size;
    else
        out << 'n' << position_of(size);
}

constexpr void write_type(text& out, const ir::type& t) {
    out << name_of(t.element);
    for (int axis = 0; axis < t.rank; ++axis)
        write_symbolic(out << (axis == 0 ? "[" : ", "), t.extents[axis]);
    out << (t.rank > 0 ? "]" : "");
}

constexpr void write_value(text& out, ir::value v) {
    if (!v)
        out << "<null>";
    else if (v.name().empty())
        out << '%' << v.id();
    else
        out << '%' << v.name();
}

constexpr void write_attributes(text& out, ir::operation op) {
    constexpr int most_shown = 12;
    constexpr const char* marks[] = {"accepts_f32", "unfused",         "holds_second",    "flat_at_tie",
                                     "joins_terms", "first_zero_wins", "either_zero_wins"};
    const bool named = op.code() == ir::opcode::call || op.code() == ir::opcode::variable;
    if (op.code() == ir::opcode::custom || op.attribute_count() == 0) return;
    for (int i = 0; i < op.attribute_count() && i < most_shown; ++i) {
        out << (i == 0 ? " {" : ", ");
        if (named)
            out << store_of(op).name_at(op.attribute(i));
        else if (ir::is_pointwise(op.code()) && op.attribute(i) >= 0 && op.attribute(i) < std::ssize(marks))
            out << marks[op.attribute(i)];
        else if (op.code() == ir::opcode::constant || (op.code() == ir::opcode::shift && i == 3))
            write_number(out, op.result().element(), op.attribute(i));
        else
            write_symbolic(out, op.attribute(i));
    }
    out << (op.attribute_count() > most_shown ? ", ...}" : "}");
}

constexpr void write_operation(text& out, ir::operation op) {
    for (int i = 0; i < op.result_count(); ++i) write_value(out << (i > 0 ? ", " : ""), op.result(i));
    out << (op.result_count() > 0 ? " = " : "") << op.name();
    for (int i = 0; i < op.operand_count(); ++i) write_value(out << (i > 0 ? ", " : " "), op.source(i));
    write_attributes(out, op);
    for (int i = 0; i < op.result_count(); ++i)
        write_type(out << (i > 0 ? ", " : " : "), op.result(i).type());
}

constexpr void write_function(text& out, ir::function f) {
    for (const ir::block b : f.blocks()) {
        if (b == f.body())
            out << "function " << f.name() << '(';
        else
            out << "block " << b.id() << '(';
        for (const ir::value v : b.arguments()) {
            write_value(out << (v.index() > 0 ? ", " : ""), v);
            write_type(out << ": " << (v.is_donated() ? "donated " : ""), v.type());
        }
        out << "):\n";
        for (const ir::operation op : b.operations()) {
            write_operation(out << "  ", op);
            out << '\n';
        }
    }
}

}  // namespace kiln::KILN_DETAIL

namespace kiln::ir {

/// What the printers give: `view()` in a constant expression, `str()` or a stream at run time.
class printed {
public:
    constexpr explicit printed(detail::text content) : content_(static_cast<detail::text&&>(content)) {}
    constexpr std::string_view view() const { return content_.view(); }
    std::string str() const { return content_.str(); }

    template <class Traits>
    friend auto& operator<<(std::basic_ostream<char, Traits>& out, const printed& p) {
        return out << p.view();
    }

private:
    detail::text content_;
};

constexpr printed print(operation op) {
    detail::text out;
    detail::write_operation(out, op);
    return printed(out);
}

constexpr printed print(function f) {
    detail::text out;
    detail::write_function(out, f);
    return printed(out);
}

constexpr printed print(module& m) {
    detail::text out;
    for (const function f : m.functions()) detail::write_function(out, f);
    return printed(out);
}

/// The use chain, newest first: `%0 -> add#1 -> multiply#0`, with each operand's position.
constexpr printed print_uses(value v) {
    detail::text out;
    detail::write_value(out, v);
    for (const operand use : v.uses()) out << " -> " << use.owner().name() << '#' << use.index();
    return printed(out);
}

}  // namespace kiln::ir
