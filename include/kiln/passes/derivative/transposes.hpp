// The transposes of index maps: from the gradient `g` of a view to that of its source. Near reads give
// shifts, so that the gradient of a stencil is a stencil, and any others a scatter.
#pragma once

#include "kiln/passes/derivative/writer.hpp"

namespace kiln::KILN_DETAIL {

/// Up to these, each element that a border folds back, and each place of a window, a step or a repeat, is one
/// term. A mirror takes more terms than an edge, since a short axis folds it several times.
inline constexpr index most_edge_terms = 16, most_mirror_terms = 4, most_transposed_terms = 16;

/// Sums over the axes that a `t` lacks, or has as the constant 1.
template <class Writer>
constexpr ir::value sum_known_broadcasts(Writer& w, ir::value g, const ir::type& t) {
    ir::type own = g.type();
    const int missing = own.rank - t.rank;
    const axis_set leading = only_axis(missing) - 1, axes = long_axes(own) & ~(long_axes(t) << missing);
    if (axes != 0 && made_by(g, ir::opcode::negate) && w.is_own(g))
        return w(ir::opcode::negate, {sum_known_broadcasts(w, g.defining_op().source(0), t)});
    if (missing > 0 && axes != 0 && (axes & ~leading) == 0) {
        while (own.rank > t.rank) own = without_axis(own, 0);
        return w.make(ir::opcode::sum, {g}, own, {leading});
    }
    g = w.sum(g, axes);
    for (int axis = 0; axis < missing; ++axis) g = w.select(g, 0, 0);
    return g;
}

/// `g` has the rank of `t`, and each run-time extent of `t` is that of `g` or else 1. What lies past such an
/// extent, which is usually nothing, is added to what lies within it.
template <class Writer>
constexpr ir::value sum_run_time_broadcasts(Writer& w, ir::value g, const ir::type& t) {
    const size_algebra sizes = w.store.algebra();
    for (int axis = t.rank - 1; axis >= 0; --axis) {
        const index n = t.extents[axis], wide = w.extent(g, axis);
        if (w.are_equal(n, wide)) continue;
        const index start = sizes.minimum(n, wide);
        const ir::value past = w.sum(w.slice(g, axis, start, sizes.subtract(wide, start)), only_axis(axis));
        g = w.add(w.shift(g, axis, 0, n), past);
    }
    return w.respell(g, t);
}

/// Adds each part of `g` at its place along an axis of zeros. A place may take very many, so in f64.
template <class Writer>
constexpr ir::value sum_at_places(Writer& w, ir::value places, ir::value g, const ir::type& t, int axis) {
    const ir::type wide = with_element(t, element::f64);
    const ir::value terms = w.convert(g, element::f64);
    return w.convert(w.make(ir::opcode::scatter, {places, terms, w.spread({}, wide)}, wide, {axis, 1}),
                     g.element());
}

/// For any view along one axis: the same view of the positions gives the places.
template <class Writer>
constexpr ir::value transpose_by_scatter(Writer& w, ir::operation op, ir::value g, const ir::type& t) {
    const auto axis = static_cast<int>(op.attribute(0));
    list<index> attributes{0};
    for (int i = 1; i < op.attribute_count(); ++i) attributes.push_back(op.attribute(i));
    const ir::value places = w.make(op.code(), {w.positions({element::i64, {t.extents[axis]}}, 0)},
                                    {element::i64, {w.extent(g, axis)}}, attributes);
    return w.make(ir::opcode::scatter, {places, g, w.spread({}, t)}, t, {axis, 1});
}

/// The position, from the end that it passes, that a read `q` places past it comes back to.
constexpr index mirrored(const size_algebra& sizes, ir::border_mode mode, index q, index n) {
    const index repeats = mode == ir::border_mode::symmetric ? 1 : 0,
                period = sizes.maximum(sizes.add(sizes.multiply(n, 2), 2 * repeats - 2), 1),
                phase = sizes.apply(ir::opcode::remainder, q - repeats, period);
    return sizes.minimum(phase, sizes.subtract(sizes.add(period, -repeats), phase));
}

/// `inside`, plus what a shift by `offset` that keeps the extent reads through its border. `i` is the element
/// of `g` and `j` the place that it goes to, both counted from that end.
template <class Writer>
constexpr ir::value fold_border(Writer& w, ir::value inside, ir::value g, int axis, index offset,
                                ir::border_mode mode) {
    const size_algebra sizes = w.store.algebra();
    const index n = w.extent(g, axis), inward = offset < 0 ? 1 : -1, count = -offset * inward;
    const auto fold = [&](index j, ir::value terms) {
        const index place = offset < 0 ? j : sizes.subtract(sizes.add(n, -1), j);
        ir::value is_there = w(ir::opcode::equal, {w.positions(g.type(), axis), w.size(place)});
        // A loop that compared its 64-bit index would have fewer lanes, and no unrolled rows.
        if (g.rank() > 1) is_there = w.make(ir::opcode::materialize, {is_there}, is_there.type());
        inside = w.add(inside, w.only_where(is_there, terms));
    };
    ir::value at_edge;
    for (index i = 0; i < count; ++i) {
        if (mode == ir::border_mode::edge) {
            at_edge = w.add(at_edge, w.shift(g, axis, i * inward, n));
            continue;
        }
        const index target = mirrored(sizes, mode, count - i, n);
        for (index j = 0; j < count - i + (mode == ir::border_mode::reflect ? 1 : 0); ++j) {
            // It is `j` if that is the target, and else before the axis.
            const index miss = sizes.not_one(sizes.add(target, 1 - j));
            if (miss != 1)
                fold(sizes.subtract(j, sizes.multiply(miss, j + 1)), w.shift(g, axis, (i - j) * inward, n));
        }
    }
    if (at_edge) fold(0, at_edge);
    return inside;
}

template <class Writer>
constexpr ir::value transpose_shift(Writer& w, ir::operation op, ir::value g, const ir::type& t) {
    using enum ir::border_mode;
    const auto axis = static_cast<int>(op.attribute(0));
    const auto mode = static_cast<ir::border_mode>(op.attribute(2));
    const index offset = op.attribute(1), back = w.store.algebra().subtract(0, offset), n = t.extents[axis],
                most = mode == edge ? most_edge_terms : most_mirror_terms;
    if (mode == constant || mode == valid) return w.shift(g, axis, back, n);
    if (w.extent(g, axis) == n && mode == wrap) return w.shift(g, axis, back, n, wrap);
    if (w.extent(g, axis) != n || offset < -most || offset > most) return transpose_by_scatter(w, op, g, t);
    return fold_border(w, w.shift(g, axis, back, n), g, axis, offset, mode);
}

template <class Writer>
constexpr ir::value transpose_slice(Writer& w, ir::operation op, ir::value g, const ir::type& t) {
    using enum ir::opcode;
    const size_algebra sizes = w.store.algebra();
    const auto axis = static_cast<int>(op.attribute(0));
    const index n = t.extents[axis], count = w.extent(g, axis);
    index start = op.attribute(1), step = op.attribute(2);
    if (step < -most_transposed_terms || step > most_transposed_terms)
        return transpose_by_scatter(w, op, g, t);
    if (step < 0) {
        g = w.flip(g, axis), step = -step;
        start = sizes.subtract(start, sizes.multiply(sizes.add(count, -1), step));
    }
    if (step == 1 && w.are_equal(n, count)) return w.respell(g, t);
    if (step == 1) return w.shift(g, axis, sizes.subtract(0, start), n);
    g = w.make(repeat, {g}, with_extent(t, axis, sizes.multiply(count, step)), {axis, step});
    const ir::value phase = w(remainder, {w.positions(t, axis), w.size(step)});
    return w.only_where(w(equal, {phase, w.size(sizes.apply(remainder, start, step))}),
                        w.shift(g, axis, sizes.subtract(0, start), n));
}

template <class Writer>
constexpr ir::value transpose_windows(Writer& w, ir::operation op, ir::value g, const ir::type& t) {
    const size_algebra sizes = w.store.algebra();
    const auto axis = static_cast<int>(op.attribute(0));
    const index length = w.extent(g, t.rank), n = t.extents[axis];
    if (length > 0 && length <= most_transposed_terms) {
        ir::value total;
        for (index j = 0; j < length; ++j) total = w.add(total, w.shift(w.select(g, t.rank, j), axis, -j, n));
        return total;
    }
    // Rows that are padded to `n + 1` and read as rows of `n` each start one place later.
    list<index> order;
    for (int i = 0; i <= t.rank; ++i) order.push_back(i < axis ? i : i == axis ? t.rank : i - 1);
    const ir::type rows = with_new_axis(t, axis, length);
    g = w.make(ir::opcode::transpose, {g}, with_extent(rows, axis + 1, w.extent(g, axis)), order);
    g = w.reshape(w.shift(g, axis + 1, 0, sizes.add(n, 1)),
                  with_extent(t, axis, sizes.multiply(length, sizes.add(n, 1))));
    g = w.reshape(w.slice(g, axis, 0, sizes.multiply(length, n)), rows);
    return w.make(ir::opcode::sum, {g}, t, {only_axis(axis)});
}

template <class Writer>
constexpr ir::value transpose_repeat(Writer& w, ir::operation op, ir::value g, const ir::type& t) {
    const auto axis = static_cast<int>(op.attribute(0));
    const index times = op.attribute(1);
    if (times < 1 || times > most_transposed_terms) return transpose_by_scatter(w, op, g, t);
    ir::value total;
    for (index j = 0; j < times; ++j) total = w.add(total, w.slice(g, axis, j, t.extents[axis], times));
    return total;
}

/// For a view but `broadcast`, and for `cumsum`, `materialize` and `loop_item`.
template <class Writer>
constexpr ir::value transpose_view(Writer& w, ir::operation op, ir::value g) {
    using enum ir::opcode;
    const ir::type t = derivative_type(op.source(0));
    const int axis = op.attribute_count() > 0 ? static_cast<int>(op.attribute(0)) : 0;
    // Taps then read one gradient, and not a multiple of it each, which would have to be stored.
    if (const ir::operation scaled = g.defining_op();
        w.is_own(g) && (op.code() == shift || op.code() == slice) &&
        (scaled.code() == negate || scaled.code() == multiply) && scaled.source(0).has_type_of(g) &&
        (scaled.code() == negate || scaled.source(1).rank() == 0)) {
        const ir::value moved = transpose_view(w, op, scaled.source(0));
        const ir::value result =
            w.copy(scaled, [&](int id) { return id == scaled.source(0).id() ? moved.id() : id; });
        return result.set_type(t), result;
    }
    switch (op.code()) {
        case transpose: {
            list<index> inverse(t.rank);
            for (int i = 0; i < t.rank; ++i) inverse[static_cast<int>(op.attribute(i))] = i;
            ir::type to = t;
            for (int i = 0; i < t.rank; ++i) to.extents[i] = w.extent(g, static_cast<int>(inverse[i]));
            return w.make(transpose, {g}, to, inverse);
        }
        case slice: return transpose_slice(w, op, g, t);
        case select:
        case loop_item:
            if (t.extents[axis] == 1) return w.expand(g, axis);
            return w.only_at(op.code() == select ? w.size(op.attribute(1)) : op.source(1), t, axis,
                             w.expand(g, axis));
        case expand_dims: return w.select(g, axis, 0);
        case shift: return transpose_shift(w, op, g, t);
        case repeat: return transpose_repeat(w, op, g, t);
        // A scatter clamps only at the far end.
        case take: return sum_at_places(w, w(maximum, {op.source(1), w.size(0)}), g, t, axis);
        case windows: return transpose_windows(w, op, g, t);
        case cumsum: return w.flip(w.make(cumsum, {w.flip(g, axis)}, t, {axis}), axis);
        default: return w.reshape(g, t);
    }
}

/// The row-major place in a sort's keys that each element of its result comes from.
template <class Writer>
constexpr ir::value sorted_places(Writer& w, ir::operation op) {
    using enum ir::opcode;
    const ir::type keys = op.source(0).type(), t = with_element(op.result().type(), element::i64);
    ir::value places;
    for (int axis = 0; axis < t.rank; ++axis) {
        if (axis > 0) places = w(multiply, {places, w.size(keys.extents[axis])});
        places = w.add(places, axis == op.attribute(0)
                                   ? w.make(argsort, {op.source(0)}, t, {axis, op.attribute(1)})
                                   : w.positions(t, axis));
    }
    return places;
}

/// `x` at `places` of any rank along an axis, which gives a `t`.
template <class Writer>
constexpr ir::value take_places(Writer& w, ir::value x, ir::value places, int axis, const ir::type& t) {
    places = w.flatten(places);
    return w.reshape(
        w.make(ir::opcode::take, {x, places}, with_extent(x.type(), axis, w.extent(places, 0)), {axis}), t);
}

/// The gradient of a scatter's updates. One that a later update overwrites has none.
template <class Writer>
constexpr ir::value transpose_updates(Writer& w, ir::operation op, ir::value g) {
    using enum ir::opcode;
    const auto axis = static_cast<int>(op.attribute(0));
    const ir::value places = op.source(0), taken = take_places(w, g, places, axis, op.source(1).type());
    if (op.attribute(1) != 0) return taken;
    const ir::value flat = w.flatten(places), order = w.positions(flat.type(), 0);
    const ir::type bins(element::i64, {w.extent(g, axis)});
    const ir::value last = w.make(scatter, {flat, order, w.spread({}, bins)}, bins, {0, 0});
    ir::value wins = w.reshape(w(equal, {take_places(w, last, flat, 0, flat.type()), order}), places.type());
    while (wins.rank() < taken.rank() - axis) wins = w.expand(wins, wins.rank());
    return w.only_where(wins, taken);
}

}  // namespace kiln::KILN_DETAIL
