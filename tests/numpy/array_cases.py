"""Sources, reductions and changes of shape."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import permutations, product
from typing import Any

import numpy as np
from evaluator import Evaluator, Operand, Sizes
from numpy.lib.stride_tricks import sliding_window_view
from rules import ELEMENTS, FLOATS, Array, Value, edge_values, extreme_pairs, literal, noise, promoted, result, tensor

Function = Callable[..., Any]


def on_data(function: Function) -> Callable[..., Value]:
    """An oracle from a function of the first operand's array and the other operands."""
    return lambda x, *others: result(x.element, function(x.data, *others))


def check_sources(kiln: Evaluator) -> None:
    for element in ELEMENTS:
        kiln.check("constant", lambda e: tensor(e, [1, 0, 100]), element)
        for shape in ((), (2, 3), (0, 2), (2, -1)):
            fill = literal(0.1 if element in FLOATS else 1)
            kiln.check("full", lambda e, shape, v: tensor(e, np.full(shape, v.data)), element, Sizes(shape), fill)
    for n in (-2, 0, 1, 5):
        kiln.check("arange", lambda n: result("i64", np.arange(*n)), Sizes([n]))
    for axis in range(-4, 4):
        x = noise("u8", 2, 1, 3)
        kiln.check("iota", on_data(lambda x, axis: np.indices(x.shape)[axis]), x, axis)
        kiln.check("extent", on_data(lambda x, axis: x.shape[axis]), x, axis)


def reduced(name: str, x: Value, *options: Any) -> Value:
    axis = next((each for each in options if each != "keepdims"), None)
    return result(x.element, getattr(np, name)(x.data, axis, keepdims="keepdims" in options))


def check_reductions(kiln: Evaluator) -> None:
    one_axis: list[list[Operand]] = [[], ["keepdims"], [0], [-1], [1, "keepdims"], [3]]
    many_axes: list[list[Operand]] = [[(0, 2)], [(-1, 1), "keepdims"], [()], [(2, -1)]]
    for element in ELEMENTS:
        inputs = [noise(element, *shape, most=5) for shape in ((2, 3, 4), (1, 5, 1), (2, 0, 3))]
        edges = edge_values(element).data
        # Every pair, since two terms have one sum in any order. The interpreter's own sums are doubles.
        both = Value(element, np.stack(np.broadcast_arrays(edges, edges[:, None])))
        for name in ("sum", "prod", "mean", "var", "amax", "amin", "any", "all", "argmax", "argmin"):
            ulps = 4 if name in ("prod", "var") else 0
            for x, options in product(inputs, one_axis if name.startswith("arg") else one_axis + many_axes):
                kiln.check(name, partial(reduced, name), x, *options, ulps=ulps, summed=True)
            if name != "var":
                kiln.check(name, partial(reduced, name), both, 0, summed=True)
        for x, axis in product([*inputs, both], (0, 3)):
            kiln.check("cumsum", on_data(np.cumsum), x, axis)
        kiln.check("cumsum", on_data(np.cumsum), inputs[0], -1)


def multiplied_out(x: Value, axis: int) -> Value:
    """In long doubles, whose range holds every partial product. NumPy's own may overflow on the way."""
    return tensor(x.element, np.prod(x.data.astype(np.longdouble), axis))


def check_extreme_products(kiln: Evaluator) -> None:
    for element, (_, top) in FLOATS.items():
        pairs = extreme_pairs(element).data
        tiny = 2.0 ** (2 - top)
        for others in ([0], [tiny], [tiny, tiny], [tiny, -tiny, 3, 1, 1, 1, 1]):
            rest = np.broadcast_to(tensor(element, others).data[:, None], (len(others), pairs.shape[1]))
            for factors in ((pairs, rest), (rest, pairs)):
                kiln.check("prod", multiplied_out, Value(element, np.vstack(factors)), 0, ulps=4)


def sliced(x: Array, axis: int, bounds: Sequence[int], step: int) -> Array:
    stop = bounds[1] if len(bounds) > 1 else None
    return np.take(x, np.arange(x.shape[axis])[bounds[0] : stop : step], axis)


