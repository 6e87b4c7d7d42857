"""The programs that are timed: what each needs installed, and how it is compiled."""

import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from .instructions import Instructions

BENCH = Path(__file__).resolve().parents[1]

SIZE_GROUPS = ("main", "odd", "cached", "unaligned", "tenfold", "threads")
EXTRA_GROUPS = ("double", "f16", "u8", "strided", "small")
GROUPS = SIZE_GROUPS + EXTRA_GROUPS
SHORT_GROUPS = tuple(group for group in GROUPS if group != "tenfold")


@dataclass(frozen=True)
class Program:
    name: str
    peer: str
    compiler: str
    source: str
    flags: str = ""  # {prefix} is where the last of `needs` is installed
    needs: tuple[str, ...] = ()
    groups: tuple[str, ...] = ("main",)  # it is built if one of these is chosen, and runs only in them


CXX, GCC, CLANG = os.environ.get("CXX", "c++"), "g++", "clang++-19"
KILN = f"-O2 -I {shlex.quote(str(BENCH.parent / 'include'))}"
WIDE = "-O3 -mprefer-vector-width=512" if os.uname().machine == "x86_64" else "-O3"
LIBRARY = "-isystem {prefix}/include -L {prefix}/lib -Wl,-rpath,{prefix}/lib"
EIGEN = "-O3 -isystem {prefix}/include/eigen3"
OPENCV = "-O3 -isystem /usr/include/opencv4 -lopencv_imgproc -lopencv_core"
HALIDE = "-O2 -isystem {prefix}/include '-DPIPELINES=\"halide\"' halide/runtime.o -rdynamic -ldl"
OPENBLAS = f"{WIDE} {LIBRARY} -lopenblas"
FAST_MATH = f"{WIDE} -ffast-math -fveclib=libmvec"

REFERENCE = Program("loops-gcc", "loops", GCC, "peers/loops.cpp", WIDE, groups=GROUPS)
PROGRAMS = [
    REFERENCE,
    Program("kiln", "kiln", CXX, "kernels.cpp", KILN, groups=SIZE_GROUPS),
    Program("kiln-extras", "kiln", CXX, "extras.cpp", KILN, groups=EXTRA_GROUPS),
    Program("loops-clang", "clang", CLANG, "peers/loops.cpp", WIDE, ("clang",), SHORT_GROUPS),
    Program("fastmath-clang", "fastmath", CLANG, "peers/loops.cpp", FAST_MATH, ("clang",)),
    Program("eigen-gcc", "eigen", GCC, "peers/eigen.cpp", EIGEN, ("eigen",)),
    Program("eigen-clang", "eigen", CLANG, "peers/eigen.cpp", EIGEN, ("clang", "eigen")),
    Program("xtensor", "xtensor", CLANG, "peers/xtensor.cpp", "-O3 -isystem {prefix}/include", ("clang", "xtensor")),
    Program("opencv", "opencv", GCC, "peers/opencv.cpp", OPENCV, ("opencv",), SHORT_GROUPS),
    Program("halide", "halide", GCC, "peers/halide.cpp", HALIDE, ("halide",)),
    Program("onednn", "onednn", GCC, "peers/onednn.cpp", f"-O3 {LIBRARY} -ldnnl", ("onednn",), SHORT_GROUPS),
    Program("openblas", "openblas", GCC, "peers/openblas.cpp", OPENBLAS, ("openblas",), SHORT_GROUPS),
    Program("limit", "limit", GCC, "peers/limits.cpp", "-O3", ("fma",), ("main", "tenfold")),
]
OPTIONAL_PEERS = list(dict.fromkeys(program.peer for program in PROGRAMS if program.needs))

RULES = """\
rule compile
  command = rm -f $out && $compiler -std=c++20 $arch -DNDEBUG -MD -MF $out.d $source -o $out $flags
  description = building $out
  depfile = $out.d
  deps = gcc
rule halide_runtime
  command = ./$in runtime $out
  description = building $out
"""


def say(message: str) -> None:
    print(f"kiln: {message}", file=sys.stderr, flush=True)


class Builder:
    """Keeps the programs in `folder`/bin up to date. `skipped` says why a peer is not there."""

    def __init__(self, installed_in: Path, instructions: Instructions) -> None:
        self.installed_in = installed_in
        self.folder = installed_in / instructions.subfolder
        self.rules = f"arch = {instructions.flag}\n{RULES}"
        self.skipped: dict[str, str] = {}
        self.prefixes: dict[str, str] = {}

    def build(self, programs: list[Program]) -> list[Program]:
        """Those of the programs that can be built here. The run ends unless the rest are optional."""
        installed = [program for program in programs if self.install(program)]
        self.folder.mkdir(exist_ok=True)
        (self.folder / "build.ninja").write_text(self.rules + "".join(map(self.edges, installed)), encoding="utf-8")
        jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", "2")
        targets = [f"bin/{program.name}" for program in installed]
        subprocess.run(["ninja", "-j", jobs, "-k", "0", *targets], cwd=self.folder, stdout=sys.stderr, check=False)
        for program in installed:
            if not (self.folder / "bin" / program.name).exists():
                if not program.needs:
                    sys.exit(f"kiln: bench/{program.source} does not compile")
                self.skip(program.name, "it does not compile here")
        return [program for program in installed if program.name not in self.skipped]

    def skip(self, name: str, reason: str) -> None:
        self.skipped[name] = reason
        say(f"skipping {name}: {reason}")

    def install(self, program: Program) -> bool:
        for library in program.needs:
            if library in self.prefixes:
                continue
            command = [str(BENCH / "peers/install.sh"), str(self.installed_in), library]
            if sys.stderr.isatty():
                say(f"looking for {library}, and installing it if it is missing")
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode != 0:
                self.skip(program.name, done.stderr.strip().rpartition("\n")[2].removeprefix("kiln: "))
                return False
            self.prefixes[library] = done.stdout.strip()
        return True

    def edges(self, program: Program) -> str:
        """The program's part of build.ninja."""
        prefix = shlex.quote(self.prefixes[program.needs[-1]]) if program.needs else ""
        label = program.name if program.peer != "kiln" else "kiln"
        flags = f"'-DPEER=\"{label}\"' {program.flags.replace('{prefix}', prefix)} -lbenchmark -pthread"
        flags = flags.replace("-isystem /usr/include ", "")  # naming it would break the C library's #include_next
        if program.peer != "halide":
            return compile_edge(f"bin/{program.name}", program.compiler, program.source, flags)
        # Only the old kind of search path reaches libHalide's own dlopen of an autoscheduler.
        generator = (
            f"-isystem {prefix}/include -L {prefix}/lib64 -Wl,--disable-new-dtags,-rpath,{prefix}/lib64 -lHalide"
        )
        return (
            compile_edge("halide/generator", program.compiler, "peers/halide_generator.cpp", generator)
            + "build halide/runtime.o: halide_runtime halide/generator\n"
            + compile_edge("bin/halide", program.compiler, program.source, flags, after="halide/runtime.o")
        )


def compile_edge(target: str, compiler: str, source: str, flags: str, after: str = "") -> str:
    """The source is a dependency through the compiler's own list, like the headers."""
    variables = {"compiler": compiler, "source": shlex.quote(str(BENCH / source)), "flags": flags}
    lines = [f"  {name} = {value.replace('$', '$$')}\n" for name, value in variables.items()]
    return f"build {target}: compile {after}\n" + "".join(lines)
