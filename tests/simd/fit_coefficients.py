#!/usr/bin/env python3
"""Prints include/kiln/simd/math/coefficients.hpp, and each fit's relative error on standard error."""

import decimal
import math
import re
import struct
import sys
import textwrap
from collections.abc import Callable
from decimal import Decimal

import minimax as m
from minimax import ONE, ZERO, Function, Sample

LN2, PI = Decimal(2).ln(), m.pi()
Row = Callable[[Decimal], tuple[Decimal, Decimal, Decimal, Decimal]]


class Format:
    """Collects the declarations for one element type."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.single = name == "float"
        self.round: Function = m.to_float if self.single else m.to_double
        self.lines: list[str] = []

    def pick(self, single: int, double: int) -> int:
        return single if self.single else double

    def literal(self, x: Decimal) -> str:
        return re.sub(r"\.?0*p", "p", float(self.round(x)).hex()) + ("F" if self.single else "")

    def declare(self, name: str, values: list[Decimal], comment: str) -> None:
        self.lines.append(f"/// {comment}")
        text = f"static constexpr {self.name} {name}[] = {{{', '.join(map(self.literal, values))}}};"
        self.lines += textwrap.wrap(text, 106, subsequent_indent="    ")

    def declare_table(self, name: str, rows: list[list[Decimal]], comment: str) -> None:
        self.lines.append(f"/// {comment}")
        self.lines.append(f"alignas(64) static constexpr float {name}[{len(rows)}][{len(rows[0])}] = {{")
        for row in rows:
            text = f"{{{', '.join(map(self.literal, row))}}},"
            self.lines += textwrap.wrap(text, 106, initial_indent="    ", subsequent_indent="     ")
        self.lines.append("};")

    def declare_pieces(self, name: str, x: Decimal, bits: list[int], comment: str) -> None:
        pieces: list[Decimal] = []
        for count in bits:
            pieces.append(m.to_bits(x - sum(pieces), count))
        self.declare(name, [*pieces, x - sum(pieces)], comment)

    def solve(self, name: str, samples: list[Sample]) -> list[Decimal]:
        coefficients = m.minimax(samples, self.round)
        error = float(max(m.errors(samples, coefficients))) * 2 ** self.pick(24, 53)
        print(f"{self.name} {name}: {error:.3f} half-epsilons", file=sys.stderr)
        return coefficients

    def fit(self, name: str, count: int, span: tuple[float, float], row: Row, comment: str) -> None:
        """`row(x)` is (value, head, factor, t), for value = head + factor * P(t)."""
        rows = [row(x) for x in m.nodes(*span, 8 * count + 16)]
        samples = [Sample([f * p for p in m.powers(t, count)], y - head, 1 / y) for y, head, f, t in rows]
        self.declare(name, self.solve(name, samples), comment)

    def fit_odd(self, name: str, count: int, high: float, function: Function) -> None:
        comment = f"{name}(x) = x + x^3 P(x^2), up to {high}."
        self.fit(name, count, (0, high), lambda x: (function(x), x, x**3, x * x), comment)


def bits_of(x: float) -> int:
    return int(struct.unpack("I", struct.pack("f", x))[0])


def intervals(count: int, shift: int, scale: float, offset: float, end: float) -> list[tuple[float, float]]:
    """The x whose `bits(x * scale + offset) >> shift` ends in each slot, from 0 to `end`."""
    first = bits_of(offset) >> shift
    edges = [struct.unpack("f", struct.pack("I", (first + i) << shift))[0] for i in range(count + 1)]
    xs = [min(max((edge - offset) / scale, 0), end) for edge in edges]
    return [(xs[(slot - first) % count], xs[(slot - first) % count + 1]) for slot in range(count)]


def anchor(function: Function, centre: float, reach: float) -> tuple[Decimal, Decimal]:
    """A float near `centre` at which the function's value is very nearly a float, and that value."""
    with decimal.localcontext(decimal.Context(prec=30)):
        xs = [m.to_float(Decimal(centre + reach * i / 211)) for i in range(-200, 201)]
        values = [(x, function(x)) for x in xs]
        x, y = min(values, key=lambda pair: abs(m.to_float(pair[1]) - pair[1]))
    return x, m.to_float(y)


