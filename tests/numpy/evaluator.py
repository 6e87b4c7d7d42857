"""Sends calls to the program of evaluate.cpp, and compares its answers with NumPy's."""

from __future__ import annotations

import subprocess
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Union

import numpy as np
from rules import DTYPES, FLOATS, Array, Value, spacing


class Sizes(tuple[int, ...]):
    """Integers that a symbolic call passes at run time."""


Operand = Union[Value, str, int, Sequence[int]]


def spelled(operand: Operand) -> str:
    if isinstance(operand, str):
        return f"word {operand}"
    if isinstance(operand, Value):
        data = operand.data
        words = data.astype("f8").view("i8") if operand.element in FLOATS else data.astype("i8")
        return " ".join(map(str, [operand.kind, operand.element, data.ndim, *data.shape, *words.ravel().tolist()]))
    numbers = [operand] if isinstance(operand, int) else operand
    return " ".join(map(str, ["sizes" if isinstance(operand, Sizes) else "integers", len(numbers), *numbers]))


def parsed(answer: str) -> Value:
    element, rank, *numbers = answer.split()
    words = np.array(numbers[int(rank) :], "i8").reshape([int(n) for n in numbers[: int(rank)]])
    # A float stays a double, so that one that was not rounded shows.
    return Value(element, words.view("f8") if element in FLOATS else words.view("u8") if element == "u64" else words)


def wrong_elements(got: Array, expected: Value, ulps: float, *, summed: bool) -> Array:
    wanted = expected.data
    if DTYPES[expected.element].kind != "f":
        return np.asarray(got != wanted)
    wanted = wanted.astype("f8")
    scale = np.max(abs(wanted), where=np.isfinite(wanted), initial=0) if summed else wanted
    is_near = (got == wanted) | (np.isfinite(wanted) & (abs(got - wanted) <= ulps * spacing(scale, expected.element)))
    has_sign = summed | (np.signbit(got) == np.signbit(wanted))
    return np.asarray(~np.where(np.isnan(wanted), np.isnan(got), is_near & has_sign))


def difference(answer: str, expected: Value | None, ulps: float, *, summed: bool) -> str:
    if answer.startswith("error"):
        return "" if expected is None else answer
    if expected is None:
        return "no error, though NumPy refuses it"
    got = parsed(answer)
    if (got.element, got.data.shape) != (expected.element, expected.data.shape):
        return f"{got.element}{got.data.shape}, not {expected.element}{expected.data.shape}"
    for at in map(tuple, np.argwhere(wrong_elements(got.data, expected, ulps, summed=summed))):
        return f"{got.data[at]}, not {expected.data[at].item()}, at {[int(i) for i in at]}"
    return ""


def described(operand: Operand) -> str:
    if not isinstance(operand, Value):
        return str(operand)
    return f"{operand.element}{operand.data.shape}" if operand.kind == "tensor" else f"{operand.kind} {operand.data}"


class Evaluator:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process
        self.results: Counter[str] = Counter()  # by operation
        self.refusals = 0
        self.faults: list[str] = []

    def ask(self, line: str) -> str:
        assert self.process.stdin is not None and self.process.stdout is not None
        print(line, file=self.process.stdin, flush=True)
        if not (answer := self.process.stdout.readline()):
            raise RuntimeError(f"the evaluator stopped at: {line}")
        return answer.strip()

    def check(
        self,
        name: str,
        oracle: Callable[..., Value],
        *operands: Operand,
        ulps: float = 0,
        summed: bool = False,
        modes: Sequence[str] = ("symbolic", "constant"),
    ) -> None:
        """kiln must give what `oracle` gives for the operands, or refuse them if it does.

        With `summed`, `ulps` are those of the largest result, and a zero may have either sign.
        """
        try:
            expected = oracle(*operands)
            self.results[name] += 1
        except (TypeError, ValueError, OverflowError, IndexError):
            expected = None
            self.refusals += 1
        line = " ".join([name, *map(spelled, operands)])
        for mode in modes:
            if fault := difference(self.ask(f"{mode} {line}"), expected, ulps, summed=summed):
                self.faults.append(f"{name}({', '.join(map(described, operands))}), {mode}: {fault}")
                break
