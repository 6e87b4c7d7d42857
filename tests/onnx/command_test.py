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

import network_cases
import numpy as np
import onnx  # type: ignore[import-not-found, unused-ignore]
import oracle_cases
from models import FLOAT, STRING, Graph, write_tensor

BUILD = Path(os.environ["KILN_ONNX_BUILD"])
INVALID, USAGE, REFUSED, SKIPPED = 1, 2, 3, 77
USES_WEIGHTS = """
#include <cstdio>
#include "held.hpp"
#include "loads.hpp"
#include "swapped.hpp"

int main() {
    float x[] = {100, 200}, y[2], z[2];
    std::byte workspace[held::workspace_bytes + loads::workspace_bytes + 1];
    try {
        held::run(held::input_0(x, {}), held::output_0(y, {}), workspace);
        loads::run(loads::weights("w"), loads::input_0(y, {}), loads::output_0(z, {}), workspace);
        std::printf("%g %g\\n", z[0], z[1]);
    } catch (const kiln::error& error) {
        std::puts(error.what());
    }
    try {
        other::run(other::input_0(x, {}), other::output_0(y, {}), workspace);
    } catch (const kiln::error& error) {
        std::puts(error.what());
    }
}
"""
ADDS_A_MODEL = """
cmake_minimum_required(VERSION 3.21)
project(app CXX)
add_subdirectory("${ROOT}" kiln)
add_executable(app main.cpp)
target_compile_options(app PRIVATE "-ffile-prefix-map=${CMAKE_BINARY_DIR}=elsewhere")
kiln_add_onnx_model(app my-adder.onnx)
"""
USES_A_MODEL = """
#include <cstdio>
#include "my_adder.hpp"

int main() {
    float x[] = {10, 20}, y[2];
    std::byte workspace[my_adder::workspace_bytes + 1];
    my_adder::run(my_adder::input_0(x, {}), my_adder::output_0(y, {}), workspace);
    std::printf("%g %g", y[0], y[1]);
}
"""


def small_network() -> Any:
    g = Graph()
    x = g.node("Conv", g.input(1, 1, 4, 4), g.weights(1, 1, 2, 2), pads=[1, 0, 0, 1], strides=[1, 2])
    return g.model(g.node("Reshape", g.node("MaxPool", x, kernel_shape=[2, 1]), [0, -1]))


def read_safetensors(path: Path) -> dict[str, tuple[str, list[int], bytes]]:
    """Each tensor's type, shape and data. The format wants the data to cover the file without gaps."""
    whole = path.read_bytes()
    start = 8 + int.from_bytes(whole[:8], "little")
    entries = json.loads(whole[8:start])
    del entries["__metadata__"]
    tensors, end = {}, 0
    for name, entry in sorted(entries.items(), key=lambda item: item[1]["data_offsets"]):
        first, last = entry["data_offsets"]
        assert first == end
        tensors[name], end = (entry["dtype"], entry["shape"], whole[start + first : start + last]), last
    assert start + end == len(whole)
    return tensors


