"""Usage: unsupported.py COMPILER [FLAG...]

Poses as each compiler, standard and target that kiln turns away, and expects one short error that says why.
"""

import subprocess
import sys

MAX_LINES = 15


def macro(name: str, value: int) -> list[str]:
    return [f"-U{name}", f"-D{name}={value}"]


CASES = [
    (["-U__clang__", "-U__GNUC__", "-D_MSC_VER=1940"], "MSVC lacks"),
    (["-U__clang__", *macro("__GNUC__", 11)], "needs g++ 12 or later"),
    ([*macro("__clang__", 1), *macro("__clang_major__", 15)], "needs clang 16 or later"),
    (["-std=c++17"], "needs C++20"),
    (["-std=c++98"], "needs C++20"),
    (macro("__SIZEOF_POINTER__", 4), "needs a 64-bit target"),
    (macro("__BYTE_ORDER__", 4321), "needs a little-endian target"),
]


def main() -> None:
    for flags, expected in CASES:
        command = [*sys.argv[1:], *flags, "-w", "-fsyntax-only", "-x", "c++", "-"]
        result = subprocess.run(
            command, input="#include <kiln/kiln.hpp>\n", capture_output=True, text=True, check=False
        )
        lines = result.stderr.splitlines()
        errors = [line for line in lines if "error: " in line]
        if result.returncode == 0 or not errors or expected not in errors[0]:
            sys.exit(f"{result.stderr}\nwith {flags}, the first error does not say: {expected}")
        if len(lines) > MAX_LINES:
            sys.exit(f"{result.stderr}\nwith {flags}, the error takes {len(lines)} lines; the limit is {MAX_LINES}")


if __name__ == "__main__":
    main()