def fit_pieces(out: Format, name: str, function: Function, spans: list[tuple[float, float]]) -> None:
    columns = []
    for low, high in spans:
        if low == high:
            columns.append([ZERO] * 6)
            continue
        centre, value = anchor(function, (low + high) / 2, (high - low) / 8) if low else (ZERO, ZERO)
        points = [(x - centre, function(x)) for x in m.nodes(low, high, 40)]
        samples = [Sample(m.powers(t, 5)[1:], y - value, 1 / y) for t, y in points]
        if name == "tanh" and not low:  # a slope of exactly 1 keeps tiny arguments as they are
            higher = [Sample(s.basis[1:], s.target - s.basis[0], s.weight) for s in samples]
            columns.append([centre, value, ONE, *out.solve(f"{name} from 0", higher)])
        else:
            columns.append([centre, value, *out.solve(f"{name} from {low:.2f}", samples)])
    comment = f"For each interval: a centre c, then the coefficients of {name}(x) in x - c."
    out.declare_table(f"{name}_pieces", [list(row) for row in zip(*columns)], comment)


def fit_tanh_anchors(out: Format) -> None:
    anchors, samples = [], []
    for low, high in intervals(8, 22, 1.6, 1, 9.3):
        centre = low + (high - low) * 0.4
        with decimal.localcontext(decimal.Context(prec=30)):
            near = {m.to_float(m.tanh(Decimal(centre + (high - low) * i / 4001))) for i in range(-200, 201)}
            value = min(sorted(near), key=lambda y: abs(m.to_float(m.atanh(y)) - m.atanh(y))) if low else ZERO
        anchors.append((m.to_float(m.atanh(value)), value))
        for x in m.nodes(low, high, 24):
            r = x - anchors[-1][0]
            g = r / m.tanh(r)
            weight = (1 - value**2) * r / (g + value * r) ** 2 / m.tanh(x)
            samples.append(Sample(m.powers(r * r, 4)[1:], g - 1, weight))
    out.declare_table("tanh_anchors", [[a for a, _ in anchors], [t for _, t in anchors]], "a and tanh(a).")
    out.declare("coth", [ONE, *out.solve("coth", samples)], "r coth(r) = P(r^2), for r = x - a.")


def fit_erf_odds(out: Format, above: int, below: int) -> None:
    points = [(x, m.erf(x)) for x in m.nodes(0, 4, 160)]
    scales = [ONE] * len(points)
    for _ in range(4):  # the error is linear in the coefficients once the denominator is known
        samples = [
            Sample(
                [p * (1 - y) for p in m.powers(x, above + 1)[1:]] + [-p * y for p in m.powers(x, below + 1)[1:]],
                y,
                1 / (y * scale),
            )
            for (x, y), scale in zip(points, scales)
        ]
        c = out.solve("erf odds", samples)
        scales = [1 + m.dot(c, m.powers(x, above + 1)[1:] + m.powers(x, below + 1)[1:]) for x, _ in points]
    out.declare("erf_above", c[:above], "erf(x) / erfc(x) = x P(x) / Q(x), up to 4. This is P.")
    out.declare("erf_below", [ONE, *c[above:]], "And this is Q.")


def fit_erfc_root(out: Format) -> None:
    samples = []
    for x in m.nodes(1, 4, 96):
        root = (1 - m.erf(x)).sqrt().sqrt()
        samples.append(Sample(m.powers(x - 2, 9), root, 4 * root**3 / m.erf(x)))
    out.declare(
        "erfc_root", out.solve("erfc_root", samples), "erfc(x) = P(x - 2)^4, from 1 to 4, to an absolute error."
    )


