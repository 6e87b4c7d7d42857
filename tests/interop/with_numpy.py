"""Usage: with_numpy.py BRIDGE_LIBRARY [TEST...]

Exchanges files and DLPack tensors with the real NumPy.
"""

import ctypes
import itertools
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

import numpy as np

BRIDGE = ctypes.CDLL(sys.argv.pop(1))
SHAPES: dict[str, list[tuple[int, ...]]] = {
    "b1": [(9,), (0,)],
    "i1": [(300,)],
    "u1": [(5, 7, 3), (2, 0, 3), (1, 1, 1), (70, 90, 37)],
    "i2": [(3, 70_000), (5000, 33)],
    "u2": [(7,)],
    "i4": [(7,)],
    "u4": [(7,)],
    "i8": [(7,)],
    "u8": [()],
    "f2": [(30, 40)],
    "f4": [(4, 5), (1, 6), (6, 1), (0, 0)],
    "f8": [(2, 3, 1, 2, 3, 2, 1, 4)],
}


class Files(unittest.TestCase):
    def test_both_ways(self) -> None:
        BRIDGE.resave.restype = ctypes.c_char_p
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        path = Path(folder.name) / "données 1.npy"
        random = np.random.default_rng(1)
        cases = [(kind, shape) for kind, shapes in SHAPES.items() for shape in shapes]
        for (kind, shape), endian, is_fortran, version in itertools.product(cases, "<>", [False, True], [1, 2, 3]):
            with self.subTest(kind=kind, shape=shape, endian=endian, is_fortran=is_fortran, version=version):
                count = int(np.prod(shape))
                bits = random.integers(0, 2 if kind == "b1" else 256, count * int(kind[1]), dtype=np.uint8)
                array = bits.view(kind).reshape(shape)
                with path.open("wb") as file:
                    stored = array.astype(endian + kind, order="F" if is_fortran else "C")
                    np.lib.format.write_array(file, stored, version=(version, 0))

                self.assertIsNone(BRIDGE.resave(f"{kind}/{len(shape)}".encode(), bytes(path)))
                expected = {"same": array}
                if shape:
                    expected |= {"transposed": array.T, "flipped": array[..., ::-1]}
                for name, right in expected.items():
                    got = np.load(f"{path}.{name}")
                    self.assertEqual((got.dtype, got.shape), (right.dtype, right.shape))
                    self.assertTrue(got.tobytes() == right.tobytes(), name)
                    self.assertEqual((Path(f"{path}.{name}").stat().st_size - got.nbytes) % 64, 0)


class DLPack(unittest.TestCase):
    def test_from_numpy(self) -> None:
        unwrap = ctypes.pythonapi.PyCapsule_GetPointer
        unwrap.argtypes, unwrap.restype = [ctypes.py_object, ctypes.c_char_p], ctypes.c_void_p
        BRIDGE.number_cells.argtypes, BRIDGE.number_cells.restype = [ctypes.c_void_p], ctypes.c_char_p

        whole = np.zeros((6, 8), np.float32)
        for part in (whole, whole.T, whole[::-2, 1::3]):
            capsule = part.__dlpack__()
            self.assertIsNone(BRIDGE.number_cells(unwrap(capsule, b"dltensor")))
            rows, columns = np.indices(part.shape)
            np.testing.assert_array_equal(part, 10 * rows + columns)

        capsule = np.zeros((2, 2), np.float16).__dlpack__()
        self.assertIn(b"holds float16, not float32", BRIDGE.number_cells(unwrap(capsule, b"dltensor")))

    def test_to_numpy(self) -> None:
        wrap = ctypes.pythonapi.PyCapsule_New
        wrap.argtypes, wrap.restype = [ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p], ctypes.py_object
        BRIDGE.give_tensor.restype = ctypes.c_void_p

        class Producer:
            def __dlpack__(self, /, *, stream: object = None) -> Any:
                return wrap(BRIDGE.give_tensor(), b"dltensor", None)

        array = np.from_dlpack(Producer())
        self.assertEqual((array.dtype, array.tolist()), (np.int16, [[1, 2, 3], [4, 5, 6]]))


if __name__ == "__main__":
    unittest.main()
