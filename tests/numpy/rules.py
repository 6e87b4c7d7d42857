"""kiln's element types in NumPy, and the rules of docs/operations.md that are not NumPy's."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# What each element is computed in. Halves are held as f32.
DTYPES: dict[str, np.dtype[Any]] = {
    "bool": np.dtype(bool),
    **{f"{kind}{bits}": np.dtype(f"{kind}{bits // 8}") for kind in "iu" for bits in (8, 16, 32, 64)},
    "f16": np.dtype("f4"),
    "bf16": np.dtype("f4"),
    "f32": np.dtype("f4"),
    "f64": np.dtype("f8"),
}
ELEMENTS = list(DTYPES)
# Significant bits, and the exponent that is too large.
FLOATS = {"f16": (11, 16), "bf16": (8, 128), "f32": (24, 128), "f64": (53, 1024)}


@dataclass
class Value:
    element: str
    data: Array
    kind: str = "tensor"  # or "scalar" or "literal", which are weak

    def to(self, element: str) -> Array:
        """As an operand of an operation in `element`."""
        if self.kind != "tensor" and DTYPES[element].kind in "iu":
            return np.array(self.data.item(), DTYPES[element])  # NumPy 2 refuses an integer that does not fit.
        return self.data.astype(DTYPES[element])


def name_of(dtype: np.dtype[Any]) -> str:
    return "bool" if dtype.kind == "b" else f"{dtype.kind}{8 * dtype.itemsize}"


def spacing(x: Array, element: str) -> Array:
    digits, top = FLOATS[element]
    exponent = np.where(x == 0, -top, np.frexp(x)[1])
    return np.asarray(np.ldexp(np.ones_like(x), np.maximum(exponent, 3 - top) - digits))


def rounded(x: Array, element: str) -> Array:
    """Rounds once, since a long double holds every integer and double. NumPy has no bf16."""
    if element in ("f32", "f64"):
        return x.astype(DTYPES[element])
    wide = x.astype(np.longdouble)
    step = spacing(wide, element)
    nearest = np.rint(wide / step) * step
    return np.where(abs(nearest) >= 2.0 ** FLOATS[element][1], np.copysign(np.inf, wide), nearest).astype("f4")


def tensor(element: str, data: Any) -> Value:
    array = np.asarray(data)
    return Value(element, rounded(array, element) if element in FLOATS else array.astype(DTYPES[element]))


def result(element: str, data: Any) -> Value:
    """What NumPy gave for an operation in `element`. Its own choice of type stands."""
    array = np.asarray(data)
    return tensor(element if array.dtype == DTYPES[element] else name_of(array.dtype), array)


def literal(number: float) -> Value:
    return Value("i64" if isinstance(number, int) else "f64", np.array(number), "literal")


def open_float(*operands: Value) -> str:
    """The type, as a result, of a float that is made from integers. One of the operands is a tensor."""
    has_single = any(x.element in FLOATS and x.element != "f64" for x in operands)
    are_short = all(x.data.itemsize <= 2 for x in operands if x.kind == "tensor")
    return "f32" if has_single or are_short else "f64"


def promoted(a: Value, b: Value) -> str:
    """One of the two is a tensor."""
    if a.kind != "tensor":
        a, b = b, a
    if b.kind != "tensor" and a.element in FLOATS:
        return a.element
    if b.kind != "tensor":
        return open_float(a, b) if b.element in FLOATS else b.element if a.element == "bool" else a.element
    if a.element == b.element or (a.element in FLOATS) != (b.element in FLOATS):
        return a.element if a.element in FLOATS else b.element
    return name_of(np.result_type(a.data, b.data))


def float_for(element: str) -> str:
    """NumPy's type for `exp`, but never f16 for an integer."""
    return element if element in FLOATS else name_of(np.result_type(DTYPES[element], np.float32))


def accumulated(element: str) -> str:
    """The type of a sum of products."""
    return "i32" if element not in FLOATS and DTYPES[element].itemsize < 4 else element


def converted(x: Array, element: str, *, saturates: bool) -> Value:
    if DTYPES[element].kind not in "iu" or (x.dtype.kind != "f" and not saturates):
        return tensor(element, x)
    if x.dtype.kind == "f":
        x = np.nan_to_num(np.rint(x) if saturates else np.trunc(x))
    limits = np.iinfo(DTYPES[element])
    clamped = [min(max(int(each), limits.min), limits.max) for each in x.flat]
    return Value(element, np.array(clamped, DTYPES[element]).reshape(x.shape))


def edge_values(element: str) -> Value:
    if element not in FLOATS:
        powers = [2**bits + step for bits in (7, 8, 15, 16, 31, 32, 63) for step in (-1, 0)]
        # The last two round differently to f32 and to bf16 if they go through a double.
        numbers = [0, 1, 2, 3, 7, 8, 31, 32, 64, *powers, 2**53 + 1, 2**60 + 2**36 + 1, 2**60 + 2**52 + 1]
        wrapped = np.array([n % 2**64 for n in (*numbers, -1, -2, -7)], np.uint64).astype(DTYPES[element])
        return Value(element, np.unique(wrapped))
    digits, top = FLOATS[element]
    largest, smallest = (2 - 2.0 ** (1 - digits)) * 2.0 ** (top - 1), 2.0 ** (3 - top - digits)
    sizes = [0, smallest, 0.1, 0.5, 1, 1.5, 2.5, 3, 20.25, 255.5, 65520, 2.0**31, 2.0**63, largest, np.inf]
    return tensor(element, [*sizes, *(-float(size) for size in sizes), np.nan])


def extreme_pairs(element: str) -> Value:
    """Each column is two of: small numbers, the largest finite ones, infinities and NaN."""
    edges = edge_values(element).data
    some = edges[np.isin(abs(edges), (1, 3, np.inf, edges[np.isfinite(edges)].max())) | np.isnan(edges)]
    return Value(element, np.stack(np.meshgrid(some, some)).reshape(2, -1))


def noise(element: str, *shape: int, most: int = 200) -> Value:
    """Whole numbers, or quarters of them, so that short sums are exact in any order."""
    numbers = np.random.default_rng([most, *shape]).integers(0 if element[0] == "u" else -most, most + 1, shape)
    return tensor(element, numbers / 4 if element in FLOATS else numbers > 0 if element == "bool" else numbers)
