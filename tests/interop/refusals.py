"""Usage: refusals.py COMPILER [FLAG...]

Compiles refusals.cpp once, since the foreign headers are slow. Each bad call must give its one error.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).with_suffix(".cpp")


def main() -> None:
    expected = [
        text
        for macro, block in re.findall(r"#if defined\((\w+)\)(.*?)#endif", SOURCE.read_text("utf-8"), re.DOTALL)
        if f"-D{macro}" in sys.argv
        for text in re.findall(r"// expect: (.*)", block)
    ]
    command = [*sys.argv[1:], "-fsyntax-only", str(SOURCE)]
    result = subprocess.run(command, capture_output=True, text=True, check=False, env={**os.environ, "LC_ALL": "C"})
    errors = [line for line in result.stderr.splitlines() if " error: " in line]
    wrong = [text for text in expected if sum(text in error for error in errors) != expected.count(text)]
    if wrong or not expected or len(errors) != len(expected):
        sys.exit(f"{result.stderr}\n{len(errors)} errors for {len(expected)} calls; not said as expected: {wrong}")


if __name__ == "__main__":
    main()
