#include "harness_core.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "../../examples/onnx/src/model.hpp"
#include "../support/allocations.hpp"

namespace suite {
namespace {

using importer::array, importer::braced, importer::element, importer::require;

struct tolerance {
    double relative, absolute;
};

/// Bytes past the end of an output or of the workspace, which must come back unchanged.
constexpr std::size_t guard_bytes = 256;
/// As a float this is a NaN, so a read of memory that was never written shows.
constexpr char poison = '\xff';

array read_operand(const operand& wanted, const char* path) {
    array stored = importer::read_tensor(path);
    std::string type = wanted.kind;
    if (type.ends_with("int")) type += std::to_string(8 * wanted.element_bytes);
    // NumPy has no bfloat16, so the suite's files hold its bits as integers.
    if (type == "bfloat16" && stored.type == element::u16) stored.type = element::bf16;
    const auto fits = [](importer::index said, importer::index found) { return said == -1 || said == found; };
    require(onnx_name(stored.type) == type && std::ranges::equal(wanted.shape, stored.shape, fits), path,
            " is ", onnx_name(stored.type), " ", braced(stored.shape), ", but the kernel has ", type, " ",
            braced(wanted.shape));
    return stored;
}

/// As ONNX's own runner compares, but integers must be equal.
bool agrees(const array& got, const array& expected, importer::index i, tolerance within) {
    if (got.type == element::boolean) return got.bytes[i] == expected.bytes[i];
    if (!is_float(got.type)) return got.integer(i) == expected.integer(i);
    if (got.type == element::bf16) within.relative = std::max(within.relative, 0x1p-6);
    const double a = got.real(i), b = expected.real(i);
    if (!std::isfinite(a) || !std::isfinite(b)) return a == b || (std::isnan(a) && std::isnan(b));
    return std::abs(a - b) <= within.absolute + within.relative * std::abs(b);
}

void remove_guard(std::string& bytes, const char* what) {
    require(bytes.ends_with(std::string(guard_bytes, poison)), "the kernel wrote past the end of ", what);
    bytes.resize(bytes.size() - guard_bytes);
}

void run(const model& m, bool may_allocate, tolerance within, std::span<char*> files) {
    require(files.size() == m.operands.size(), "the data set has ", files.size(), " files for ",
            m.operands.size(), " inputs and outputs");
    std::vector<array> stored, given;
    for (std::size_t k = 0; k < files.size(); ++k) {
        given.push_back(stored.emplace_back(read_operand(m.operands[k], files[k])));
        if (m.operands[k].is_output) given[k].bytes.assign(given[k].bytes.size(), poison);
        given[k].bytes.append(guard_bytes, poison);
    }
    std::vector<argument> data;
    data.reserve(given.size());
    for (array& each : given) data.push_back({each.bytes.data(), each.shape.data()});
    const std::size_t bytes =
        m.open_workspace_bytes ? m.open_workspace_bytes(data.data()) : m.workspace_bytes;
    std::string workspace(bytes + guard_bytes, poison);

    const long allocations = support::allocations_in(
        [&] { m.call(m.run, data.data(), std::as_writable_bytes(std::span(workspace).first(bytes))); });
    require(may_allocate || allocations == 0, "the kernel allocated");
    remove_guard(workspace, "the workspace");
    for (std::size_t k = 0; k < files.size(); ++k) {
        remove_guard(given[k].bytes, files[k]);
        require(m.operands[k].is_output || given[k].bytes == stored[k].bytes, "the kernel changed ",
                files[k]);
        for (importer::index i = 0; m.operands[k].is_output && i < stored[k].size(); ++i)
            if (!agrees(given[k], stored[k], i, within))
                require(false, "element ", i, " of ", files[k], " is ", literal(stored[k], i),
                        ", but the kernel gave ", literal(given[k], i));
    }
}

}  // namespace

int check(std::span<const model> models, bool may_allocate, int argc, char** argv) {
    try {
        require(argc >= 4 && std::stoul(argv[1]) < models.size(), "usage: MODEL RTOL ATOL FILE.pb...");
        run(models[std::stoul(argv[1])], may_allocate, {std::stod(argv[2]), std::stod(argv[3])},
            {argv + 4, argv + argc});
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}

}  // namespace suite
