"""Operators, elementwise functions and conversions, on the edge values of every element and pair of elements."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from evaluator import Evaluator
from rules import (
    DTYPES,
    ELEMENTS,
    FLOATS,
    Array,
    Value,
    converted,
    edge_values,
    float_for,
    literal,
    noise,
    open_float,
    promoted,
    result,
    tensor,
)

Function = Callable[..., Any]
erf = np.vectorize(math.erf, otypes=["f8"])

EXACT: dict[str, Function] = {
    **{name: getattr(np, name) for name in ("abs", "floor", "ceil", "trunc", "isnan", "isinf", "logical_not")},
    "negate": np.negative,
    "bit_not": np.invert,
    "materialize": np.copy,
    # NumPy refuses these on bools, or makes them f16.
    "positive": np.copy,
    "sign": lambda x: x if x.dtype == bool else np.sign(x),
    "round": lambda x: x if x.dtype == bool else np.round(x),
}
REAL: dict[str, Function] = {
    **{name: getattr(np, name) for name in ("sqrt", "exp", "expm1", "log", "log1p", "sin", "cos", "tan")},
    **{name: getattr(np, name) for name in ("asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh")},
    **{name: getattr(np, name) for name in ("exp2", "log2", "log10", "cbrt")},
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "erf": erf,
    "erfc": np.vectorize(math.erfc, otypes=["f8"]),
}
ACTIVATIONS: dict[str, Function] = {
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "gelu": lambda x: x / 2 * (1 + erf(x / math.sqrt(2))),
    "gelu_tanh": lambda x: x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))),
}
ARITHMETIC: dict[str, Function] = {
    **{name: getattr(np, name) for name in ("add", "subtract", "multiply", "floor_divide", "remainder")},
    **{f"bit_{name}": getattr(np, f"bitwise_{name}") for name in ("and", "or", "xor")},
    "shift_left": np.left_shift,
    "shift_right": np.right_shift,
}
COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")


def in_common_type(function: Function, *operands: Value) -> Value:
    element = operands[0].element if len(operands) == 1 else promoted(*operands)
    return result(element, function(*(x.to(element) for x in operands)))


def in_doubles(function: Function, element: str, *operands: Value) -> Value:
    # Whole arrays, since NumPy takes a scalar exponent of 0.5 for sqrt, which differs at -inf and -0.
    arrays = np.broadcast_arrays(*(x.to(element).astype("f8") for x in operands))
    return tensor(element, function(*map(np.copy, arrays)))


def divided(a: Value, b: Value) -> Value:
    element = promoted(a, b) if FLOATS.keys() & {a.element, b.element} else open_float(a, b)
    return result(element, a.to(element) / b.to(element))


def power(a: Value, b: Value) -> Value:
    element = promoted(a, b)
    if element in FLOATS:
        return in_doubles(np.power, element, a, b)
    base, exponent = a.to(element), b.to(element)
    # NumPy refuses a negative exponent. The whole part is 0, except for a base of 1 or -1.
    wrapped = np.power(base, np.where(exponent < 0, exponent & np.ones_like(exponent), exponent))
    return result(element, np.where((exponent < 0) & (base != 1) & (base != -1), np.zeros_like(wrapped), wrapped))


def compared(function: Function, a: Value, b: Value) -> Value:
    if any(x.kind == "tensor" and x.element in FLOATS for x in (a, b)):
        return in_common_type(function, a, b)
    return tensor("bool", function(a.data.astype(object), b.data.astype(object)))  # Python's numbers compare exactly.


def pairs() -> Iterator[tuple[Value, Value]]:
    numbers = [literal(n) for n in (0, 1, 2, -1, 300, -(2**63), 0.5, -0.0, 0.1, 2.0**63, math.nan)]
    numbers += [Value(e, np.array(n, DTYPES[e]), "scalar") for e, n in (("i32", -7), ("i64", 200), ("f64", 0.1))]
    for x in map(edge_values, ELEMENTS):
        for other in ELEMENTS:
            yield Value(x.element, x.data[:, None]), edge_values(other)
        for number in numbers:
            yield from ((x, number), (number, x))


def ulps_for(element: str) -> int:
    """NumPy's own doubles may be 4 ULP off. Rounded to fewer bits, they are 1 off at most."""
    return 4 if element == "f64" else 1