def fit_exp_table(out: Format, count: int) -> None:
    table = [(LN2 * j / count).exp() for j in range(count)]
    if count == 8:  # exp.hpp adds the exponent, and j along with it
        words = ", ".join(hex((bits_of(float(t)) - bits_of(1) - (j << 20)) % 2**32) for j, t in enumerate(table))
        out.lines.append("/// The fraction bits of 2^(j/8), less j << 20.")
        out.lines += ["alignas(32) static constexpr std::uint32_t exp_table8[] = {", f"    {words}}};"]
    else:
        out.declare(f"exp_table{count}", table, f"2^(j/{count}).")
    reach = float(LN2) / count * 0.501
    comment = f"exp(r) = 1 + r + r^2 P(r), for |r| up to log(2) / {2 * count}."
    out.fit(f"exp_step{count}", 2, (-reach, reach), lambda r: (r.exp(), 1 + r, r * r, r), comment)


def fit_log_table(out: Format) -> None:
    # Below 1 the exponent's share cancels the table's, so the upper half takes on the error of log(2).
    excess = m.to_float(LN2) - LN2
    centres = [1 / (1 + (j + 0.5) / 32) for j in range(32)]
    pairs = [anchor(lambda x: -x.ln(), centre, 1e-3) for centre in centres[1:13]]
    pairs += [anchor(lambda x: excess - x.ln(), centre, 1e-3) for centre in centres[13:31]]
    pairs = [(ONE, ZERO), *pairs, (ONE / 2, LN2)]
    rows = [[inverse for inverse, _ in pairs], [log for _, log in pairs]]
    out.declare_table("log_table", rows, "1 / c and log(c), for a c in each 32nd of [1, 2).")
    comment = "log(1 + r) = r + r^2 P(r), for r = x / c - 1."
    out.fit("log_step", 3, (-0.018, 1 / 32), lambda r: ((1 + r).ln(), r, r * r, r), comment)


def fit_common(out: Format) -> None:
    out.declare_pieces("ln2", LN2, [out.pick(16, 42)], "The first piece times an exponent is exact.")
    out.declare_pieces("ln2_fused", LN2, [out.pick(24, 53)], "log(2), and what rounding it left.")
    ln10 = Decimal(10).ln()
    out.declare_pieces("log2_e", 1 / LN2, [out.pick(24, 53)], "log2(e), and what rounding it left.")
    out.declare_pieces("log10_e", 1 / ln10, [out.pick(24, 53)], "log10(e), likewise.")
    out.declare_pieces("log10_2", LN2 / ln10, [out.pick(16, 42)], "The first piece times an exponent is exact.")
    comment = "Each piece but the last, times a count of quarter turns, is exact."
    out.declare_pieces("half_pi", PI / 2, [out.pick(13, 33)] * 3, comment)
    out.declare_pieces("half_pi_fused", PI / 2, [out.pick(24, 53)] * 2, "The same at full precision.")
    out.declare_pieces("quarter_pi", PI / 4, [out.pick(22, 51)], "Three times the first piece is exact.")
    comment = "exp(r) = 1 + r + r^2 P(r), for |r| up to log(2) / 2."
    out.fit("exp", out.pick(5, 11), (-0.347, 0.347), lambda r: (r.exp(), 1 + r, r * r, r), comment)
    out.fit_odd("sin", out.pick(3, 6), 0.8, m.sin)
    comment = "cos(x) = 1 - x^2 / 2 + x^4 P(x^2), up to 0.8."
    out.fit("cos", out.pick(3, 6), (0, 0.8), lambda x: (m.cos(x), 1 - x * x / 2, x**4, x * x), comment)
    out.fit_odd("asin", out.pick(5, 12), 0.5, m.asin)
    out.fit_odd("atan", out.pick(5, 12), 0.5, m.atan)
    out.fit_odd("sinh", out.pick(4, 7), 1, m.sinh)
    out.fit_odd("tanh", out.pick(6, 12), 0.7, m.tanh)
    out.fit("erf", out.pick(7, 12), (0, 1), lambda x: (m.erf(x), x, x, x * x), "erf(x) = x + x P(x^2), up to 1.")
    comment = "exp(-x^2) / erfc(x) = 1 + x P((x - 2) / (x + 2))."
    span = (-1, out.pick(68, 87) / 100)

    def erfc_row(t: Decimal) -> tuple[Decimal, Decimal, Decimal, Decimal]:
        x = 2 * (1 + t) / (1 - t)
        return 1 / m.scaled_erfc(x), ONE, x, t

    out.fit("erfc", out.pick(10, 25), span, erfc_row, comment)


