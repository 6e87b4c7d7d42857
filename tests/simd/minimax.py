"""Minimax fitting in 100-digit decimals, and the functions to fit, from their series."""

import decimal
import math
import struct
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import NamedTuple

decimal.getcontext().prec = 100

Function = Callable[[Decimal], Decimal]
ZERO, ONE = Decimal(0), Decimal(1)


def to_float(x: Decimal) -> Decimal:
    return Decimal(struct.unpack("f", struct.pack("f", float(x)))[0])


def to_double(x: Decimal) -> Decimal:
    return Decimal(float(x))


def to_bits(x: Decimal, bits: int) -> Decimal:
    """The nearest number with that many significant bits."""
    unit = Decimal(2) ** (math.frexp(float(x))[1] - bits)
    return (x / unit).to_integral_value() * unit


def series(first: Decimal, ratio: Callable[[int], Decimal]) -> Decimal:
    """Sums terms of which the k-th is `ratio(k)` times the one before."""
    total, term, k = ZERO, first, 0
    while total + term != total:
        total += term
        k += 1
        term *= ratio(k)
    return total


def sin(x: Decimal) -> Decimal:
    return series(x, lambda k: -x * x / (2 * k * (2 * k + 1)))


def cos(x: Decimal) -> Decimal:
    return series(ONE, lambda k: -x * x / (2 * k * (2 * k - 1)))


def asin(x: Decimal) -> Decimal:
    return series(x, lambda k: x * x * (2 * k - 1) ** 2 / (2 * k * (2 * k + 1)))


def atan(x: Decimal) -> Decimal:
    return asin(x / (1 + x * x).sqrt())


def sinh(x: Decimal) -> Decimal:
    return (x.exp() - (-x).exp()) / 2


def tanh(x: Decimal) -> Decimal:
    return 1 - 2 / ((2 * x).exp() + 1)


def atanh(x: Decimal) -> Decimal:
    return ((1 + x) / (1 - x)).ln() / 2


def pi() -> Decimal:
    return 6 * asin(ONE / 2)


ROOT_PI = pi().sqrt()


def erf(x: Decimal) -> Decimal:
    return series(2 * x / ROOT_PI, lambda k: -x * x * (2 * k - 1) / (k * (2 * k + 1)))


def scaled_erfc(x: Decimal) -> Decimal:
    """exp(x^2) erfc(x)."""
    if x < 5:
        return (x * x).exp() * (1 - erf(x))
    fraction = x
    for k in range(200, 0, -1):
        fraction = x + k / (2 * fraction)
    return 1 / (ROOT_PI * fraction)


class Sample(NamedTuple):
    """Asks that `weight * (basis . coefficients - target)` be small."""

    basis: list[Decimal]
    target: Decimal
    weight: Decimal


def dot(a: Sequence[Decimal], b: Sequence[Decimal]) -> Decimal:
    return sum((x * y for x, y in zip(a, b)), ZERO)


def powers(x: Decimal, count: int) -> list[Decimal]:
    return [x**k for k in range(count)]


def nodes(low: Decimal | float, high: Decimal | float, count: int) -> list[Decimal]:
    """Chebyshev's points, which crowd where an error turns fastest."""
    start, width = Decimal(low), Decimal(high) - Decimal(low)
    return [start + width * Decimal(1 - math.cos(math.pi * (i + 0.5) / count)) / 2 for i in range(count)]


def least_squares(samples: list[Sample], emphasis: list[Decimal]) -> list[Decimal]:
    count = len(samples[0].basis)
    columns = [[s.basis[k] for s in samples] for k in range(count)] + [[s.target for s in samples]]
    factors = [e * s.weight**2 for e, s in zip(emphasis, samples)]
    rows = []
    for column in columns[:count]:
        weighted = [f * x for f, x in zip(factors, column)]
        rows.append([dot(weighted, other) for other in columns])
    for k in range(count):
        pivot = [x / rows[k][k] for x in rows[k]]
        rows = [[x - row[k] * p for x, p in zip(row, pivot)] for row in rows]
        rows[k] = pivot
    return [row[-1] for row in rows]


def errors(samples: list[Sample], coefficients: list[Decimal]) -> list[Decimal]:
    return [abs(s.weight * (dot(s.basis, coefficients) - s.target)) for s in samples]


def minimax(samples: list[Sample], rounded: Function) -> list[Decimal]:
    """Lawson's iteration. Coefficients are rounded one at a time, so that the later ones make up for it."""
    emphasis = [ONE] * len(samples)
    fixed: list[Decimal] = []
    while samples[0].basis:
        for _ in range(2 if fixed else 25):
            free = least_squares(samples, emphasis)
            emphasis = [e * error for e, error in zip(emphasis, errors(samples, free))]
            largest = max(emphasis)
            emphasis = [e / largest + Decimal("1e-9") for e in emphasis]
        fixed.append(rounded(free[0]))
        samples = [Sample(s.basis[1:], s.target - s.basis[0] * fixed[-1], s.weight) for s in samples]
    return fixed
