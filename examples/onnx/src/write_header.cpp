#include "write_header.hpp"

#include <algorithm>
#include <climits>

namespace importer {
namespace {

constexpr std::size_t columns = 110;

using words = std::vector<std::string>;

std::string commas(const words& items) {
    std::string text;
    for (const std::string& item : items) text += join(text.empty() ? "" : ", ", item);
    return text;
}

/// The last of the least nested spaces in the later part of `code`, by preference one after a comma.
std::size_t best_break(std::string_view code) {
    std::size_t best = std::string::npos;
    int depth = 0, least = INT_MAX;
    for (std::size_t i = 1; i < code.size(); ++i) {
        depth += (code[i] == '(' || code[i] == '{') - (code[i] == ')' || code[i] == '}');
        const int cost = 2 * depth + (code[i - 1] == ',' ? 0 : 1) + (i < code.size() / 3 ? 100 : 0);
        if (code[i] != ' ' || cost > least) continue;
        best = i;
        least = cost;
    }
    return best;
}

/// One line of code, broken where it is long. Its continuations are indented by `hang` more.
std::string line(std::size_t indent, std::string_view code, std::size_t hang = 4) {
    std::string text;
    for (std::size_t margin = indent;; margin = indent + hang) {
        const bool fits = margin + code.size() <= columns || margin >= columns;
        const std::size_t cut = fits ? std::string::npos : best_break(code.substr(0, columns - margin + 1));
        text += join(std::string(margin, ' '), code.substr(0, cut), "\n");
        if (cut == std::string::npos) return text;
        code.remove_prefix(cut + 1);
    }
}

/// `head`, then the items with commas between them, then `tail`. If they are long, each has a line.
std::string list(std::size_t indent, const std::string& head, const words& items, const std::string& tail) {
    const std::string whole = head + commas(items) + tail;
    if (indent + whole.size() <= columns) return line(indent, whole);
    std::string text = line(indent, head);
    for (const std::string& item : items)
        text += line(indent + 8, item + (&item == &items.back() ? tail : ","));
    return text;
}

/// An open extent's formula, for integers instead of a kernel's sizes.
std::string host_code(index extent) {
    std::string code = join(extent);
    for (const std::string name : {"min", "max"})
        for (std::size_t at = 0; (at = code.find("kiln::" + name + "imum")) != std::string::npos;)
            code.replace(at, std::size("kiln::minimum") - 1, "std::" + name + "<kiln::index>");
    return code;
}

std::string shape_code(const dims& shape, std::string (*open_code)(index) = host_code) {
    words extents;
    for (const index extent : shape)
        extents.push_back(is_open(extent) ? open_code(extent) : join(extent, "_c"));
    return join("kiln::shape(", commas(extents), ")");
}

std::string view_alias(const std::string& name, const char* qualifier, const term& x) {
    return line(0, join("using ", name, " = kiln::view<", qualifier, cpp_name(x.type), ", decltype(",
                        shape_code(x.shape, [](index) { return std::string("kiln::index()"); }), ")>;"));
}

std::string spec_code(const term& x) {
    return join("kiln::spec<", cpp_name(x.type), ">(", shape_code(x.shape), ")");
}

/// Where an open extent is read from: the first input that has it.
std::string extent_source(const program& code, index extent) {
    for (const auto& [position, x] : code.inputs)
        if (const auto at = std::ranges::find(x.shape, extent); at != x.shape.end())
            return join(x.code, ".extent(", at - x.shape.begin(), ")");
    return "";
}

/// The reshapes change nothing, but tell kiln which extents are equal.
std::string kernel_extents(const program& code) {
    std::string text;
    for (const index extent : code.extents)
        text += line(
            4, join("[[maybe_unused]] const kiln::size ", extent, " = ", extent_source(code, extent), ";"));
    for (const program::input& each : code.inputs) {
        const term& x = each.value;
        const auto is_shared = [&](index extent) {
            return is_open(extent) && !extent_source(code, extent).starts_with(x.code + ".");
        };
        if (std::ranges::any_of(x.shape, is_shared))
            text += line(4, join(x.code, " = kiln::reshape(", x.code, ", ", braced(x.shape), ");"));
    }
    return text;
}

/// `extents_of`, which reads and checks the open extents.
std::string extents_function(const program& code, const std::string& space) {
    words parameters, sources;
    std::string checks;
    for (const auto& [position, x] : code.inputs) {
        parameters.push_back(has_open(x.shape) ? join("input_", position, " ", x.code)
                                               : join("input_", position));
        for (index axis = 0; axis < x.rank(); ++axis) {
            if (!is_open(x.shape[axis])) continue;
            const std::string own = join(x.code, ".extent(", axis, ")"),
                              first = extent_source(code, x.shape[axis]);
            checks += line(4, join("if (", own, own == first ? " < 1" : " != " + first, ")"));
            checks += join("        throw kiln::error(\"kiln: ", space, ": ", x.shape[axis], ", axis ", axis,
                           " of input_", position,
                           own == first ? ", is 0" : ", differs from an earlier input's", "\");\n");
        }
    }
    for (const index extent : code.extents) sources.push_back(extent_source(code, extent));
    return join(
        "/// The open extents, in the order in which the functions below take them.\n",
        list(0, join("inline std::array<kiln::index, ", sources.size(), "> extents_of("), parameters, ") {"),
        checks, list(4, "return {", sources, "};"), "}\n\n");
}

/// The workspace's size. With open extents it is a function of them, and so is each output's shape.
std::string sizes_code(const program& code, const words& specs, const std::string& space) {
    const char* comment = "/// Enough for `run`, if no output overlaps an input.\n";
    if (code.extents.empty())
        return comment + list(0, "inline constexpr std::size_t workspace_bytes = network.plan(", specs,
                              ").workspace_bytes();");
    words parameters;
    for (const index extent : code.extents)
        parameters.push_back(join("[[maybe_unused]] kiln::index ", extent));
    std::string text = extents_function(code, space);
    for (std::size_t i = 0; i < code.results.size(); ++i)
        text += join(list(0, join("constexpr auto output_", i, "_shape("), parameters, ") {"),
                     line(4, join("return ", shape_code(code.results[i].shape), ";")), "}\n\n");
    return join(text, comment, list(0, "constexpr std::size_t workspace_bytes(", parameters, ") {"),
                list(4, "return network.plan(", specs, ").workspace_bytes();"), "}\n");
}

std::string kernel_code(const program& code) {
    words parameters, results;
    for (const program::input& each : code.inputs) parameters.push_back("kiln::value " + each.value.code);
    for (const term& each : code.weights) parameters.push_back("kiln::value " + each.code);
    if (parameters.empty()) parameters.emplace_back("kiln::value /* a kernel needs one */");
    for (const term& each : code.results) results.push_back(each.code);

    std::string text =
        list(0, "inline constexpr kiln::kernel network{[](", parameters, ") {") + kernel_extents(code);
    std::size_t indent = 4;
    for (const program::statement& each : code.statements) {
        using enum program::statement::role;
        if (each.is == closes_step) {
            text += line(indent, join("return ", each.code, ";"));
            indent -= 4;
            text += line(indent, "};");
            continue;
        }
        text += line(indent, join("const auto ", each.name, " = ", each.code, each.is == value ? ";" : ""));
        if (each.is == opens_step) indent += 4;
        if (!each.comment.empty()) text.insert(text.size() - 1, "  // " + each.comment);
    }
    text += line(4, results.size() == 1 ? join("return ", results[0], ";")
                                        : join("return std::tuple{", commas(results), "};"));
    return text + "}};\n";
}

std::string includes(bool loads_weights) {
    words names = {"algorithm",     "array",  "cstddef", "cstdint", "cstring",
                   "kiln/kiln.hpp", "limits", "span",    "tuple"};
    if (loads_weights) names.insert(names.end(), {"filesystem", "fstream", "memory", "string"});
    std::sort(names.begin(), names.end());
    std::string text;
    for (const std::string& name : names) text += join("#include <", name, ">\n");
    return text;
}

}  // namespace

std::string model_header(const program& code, const weights_file& file, const options& given) {
    const std::string& space = given.space;
    std::string aliases;
    words parameters, inputs, outputs, arguments, specs;
    for (const auto& [position, x] : code.inputs) {
        aliases += view_alias(join("input_", position), "const ", x);
        parameters.push_back(join("input_", position, " ", x.code));
        inputs.push_back(x.code);
        specs.push_back(spec_code(x));
    }
    arguments = inputs;
    for (std::size_t i = 0; i < code.weights.size(); ++i) {
        const term& x = code.weights[i];
        arguments.push_back(join("kiln::view(reinterpret_cast<const ", cpp_name(x.type), "*>(data + ",
                                 file.offsets[i], "), ", shape_code(x.shape), ")"));
        specs.push_back(spec_code(x));
    }
    if (arguments.empty()) specs = arguments = {"0"};

    const std::string check = code.extents.empty() ? "" : list(4, "extents_of(", inputs, ");");
    std::string storage, data;
    if (given.loads_weights) {
        storage = loading_code(file, space) + "\n";
        data = "    [[maybe_unused]] const std::byte* data = loaded.data();\n";
        parameters.insert(parameters.begin(), "const weights& loaded");
        inputs.insert(inputs.begin(), "loaded");
    } else if (!code.weights.empty()) {
        storage = embedding_code(file, space) + "\n";
        data = "    const std::byte* data = weights_data();\n";
    }

    words run_parameters = parameters;
    for (std::size_t i = 0; i < code.results.size(); ++i) {
        aliases += view_alias(join("output_", i), "", code.results[i]);
        run_parameters.push_back(join("output_", i, " y", i));
        outputs.push_back(join("y", i));
    }
    run_parameters.emplace_back("std::span<std::byte> workspace");
    parameters.insert(parameters.begin(), "const Call& call");
    inputs.insert(inputs.begin(), join("network.with(workspace).into(", commas(outputs), ")"));

    return join(
        "// Written by kiln-onnx from an ONNX model.\n#pragma once\n\n", includes(given.loads_weights),
        "\nnamespace ", space, " {\n\nusing namespace kiln::literals;\n\n",
        "// Numbered as in the model. An input that is constant, or whose numbers nothing reads, is left "
        "out.\n",
        aliases, "\n", storage, kernel_code(code), "\n", sizes_code(code, specs, space),
        "\n/// Gives `call` the inputs and then the weights. It may be `network`, with any options.\n",
        "template <class Call>\n", list(0, "auto with_weights(", parameters, ") {"), check, data,
        list(4, "return call(", arguments, ");"), "}\n\n",
        "/// Runs on the calling thread, and allocates nothing.\n",
        list(0, "inline void run(", run_parameters, ") {"), list(4, "with_weights(", inputs, ");"),
        "}\n\n}  // namespace ", space, "\n");
}

}  // namespace importer
