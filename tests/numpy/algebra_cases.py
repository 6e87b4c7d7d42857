"""Small matrices, Fourier transforms and random numbers."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np
from evaluator import Evaluator, Sizes
from rules import Array, Value, float_for, literal, noise, tensor
from scipy import linalg  # type: ignore[import-not-found, import-untyped, unused-ignore]

# A matrix's side and a transform's length are constants.
CONSTANT = ["constant"]
WORD = 2**32 - 1


def in_doubles(name: str, *operands: Value) -> Value:
    # NumPy's `det` goes through a logarithm, which costs digits.
    function = linalg.det if name == "det" else getattr(np.linalg, name)
    return tensor(float_for(operands[0].element), function(*(x.data.astype("f8") for x in operands)))


def check_matrices(kiln: Evaluator) -> None:
    # Sides at which they are written out, and at which they are loops.
    for element, n in product(("f32", "f64", "i16"), (1, 2, 3, 6, 9, 16)):
        small = noise(element, 2, n, n, most=4).data
        # Well conditioned, but only once its rows are exchanged.
        a = tensor(element, small + 8 * n * np.roll(np.eye(n), 1, 0))
        check = partial(kiln.check, ulps=4 * n, summed=True, modes=CONSTANT)
        for name in ("inv", "det"):
            check(name, partial(in_doubles, name), a)
        for shape in ((n,), (n, 3), (3, 1, n, 1), (n + 1, 2)):
            check("solve", partial(in_doubles, "solve"), a, noise(element, *shape))
        check("cholesky", partial(in_doubles, "cholesky"), tensor(element, small + 8 * n * np.eye(n)))
    kiln.check("det", partial(in_doubles, "det"), noise("f32", 2, 3), modes=CONSTANT)


def as_complex(x: Value) -> Array:
    """The parts of complex numbers lie along a first axis, in an operand and in a result."""
    return np.asarray(x.data[0] + 1j * x.data[1].astype("f8"))


def quotient(a: Value, b: Value) -> Value:
    z = as_complex(a).conj() / as_complex(b)
    return tensor(a.element, np.stack([z.real, z.imag]))


def check_complex(kiln: Evaluator) -> None:
    for element in ("f32", "f64"):
        z = noise(element, 2, 20)
        kiln.check("arg", lambda z: tensor(z.element, np.angle(as_complex(z))), z, ulps=4)
        kiln.check("complex_divide", quotient, z, noise(element, 2, 20, most=99), ulps=4, summed=True)


def transformed(name: str, x: Value, axis: int, *length: int) -> Value:
    z = getattr(np.fft, name)(x.data.astype("f8") if name == "rfft" else as_complex(x), *length, axis=axis)
    return tensor(float_for(x.element), z if name == "irfft" else np.stack([z.real, z.imag]))


def check_transforms(kiln: Evaluator) -> None:
    check = partial(kiln.check, ulps=8, summed=True, modes=CONSTANT)
    for element, n, axis in product(("f32", "f64", "u8"), (1, 2, 3, 4, 5, 6, 8, 15, 16, 45, 64, 120), (0, -1)):
        shape = (n, 2) if axis == 0 else (9, n)
        for name in ("fft", "ifft"):
            check(name, partial(transformed, name), noise(element, 2, *shape), axis)
        check("rfft", partial(transformed, "rfft"), noise(element, *shape), axis)
        for length in (n, 12):
            check("irfft", partial(transformed, "irfft"), noise(element, 2, *shape), axis, length)
    check("fft", partial(transformed, "fft"), noise("f32", 2, 1280), 0)


def philox(block: int, seed: int) -> list[int]:
    """Philox4x32-10. NumPy's has words of 64 bits."""
    x, key = [block & WORD, block >> 32, 0, 0], [seed & WORD, seed >> 32 & WORD]
    for _ in range(10):
        a, b = 0xD2511F53 * x[0], 0xCD9E8D57 * x[2]
        x = [b >> 32 ^ x[1] ^ key[0], b & WORD, a >> 32 ^ x[3] ^ key[1], a & WORD]
        key = [key[0] + 0x9E3779B9 & WORD, key[1] + 0xBB67AE85 & WORD]
    return x


def stream(seed: Value, count: int, bits: int) -> Array:
    words = np.array([philox(block, int(seed.data)) for block in range(count)], "<u4")
    return words.ravel().view(f"<u{bits // 8}")[:count]


def drawn(name: str, element: str, seed: Value, shape: Sequence[int]) -> Value:
    bits, count = int(element[1:]), int(np.prod(shape))
    draws = stream(seed, count + count % 2, bits)
    if name == "uniform":
        digits = 24 if bits == 32 else 53
        draws = (draws >> (bits - digits)) / 2.0**digits
    elif name == "normal":
        radius, angle = np.sqrt(-2 * np.log((draws[::2] + 0.5) / 2.0**bits)), 2 * np.pi * (draws[1::2] / 2.0**bits)
        draws = np.stack([radius * np.cos(angle), radius * np.sin(angle)], 1).ravel()
    return tensor(element, draws[:count].reshape(shape))


def check_random(kiln: Evaluator) -> None:
    assert philox(0, 0) == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]  # The published vector.
    for seed, shape, bits in product((literal(0), literal(-2), tensor("u64", 2**40 + 7)), ((), (3, 7)), (32, 64)):
        kiln.check("bits", partial(drawn, "bits"), f"u{bits}", seed, Sizes(shape))
        kiln.check("uniform", partial(drawn, "uniform"), f"f{bits}", seed, Sizes(shape))
        kiln.check("normal", partial(drawn, "normal"), f"f{bits}", seed, Sizes(shape), ulps=16, summed=True)
