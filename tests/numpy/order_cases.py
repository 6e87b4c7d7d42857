"""Sorts, and reads and writes at positions that are data."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from array_cases import on_data
from evaluator import Evaluator, Sizes
from rules import ELEMENTS, FLOATS, Array, Value, edge_values, literal, noise, result, tensor
from scipy import ndimage  # type: ignore[import-not-found, import-untyped, unused-ignore]
from stencil_cases import BORDERS, padded

SCIPY_MODES = {"edge": "nearest", "reflect": "mirror", "symmetric": "reflect", "wrap": "grid-wrap"}


def keys(element: str, rows: int, length: int) -> Value:
    """Edge values, so that there are ties, both zeros and NaN."""
    return Value(element, np.random.default_rng(length).choice(edge_values(element).data, (rows, length)))


def greatest(x: Value, k: Sequence[int], axis: int, part: int) -> Value:
    n = x.data.shape[axis]
    if not 0 <= k[0] <= n:
        raise ValueError
    # Backwards twice, so that ties still go to the lower index.
    order = n - 1 - np.flip(np.argsort(np.flip(x.data, axis), axis, stable=True), axis)
    order = np.take(order, np.arange(k[0]), axis)
    return result("i64", order) if part == 1 else Value(x.element, np.take_along_axis(x.data, order, axis))


def moved_by(x: Value, axis: int, companion: Value) -> Value:
    return Value(companion.element, np.take_along_axis(companion.data, np.argsort(x.data, axis, stable=True), axis))


def median(is_constant: bool, x: Value, axes: tuple[int, ...]) -> Value:
    is_odd = np.prod([x.data.shape[axis] for axis in axes]) % 2 == 1
    keeps_type = x.element in FLOATS or (is_constant and is_odd)
    return tensor(x.element if keeps_type else "f64", np.median(x.data.astype("f8"), axes))


def check_order(kiln: Evaluator) -> None:
    # Lengths on both sides of where a network gives way to a routine.
    for element, length in product(ELEMENTS, (0, 1, 4, 9, 10, 33)):
        x = keys(element, 3, length)
        for axis in (0, -1, 2):
            kiln.check("sort", on_data(partial(np.sort, stable=True)), x, axis)
            kiln.check("argsort", lambda x, axis: result("i64", np.argsort(x.data, axis, stable=True)), x, axis)
        kiln.check("sort_by", moved_by, x, -1, noise("i16", 3, length))
        for k, part in product((0, 2, length, length + 1), (0, 1)):
            kiln.check("top_k", greatest, x, Sizes([k]), -1, part)
        ascending = Value(element, np.sort(x.data[0]))
        kiln.check(
            "searchsorted", lambda a, v: result("i64", np.searchsorted(a.data, v.data)), ascending, edge_values(element)
        )
    for element, shape, axes in product(ELEMENTS, ((3, 5, 2), (11, 2, 5)), ((0,), (1,), (0, 2), (1, -1))):
        for mode in ("symbolic", "constant"):
            kiln.check("median", partial(median, mode == "constant"), noise(element, *shape), axes, modes=[mode])
    for data in ([[1, np.nan, 2], [np.inf, 0, np.inf]], [[-np.inf, np.inf], [np.inf, np.inf]], np.zeros((2, 0))):
        kiln.check("median", partial(median, False), tensor("f32", data), (1,))


def gathered_past_ends(x: Value, border: str | Value, *indices: Value) -> Value:
    reach = 20
    for axis in range(len(indices)):
        x = padded(x, axis, (reach, reach), border)
    return Value(x.element, x.data[tuple(i.data.astype("i8") + reach for i in indices)])


def sampled(x: Value, method: str, border: str | Value, *positions: Value) -> Value:
    is_constant = isinstance(border, Value) or border == "zero"
    values = ndimage.map_coordinates(
        x.data.astype("f8"),
        np.broadcast_arrays(*(p.data for p in positions)),
        order=int(method == "bilinear"),
        mode="grid-constant" if is_constant else SCIPY_MODES[str(border)],
        cval=border.data if isinstance(border, Value) else 0,
    )
    is_kept = method == "nearest" or x.element in FLOATS
    return tensor(x.element if is_kept else "f32" if x.data.itemsize <= 2 else "f64", values)


def check_gathers(kiln: Evaluator) -> None:
    for element, most in product(ELEMENTS, (2, 4)):
        x, rows, columns = noise(element, 3, 4, 2), noise("i32", 5, 1, most=most), noise("u8", 6, most=most - 1)
        kiln.check("gather", lambda x, _, i, j: Value(x.element, x.data[i.data, j.data]), x, "checked", rows, columns)
        for shape, axis in (((5, 4, 2), 0), ((3, 7, 1), 1), ((1, 4, 3), -1), ((3, 4), 0), ((2, 4, 2), 1)):
            along = on_data(lambda x, i, axis: np.take_along_axis(x, i.data, axis))
            kiln.check("take_along_axis", along, x, noise("i16", *shape, most=most - 1), axis)
    for element, border in product(ELEMENTS, BORDERS):
        rows, columns = noise("i8", 9, 1, most=15), noise("i64", 7, most=15)
        kiln.check("gather", gathered_past_ends, noise(element, 3, 4, 2), border, rows, columns)
        for rank, method in product((1, 2, 3), ("nearest", "bilinear")):
            # Odd eighths: every blend is exact, and no position is a half, which SciPy rounds up.
            positions = [tensor("f32", noise("f32", 30, most=40 + axis).data + 0.125) for axis in range(rank)]
            x = noise(element, *(4, 2, 3)[:rank])
            kiln.check("map_coordinates", sampled, x, method, border, *positions, summed=True)


def scattered(adds: bool, base: Value, indices: Value, updates: Value, axis: int) -> Value:
    data = base.data.copy()
    where: Any = (slice(None),) * range(data.ndim)[axis] + (indices.data,)
    if adds:
        np.add.at(data, where, updates.to(base.element))
    else:
        data[where] = updates.to(base.element)
    return tensor(base.element, data)


def segment_sum(x: Value, ids: Value, n: Sequence[int]) -> Value:
    if ((ids.data < 0) | (ids.data >= n[0])).any():
        raise IndexError
    return result(x.element, np.stack([x.data[ids.data == k].sum(0) for k in range(n[0])]))


def counted(bins: Array, n: Sequence[int], weights: Value | None = None) -> Array:
    counts = np.bincount(bins.ravel(), None if weights is None else weights.data.ravel(), n[0])
    if len(counts) > n[0]:
        raise IndexError
    return counts


def check_scatters(kiln: Evaluator) -> None:
    for element, shape, most, axis in product(ELEMENTS, ((), (0,), (2, 3), (70,)), (2, 3), (0, -1)):
        base, indices = noise(element, 3, 4), noise("i32", *shape, most=most)
        own = (*shape, 4) if axis == 0 else (3, *shape)
        for name, updates in product(("scatter", "scatter_add"), (noise(element, *own, most=99), tensor(element, 1))):
            kiln.check(name, partial(scattered, name == "scatter_add"), base, indices, updates, axis)
    for element, n in product(("u8", "i16", "i64"), (4, 5, 9)):
        bins = noise(element, 5, 20, most=4)
        for given in (bins, Value(element, abs(bins.data))):
            kiln.check("bincount", lambda b, n: result("i64", counted(b.data, n)), given, Sizes([n]))
            weights = noise("f32", 5, 20)
            kiln.check("bincount", lambda b, n, w: tensor("f32", counted(b.data, n, w)), given, Sizes([n]), weights)
    for element, n in product(ELEMENTS, (3, 6)):
        kiln.check("segment_sum", segment_sum, noise(element, 12, 3), noise("u8", 12, most=3), Sizes([n]))
    kiln.check("scatter", partial(scattered, False), noise("u8", 3), literal(-1), literal(7), 0)
