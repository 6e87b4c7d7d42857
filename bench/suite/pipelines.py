"""Compiles Halide's pipelines, each to a library of its own that is kept until the generator changes."""

import hashlib
import shutil
import subprocess
from pathlib import Path

from .programs import GCC, Builder, say

SEARCH_SECONDS = 120


def generate(builder: Builder, workloads: set[str]) -> None:
    folder = builder.folder / "halide"
    generator = folder / "generator"
    # The runtime stands for Halide's version and for the CPU.
    digest = hashlib.sha256(generator.read_bytes() + (folder / "runtime.o").read_bytes()).hexdigest()
    stamp = folder / f"{digest}.stamp"
    if not stamp.exists():
        for stale in folder.glob("W*"):
            shutil.rmtree(stale)
        for stale in folder.glob("*.stamp"):
            stale.unlink()
        stamp.touch()

    names = subprocess.run([generator], capture_output=True, text=True, check=True).stdout.split()
    for name in names:
        if name.split("/")[0] not in workloads:
            continue
        library, failure = folder / f"{name}.so", folder / f"{name}.failed"
        if not library.exists() and not failure.exists():
            say(f"compiling Halide's {name}")
            library.parent.mkdir(exist_ok=True)
            if reason := compile_pipeline(generator, name, library):
                failure.write_text(reason, encoding="utf-8")
        if failure.exists():
            builder.skip(f"halide {name}", failure.read_text(encoding="utf-8"))


def compile_pipeline(generator: Path, name: str, library: Path) -> str:
    """Why it failed, or nothing."""
    code = library.with_suffix(".o")
    try:
        done = subprocess.run(
            [generator, name, code], capture_output=True, text=True, timeout=SEARCH_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        return f"it found no schedule in {SEARCH_SECONDS} s"
    if done.returncode != 0:
        return " ".join(done.stderr.split())[-200:] or f"the generator ended with status {done.returncode}"
    subprocess.run([GCC, "-shared", code, "-o", library], check=True)
    return ""
