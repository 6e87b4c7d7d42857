"""Stencils under every border, and the network functions."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np
from evaluator import Evaluator, Sizes
from numpy.lib.stride_tricks import sliding_window_view
from rules import (
    ELEMENTS,
    FLOATS,
    Array,
    Value,
    accumulated,
    extreme_pairs,
    float_for,
    literal,
    noise,
    open_float,
    promoted,
    result,
    tensor,
)

BORDERS: list[str | Value] = ["edge", "reflect", "symmetric", "wrap", "zero", literal(1)]


def padded(x: Value, axis: int, widths: Sequence[int], border: str | Value) -> Value:
    all_widths = np.zeros((x.data.ndim, 2), int)
    all_widths[axis] = widths
    options = (
        {"constant_values": border.data} if isinstance(border, Value) else {} if border == "zero" else {"mode": border}
    )
    return Value(x.element, np.pad(x.data, all_widths, **options))


def neighbor(x: Value, axis: int, offset: int, border: str | Value) -> Value:
    wide = padded(x, axis, (abs(offset), abs(offset)), border).data
    return Value(x.element, np.take(wide, np.arange(x.data.shape[axis]) + offset + abs(offset), axis))


def neighbors(x: Value, offsets: Sequence[int], border: str | Value) -> Value:
    return neighbor(neighbor(x, 0, offsets[0], border), 1, offsets[1], border)


def taken_past_ends(x: Value, indices: Value, axis: int, border: str | Value) -> Value:
    reach = int(abs(indices.data).max())
    return Value(x.element, np.take(padded(x, axis, (reach, reach), border).data, indices.data + reach, axis))


def correlated(x: Value, axis: int, border: str | Value, *taps: Value) -> Value:
    element = promoted(x if taps[0].element in FLOATS else tensor(accumulated(x.element), x.data), taps[0])
    weights = np.hstack([tap.to(element) for tap in taps])
    n = len(weights)
    if isinstance(border, Value) or border != "valid":
        x = padded(x, axis, (n // 2, (n - 1) // 2), border)
    source = x.to(element)
    if source.shape[axis] < n:
        return Value(element, np.take(source, np.arange(0), axis))
    return result(element, np.apply_along_axis(np.correlate, axis, source, weights))


def resized(x: Value, extents: Sequence[int], axes: Sequence[int], method: str) -> Value:
    data = x.data
    for count, axis in zip(extents, axes):
        n = data.shape[axis]
        centres = (np.arange(count) + 0.5) * n / count
        if method == "nearest":
            data = np.take(data, centres.astype(int), axis)
        else:
            # Halved, so that NumPy's slope between the largest doubles is finite.
            data = 2 * np.apply_along_axis(partial(np.interp, centres - 0.5, np.arange(n)), axis, data.astype("f8") / 2)
    return tensor(x.element if method == "nearest" or x.element in FLOATS else open_float(x), data)


def check_stencils(kiln: Evaluator) -> None:
    for element, n in product(ELEMENTS, (1, 2, 5)):
        x = noise(element, n, 3)
        for border in BORDERS:
            for widths in ((0, 0), (2, 1), (13, 12), (-1, 0)):
                kiln.check("pad", padded, x, 0, Sizes(widths), border)
            for axis, offset in ((0, -1), (0, 12), (-1, 2)):
                kiln.check("neighbor", neighbor, x, axis, offset, border)
            kiln.check("neighbor", neighbors, x, (1, -2), border)
            kiln.check("take", taken_past_ends, x, tensor("i32", np.arange(-12, 12).reshape(4, 6)), 0, border)
        for border in (*BORDERS, "valid"):
            for taps in ((1, 4, 6, 4, 1), (-1, 0, 2, 1), (0.25, 0.5)):
                kiln.check("correlate", correlated, x, 0, border, *map(literal, taps), summed=True)
            for taps_element, count in (("i8", 4), ("f32", 3), ("i16", 35)):
                kiln.check("correlate", correlated, x, -2, border, noise(taps_element, count, most=9), summed=True)
        for extents, method in product(((1, 3), (4, 2), (15, 7)), ("nearest", "bilinear")):
            ulps = 0 if method == "nearest" else 8
            kiln.check("resize", resized, x, Sizes(extents), (0, -1), method, ulps=ulps, summed=True)
    for border in BORDERS:
        kiln.check("pad", padded, noise("f32", 0, 2), 0, Sizes((1, 2)), border)


def check_extreme_stencils(kiln: Evaluator) -> None:
    for element in FLOATS:
        # One pair at a time, since the tolerance follows the largest result.
        for pair in extreme_pairs(element).data.T:
            x = Value(element, pair[[0, 1, 1, 0]])
            for count in (2, 4, 8, 12):
                kiln.check("resize", resized, x, Sizes([count]), (0,), "bilinear", ulps=4, summed=True)
            for taps in ((0.25, 0.5, 0.25), (1.0, -1.0, 1.0)):
                kiln.check("correlate", correlated, x, 0, "edge", *map(literal, taps), ulps=1, summed=True)


def product_type(a: Value, b: Value) -> str:
    element = promoted(a, b)
    return "i32" if {accumulated(a.element), accumulated(b.element)} == {"i32"} else element


def multiplied(a: Value, b: Value) -> Value:
    element = "bool" if a.element == b.element == "bool" else product_type(a, b)
    return result(element, a.to(element) @ b.to(element))


def patches(
    image: Array, layout: str, size: Sequence[int], stride: Sequence[int], pad: Sequence[int], fill: float
) -> Array:
    """By batch, row, column, channel, and the window's row and column."""
    if layout == "nchw":
        image = np.moveaxis(image, -3, -1)
    widths = [(0, 0)] * (image.ndim - 3) + [(pad[0], pad[0]), (pad[1], pad[1]), (0, 0)]
    every = sliding_window_view(np.pad(image, widths, constant_values=fill), tuple(size), (-3, -2))
    return every[..., :: stride[0], :: stride[1], :, :, :]


