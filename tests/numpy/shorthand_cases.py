"""Loops, and the short spellings."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np
from array_cases import on_data
from evaluator import Evaluator, Sizes
from rules import ELEMENTS, FLOATS, Value, accumulated, edge_values, float_for, literal, noise, tensor
from scipy import ndimage, special  # type: ignore[import-not-found, import-untyped, unused-ignore]

SUBSCRIPTS = {"ij,kj->ik": ((2, 3), (4, 3)), "bii,i": ((2, 3, 3), (3,)), "...ij,j->i...": ((2, 4, 3), (3,))}


def scanned(start: Value, xs: Value, axis: int, part: int) -> Value:
    """The steps here are those of operations.hpp."""
    items = np.moveaxis(xs.data, axis, 0)
    state, ys = np.broadcast_to(start.to(xs.element), items.shape[1:]), np.empty_like(items)
    for i, x in enumerate(items):
        state, ys[i] = np.maximum(state, x) - x * 2, state + x
    return Value(xs.element, np.moveaxis(ys, 0, axis) if part == 1 else np.asarray(state))


def counted_loop(bounds: Sequence[int], x: Value) -> Value:
    state = x.data
    for i in range(*bounds):
        state = np.roll(state, 1, 0) - x.data[i] + i
    return Value(x.element, state)


def collatz_steps(x: Value) -> Value:
    n, count = x.data, np.zeros(x.data.shape, "i8")
    while (goes_on := n > 1).any():
        n, count = np.where(goes_on, np.where(n % 2 == 0, n // 2, 3 * n + 1), n), count + goes_on
    return Value("i64", count)


def check_loops(kiln: Evaluator) -> None:
    for element in ("i8", "i64", "f32", "f64"):
        for shape, axis, part in product(((5,), (4, 3), (0, 3)), (0, -1, 2), (0, 1)):
            for start in (literal(1), tensor(element, 2)):
                kiln.check("scan", scanned, start, noise(element, *shape), axis, part, summed=True)
        for bounds in ((0, 4), (-3, 2), (2, 2), (3, 1), (2, 5)):
            kiln.check("fori_loop", counted_loop, Sizes(bounds), noise(element, 4, 3), summed=True)
    for shape in ((), (0,), (3, 4)):
        kiln.check("while_loop", collatz_steps, noise("i32", *shape, most=30))
    for element, axis in product(ELEMENTS, (0, -1, 2)):
        kiln.check("cumprod", on_data(np.cumprod), noise(element, 3, 4, most=9), axis)


def spread(name: str, x: Value, axes: tuple[int, ...]) -> Value:
    data = x.data.astype("f8")
    if name == "logsumexp":
        return tensor(float_for(x.element), special.logsumexp(data, axes))
    found = np.std(data, axes) if name == "stddev" else np.linalg.vector_norm(data, axis=axes)
    return tensor(x.element if x.element in FLOATS else "f64", found)


def contracted(subscripts: str, a: Value, b: Value) -> Value:
    element = accumulated(a.element)
    return tensor(element, np.einsum(subscripts, a.to(element), b.to(element)))


def filtered(x: Value, taps: Value) -> Value:
    return tensor(x.element, ndimage.correlate(x.data, taps.data, mode="mirror"))


def check_short_spellings(kiln: Evaluator) -> None:
    for element in ELEMENTS:
        x = noise(element, 2, 5, 3, most=20)
        kiln.check("bitwise_count", on_data(np.bitwise_count), edge_values(element))
        for name, axes in product(("stddev", "norm", "logsumexp"), ((1,), (0, -1), (3,))):
            kiln.check(name, partial(spread, name), x, axes, ulps=4, summed=True)
        kiln.check("map", lambda a, b: tensor("f64", a.to("f64") - b.to("i16")), x, noise(element, 3), summed=True)
        for order, axis in product((0, 1, 2, 6, -1), (1, -1)):
            kiln.check("diff", on_data(np.diff), x, order, axis)
        for shift, axis in product((0, 1, -7), (1, -1, 3)):
            kiln.check("roll", on_data(np.roll), x, Sizes([shift]), axis)
        for copies in ((2,), (0, 2), (2, 1, 1, 3)):
            kiln.check("tile", on_data(np.tile), x, Sizes(copies))
        for sizes in ((3, 3, 0), (2, 4, 1), (4, 2, -1), (0, 2, 0)):
            kiln.check("eye", lambda e, sizes: tensor(e, np.eye(*sizes)), element, Sizes(sizes))
    kiln.check("logsumexp", partial(spread, "logsumexp"), tensor("f32", [[1e30, 0], [-np.inf] * 2, [np.inf, 0]]), (1,))
    for element in ("u8", "i64", "f32", "f64"):
        for subscripts, (left, right) in SUBSCRIPTS.items():
            kiln.check("einsum", contracted, subscripts, noise(element, *left), noise(element, *right), summed=True)
    for n, includes_stop in product((-1, 0, 1, 2, 7), (0, 1)):
        points = on_data(lambda start, stop, n, ends: np.linspace(start, stop.data, n[0], bool(ends)))
        kiln.check("linspace", points, noise("f64", 3), tensor("f64", 0.7), Sizes([n]), includes_stop)
    for shape in ((1, 1), (3, 3), (2, 5), (7, 6)):
        kiln.check("correlate_2d", filtered, noise("f32", 8, 9), noise("f32", *shape, most=9), summed=True)
