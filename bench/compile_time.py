"""Measures the time and the peak memory of compiling kernels, beside Eigen's Tensor module, and prints tables.

softmax  one softmax in kiln and in Eigen, with and without -march=native
scaling  kernels of growing length
debug    how fast a few kernels run in debug builds

The default is softmax and scaling. docs/builds.md gives the method.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

SOURCES = Path(__file__).resolve().with_name("compile")
INCLUDE = SOURCES.parents[1] / "include"
NATIVE = ("-O2", "-march=native")
RANKS = {"chain": 2, "wide": 2, "functions": 2, "reductions": 2, "stencils": 2, "calls": 2, "convolutions": 4}


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float  # of the processor, which other programs disturb less than the clock
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:.0f} MB"


def compile_once(compiler: str, flags: Sequence[str], source: str, output: Path) -> Cost:
    command = [compiler, "-std=c++20", f"-I{INCLUDE}", *flags, str(SOURCES / source), "-o", str(output)]
    with subprocess.Popen(command) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit("failed: " + " ".join(command))
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(usage.ru_utime + usage.ru_stime, peak_bytes / 1e6)


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_head(cells: Sequence[str]) -> None:
    print()
    print_row(cells)
    print("|---" * len(cells) + "|")


def report_softmax(compilers: Sequence[str], eigen: Path, repeats: int, output: Path) -> None:
    if not (eigen / "unsupported/Eigen/CXX11/Tensor").exists():
        sys.exit(f"Eigen is not in {eigen}: install it (Debian: libeigen3-dev), or name its folder with --eigen")
    print_head(["Compiler", "Flags", "kiln", "Eigen", "kiln / Eigen"])
    for compiler in compilers:
        for flags in (NATIVE, ("-O2",)):
            ours, theirs = [], []
            for _ in range(repeats):  # In turn, so that a busy spell slows both.
                ours.append(compile_once(compiler, [*flags, "-c"], "softmax_kiln.cpp", output))
                theirs.append(compile_once(compiler, [*flags, "-c", f"-isystem{eigen}"], "softmax_eigen.cpp", output))
            ratio = min(ours).seconds / min(theirs).seconds
            print_row([compiler, f"`{' '.join(flags)}`", min(ours), min(theirs), f"{ratio:.2f}"])


def report_scaling(compilers: Sequence[str], shapes: Sequence[str], lengths: Sequence[int], output: Path) -> None:
    print_head(["Kernel", "Operations", *compilers])
    for shape in shapes:
        for length in lengths:
            flags = [*NATIVE, "-c", f"-DSHAPE={shape}", f"-DOPERATIONS={length}", f"-DRANK={RANKS[shape]}"]
            costs = [compile_once(compiler, flags, "long_kernel.cpp", output) for compiler in compilers]
            print_row([shape, f"{length:,}", *costs])


def run_times(compiler: str, flags: Sequence[str], output: Path) -> dict[str, float]:
    compile_once(compiler, [*flags, "-march=native"], "debug_speed.cpp", output)
    lines = subprocess.run([output], stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    return {name: float(time) for name, time in map(str.split, lines)}


def report_debug(compilers: Sequence[str], output: Path) -> None:
    for position, compiler in enumerate(compilers):
        optimised = run_times(compiler, ["-O2"], output)
        if position == 0:
            print_head(["Compiler", "Flags", *optimised])
        for flags in (("-O0", "-g"), ("-Og", "-g"), ("-O1", "-g")):
            times = run_times(compiler, flags, output)
            print_row([compiler, f"`{' '.join(flags)}`", *(f"{times[name] / optimised[name]:.1f}" for name in times)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--parts", nargs="+", choices=["softmax", "scaling", "debug"], default=["softmax", "scaling"])
    parser.add_argument("--compilers", nargs="+", default=["g++", "clang++-19"])
    parser.add_argument("--shapes", nargs="+", choices=[*RANKS, "all"], default=["chain"])
    parser.add_argument("--operations", nargs="+", type=int, default=[50, 200, 500, 1000, 2000])
    parser.add_argument("--repeats", type=int, default=2, help="of each softmax; the quickest counts")
    parser.add_argument("--eigen", type=Path, default=Path("/usr/include/eigen3"))
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats is at least 1")

    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "output"
        if "softmax" in options.parts:
            report_softmax(options.compilers, options.eigen, options.repeats, output)
        if "scaling" in options.parts:
            shapes = list(RANKS) if "all" in options.shapes else options.shapes
            report_scaling(options.compilers, shapes, options.operations, output)
        if "debug" in options.parts:
            report_debug(options.compilers, output)


if __name__ == "__main__":
    main()
