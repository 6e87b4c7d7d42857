// Operators whose results follow from attributes, constants and shapes.
#include <algorithm>
#include <cmath>

#include "../shape_arithmetic.hpp"

namespace importer {
namespace {

term constant(node& n) {
    require(n.attributes.size() == 1, "it must have exactly one value");
    const auto& [name, value] = *n.attributes.begin();
    const std::string& hint = n.output_names[0];
    if (value.tensor) return n.home.constant(value.tensor, hint);
    const dims shape =
        name.ends_with('s') ? dims{std::ssize(value.integers) + std::ssize(value.reals)} : dims{};
    if (name.starts_with("value_int")) return n.home.constant(integer_array(value.integers, shape), hint);
    return n.home.constant(real_array(element::f32, value.reals, shape), hint);
}

term constant_of_shape(node& n) {
    array fill = n.has("value") ? *n.attributes.at("value").tensor : real_array(element::f32, {0}, {});
    require(fill.size() == 1, "the value must be one number");
    fill.shape = {};
    return broadcast_to(n.home.constant(fill, n.output_names[0]), n.integers(index{0}));
}

term shape(node& n) {
    const index rank = n[0].rank();
    const auto bound = [&](index axis) { return std::clamp<index>(axis < 0 ? axis + rank : axis, 0, rank); };
    const index first = bound(n.integer("start")), last = std::max(first, bound(n.integer("end", rank)));
    const dims extents(n[0].shape.begin() + first, n[0].shape.begin() + last);
    for (const index extent : extents) assume_not_negative(extent);
    return extents_term(n.home, extents, {last - first});
}

term open_range(const node& n) {
    const term start = n.scalar(0), delta = n.scalar(2);
    const index first = n.integers(index{0}).at(0), limit = n.integers(1).at(0);
    const index step = checked(n.integers(2), 1, any_sign, "delta")[0];
    require(step != 0, "delta is 0");
    const index span = max_of(step > 0 ? difference_of(limit, first) : difference_of(first, limit), 0);
    const index count = quotient_of(sum_of(span, std::abs(step) - 1), std::abs(step));
    return cast(arange(n.home, count), start.type) * delta + start;
}

term range(node& n) {
    if (!n[0].known || !n[1].known) return open_range(n);
    const term start = n.scalar(0), delta = n.scalar(2);
    const double first = start.known->real(0), limit = n.scalar(1).known->real(0),
                 step = delta.known->real(0);
    require(step != 0, "delta is 0");
    if (!is_float(start.type) && std::max({std::abs(first), std::abs(limit), std::abs(step)}) > 0x1p52)
        refuse("integers over 2^52 are not supported");
    const double length = std::max(std::ceil((limit - first) / step), 0.0);
    require(length <= 0x1p40, "the length is out of range");
    const auto count = static_cast<index>(length);
    // A short run may be part of a shape, or a list of axes.
    const term steps = count > small_constant
                           ? arange(n.home, count)
                           : n.home.constant(integer_array(sequence(0, count), {count}), n.output_names[0]);
    const element wide = is_float(start.type) && bytes_of(start.type) == 2 ? element::f32 : start.type;
    return cast(cast(steps, wide) * cast(delta, wide) + cast(start, wide), start.type);
}

}  // namespace

operator_table source_operators() {
    return {
        {"Constant", constant, "value value_float value_floats value_int value_ints"},
        {"ConstantOfShape", constant_of_shape, "value", {0}, 0, {0}},
        {"Shape", shape, "start end"},
        {"Size", [](node& n) { return extents_term(n.home, {n[0].size()}, {}); }},
        {"Range", range, "stash_type", {0, 1, 2}, 0, {0, 1}},
    };
}

}  // namespace importer
