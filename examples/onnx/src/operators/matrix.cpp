// Matrix products and Einstein sums.
#include <algorithm>

#include "../node.hpp"

namespace importer {
namespace {

term matmul_node(node& n) {
    const std::optional<term> exact = quantized_matmul(n[0], n[1], false);
    return exact ? *exact : matmul(n[0], n[1]);
}

term scaled(const term& x, float factor) {
    if (factor == 1) return x;
    if (!is_float(x.type)) refuse("on integers, alpha and beta must be 1");
    return factor * x;
}

term gemm(node& n) {
    const auto factor = [&](index input, const char* flag) {
        const index rank = n[input].rank();
        require(rank == 2 || n.opset >= 29, "input ", input, " must be a matrix");
        if (n.integer(flag) == 0 || rank < 2) return n[input];
        return transpose(n[input], sequence(0, rank - 2) + dims{rank - 1, rank - 2});
    };
    const term a = factor(0, "transA");
    const std::optional<term> exact = quantized_matmul(a, n[1], n.integer("transB") != 0);
    term product = scaled(exact ? *exact : matmul(a, factor(1, "transB")), n.real("alpha"));
    if (!n.has(2)) return product;
    require(may_equal(broadcast(product.shape, n[2].shape), product.shape), "C is larger than the product");
    // As in BLAS, C is not read when beta is 0.
    return n.real("beta") == 0 ? product : product + scaled(n[2], n.real("beta"));
}

/// The axes of an ellipsis get digits for labels, '0' for the last, so that they line up from the right.
std::string labels_of(std::string written, index rank) {
    const std::size_t ellipsis = written.find("...");
    if (ellipsis != std::string::npos) written.erase(ellipsis, 3);
    const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
    require(std::all_of(written.begin(), written.end(), is_letter), "the equation is malformed");
    for (char digit = '0'; ellipsis != std::string::npos && std::ssize(written) < rank; ++digit)
        written.insert(ellipsis, 1, digit);
    return written;
}

/// Takes the diagonal wherever a label repeats.
term without_repeats(term x, std::string& labels) {
    for (index axis = 0; axis < x.rank();) {
        const std::size_t twin = labels.find(labels[axis], axis + 1);
        if (twin == std::string::npos) {
            ++axis;
            continue;
        }
        const index extent = x.shape[axis];
        require_constant({extent, x.shape[twin]}, "the extents of a diagonal");
        require(x.shape[twin] == extent, "a repeated label has two extents");
        dims order = sequence(0, x.rank());
        order.erase(order.begin() + static_cast<index>(twin));
        order.insert(order.begin() + axis, static_cast<index>(twin));
        dims merged = x.shape;
        merged.erase(merged.begin() + static_cast<index>(twin));
        merged[axis] = extent * extent;
        x = slice(reshape(transpose(x, order), merged), axis, 0, extent, extent + 1);
        labels.erase(twin, 1);
    }
    return x;
}

/// With one axis for each of `all`, in that order.
term aligned(const term& operand, std::string labels, const std::string& all) {
    const term x = without_repeats(operand, labels);
    dims order, shape;
    for (const char label : all) {
        const std::size_t axis = labels.find(label);
        if (axis != std::string::npos) order.push_back(static_cast<index>(axis));
        shape.push_back(axis == std::string::npos ? 1 : x.shape[axis]);
    }
    return reshape(transpose(x, order), shape);
}

term einsum(node& n) {
    std::string equation = n.text("equation");
    std::erase(equation, ' ');
    const std::size_t arrow = equation.find("->");
    const std::string left = equation.substr(0, arrow) + ',';
    std::vector<std::string> operands;
    std::map<char, int> uses;
    for (std::size_t start = 0, end = 0; (end = left.find(',', start)) != std::string::npos;
         start = end + 1) {
        const index rank = n[std::ssize(operands)].rank();
        operands.push_back(labels_of(left.substr(start, end - start), rank));
        require(std::ssize(operands.back()) == rank, "the equation does not suit an input of rank ", rank);
        for (const char label : operands.back()) ++uses[label];
    }
    require(operands.size() == n.inputs.size(), "the equation has too few operands");

    std::string ellipsis, single;
    for (const auto& [label, count] : uses) {
        if (label <= '9') ellipsis.insert(0, 1, label);
        if (label > '9' && count == 1) single += label;
    }
    std::string all = ellipsis + single;
    if (arrow != std::string::npos) {
        const std::string right = equation.substr(arrow + 2);
        all = labels_of(right, std::ssize(right) - 3 + std::ssize(ellipsis));
    }
    const index kept = std::ssize(all);
    for (const char label : all)
        require(uses.erase(label) == 1, "a label of the result repeats, or is in no input");
    for (const auto& [label, count] : uses) all += label;

    term product = aligned(n[0], operands[0], all);
    for (index i = 1; i < std::ssize(operands); ++i) product = product * aligned(n[i], operands[i], all);
    return reduce("sum", product, sequence(kept, std::ssize(all)), false);
}

}  // namespace

operator_table matrix_operators() {
    return {
        {"MatMul", matmul_node},
        {"Gemm", gemm, "alpha beta broadcast transA transB"},
        {"Einsum", einsum, "equation"},
    };
}

}  // namespace importer
