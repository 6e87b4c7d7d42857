// Operators that choose elements by indices or positions, which may come with the call.
#include "../node.hpp"

namespace importer {
namespace {

/// Counted from the start. An index that joins an offset must first be checked against its own axis.
term position_on(const node& n, const term& indices, index extent) {
    if (!indices.known || is_open(extent)) return take(arange(n.home, extent), indices, 0);
    return normal_indices(indices, extent);
}

term gather(node& n) { return take(n[0], n[1], normal_axis(n.integer("axis"), n[0].rank())); }

term gather_elements(node& n) {
    const term &x = n[0], &indices = n[1];
    const index axis = normal_axis(n.integer("axis"), x.rank());
    require(indices.rank() == x.rank(), "the data and the indices differ in rank");
    term offset = position_on(n, indices, x.shape[axis]) * count_of(x.shape, axis + 1, x.rank());
    for (index other = 0; other < x.rank(); ++other) {
        if (other == axis) continue;
        require(is_at_least(x.shape[other], indices.shape[other]),
                "the indices are longer than the data on axis ", other);
        offset = offset + positions(n.home, indices.shape, other) * count_of(x.shape, other + 1, x.rank());
    }
    return take_clamped(reshape(x, {x.size()}), n.let(offset, "offsets"), 0);
}

term gather_nd(node& n) {
    const term &x = n[0], &indices = n.ranked(1, 1);
    const index last = indices.rank() - 1, depth = indices.shape[last], batch = n.integer("batch_dims");
    require(batch >= 0 && batch <= last && depth >= 1 && batch + depth <= x.rank(), "indices of shape ",
            braced(indices.shape), " do not suit data of shape ", braced(x.shape));
    const dims batch_shape(x.shape.begin(), x.shape.begin() + batch);
    require(batch_shape == dims(indices.shape.begin(), indices.shape.begin() + batch),
            "the batch axes differ");

    std::optional<term> offset;
    if (batch > 0)
        offset = reshape(arange(n.home, count_of(batch_shape)), batch_shape + dims(last - batch, 1));
    for (index k = 0; k < depth; ++k) {
        const term column = take(indices, n.home.constant(integer_array({k}, {}), ""), last);
        const term position = position_on(n, column, x.shape[batch + k]);
        offset = n.let(offset ? *offset * x.shape[batch + k] + position : position, "offsets");
    }
    const dims rows =
        dims{count_of(x.shape, 0, batch + depth)} + dims(x.shape.begin() + batch + depth, x.shape.end());
    return take_clamped(reshape(x, rows), offset.value(), 0);
}

term one_hot(node& n) {
    const double wanted = n.scalar(1).known->real(0);
    require(wanted >= 1 && wanted <= -any_sign, "the depth is out of range");
    require(n[2].shape == dims{2}, "there must be two values");
    const auto depth = static_cast<index>(wanted);
    const index axis = normal_axis(n.integer("axis"), n[0].rank() + 1);
    dims shape = n[0].shape;
    shape.insert(shape.begin() + axis, 1);
    term hot = n.let(reshape(cast(n[0], element::i64), shape), "hot");
    if (n.opset >= 11) hot = where(infix(hot, "<", 0), hot + depth, hot);
    shape[axis] = depth;
    return where(infix(positions(n.home, shape, axis), "==", hot), slice(n[2], 0, 1, 1),
                 slice(n[2], 0, 0, 1));
}

/// Column minus row, over the last two axes.
term diagonals(const node& n, const dims& shape) {
    return positions(n.home, shape, std::ssize(shape) - 1) - positions(n.home, shape, std::ssize(shape) - 2);
}

term triangle(node& n) {
    const term& x = n.ranked(0, 2);
    const term kept =
        infix(diagonals(n, x.shape), n.integer("upper") != 0 ? ">=" : "<=", n.has(1) ? n.scalar(1) : 0);
    return x.type == element::boolean ? infix(kept, "&", x) : where(kept, x, 0);
}

term eye_like(node& n) {
    require(n[0].rank() == 2, "the input must have rank 2");
    const auto type = static_cast<element>(n.integer("dtype", static_cast<index>(n[0].type)));
    return cast(infix(diagonals(n, n[0].shape), "==", n.integer("k")), type);
}

}  // namespace

operator_table indexing_operators() {
    return {
        {"Gather", gather, "axis"},
        {"GatherElements", gather_elements, "axis"},
        {"GatherND", gather_nd, "batch_dims"},
        {"OneHot", one_hot, "axis", {1}},
        {"Trilu", triangle, "upper"},
        {"EyeLike", eye_like, "dtype:type k"},
    };
}

}  // namespace importer
