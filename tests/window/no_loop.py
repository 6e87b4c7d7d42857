"""Usage: no_loop.py COMPILER [FLAG...]

Fails if a constant 3x3 window leaves a loop in the assembly. A run-time window shows that a loop would be seen.
"""

import re
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).with_name("unrolled.cpp")
LABEL = r"\.?L\w+"
POINTS = 9


def body_of(assembly: str, function: str) -> str:
    found = re.search(rf"^_?{function}:.*?\.cfi_endproc", assembly, re.DOTALL | re.MULTILINE)
    if not found:
        sys.exit(f"{function} is not in the assembly")
    return found[0]


def jumps_back(body: str) -> bool:
    passed = set()
    for line in body.splitlines():
        if label := re.match(rf"({LABEL}):", line):
            passed.add(label[1])
        elif (jump := re.match(rf"\s+(?:j|b|cb|tb)[\w.]*\s.*?({LABEL})", line)) and jump[1] in passed:
            return True
    return False


def main() -> None:
    # The compiler's own unrolling is off, so that it cannot do kiln's work.
    for level in ("-O1", "-O2"):
        command = [*sys.argv[1:], level, "-fno-unroll-loops", "-S", "-o", "-", str(SOURCE)]
        assembly = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
        constant = body_of(assembly, "constant_window")
        copies = len(re.findall(r"\b_?visit\b", constant))
        if jumps_back(constant) or copies != POINTS:
            sys.exit(f"{constant}\n{level}: expected {POINTS} calls and no loop; there are {copies} calls")
        if not jumps_back(body_of(assembly, "run_time_window")):
            sys.exit(f"{level}: no loop was found even in the run-time window")


if __name__ == "__main__":
    main()
