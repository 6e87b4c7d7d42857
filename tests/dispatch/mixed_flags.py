"""Usage: mixed_flags.py FOLDER COMPILER [FLAG...]

Links a file built for baseline x86-64 with one built for AVX2, at -O0 and in both orders, and checks which
instruction set the first one's kernels choose.
"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
# A newer instruction, or a reference to a function that may hold some.
NEWER = r"\t(v[a-z0-9]+|sh[lr]x|sarx|rorx|mulx|andn|bzhi|bls[ir]|lzcnt|popcnt|movbe)\s|R_X86.*{abi_name}"
CHOICES = {"qemu64": "sse2", "Haswell": "avx2", "Haswell,-f16c": "sse2", "Haswell,-fma": "sse2"}


def output_of(*command: str | Path, **environment: str) -> str:
    return subprocess.run(
        command, check=True, stdout=subprocess.PIPE, text=True, env={**os.environ, **environment}
    ).stdout


def weak_symbols(path: Path) -> set[str]:
    return {line.split()[-1] for line in output_of("nm", path).splitlines() if " W " in line}


def functions_with_newer_instructions(path: Path) -> Iterator[str]:
    (abi_name,) = set(re.findall(r"abi\d{12}_\d{3}", output_of("nm", path)))
    newer = re.compile(NEWER.format(abi_name=abi_name))
    for function in output_of("objdump", "-dr", "--no-show-raw-insn", path).split("\n\n"):
        if (name := re.match(r"[0-9a-f]+ <(.*)>:", function)) and newer.search(function):
            yield name[1]


def best_set() -> str:
    flags = set(Path("/proc/cpuinfo").read_text(encoding="utf-8").split())
    if {"avx512f", "avx512bw", "avx512dq", "avx512vl"} <= flags:
        return "avx512"
    return "avx2" if {"avx2", "fma"} <= flags else "sse2"


def expect(what: str, actual: str, expected: str) -> None:
    if expected not in actual:
        sys.exit(f"{what}: got {actual!r}, not {expected!r}")


def main() -> None:
    folder, compiler = Path(sys.argv[1]), sys.argv[2:]
    folder.mkdir(parents=True, exist_ok=True)
    objects = {}
    for name, source, arch in (
        ("baseline", "use_kiln", "x86-64"),
        ("avx2", "use_kiln", "haswell"),
        ("main", "main", "x86-64"),
    ):
        objects[name] = folder / f"{name}.o"
        output_of(
            *compiler,
            "-O0",
            f"-march={arch}",
            f"-DFUNCTION=run_{name}",
            "-c",
            HERE / f"{source}.cpp",
            "-o",
            objects[name],
        )

    shared = weak_symbols(objects["baseline"]) | weak_symbols(objects["main"])
    if unsafe := sorted(shared.intersection(functions_with_newer_instructions(objects["avx2"]))):
        sys.exit("a baseline file could get the AVX2 file's copy of:\n" + output_of("c++filt", *unsafe))

    order = ["sse2", "avx2", "avx512"]
    program = folder / "mixed"
    for first, second in (("avx2", "baseline"), ("baseline", "avx2")):
        output_of(compiler[0], objects[first], objects[second], objects["main"], "-pthread", "-o", program)
        for cap in order:
            expect(
                f"capped at {cap}", output_of(program, KILN_MAX_ISA=cap), min(cap, best_set(), key=order.index) + "\n"
            )
        expect("uncapped", output_of(program, KILN_MAX_ISA=""), best_set() + "\n")
        expect("a bad cap", output_of(program, KILN_MAX_ISA="avx3"), 'KILN_MAX_ISA is "avx3"')
        if qemu := shutil.which("qemu-x86_64"):
            for cpu, chosen in CHOICES.items():
                expect(cpu, output_of(qemu, "-cpu", cpu, program, KILN_MAX_ISA=""), chosen + "\n")


if __name__ == "__main__":
    main()
