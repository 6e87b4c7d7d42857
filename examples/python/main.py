"""Calls a kiln kernel on NumPy arrays, and checks it against NumPy. run.sh builds the module and starts this."""

import kernels  # type: ignore[import-not-found]
import numpy as np
from numpy.typing import NDArray


def check(result: NDArray[np.float32], x: NDArray[np.float32]) -> None:
    e = np.exp(x.astype(np.float64))
    np.testing.assert_allclose(result, e / e.sum(axis=-1, keepdims=True), rtol=1e-5)


def main() -> None:
    x = np.random.default_rng(1).standard_normal((300, 200), dtype=np.float32)

    for part in (x, x.T, x[::-3, 10:90:2], np.broadcast_to(x[0], (4, 200))):
        check(kernels.softmax(part), part)

    before = x.copy()
    kernels.softmax_into(x, out=x)
    check(x, before)
    print("softmax agrees with NumPy: dense, transposed, sliced, broadcast and in place")

    with np.testing.assert_raises(TypeError):
        kernels.softmax(x.astype(np.float64))
    with np.testing.assert_raises(RuntimeError) as caught:
        kernels.softmax_into(x, out=x[:5])
    print(f"a wrong shape raises: {caught.exception}")


if __name__ == "__main__":
    main()