def check_unary(kiln: Evaluator) -> None:
    for x in map(edge_values, ELEMENTS):
        real = float_for(x.element)
        for name, function in EXACT.items():
            kiln.check(name, partial(in_common_type, function), x)
        for name, function in REAL.items():
            kiln.check(name, partial(in_doubles, function, real), x, ulps=0 if name == "sqrt" else ulps_for(real))
        for name, function in ACTIVATIONS.items():
            kiln.check(name, partial(in_doubles, function, real), noise(x.element, 40, most=20), ulps=2, summed=True)
        kiln.check("relu", partial(in_common_type, lambda a: np.maximum(a, np.zeros_like(a))), x, summed=True)
        for to in ELEMENTS:
            kiln.check("cast", lambda to, x: converted(x.data, to, saturates=False), to, x)
            kiln.check("saturate", lambda to, x: converted(x.data, to, saturates=True), to, x)


def check_binary(kiln: Evaluator) -> None:
    for a, b in pairs():
        real = float_for(promoted(a, b))
        for name, function in ARITHMETIC.items():
            kiln.check(name, partial(in_common_type, function), a, b)
        for name in COMPARISONS:
            kiln.check(name, partial(compared, getattr(np, name)), a, b)
        for name in ("minimum", "maximum"):
            kiln.check(name, partial(in_common_type, getattr(np, name)), a, b, summed=True)
        for name in ("atan2", "hypot"):
            kiln.check(name, partial(in_doubles, getattr(np, name), real), a, b, ulps=ulps_for(real))
        kiln.check("divide", divided, a, b)
        kiln.check("pow", power, a, b, ulps=ulps_for(real))
        condition = tensor("f32", np.reshape([0, -0.0, 0.5, np.nan], (4, 1, 1)))
        kiln.check("where", lambda c, a, b: in_common_type(partial(np.where, c.data), a, b), condition, a, b)
    shapes = [(), (0,), (1,), (3,), (2, 1), (2, 3), (0, 1, 3)]
    for left, right in product(shapes, shapes):
        kiln.check("subtract", partial(in_common_type, np.subtract), noise("i32", *left), noise("i32", *right, most=9))


def fused(a: Value, b: Value, c: Value) -> Value:
    """Python rounds a fraction to a double once. NumPy has no fma."""
    exact: Array = np.vectorize(Fraction)(np.array([a.data, b.data, c.data]))
    return tensor("f64", (exact[0] * exact[1] + exact[2]).astype("f8"))


def then_added(function: Function, whole: Value, number: Value, real: Value) -> Value:
    """An open float is computed in the type of the float tensor that it meets."""
    operands = (x.data.astype(DTYPES[real.element]) for x in (whole, number))
    return tensor(real.element, function(*operands) + real.data)


def check_open_floats(kiln: Evaluator) -> None:
    weak = [literal(0.1), literal(1e30), literal(math.inf), Value("f32", np.array(0.1, "f4"), "scalar")]
    for whole, real in product((e for e in ELEMENTS if e not in FLOATS), FLOATS):
        x, y = Value(whole, edge_values(whole).data[:, None]), edge_values(real)
        for number in weak:
            kiln.check("scale_and_add", partial(then_added, np.multiply), x, number, y)
        for divisor in (literal(1000), literal(0), tensor("i8", [[3]]), tensor("i64", [[3]])):
            kiln.check("divide_and_add", partial(then_added, np.divide), x, divisor, y)


def check_ternary(kiln: Evaluator) -> None:
    for x in map(edge_values, ELEMENTS):
        low, high = Value(x.element, x.data[:, None]), Value(x.element, x.data[:, None, None])
        kiln.check("clip", lambda *v: result(v[0].element, np.clip(*(e.data for e in v))), x, low, high, summed=True)
    # The last would round the other way if it were first rounded to a long double.
    factors = tensor("f64", [0.1, 1 / 3, 2.0**-53 + 2.0**-105]), tensor("f64", [10, 3, 1])
    kiln.check("fma", fused, *factors, tensor("f64", [-1, -1, 1]))
    gain = Value("f64", np.array(2.5), "scalar")
    kiln.check("call", lambda x, g: tensor("f32", x.data * g.data**2), noise("f32", 5), gain)