def laid_out(image: Array, layout: str) -> Array:
    return np.moveaxis(image, -1, -3) if layout == "nchw" else image


def convolved(
    x: Value, w: Value, stride: Sequence[int], pad: Sizes, dilation: Sequence[int], groups: Sizes, layout: str
) -> Value:
    element = product_type(x, w)
    weights = w.to(element).transpose(2, 3, 1, 0) if layout == "nchw" else w.to(element)
    span = [(taps - 1) * step + 1 for taps, step in zip(weights.shape, dilation)]
    under = patches(x.to(element), layout, span, stride, pad, 0)[..., :: dilation[0], :: dilation[1]]
    parts = zip(np.split(under, groups[0], -3), np.split(weights, groups[0], -1))
    return result(element, laid_out(np.concatenate([np.einsum("...chw,hwco", *part) for part in parts], -1), layout))


def pooled(name: str, x: Value, size: Sizes, stride: Sequence[int], pad: Sizes, layout: str, counts_pad: int) -> Value:
    fill = 0 if name == "avg_pool" and counts_pad else np.nan
    under = patches(x.data.astype(np.longdouble), layout, size, stride, pad, fill)
    if name == "max_pool":
        return tensor(x.element, laid_out(np.nanmax(under, (-2, -1)), layout))
    return tensor(float_for(x.element), laid_out(np.nanmean(under, (-2, -1)), layout))


def softmax(x: Value, axis: int) -> Value:
    e = np.exp(x.data.astype("f8") - x.data.max(axis, keepdims=True))
    return tensor(float_for(x.element), e / e.sum(axis, keepdims=True))


def layer_norm(x: Value, scale: Value, shift: Value, epsilon: Value) -> Value:
    data = x.data.astype("f8")
    normal = (data - data.mean(-1, keepdims=True)) / np.sqrt(data.var(-1, keepdims=True) + epsilon.data)
    return tensor(float_for(x.element), normal * scale.data + shift.data)


def check_networks(kiln: Evaluator) -> None:
    for a, b in product(ELEMENTS, ELEMENTS):
        kiln.check("matmul", multiplied, noise(a, 3, 6), noise(b, 6, 2), summed=True)
    shapes = [(), (3,), (2, 3), (3, 2), (2, 0), (0, 3), (1, 3), (4, 1, 2, 3), (2, 3, 3), (3, 3, 1)]
    for left, right in product(shapes, shapes):
        kiln.check("matmul", multiplied, noise("f32", *left), noise("f32", *right, most=9), summed=True)

    motions = [((1, 1), (0, 0), (1, 1)), ((2, 1), (1, 0), (1, 1)), ((1, 3), (1, 1), (2, 1)), ((1, 1), (0, 0), (9, 1))]
    for element, layout, batch in product(ELEMENTS, ("nhwc", "nchw"), ((), (2,))):
        x = Value(element, laid_out(noise(element, *batch, 5, 6, 4).data, layout))
        for (stride, pad, dilation), (groups, filters) in product(motions, ((1, 3), (2, 6), (4, 4), (3, 3))):
            shape = (filters, 4 // groups, 2, 3) if layout == "nchw" else (2, 3, 4 // groups, filters)
            options = (stride, Sizes(pad), dilation, Sizes([groups]), layout)
            kiln.check("conv2d", convolved, x, noise(element, *shape, most=9), *options, summed=True)
        for name, size, (stride, pad, _), counts_pad in product(
            ("max_pool", "avg_pool"), ((2, 2), (3, 4), (8, 2)), motions[:3], (0, 1)
        ):
            window = (Sizes(size), stride, Sizes(pad), layout, counts_pad)
            kiln.check(name, partial(pooled, name), x, *window, ulps=int(name == "avg_pool"), summed=True)

    for element in ELEMENTS:
        x = noise(element, 3, 7)
        for axis in (0, -1, 2):
            kiln.check("softmax", softmax, x, axis, ulps=4, summed=True)
        scale, shift = noise(float_for(element), 7, most=9), literal(0.5)
        kiln.check("layer_norm", layer_norm, x, scale, shift, literal(1e-3), ulps=8, summed=True)
    kiln.check("softmax", softmax, tensor("f32", [[1e30, 0], [-np.inf, 0], [np.inf, 0], [np.nan, 0]]), 1)
