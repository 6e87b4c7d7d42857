"""Usage: tidy.py BUILD_FOLDER... [--only FILE...]

Runs clang-tidy with the compile commands of those folders. Each file added since the first release gets every check.
Older files, moved or not, get only the checks for faults, and only through a few programs.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FIRST_RELEASE = "debde643b8a902d8851bc8b04aa63e28fc675d30"
SOURCES = ["*.cpp", "*.hpp", ":!single_include"]
# These include a header that is imported from a downloaded model.
SOURCES += [":!bench/onnx/time_model.cpp", ":!examples/sentences/src/rank.cpp"]
# Between them, these include all of kiln.hpp.
OLDER_PROGRAMS = [
    "examples/photo/*.cpp",
    "examples/windows/*.cpp",
    "tests/util/helpers_test.cpp",
    "tests/util/sort_test.cpp",
    "tests/tensor/subview_test.cpp",
]
# Reading the headers takes most of a file's time, so the added programs of these folders are checked several at once.
BATCHED_FOLDERS = ["bench/jobs", "tests/gpu", "tests/kernel", "tests/ops"]
BATCH = 8
# The same for the parts of a program that is also built as one unit.
UNIFIED_FOLDERS = ["examples/onnx/src", "examples/onnx/src/operators"]
# What -H prints for each header.
INCLUDED = re.compile(r"^\.+ (.+)\n", re.MULTILINE)
INCLUDE_OR_GUARD = re.compile(r"^#(?:include|if|elif|else|endif).*", re.MULTILINE)

Command = dict[str, str]


def git_paths(*arguments: str) -> set[Path]:
    result = subprocess.run(["git", *arguments], cwd=ROOT, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode != 0:
        sys.exit("tidy.py needs the repository's history; in a shallow clone, run: git fetch --unshallow")
    return {ROOT / name for name in result.stdout.split("\0") if name}


def added_files() -> set[Path]:
    added = git_paths("diff", "-z", "--name-only", "--find-renames", "--diff-filter=A", FIRST_RELEASE, "--", *SOURCES)
    return added | git_paths("ls-files", "-z", "--others", "--exclude-standard", "--", *SOURCES)


def read_commands(builds: list[Path]) -> dict[Path, Command]:
    """One command for each file. For a file that has none, clang-tidy borrows a neighbour's."""
    return {
        Path(command["file"]): command
        for build in builds
        for command in json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
    }


def write_batch(file: Path, sources: list[Path], commands: dict[Path, Command], *, apart: bool) -> Command:
    """Puts the sources after all their headers, in namespaces if `apart`. Returns a command with all their flags."""
    texts = [source.read_text(encoding="utf-8") for source in sources]
    lines = [line for text in texts for line in INCLUDE_OR_GUARD.findall(text)]
    for i, source in enumerate(sources):
        lines.append(f'namespace program_{i} {{\n#include "{source}"\n}}' if apart else f'#include "{source}"')
    file.write_text("\n".join([*lines, ""]), encoding="utf-8")
    words = [shlex.split(commands[source]["command"]) for source in sources]
    flags = [flag for command in words for flag in command[1 : command.index("-o")]]
    joined = shlex.join([words[0][0], *flags, f"-iquote{sources[0].parent}", "-c", str(file)])
    return {"directory": str(file.parent), "file": str(file), "command": joined}


def batch(sources: set[Path], commands: dict[Path, Command], folder: Path) -> list[Path]:
    """The files to check in place of `sources`. The batches come first, since they take longest."""
    files = []
    shutil.copy(ROOT / ".clang-tidy", folder)
    for name in BATCHED_FOLDERS + UNIFIED_FOLDERS:
        (folder / name).mkdir(parents=True)
        for settings in (ROOT / name).glob(".clang-tidy"):
            shutil.copy(settings, folder / name)
        alike = sorted(source for source in sources & commands.keys() if source.parent == ROOT / name)
        sources = sources - set(alike)
        for first in range(0, len(alike), BATCH):
            file = folder / name / f"batch_{first // BATCH}.cpp"
            commands[file] = write_batch(file, alike[first : first + BATCH], commands, apart=name in BATCHED_FOLDERS)
            files.append(file)
    return files + sorted(sources)


class Tidy:
    def __init__(self, commands: Path, added: set[Path]) -> None:
        self.commands = commands
        self.added = added
        self.seen: set[Path] = set()
        self.failed: list[Path] = []

    def check(self, source: Path) -> None:
        is_new = source in self.added or self.commands in source.parents
        if is_new:
            scope = "--line-filter=" + json.dumps([{"name": str(path.relative_to(ROOT))} for path in self.added])
        else:
            scope = "--checks=-readability-function-cognitive-complexity"
        # A borrowed command may lack these folders.
        flags = [f"--extra-arg={flag}" for flag in ("-H", f"-I{ROOT}/include", f"-I{ROOT}/tests")]
        started = time.monotonic()
        result = subprocess.run(
            ["clang-tidy-19", "--quiet", "-p", str(self.commands), *flags, scope, str(source)],
            capture_output=True,
            text=True,
            check=False,
        )
        if is_new:
            self.seen.update([source], (Path(name).resolve() for name in INCLUDED.findall(result.stderr)))
        shown = source.relative_to(self.commands if self.commands in source.parents else ROOT)
        print(f"{shown}: {time.monotonic() - started:.0f} s", flush=True)
        if result.returncode != 0:
            self.failed.append(source)
            print(result.stdout + INCLUDED.sub("", result.stderr), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("builds", nargs="+", type=Path)
    parser.add_argument("--only", nargs="+", type=Path)
    options = parser.parse_args()

    added = added_files()
    wanted = added | {path for pattern in OLDER_PROGRAMS for path in ROOT.glob(pattern)}
    if options.only:
        wanted = {path.resolve() for path in options.only}
    with tempfile.TemporaryDirectory() as folder:
        commands = read_commands(options.builds)
        programs = batch({path for path in wanted if path.suffix == ".cpp"}, commands, Path(folder))
        Path(folder, "compile_commands.json").write_text(json.dumps(list(commands.values())), encoding="utf-8")
        tidy = Tidy(Path(folder), added)
        with ThreadPoolExecutor(int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", "2"))) as pool:
            list(pool.map(tidy.check, programs))
            # A header is checked alone only if no program has included it.
            list(pool.map(tidy.check, sorted(path for path in wanted - tidy.seen if path.suffix == ".hpp")))
    if tidy.failed:
        sys.exit(f"clang-tidy found faults through {len(tidy.failed)} files")


if __name__ == "__main__":
    main()