def adder(*numbers: float) -> Any:
    g = Graph()
    return g.model(g.node("Add", g.input(len(numbers)), np.array(numbers, np.float32)))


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
        self.assertEqual(written, ["out.hpp", "out.hpp.safetensors"] if status == 0 else [])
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
        header, weights, twin = (self.folder / name for name in ("out.hpp", "out.hpp.safetensors", "twin"))
        header.touch()
        header.chmod(0o640)
        twin.touch()
        os.link(twin, weights)
        self.assertEqual(self.call("m.onnx", "out.hpp"), (0, ""))
        self.assertEqual(header.stat().st_mode & 0o777, 0o640)
        self.assertIn(b"data_offsets", twin.read_bytes())

    def test_weights_that_cannot_be_written_keep_the_old_header(self) -> None:
        (self.folder / "m.onnx").write_bytes(small_network().SerializeToString())
        (self.folder / "out.hpp").write_text("old")
        (self.folder / "out.hpp.safetensors").symlink_to("nowhere/weights.hpp")
        self.fails(self.call("m.onnx", "out.hpp"), INVALID, "cannot write 'out.hpp.safetensors'")
        self.assertEqual(self.header(), "old")
        self.assertEqual(len(list(self.folder.iterdir())), 3)

    def test_names_stay_out_of_code_and_messages(self) -> None:
        g = Graph()
        self.assertEqual(self.convert(g.model(*oracle_cases.names_that_look_like_code(g))), (0, ""))
        text = self.header() + json.dumps(list(read_safetensors(self.folder / "out.hpp.safetensors")))
        self.assertTrue(text.isascii())
        for fragment in ("MARK", "#error", "/*", "*/", "__LINE__", "\\\n"):
            self.assertNotIn(fragment, text)
        g = Graph()
        self.fails(self.convert(g.model(g.node("\x1b[2J\n", g.input(1)))), REFUSED, r"'\x1b[2J\x0a'")

    def test_weights_are_safetensors(self) -> None:
        g = Graph()
        arrays = {"I8": np.arange(3, dtype=np.int8), "F64": np.arange(5.0), "F32": g.numbers(4, 4)}
        self.assertEqual(self.convert(g.model(*(g.node("Mul", g.feed(a), a) for a in arrays.values()))), (0, ""))
        found = list(read_safetensors(self.folder / "out.hpp.safetensors").values())
        self.assertEqual(found, [(name, list(a.shape), a.tobytes()) for name, a in reversed(arrays.items())])

    def test_external_data(self) -> None:
        self.convert(small_network())
        expected = self.header()
        inner = self.folder / "inner"
        inner.mkdir()
        model = small_network()
        onnx.save(model, inner / "m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)
        self.assertEqual(self.call("inner/m.onnx", "out.hpp"), (0, ""))
        self.assertEqual(self.header(), expected)

        shutil.copy(inner / "m.data", self.folder)
        (inner / "link").symlink_to("../m.data")
        (inner / "short").write_bytes(b"abc")
        faults = dict.fromkeys(["../m.data", str(self.folder / "m.data"), "link", ""], "not in the model's folder")
        for location, phrase in {**faults, "short": "cut short", "absent": "cannot read", ".": "plain file"}.items():
            model.graph.initializer[0].external_data[0].value = location
            (inner / "m.onnx").write_bytes(model.SerializeToString())
            self.fails(self.call("inner/m.onnx", "out.hpp"), INVALID, phrase)

    def test_embedded_and_loaded_weights(self) -> None:
        """One program of two files, whose headers have moved to a folder with a name that needs escapes."""
        odd = self.folder / 'a "b", \\n;é #%'
        odd.mkdir()
        models = {"held": adder(1, 2), "loads": adder(10, 20), "other": adder(5, 6)}
        for name, model in models.items():
            options = ["--load-weights"] * (name == "loads")
            self.assertEqual(self.convert(model, "--namespace", name, *options), (0, ""))
            for suffix in (".hpp", ".hpp.safetensors"):
                (self.folder / f"out{suffix}").rename(odd / f"{name}{suffix}")
        shutil.copy(odd / "other.hpp", odd / "swapped.hpp")
        shutil.copy(odd / "held.hpp.safetensors", odd / "swapped.hpp.safetensors")
        (self.folder / "main.cpp").write_text(USES_WEIGHTS)
        compiler: list[str | Path] = [os.environ.get("CXX", "c++"), "-std=c++20", "-Wall", "-Wextra", "-Werror"]
        compiler += ["-I", Path(__file__).parents[2] / "include", "-I", odd, "-pthread", "main.cpp"]
        # The second file needs only the part of the header that embeds.
        text = (odd / "held.hpp").read_text()
        second = text[text.index("#ifndef KILN") : text.index("extern const")]
        (self.folder / "second.cpp").write_text(second.replace("__FILE__", '"second"'))
        whole = (odd / "held.hpp.safetensors").read_bytes()
        (self.folder / "second.safetensors").write_bytes(whole)
        subprocess.run([*compiler, "second.cpp"], cwd=self.folder, check=True)
        (self.folder / "second.safetensors").write_bytes(whole[:-1])
        done = subprocess.run([compiler[0], "-c", "second.cpp"], cwd=self.folder, capture_output=True, text=True)
        self.fails((done.returncode, done.stderr), 1, "the weights of 'held' are cut short")

        right = (odd / "loads.hpp.safetensors").read_bytes()
        files = [(right, "111 222"), (whole, "another model's"), (right[:-1], "cut short"), (b"", "cut short")]
        for content, phrase in [*files, (right[:-1] + b"\0", "damaged"), (right + b"\0", "damaged"), (None, "be read")]:
            (self.folder / "w").unlink(missing_ok=True)
            if content is not None:
                (self.folder / "w").write_bytes(content)
            first, last = subprocess.check_output(["./a.out"], cwd=self.folder, text=True).splitlines()
            self.assertIn(phrase, first)
            self.assertIn("built into 'other' are another model's", last)

    def test_open_shapes(self) -> None:
        model = small_network()
        extents = model.graph.input[0].type.tensor_type.shape.dim
        extents[0].dim_param = "batch"
        self.assertEqual(self.convert(model), (0, ""))
        self.assertIn("output_0 = kiln::view<float, decltype(kiln::shape(kiln::index(), 6_c))>", self.header())
        self.assertEqual(self.convert(model, "--batch", "5"), (0, ""))
        self.assertIn("output_0 = kiln::view<float, decltype(kiln::shape(5_c, 6_c))>", self.header())
        extents[3].dim_param = "width"
        self.fails(self.convert(model, "--shape", "x0=2x1x5x8"), USAGE, "not {2, 1, 5, 8}")
        self.assertEqual(self.convert(model, "--shape", "x0=2x1x4x8"), (0, ""))
        self.assertIn("output_0 = kiln::view<float, decltype(kiln::shape(2_c, 12_c))>", self.header())

    def test_what_open_extents_do_not_allow(self) -> None:
        nodes: list[tuple[str, list[Any], dict[str, Any]]] = [
            ("Squeeze", [], {}),
            ("Split", [], {"axis": 2}),
            ("Pad", [[0, 0, -1, 0, 0, 0]], {}),
            ("Resize", ["", np.array([1, 1, 1.5], np.float32)], {}),
            ("MaxPool", [], {"kernel_shape": [2], "strides": [2], "ceil_mode": 1}),
            ("DFT", [], {"axis": 1}),
        ]
        for op, inputs, attributes in nodes:
            with self.subTest(op):
                g = Graph()
                model = g.model(g.node(op, g.open(g.input(1, 2, 2), None, "c", "w"), *inputs, **attributes))
                self.fails(self.convert(model), REFUSED, "must be constant", "pass --shape")
                self.assertEqual(self.convert(model, "--shape", "x0=1x2x2"), (0, ""))

    def test_an_option_fixes_an_extent_in_every_input(self) -> None:
        g = Graph()
        model = g.model(g.node("Add", g.open(g.input(3), "n"), g.open(g.input(3), "n")))
        self.assertEqual(self.convert(model, "--shape", "x1=7"), (0, ""))
        self.assertIn("input_0 = kiln::view<const float, decltype(kiln::shape(7_c))>", self.header())

    def test_shapes_that_depend_on_data(self) -> None:
        g = Graph()
        x = g.input(2, 3)
        flat = g.inner({}, lambda b: [(b.node("Reshape", x, [-1]), FLOAT)])
        same = g.inner({}, lambda b: [(b.node("Neg", x), FLOAT)])
        model = g.model(g.node("If", g.node("Equal", g.feed(np.array(1)), 1), then_branch=flat, else_branch=same))
        self.fails(self.convert(model), REFUSED, "the shapes {6} and {2, 3}", "pass --constant @1=FILE.pb")

    def test_layers_are_merged(self) -> None:
        for build, present, absent in (
            (oracle_cases.residual_network, "conv2d", "rsqrt"),
            (network_cases.quantised_layers, "kiln::cast<float>(kiln::conv2d(", "kiln::cast<float>(x0"),
        ):
            g = Graph(19)
            self.assertEqual(self.convert(g.model(*build(g))), (0, ""))
            self.assertIn(present, self.header())
            self.assertNotIn(absent, self.header())

    def test_cmake_imports_a_model_again(self) -> None:
        source, build = self.folder / "a project", self.folder / "a build"
        source.mkdir()
        (source / "CMakeLists.txt").write_text(ADDS_A_MODEL)
        (source / "main.cpp").write_text(USES_A_MODEL)
        options = [f"-DROOT={Path(__file__).resolve().parents[2]}", f"-DKILN_ONNX_EXECUTABLE={BUILD / 'kiln-onnx'}"]
        for numbers, printed in (((1, 2), "11 22"), ((3, 4), "13 24")):
            (source / "my-adder.onnx").write_bytes(adder(*numbers).SerializeToString())
            if not build.exists():
                subprocess.check_output(["cmake", "-S", source, "-B", build, *options])
            subprocess.check_output(["cmake", "--build", build])
            self.assertEqual(subprocess.check_output([build / "app"], text=True), printed)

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

    def test_extents_of_one_name_must_agree(self) -> None:
        g = Graph()
        g.write_case(self.folder / "sum", g.node("Add", g.open(g.input(3), "n"), g.open(g.input(1), "n")))
        self.assertIn("n0_n, axis 0 of input_1, differs from an earlier input's", self.report()[1])

    def test_a_compile_error_fails_one_case(self) -> None:
        self.write_case("first", "Neg")
        self.write_case("second", "Abs")
        # The flag spoils a name that only the second case's header has.
        self.assertEqual(self.summary(CXXFLAGS="-Dv0_abs0=0"), (1, "1 passed, 1 failed, 0 skipped"))


if __name__ == "__main__":
    unittest.main()
