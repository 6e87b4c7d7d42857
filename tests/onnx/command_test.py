"""Tests kiln-onnx and the suite's runner as commands. KILN_ONNX_BUILD is the folder that holds kiln-onnx."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

import numpy as np
import oracle_cases
from models import STRING, Graph, write_tensor

BUILD = Path(os.environ["KILN_ONNX_BUILD"])
INVALID, USAGE, REFUSED, SKIPPED = 1, 2, 3, 77


def small_network() -> Any:
    g = Graph()
    x = g.node("Conv", g.input(1, 1, 4, 4), g.weights(1, 1, 2, 2), pads=[1, 0, 0, 1], strides=[1, 2])
    return g.model(g.node("Reshape", g.node("MaxPool", x, kernel_shape=[2, 1]), [0, -1]))


class InFolder(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)


class Importer(InFolder):
    def call(self, *arguments: str) -> tuple[int, str]:
        done = subprocess.run([BUILD / "kiln-onnx", *arguments], cwd=self.folder, capture_output=True, timeout=60)
        return done.returncode, done.stderr.decode("ascii")

    def convert(self, model: Any, *options: str) -> tuple[int, str]:
        """Also checks that there are both headers, or else nothing."""
        for path in self.folder.glob("out*"):
            path.unlink()
        (self.folder / "m.onnx").write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
        status, message = self.call(*options, "m.onnx", "out.hpp")
        written = sorted(path.name for path in self.folder.glob("out*"))
        self.assertEqual(written, ["out.hpp", "out.weights.hpp"] if status == 0 else [])
        return status, message

    def fails(self, result: tuple[int, str], status: int, *phrases: str) -> None:
        self.assertEqual(result[0], status, result[1])
        for phrase in phrases:
            self.assertIn(phrase, result[1])

    def header(self) -> str:
        return (self.folder / "out.hpp").read_text()

    def test_one_message_names_every_refusal(self) -> None:
        g = Graph()
        g.feed(np.zeros(2, np.complex64), "z")
        x = g.node("Relu", g.node("Det", g.input(2, 2)), leak=1.0)
        x = g.node("Pad", g.node("Relu", x, domain="com.example"), [0, 0], mode="mirror")
        result = self.convert(g.model(g.node("Cast", x, to=STRING)))
        self.fails(result, REFUSED, "complex64", "'Det'", "'leak'", "'com.example.Relu'", "'mirror'", "type string")
        self.assertEqual(len(result[1].splitlines()), 7)

    def test_opsets(self) -> None:
        for opset, op, phrase in ((99, "Relu", "opset 99"), (13, "HardSwish", "not part of opset 13")):
            g = Graph(opset)
            self.fails(self.convert(g.model(g.node(op, g.input(2)))), REFUSED, phrase)
        g = Graph(13)
        self.fails(self.convert(g.model(g.node("Relu", g.feed(np.zeros(2, np.int8))))), REFUSED, "int8", "opset 13")

    def test_limits(self) -> None:
        g = Graph()
        self.fails(self.convert(g.model(g.node("Unsqueeze", g.input(*[1] * 8), [0]))), REFUSED, "rank 9")
        g = Graph()
        self.fails(self.convert(g.model(g.node("Expand", g.input(1), [2**62, 4]))), REFUSED, "2^40")
        model = small_network()
        model.graph.initializer[0].data_location = model.graph.initializer[0].EXTERNAL
        self.fails(self.convert(model), REFUSED, "external data")

    def test_invalid_nodes(self) -> None:
        faults: list[tuple[str, list[Any], dict[str, Any], str]] = [
            ("Add", ["ghost"], {}, "nothing before it defines 'ghost'"),
            ("Add", [], {}, "1 inputs"),
            ("Add", [np.zeros(4, np.float32)], {}, "do not broadcast"),
            ("Add", [[1]], {}, "mix float and int64"),
            ("Softmax", [], {"axis": 2}, "axis 2 is out of range"),
            ("Softmax", [], {"axis": 1.0}, "wrong kind"),
            ("Concat", [], {}, "'axis' is missing"),
            ("Transpose", [], {"perm": [0, 0]}, "not an order"),
            ("Reshape", [[4, -1]], {}, "cannot reshape"),
            ("Gather", [[2]], {}, "index 2 is outside"),
            ("GatherElements", [[[0, -3]]], {}, "index -3 is outside"),
            ("Pad", [[0, -2, 0, -2]], {}, "crop more than the 3 elements"),
            ("Pad", [[0, -4, 0, 2]], {"mode": "edge"}, "only a constant"),
            ("Einsum", [], {"equation": "ab->c"}, "label"),
        ]
        for op, inputs, attributes, phrase in faults:
            with self.subTest(phrase):
                g = Graph()
                self.fails(self.convert(g.model(g.node(op, g.input(2, 3), *inputs, **attributes))), INVALID, phrase)

    def test_short_weights(self) -> None:
        model = small_network()
        model.graph.initializer[0].raw_data = b"\0" * 15
        self.fails(self.convert(model), INVALID, "15 bytes of data, not 16")

    def test_every_truncation_is_an_error(self) -> None:
        whole = small_network().SerializeToString()
        self.assertEqual(self.convert(whole), (0, ""))
        for length in range(len(whole)):
            self.fails(self.convert(whole[:length]), INVALID, "'m.onnx' is damaged")

    def test_no_changed_byte_crashes(self) -> None:
        whole = small_network().SerializeToString()
        for i, byte in enumerate(whole):
            status, message = self.convert(whole[:i] + bytes([byte ^ (1, 2, 0x7F)[i % 3]]) + whole[i + 1 :])
            self.assertIn(status, (0, INVALID, REFUSED), f"byte {i}: {message}")

    def test_a_failure_keeps_the_old_header(self) -> None:
        self.convert(small_network())
        before = self.header()
        (self.folder / "text.onnx").write_text("version https://git-lfs.github.com/spec/v1\n")
        self.fails(self.call("text.onnx", "out.hpp"), INVALID, "not an ONNX model")
        self.fails(self.call("absent.onnx", "out.hpp"), INVALID, "cannot read 'absent.onnx'")
        self.fails(self.call(".", "out.hpp"), INVALID, "'.'")
        self.fails(self.call("m.onnx", "nowhere/out.hpp"), INVALID, "cannot write")
        self.fails(self.call("out.hpp", "m.onnx"), USAGE, "is a model")
        self.assertEqual(self.header(), before)

    def test_old_headers_keep_their_links_and_mode(self) -> None:
        (self.folder / "m.onnx").write_bytes(small_network().SerializeToString())
        header, weights, twin = (self.folder / name for name in ("out.hpp", "out.weights.hpp", "twin"))
        header.touch()
        header.chmod(0o640)
        twin.touch()
        os.link(twin, weights)
        self.assertEqual(self.call("m.onnx", "out.hpp"), (0, ""))
        self.assertEqual(header.stat().st_mode & 0o777, 0o640)
        self.assertIn("namespace model::weights", twin.read_text())

    def test_weights_that_cannot_be_written_keep_the_old_header(self) -> None:
        (self.folder / "m.onnx").write_bytes(small_network().SerializeToString())
        (self.folder / "out.hpp").write_text("old")
        (self.folder / "out.weights.hpp").symlink_to("nowhere/weights.hpp")
        self.fails(self.call("m.onnx", "out.hpp"), INVALID, "cannot write 'out.weights.hpp'")
        self.assertEqual(self.header(), "old")
        self.assertEqual(len(list(self.folder.iterdir())), 3)

    def test_names_stay_out_of_code_and_messages(self) -> None:
        g = Graph()
        self.assertEqual(self.convert(g.model(*oracle_cases.names_that_look_like_code(g))), (0, ""))
        text = self.header() + (self.folder / "out.weights.hpp").read_text()
        self.assertTrue(text.isascii())
        for fragment in ("MARK", "#error", "/*", "*/", "\\", "__"):
            self.assertNotIn(fragment, text)
        g = Graph()
        self.fails(self.convert(g.model(g.node("\x1b[2J\n", g.input(1)))), REFUSED, r"'\x1b[2J\x0a'")

    def test_open_shapes(self) -> None:
        model = small_network()
        extents = model.graph.input[0].type.tensor_type.shape.dim
        extents[0].dim_param = "batch"
        self.fails(self.convert(model), REFUSED, "--batch N")
        self.assertEqual(self.convert(model, "--batch", "5"), (0, ""))
        self.assertIn("output_0 = kiln::view<float, decltype(kiln::shape(5_c, 6_c))>", self.header())
        extents[3].dim_param = "width"
        self.fails(self.convert(model), REFUSED, "--shape @0=")
        self.fails(self.convert(model, "--shape", "x0=2x1x5x8"), USAGE, "not {2, 1, 5, 8}")
        self.assertEqual(self.convert(model, "--shape", "x0=2x1x4x8"), (0, ""))
        self.assertIn("output_0 = kiln::view<float, decltype(kiln::shape(2_c, 12_c))>", self.header())

    def test_constant_inputs(self) -> None:
        g = Graph()
        y = g.node("Reshape", g.input(2, 3), g.feed(np.array([3, 2]), "to"))
        g.write_case(self.folder / "case", y)
        self.fails(self.convert(g.model(y)), REFUSED, "'to' must be constant; pass --constant @1=FILE.pb")
        self.fails(self.convert(g.model(y), "--constant", "to=case/test_data_set_0/input_0.pb"), USAGE, "holds float")
        self.assertEqual(self.convert(g.model(y), "--constant", "to=case/test_data_set_0/input_1.pb"), (0, ""))
        self.assertIn("kiln::reshape(x0_x0, {3, 2})", self.header())

    def test_the_build_is_optimised(self) -> None:
        for entry in json.loads((BUILD / "compile_commands.json").read_text()):
            self.assertRegex(entry["command"], r" -O[23] ")

    def test_usage(self) -> None:
        for options in (["--fast"], ["--batch", "-1"], ["--namespace", "a b"], ["--shape", "y=1"], ["third"]):
            self.fails(self.convert(small_network(), *options), USAGE, "--help")


class Runner(InFolder):
    def report(self, **environment: str) -> tuple[int, str]:
        command: list[str | Path] = [sys.executable, "-B", Path(__file__).with_name("node_suite.py"), self.folder]
        command += ["--build", BUILD, "--jobs", "1"]
        done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, **environment})
        return done.returncode, done.stdout

    def summary(self, **environment: str) -> tuple[int, str]:
        status, text = self.report(**environment)
        return status, text.splitlines()[-1]

    def write_case(self, name: str, op: str) -> Path:
        g = Graph()
        g.write_case(self.folder / name, g.node(op, g.input(2, 2)))
        return self.folder / name

    def test_each_outcome_is_counted(self) -> None:
        right = self.write_case("right", "Neg")
        shutil.copy(right / "model.onnx", self.write_case("wrong", "Abs"))
        (self.write_case("damaged", "Neg") / "model.onnx").write_bytes(b"\xff")
        self.write_case("refused", "Det")
        self.assertEqual(self.summary(), (1, "1 passed, 2 failed, 1 skipped"))

    def test_absent_data_is_no_pass(self) -> None:
        shutil.rmtree(self.write_case("bare", "Neg") / "test_data_set_0")
        self.assertEqual(self.summary(), (SKIPPED, "0 passed, 0 failed, 1 skipped"))

    def test_a_bad_index_is_an_error_in_the_call(self) -> None:
        # As offsets into all the data, the last two would be in range.
        faults = {"Gather": ([1, 99], 99), "GatherElements": ([[0, -7]], -7), "GatherND": ([[0, 8]], 8)}
        for op, (indices, _) in faults.items():
            g = Graph()
            axis = {"axis": 1} if op == "GatherElements" else {}
            g.write_case(self.folder / op, g.node(op, g.input(4, 5), g.feed(np.zeros_like(indices)), **axis))
            write_tensor(self.folder / op / "test_data_set_0" / "input_1.pb", np.array(indices))
        status, text = self.report()
        self.assertEqual(status, 1)
        for op, (_, index) in faults.items():
            self.assertRegex(text, rf"failed: {op}\n.*take.*index {index}\b")

    def test_a_compile_error_fails_one_case(self) -> None:
        self.write_case("first", "Neg")
        self.write_case("second", "Abs")
        # The flag spoils a name that only the second case's header has.
        self.assertEqual(self.summary(CXXFLAGS="-Dv0_abs0=0"), (1, "1 passed, 1 failed, 0 skipped"))


if __name__ == "__main__":
    unittest.main()
