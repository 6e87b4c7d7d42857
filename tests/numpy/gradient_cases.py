"""The derivatives of `tanh(matmul(m, x))` with respect to `x`, against their closed forms."""

from __future__ import annotations

from functools import partial

import numpy as np
from evaluator import Evaluator
from rules import Value, noise, tensor


def derivative(name: str, m: Value, x: Value, seed: Value) -> Value:
    matrix, direction = m.data.astype("f8"), seed.data
    jacobian = matrix / np.cosh(matrix @ x.data)[:, None] ** 2
    forms = {"jacobian": jacobian, "jvp": jacobian @ direction, "vjp": direction @ jacobian, "grad": jacobian.sum(0)}
    return tensor(x.element, forms[name])


def check_gradients(kiln: Evaluator) -> None:
    check = partial(kiln.check, ulps=8, summed=True, modes=["constant"])
    for element in ("f32", "f64"):
        m, x, seed = noise(element, 4, 4, most=3), noise(element, 4, most=2), noise(element, 4)
        for name in ("jacobian", "jvp", "vjp", "grad"):
            check(name, partial(derivative, name), m, x, seed)
        # Of `sum(x * stop_gradient(x))`.
        check("stop_gradient", lambda x: x, seed)
