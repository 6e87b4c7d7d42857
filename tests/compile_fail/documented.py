"""Fails unless the tests expect each message that docs/errors.md quotes, and it quotes each that this folder expects.

The page quotes a message in backticks, in the first column of a table.
"""

import re
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent


def main() -> None:
    page = (HERE.parents[1] / "docs/errors.md").read_text(encoding="utf-8")
    cells = re.findall(r"^\| (`.*?`) \|", page, re.MULTILINE)
    quoted = {message.replace("\\|", "|") for cell in cells for message in re.findall(r"`(.*?)`", cell)}

    expected: set[str] = set()
    for case in HERE.glob("*.cpp"):
        expected.update(re.findall(r"// expect: (.+)", case.read_text(encoding="utf-8")))
    literals: set[str] = set()
    for test in HERE.parent.glob("*/*.cpp"):
        source = re.sub(r'"\s*\n\s*"', "", test.read_text(encoding="utf-8"))
        literals.update(text.replace('\\"', '"') for text in re.findall(r'"((?:[^"\\\n]|\\.)*)"', source))

    faults = [f"no test expects: {message}" for message in sorted(quoted - expected - literals)]
    faults += [f"docs/errors.md does not quote: {message}" for message in sorted(expected - quoted)]
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
