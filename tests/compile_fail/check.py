"""Usage: check.py CASE.cpp COMPILER [FLAG...]

A case spells one mistake in several ways, under `#if KILN_BAD == 1`, `#elif KILN_BAD == 2` and so on, or in one way
under `#ifdef KILN_BAD`. Each must give one short error, with the text of the nearest `// expect:` line above or on it.
Without KILN_BAD, the case must compile.
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

MAX_LINES = 40
# What a compiler prints between two pieces of a message from the trace.
SEAM = re.compile(r'"\}, [\w:]*words<[^>]+>\{"')


def compile_case(command: list[str]) -> tuple[bool, str]:
    """Whether it compiled, and what the compiler said."""
    result = subprocess.run(
        [*command, "-fsyntax-only"], capture_output=True, text=True, check=False, env={**os.environ, "LC_ALL": "C"}
    )
    return result.returncode == 0, result.stderr


def spellings(case: Path) -> Iterator[tuple[str, str]]:
    """Each value of KILN_BAD, with a pattern for its error."""
    pattern = None
    for line in case.read_text(encoding="utf-8").splitlines():
        if marker := re.search(r"// expect(, in the compiler's words)?: (.+)", line):
            pattern = marker[2] if marker[1] else re.escape(marker[2])
        if branch := re.match(r"#(?:ifdef KILN_BAD|(?:el)?if KILN_BAD == (\d+))", line):
            if pattern is None:
                sys.exit(f"{case}: no '// expect: <text in the error>' comes before '{line}'")
            yield branch[1] or "1", pattern


def fault_in(output: str, pattern: str) -> str:
    """Empty if the output is as it should be."""
    lines = output.splitlines()
    # Quoted source lines would match even if the assertion on them had not fired.
    messages = "\n".join(line for line in lines if not re.match(r"\s*\d* \|", line))
    said = re.search(pattern, re.sub(r"\\(['\"])", r"\1", SEAM.sub("", messages)))
    if said is None:
        return f"the error does not match: {pattern}"
    if broken := [word for word in re.findall(r"\w+", said[0]) if word not in messages]:
        return f"these words are cut in two: {broken}"
    if (errors := messages.count("error: ")) != 1:
        return f"there are {errors} errors"
    if len(lines) > MAX_LINES:
        return f"the error takes {len(lines)} lines; the limit is {MAX_LINES}"
    return ""


def main() -> None:
    case = Path(sys.argv[1])
    command = [*sys.argv[2:], str(case)]
    bad = list(spellings(case))
    if not bad:
        sys.exit(f"{case} has no branch for KILN_BAD")
    for number, pattern in bad:
        compiled, output = compile_case([*command, f"-DKILN_BAD={number}"])
        if fault := "it compiles" if compiled else fault_in(output, pattern):
            sys.exit(f"{output}\nKILN_BAD={number}: {fault}")
        print(f"KILN_BAD={number}: {len(output.splitlines())} lines")

    compiled, output = compile_case(command)
    if not compiled:
        sys.exit(f"{output}\nthe good twin does not compile")


if __name__ == "__main__":
    main()
