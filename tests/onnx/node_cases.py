"""Usage: node_cases.py FOLDER

Writes ONNX's node tests, which its Python package holds as code.
"""

import json
import sys
import warnings
from pathlib import Path

import numpy as np
import onnx  # type: ignore[import-not-found, unused-ignore]
from onnx.backend.test.case import node  # type: ignore[import-not-found, unused-ignore]


def write_tensor(path: Path, values: object) -> None:
    """A sequence or an optional is left out, since the importer refuses its model."""
    if isinstance(values, (np.ndarray, np.generic)):
        values = onnx.numpy_helper.from_array(np.asarray(values))
    if isinstance(values, onnx.TensorProto):
        path.write_bytes(values.SerializeToString())


def write(folder: Path) -> None:
    # Some cases overflow or divide by zero on purpose.
    warnings.simplefilter("ignore")
    for case in node.collect_testcases():
        for number, (inputs, outputs) in enumerate(case.data_sets):
            data = folder / case.name / f"test_data_set_{number}"
            data.mkdir(parents=True, exist_ok=True)
            for kind, tensors in (("input", inputs), ("output", outputs)):
                for i, values in enumerate(tensors):
                    write_tensor(data / f"{kind}_{i}.pb", values)
        (folder / case.name / "model.onnx").write_bytes(case.model.SerializeToString())
        (folder / case.name / "data.json").write_text(json.dumps({"rtol": case.rtol, "atol": case.atol}))


if __name__ == "__main__":
    write(Path(sys.argv[1]))