def fit_single(out: Format) -> None:
    comment = "log(1 + f) = f + f^2 P(f), for 1 + f within a factor of sqrt(2) of 1."
    out.fit("log", 9, (-0.293, 0.4143), lambda f: ((1 + f).ln(), f, f * f, f), comment)
    fit_exp_table(out, 8)
    fit_exp_table(out, 16)
    fit_log_table(out)
    fit_tanh_anchors(out)
    fit_pieces(out, "tanh", m.tanh, intervals(32, 20, 1, 0.65625, 9.3))
    fit_pieces(out, "erf", m.erf, intervals(32, 19, 1, 1.53125, 4))
    fit_erf_odds(out, 7, 6)
    fit_erfc_root(out)


def fit_double(out: Format) -> None:
    out.declare_pieces("two_thirds", 2 * ONE / 3, [53], "2 / 3, and what rounding it left.")
    comment = "2 atanh(s) = 2 s + s^3 P(s^2), up to 3 - 2 sqrt(2)."
    out.fit("log", 7, (0, 0.1716), lambda s: (2 * m.atanh(s), 2 * s, s**3, s * s), comment)
    comment = "2 atanh(s) = 2 s + 2 s^3 / 3 + s^5 P(s^2), to ten more bits."
    out.fit("long_log", 8, (0, 0.1716), lambda s: (2 * m.atanh(s), 2 * s + 2 * s**3 / 3, s**5, s * s), comment)
    comment = "log2(1 + f) = f P(f), to the 33 bits that a float's power needs."
    out.fit("short_log2", 13, (-0.293, 0.4143), lambda f: ((1 + f).ln() / LN2, ZERO, f, f), comment)
    comment = "2^r = 1 + r P(r), for |r| up to 1 / 2, likewise."
    out.fit("short_exp2", 6, (-0.5, 0.5), lambda r: ((r * LN2).exp(), ONE, r, r), comment)


def turn_words() -> list[str]:
    with decimal.localcontext(decimal.Context(prec=420)):
        fraction = math.floor(2 ** (64 * 19) / (2 * m.pi()))
    words = ", ".join(f"0x{fraction >> 64 * i & (2**64 - 1):016x}" for i in range(20, -1, -1))
    text = f"inline constexpr std::uint64_t turns_per_radian[] = {{{words}}};"
    comment = "/// The bits of 1 / (2 pi), highest first. The point comes after two words."
    return [comment, *textwrap.wrap(text, 110, subsequent_indent="    ")]


def main() -> None:
    print("// Written by tests/simd/fit_coefficients.py. Polynomials list their lowest power first.")
    print("#pragma once\n\n#include <cstdint>\n\n// clang-format off\nnamespace kiln::detail::lanewise {\n")
    print("template <class T>\nstruct fitted;\n")
    for name, fit_own in (("float", fit_single), ("double", fit_double)):
        out = Format(name)
        fit_common(out)
        fit_own(out)
        print(f"template <>\nstruct fitted<{name}> {{", *(f"    {line}" for line in out.lines), "};\n", sep="\n")
    print(*turn_words(), "\n}  // namespace kiln::detail::lanewise\n// clang-format on", sep="\n")


if __name__ == "__main__":
    main()
