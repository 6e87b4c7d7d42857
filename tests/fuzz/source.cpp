// Programs as C++, and calls in words.
#include <algorithm>
#include <sstream>

#include "fuzz/call_memory.hpp"
#include "fuzz/forms.hpp"
#include "fuzz/traced.hpp"

namespace fuzz {
namespace {

constexpr const char* type_names[detail::element_count] = {
    "bool",         "std::int8_t",   "std::int16_t",  "std::int32_t",  "std::int64_t",
    "std::uint8_t", "std::uint16_t", "std::uint32_t", "std::uint64_t", "float",
    "double",       "kiln::f16",     "kiln::bf16"};

template <class Range, class Show>
std::string joined(const Range& items, Show show) {
    std::string text;
    for (const auto& item : items) text += (text.empty() ? "" : ", ") + show(item);
    return text;
}

std::string text_of(const term& t, const term& a = {}) {
    std::ostringstream out;
    if (t.kind == term_kind::argument || t.kind == term_kind::step) {
        out << (t.kind == term_kind::step ? "v" : "x") << t.id;
    } else if (t.kind == term_kind::extent) {
        // A form may put it beside any operator.
        out << (t.number != 0 ? "(" : "") << text_of(a) << ".extent(" << t.id << ")";
        if (t.number != 0) out << (t.number < 0 ? " - " : " + ") << std::abs(t.number) << ")";
    } else {
        out << t.number;
        if (t.kind == term_kind::real && out.str().find('.') == std::string::npos) out << ".0";
    }
    return out.str();
}

std::string text_of(const step& s, slot name) {
    using enum slot;
    const auto first = static_cast<int>(s[name][0].number);
    if (name == T) return type_names[first];
    if (name == edge) return std::string("kiln::border::") + borders[first].text;
    const std::string terms = joined(s[name], [&](const term& t) { return text_of(t, s[a][0]); });
    return (name >= axes && name <= taps) || name == shape ? "{" + terms + "}" : terms;
}

/// In the lambda for `g`, the names of the values that it repeats hide those outside.
void write_step(std::ostream& out, const program& p, int id, const std::string& indent) {
    const step& s = p.steps[id];
    if (const std::vector<term>& g = s[slot::g]; !g.empty()) {
        out << indent << "const auto g" << id << " = [&](kiln::value " << text_of(g[0]) << ") {\n";
        for (const int inner : p.steps_of(g)) write_step(out, p, inner, indent + "    ");
        out << indent << "    return " << text_of(g[1]) << ";\n" << indent << "};\n";
    }
    out << indent << "const kiln::value v" << id << " = ";
    for (const std::string_view token : tokens_of(all_forms()[s.form].text)) {
        if (slot_named(token) < 0)
            out << token;
        else if (const auto name = static_cast<slot>(slot_named(token)); name == slot::g)
            out << "g" << id;
        else
            out << text_of(s, name);
    }
    out << ";\n";
}

bool is_mentioned(const program& p, const term& x) {
    auto uses = std::ranges::count(p.results, x);
    for (const step& s : p.steps)
        for (const std::vector<term>& terms : s.slots) uses += std::ranges::count(terms, x);
    return uses > 0;
}

std::string parameters_of(const program& p) {
    std::vector<std::string> all;
    for (int k = 0; k < std::ssize(p.arguments); ++k) {
        if (p.arguments[k].kind == argument_kind::named) continue;
        all.emplace_back(p.arguments[k].kind == argument_kind::size ? "kiln::size" : "kiln::value");
        if (const term x{term_kind::argument, k}; is_mentioned(p, x)) all.back() += " " + text_of(x);
    }
    return joined(all, std::identity());
}

std::string declaration_of(const program& p, const argument& x) {
    constexpr const char* kinds[] = {"strided", "dense", "number", "named", "number"};
    const bool is_donated = x.kind == argument_kind::dense && p.style == call_style::returned;
    std::string text = std::string(is_donated ? "donated" : kinds[static_cast<int>(x.kind)]) + "<" +
                       type_names[static_cast<int>(x.type)];
    for (const extent& e : x.extents)
        text += e.is_constant ? ", " + std::to_string(p.dimensions[e.dimension]) : ", fuzz::any";
    return "fuzz::" + text + ">";
}

std::string text_of(const placed_array& x) {
    const auto tuple = [&](const index* entries) {
        return "(" + joined(std::span(entries, x.type.rank), [](index n) { return std::to_string(n); }) + ")";
    };
    return std::string(detail::name_of(x.type.element)) + " " + tuple(x.type.extents) + ", strides " +
           tuple(x.strides);
}

}  // namespace

std::string source_of(const program& p, const std::string& name) {
    constexpr const char* styles[] = {"into", "with_workspace", "returned"};
    std::ostringstream out;
    out << "constexpr kiln::kernel " << name << "{[](" << parameters_of(p) << ") {\n";
    for (int id = 0; id < std::ssize(p.steps); ++id) write_step(out, p, id, "    ");
    const std::string results = joined(p.results, [](const term& t) { return text_of(t); });
    out << "    return " << (p.results.size() > 1 ? "std::tuple{" + results + "}" : results) << ";\n}};\n"
        << "constexpr auto call_" << name << " = fuzz::entry<" << name
        << ", fuzz::call_style::" << styles[static_cast<int>(p.style)] << ", "
        << joined(p.arguments, [&](const argument& x) { return declaration_of(p, x); }) << ">;\n";
    return out.str();
}

std::string describe(const trial& t) {
    constexpr const char* data[] = {"small whole numbers", "fractions", "extreme values",
                                    "the types' limits"};
    constexpr const char* overlaps[] = {"", ", in place of x", ", shifted against x", ", across x",
                                        ", interleaved with result "};
    const call_memory memory(t.program, t.call, traced(t.program).results);
    std::ostringstream out;
    out << "// seed " << t.seed << ", on " << data[static_cast<int>(t.call.data)] << ", with "
        << (t.call.threads == 0 ? "no pool" : "a pool of " + std::to_string(t.call.threads)) << "\n";
    for (std::size_t k = 0; k < memory.inputs.size(); ++k) {
        out << "// x" << k << ": " << text_of(memory.inputs[k]);
        const ir::array values = memory.inputs[k].read();
        for (index i = 0; i < values.size() && values.size() <= 24; ++i)
            out << (i == 0 ? " = " : ", ") << show(values, i);
        out << "\n";
    }
    for (std::size_t i = 0; i < memory.outputs.size(); ++i) {
        const placed_array& x = memory.outputs[i];
        out << "// result " << i << ": " << text_of(x) << overlaps[static_cast<int>(x.overlap)]
            << (x.overlap == overlap::none ? "" : std::to_string(x.host)) << "\n";
    }
    return out.str() + source_of(t.program, "k");
}

}  // namespace fuzz
