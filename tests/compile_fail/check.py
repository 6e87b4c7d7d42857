"""Usage: check.py CASE.cpp COMPILER [FLAG...]

With -DKILN_BAD the case must fail, briefly, with the text that its first line expects. Without, it must compile.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

MAX_LINES = 40
MARKER = "// expect: "


def compile_case(command: list[str]) -> tuple[bool, str]:
    """Whether it compiled, and what the compiler said."""
    result = subprocess.run(
        [*command, "-fsyntax-only"], capture_output=True, text=True, check=False, env={**os.environ, "LC_ALL": "C"}
    )
    return result.returncode == 0, result.stderr


def main() -> None:
    case = Path(sys.argv[1])
    command = [*sys.argv[2:], str(case)]
    first_line = case.read_text(encoding="utf-8").partition("\n")[0].strip()
    if not first_line.startswith(MARKER):
        sys.exit(f"{case} must start with '{MARKER}<text in the error>'")
    expected = first_line.removeprefix(MARKER)

    compiled, output = compile_case([*command, "-DKILN_BAD"])
    lines = output.splitlines()
    # Quoted source lines do not count: they would match even if the assertion on them had not fired.
    messages = [line for line in lines if not re.match(r"\s*\d* \|", line)]
    if compiled:
        sys.exit("the bad case compiles")
    if not any(expected in line for line in messages):
        sys.exit(f"{output}\nthe error does not say: {expected}")
    if len(lines) > MAX_LINES:
        sys.exit(f"{output}\nthe error takes {len(lines)} lines; the limit is {MAX_LINES}")

    compiled, output = compile_case(command)
    if not compiled:
        sys.exit(f"{output}\nthe good twin does not compile")


if __name__ == "__main__":
    main()