def taken(x: Array, indices: Value, axis: int) -> Array:
    if indices.element in FLOATS:
        raise TypeError
    # As Python's integers, since NumPy would wrap a large u64 to a negative index.
    return np.asarray(np.take(x, np.asarray(indices.data.astype(object), "i8"), axis))


def check_indices(kiln: Evaluator) -> None:
    """One suspect index at a time, since the first bad one hides the others."""
    for element in (e for e in ELEMENTS if e not in FLOATS):
        near_ends = tensor(element, np.arange(-5, 5)).data
        for index, n in product(np.union1d(near_ends, edge_values(element).data), (0, 1, 3)):
            indices = Value(element, np.array([0, index], index.dtype))
            kiln.check("take", on_data(taken), noise("f32", 2, n), indices, 1)
    for index in range(-5, 5):
        kiln.check("take", on_data(taken), noise("f32", 2, 3), literal(index), -1)


def joined(function: Function, axis: int, a: Value, b: Value) -> Value:
    element = promoted(a, b)
    return result(element, function([a.to(element), b.to(element)], axis))


def check_views(kiln: Evaluator, x: Value) -> None:
    kiln.check("transpose", on_data(np.transpose), x)
    kiln.check("flip", on_data(np.flip), x)
    kiln.check("squeeze", on_data(np.squeeze), x, modes=["constant"])  # The rank must follow from the type.
    for order in (*permutations((0, 1, -1)), (0, 1), (0, 0, 1)):
        kiln.check("transpose", on_data(np.transpose), x, order)
    axis_lists: list[Operand] = [0, 1, -1, 4, (0, -1), (1, -2)]
    for name, axes in product(("flip", "expand_dims", "squeeze"), axis_lists):
        kiln.check(name, on_data(getattr(np, name)), x, axes)
    for shape in ((-1,), (2, -1), (-1, 4), (-1, -1), Sizes((3, 2)), Sizes((1, 6, 1)), Sizes((0, 7))):
        kiln.check("reshape", on_data(np.reshape), x, shape)
    for target in ((2, 4, 3), (2, 2, 0, 3), (2, 1, 1), (1, 3)):
        kiln.check("broadcast_to", on_data(np.broadcast_to), x, Sizes(target))
    for axis, n in product((0, -1), range(-4, 5)):
        kiln.check("select", on_data(lambda x, axis, i: np.moveaxis(x, axis, 0)[i[0]]), x, axis, Sizes([n]))
        kiln.check("repeat", on_data(lambda x, n, axis: np.repeat(x, n[0], axis)), x, Sizes([n]), axis)
        if n != 0:
            kiln.check("windows", on_data(lambda x, axis, k: sliding_window_view(x, k, axis)), x, axis, Sizes([n]))


def check_shapes(kiln: Evaluator) -> None:
    for element in ELEMENTS:
        check_views(kiln, noise(element, 2, 1, 3))
        for indices, axis in product((edge_values(element), noise(element, 2, 2, most=3)), (0, -1)):
            kiln.check("take", on_data(taken), noise("f32", 3, 4), indices, axis)
        kiln.check("take", on_data(lambda x, i, axis: x[:, 2]), noise(element, 3, 4), literal(2), 1)
    check_views(kiln, noise("i32", 2, 0, 3))

    bounds = (-(2**63), -6, -5, -1, 0, 2, 5, 6, 2**63 - 1)
    ranges = [*product(bounds), *product(bounds, bounds)]
    for n, limits, step in product((0, 1, 5), ranges, (-7, -2, -1, 0, 1, 3)):
        kiln.check("slice", on_data(sliced), noise("i16", 2, n), -1, Sizes(limits), step)

    for name, function in (("concat", np.concatenate), ("stack", np.stack)):
        for a, b in product(ELEMENTS, ELEMENTS):
            kiln.check(name, partial(joined, function), -1, noise(a, 2, 3), noise(b, 2, 3, most=99))
        for axis, shape in product(range(-4, 4), ((2, 3), (0, 3), (2, 1), (3,))):
            kiln.check(name, partial(joined, function), axis, noise("u8", 2, 3), noise("u8", *shape, most=99))
