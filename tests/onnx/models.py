"""Builds small ONNX models, and writes them as test cases whose expected outputs are by default ONNX Runtime's."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx  # type: ignore[import-not-found, unused-ignore]
import onnxruntime  # type: ignore[import-not-found, import-untyped, unused-ignore]
from numpy.typing import NDArray

FLOAT, INT64, STRING = 1, 7, 8


def write_tensor(path: Path, values: NDArray[Any]) -> None:
    path.write_bytes(onnx.numpy_helper.from_array(values).SerializeToString())


class Graph:
    def __init__(self, opset: int = 17, prefix: str = "") -> None:
        self.prefix = prefix
        self.opset = opset
        self.random = np.random.default_rng(7)
        self.feeds: dict[str, NDArray[Any]] = {}
        # The results that ONNX Runtime does not give as the specification does, by name.
        self.expected: dict[str, NDArray[Any]] = {}
        self.proto: Any = onnx.GraphProto(name="graph")

    def numbers(self, *shape: int) -> NDArray[np.float32]:
        """Eighths, so that sums of products are exact whatever their order."""
        return (self.random.integers(-16, 17, shape) / 8).astype(np.float32)

    def feed(self, values: NDArray[Any], name: str = "") -> str:
        name = name or f"x{len(self.feeds)}"
        self.feeds[name] = values
        element = onnx.helper.np_dtype_to_tensor_dtype(values.dtype)
        self.proto.input.append(onnx.helper.make_tensor_value_info(name, element, values.shape))
        return name

    def input(self, *shape: int) -> str:
        return self.feed(self.numbers(*shape))

    def open(self, name: str, *extents: str | None) -> str:
        """Leaves each extent of an input open that is given a name."""
        declared = next(each for each in self.proto.input if each.name == name)
        for dim, extent in zip(declared.type.tensor_type.shape.dim, extents):
            if extent is not None:
                dim.dim_param = extent
        return name

    def inner(self, inputs: dict[str, tuple[int, list[int]]], build: Callable[[Graph], list[tuple[str, int]]]) -> Any:
        """A branch or a loop's body. Its inputs have types and shapes, and `build` gives its outputs' types."""
        body = Graph(self.opset, f"{self.prefix}inner_")
        declare = onnx.helper.make_tensor_value_info
        body.proto.input.extend(declare(name, *kind) for name, kind in inputs.items())
        body.proto.output.extend([declare(name, element, None) for name, element in build(body)])
        return body.proto

    def constant(self, values: Any, name: str = "") -> str:
        name = name or f"{self.prefix}c{len(self.proto.initializer)}"
        self.proto.initializer.append(onnx.numpy_helper.from_array(np.asarray(values), name))
        return name

    def weights(self, *shape: int) -> str:
        return self.constant(self.numbers(*shape))

    def nodes(self, op: str, inputs: list[Any], outputs: list[str], **attributes: Any) -> list[str]:
        """An input that is not a name becomes a constant."""
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        self.proto.node.append(onnx.helper.make_node(op, names, outputs, **attributes))
        return outputs

    def node(self, op: str, *inputs: Any, **attributes: Any) -> str:
        return self.nodes(op, list(inputs), [f"{self.prefix}{op}{len(self.proto.node)}"], **attributes)[0]

    def expect(self, output: str, values: NDArray[Any]) -> str:
        self.expected[output] = values
        return output

    def model(self, *outputs: str) -> Any:
        opsets = [onnx.helper.make_opsetid("", self.opset)]
        model = onnx.helper.make_model(self.proto, opset_imports=opsets, ir_version=8)
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in outputs)
        return model

    def write_case(self, folder: Path, *outputs: str) -> None:
        data = folder / "test_data_set_0"
        data.mkdir(parents=True)
        model = self.model(*outputs).SerializeToString()
        (folder / "model.onnx").write_bytes(model)
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        results = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"]).run(None, self.feeds)
        results = [self.expected.get(name, values) for name, values in zip(outputs, results)]
        for kind, arrays in (("input", self.feeds.values()), ("output", results)):
            for i, values in enumerate(arrays):
                write_tensor(data / f"{kind}_{i}.pb", values)
        (folder / "data.json").write_text('{"rtol": 1e-4, "atol": 1e-5}')


Builder = Callable[[Graph], list[str]]
CASES: dict[str, tuple[int, bool, Builder]] = {}


def case(opset: int, compiled: bool = False) -> Callable[[Builder], Builder]:
    def register(build: Builder) -> Builder:
        CASES[build.__name__] = (opset, compiled, build)
        return build

    return register
