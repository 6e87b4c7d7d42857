// Operators that move elements by a rule that is known at import.
#include <algorithm>

#include "../node.hpp"

namespace importer {
namespace {

term reshape_node(node& n) {
    const term& x = n[0];
    dims shape = n.integers(1);
    for (index axis = 0; axis < std::ssize(shape); ++axis)
        if (shape[axis] == 0 && n.integer("allowzero") == 0)
            shape[axis] = x.shape[normal_axis(axis, x.rank())];
    if (const auto open = std::find(shape.begin(), shape.end(), -1); open != shape.end()) {
        *open = 1;
        require(count_of(shape) > 0, "an extent cannot be inferred beside one of 0");
        *open = quotient_of(x.size(), count_of(shape));
    }
    return reshape(x, shape);
}

term flatten(node& n) {
    const term& x = n[0];
    const index axis = n.integer("axis") == x.rank() ? x.rank() : normal_axis(n.integer("axis"), x.rank());
    return reshape(x, {count_of(x.shape, 0, axis), count_of(x.shape, axis, x.rank())});
}

term squeeze(node& n) {
    dims shape = n[0].shape;
    const dims axes = normal_axes(n.integers("axes", 1), n[0].rank());
    if (axes.empty()) require_constant(shape, "without axes, the input's shape");
    if (axes.empty()) std::erase(shape, 1);
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
        require(may_equal(shape[*axis], 1), "axis ", *axis, " of shape ", braced(n[0].shape), " is not 1");
        shape.erase(shape.begin() + *axis);
    }
    return reshape(n[0], shape);
}

term unsqueeze(node& n) {
    dims shape = n[0].shape;
    const dims axes = n.integers("axes", 1);
    for (const index axis : normal_axes(axes, n[0].rank() + std::ssize(axes)))
        shape.insert(shape.begin() + axis, 1);
    return reshape(n[0], shape);
}

term transpose_node(node& n) {
    const dims axes = sequence(0, n[0].rank());
    return transpose(n[0], n.integers("perm", dims(axes.rbegin(), axes.rend())));
}

term slice_open(const term& x, index axis, index start, index stop, index step) {
    const index extent = x.shape[axis];
    // No tensor is this long.
    constexpr index far = index{1} << 40;
    if (step == -1 && (start == -1 || (start >= far && !is_open(start))) && stop <= -far)
        return flip(x, axis);
    if (step < 0 || step > far)
        require_constant({extent, start, stop}, "with this step, the axis and the bounds");
    const auto bound = [&](index given) {
        if (!is_open(given) && (given >= far || given <= -far)) return given < 0 ? 0 : extent;
        if (is_at_least(given, 0)) return min_of(given, extent);
        if (!is_at_least(product_of(given, -1), 1))
            require_constant({given}, "a bound that may have either sign");
        return max_of(sum_of(given, extent), 0);
    };
    assume_not_negative(extent);
    const index first = bound(start), span = max_of(difference_of(bound(stop), first), 0);
    return slice(x, axis, first, quotient_of(sum_of(span, step - 1), step), step);
}

term slice_node(node& n) {
    term x = n[0];
    const dims starts = n.integers("starts", 1), ends = n.integers("ends", 2);
    const dims axes = n.has("axes") || n.has(3) ? n.integers("axes", 3) : sequence(0, std::ssize(starts));
    const dims steps = n.has(4) ? n.integers(4) : dims(starts.size(), 1);
    require(ends.size() == starts.size() && steps.size() == starts.size() &&
                normal_axes(axes, x.rank()).size() == starts.size(),
            "starts, ends, axes and steps differ in length");
    for (std::size_t i = 0; i < axes.size(); ++i) {
        const index axis = normal_axis(axes[i], x.rank()), extent = x.shape[axis];
        require(steps[i] != 0, "a step is 0");
        if (extent == 0) continue;
        if (has_open({extent, starts[i], ends[i]})) {
            x = slice_open(x, axis, starts[i], ends[i], steps[i]);
            continue;
        }
        const index step = std::clamp(steps[i], -extent, extent), back = step < 0 ? 1 : 0;
        const auto bound = [&](index given, index least) {
            return std::clamp(given < 0 ? given + extent : given, least, extent - back);
        };
        const index start = bound(starts[i], 0), stop = bound(ends[i], -back);
        const index span = std::max<index>(step > 0 ? stop - start : start - stop, 0);
        x = slice(x, axis, start, (span + std::abs(step) - 1) / std::abs(step), step);
    }
    return x;
}

term split(node& n) {
    const index axis = normal_axis(n.integer("axis"), n[0].rank());
    const index extent = n[0].shape[axis], parts = std::ssize(n.output_names);
    require_constant({extent}, "the axis that is split");
    dims lengths = n.integers("split", 1);
    if (n.has("num_outputs")) {
        require(lengths.empty() && n.integer("num_outputs") == parts, "num_outputs does not suit the node");
        lengths.assign(parts, (extent + parts - 1) / parts);
        lengths.back() = extent - lengths.back() * (parts - 1);
    }
    if (lengths.empty()) lengths.assign(parts, extent / parts);
    index start = 0, part = 0;
    for (const index length : checked(lengths, parts, 0, "split")) {
        require(start + length <= extent, "parts ", braced(lengths), " are longer than ", extent);
        n.more_outputs[part++] = slice(n[0], axis, start, length);
        start += length;
    }
    require(start == extent, "parts ", braced(lengths), " do not add up to ", extent);
    return n.more_outputs[0];
}

term concat_node(node& n) { return concat(n.all_inputs(), normal_axis(n.integer("axis"), n[0].rank())); }

term tile(node& n) {
    term x = n[0];
    const dims repeats = n.integers(1);
    require(std::ssize(repeats) == x.rank(), "repeats has ", repeats.size(), " entries, not ", x.rank());
    for (index axis = 0; axis < x.rank(); ++axis)
        x = pad(x, axis, 0, difference_of(count_of({x.shape[axis], repeats[axis]}), x.shape[axis]), {"wrap"});
    return x;
}

term pad_axes(term x, const dims& widths, const border& outside = {}) {
    for (index axis = 0; axis < x.rank(); ++axis)
        x = pad(x, axis, widths[axis], widths[x.rank() + axis], outside);
    return x;
}

/// The widths before each axis, and then those after each.
dims pad_widths(const node& n) {
    const index rank = n[0].rank();
    const dims axes = n.has(3) ? n.integers(3) : sequence(0, rank);
    const index count = std::ssize(normal_axes(axes, rank));
    const dims given = checked(n.integers("pads", 1), 2 * count, any_sign, "pads");
    dims widths(2 * rank, 0);
    for (index i = 0; i < 2 * count; ++i)
        widths[i / count * rank + normal_axis(axes[i % count], rank)] = given[i];
    return widths;
}

term pad_node(node& n) {
    const term& x = n[0];
    const dims widths = pad_widths(n);
    if (const std::string mode = n.text("mode"); mode != "constant") {
        require(mode != "wrap" || n.opset >= 19, "mode wrap needs opset 19");
        return pad_axes(x, widths, {mode});
    }
    if (n.has("value") && n.real("value") != 0) return pad_axes(x, widths, {.fill = n.real("value")});
    if (n.has(2) && n[2].known) return pad_axes(x, widths, {.fill = n.scalar(2)});
    term padded = pad_axes(x, widths);
    if (!n.has(2)) return padded;
    // A border's number is part of the kernel, so one that comes with the call is chosen afterwards.
    const term inside = pad_axes(full(n.home, element::boolean, x.shape, 1), widths);
    return where(inside, padded, n.scalar(2));
}

struct blocked_image {
    index batch, channels, height, width, block;
};

blocked_image blocks_of(const node& n) {
    const dims& shape = n[0].shape;
    require(shape.size() == 4, "the input must have rank 4");
    require_constant({shape[1]}, "the channels");
    return {shape[0], shape[1], shape[2], shape[3], checked({n.integer("blocksize")}, 1, 1, "blocksize")[0]};
}

term depth_to_space(node& n) {
    const auto [batch, channels, h, w, b] = blocks_of(n);
    const index depth = channels / b / b;
    const term blocks = n.text("mode") == "CRD"
                            ? transpose(reshape(n[0], {batch, depth, b, b, h, w}), {0, 1, 4, 2, 5, 3})
                            : transpose(reshape(n[0], {batch, b, b, depth, h, w}), {0, 3, 4, 1, 5, 2});
    return reshape(blocks, {batch, depth, product_of(h, b), product_of(w, b)});
}

term space_to_depth(node& n) {
    const auto [batch, channels, h, w, b] = blocks_of(n);
    const index rows = quotient_of(h, b), columns = quotient_of(w, b);
    const dims order = n.text("mode") == "CRD" ? dims{0, 1, 3, 5, 2, 4} : dims{0, 3, 5, 1, 2, 4};
    const term blocks = transpose(reshape(n[0], {batch, channels, rows, b, columns, b}), order);
    return reshape(blocks, {batch, count_of({channels, b, b}), rows, columns});
}

}  // namespace

operator_table shape_operators() {
    return {
        {"Identity", [](node& n) { return n[0]; }},
        {"Reshape", reshape_node, "allowzero", {1}, 5, {1}},
        {"Flatten", flatten, "axis"},
        {"Squeeze", squeeze, "axes", {1}},
        {"Unsqueeze", unsqueeze, "axes", {1}},
        {"Transpose", transpose_node, "perm"},
        {"Expand",
         [](node& n) { return broadcast_to(n[0], broadcast(n[0].shape, n.integers(1))); },
         "",
         {1},
         0,
         {1}},
        {"Slice", slice_node, "starts ends axes", {1, 2, 3, 4}, 0, {1, 2}},
        {"Split", split, "axis split num_outputs", {1}, 2},
        {"Concat", concat_node, "axis", {}, 4},
        {"Tile", tile, "", {1}, 6, {1}},
        {"Pad", pad_node, "mode=constant|reflect|edge|wrap pads value", {1, 3}, 2},
        {"DepthToSpace", depth_to_space, "blocksize mode=DCR|CRD"},
        {"SpaceToDepth", space_to_depth, "blocksize mode=DCR|CRD"},
    };
}

}  // namespace importer
