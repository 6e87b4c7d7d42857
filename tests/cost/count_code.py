"""Usage: count_code.py COMPILER [FLAG...]

Fails if a small call runs too many instructions, or if one softmax compiles to too much code.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOFTMAX = HERE.parents[1] / "bench/compile/softmax_kiln.cpp"

# About a third above what g++ 12 and clang 19 need.
MOST_INSTRUCTIONS = {
    "kalman": 380,
    "matrix_by_vector": 450,
    "pitched": 550,
    "row_sums": 850,
    "softmax": 3550,
    "symmetrise": 1000,
    "padded": 550,
    "smoothed": 2200,
}
MOST_SOFTMAX_BYTES = 72_000


def instructions_of(program: Path, call: str) -> int:
    profile = program.with_name("profile")
    options = ["--tool=callgrind", "--quiet", "--toggle-collect=counted_call*", f"--callgrind-out-file={profile}"]
    subprocess.run(["valgrind", *options, program, call], check=True)
    return int(re.findall(r"^totals: (\d+)", profile.read_text(), re.MULTILINE)[0])


def bytes_of(compiled: Path) -> int:
    return int(subprocess.check_output(["size", compiled], text=True).splitlines()[1].split()[0])


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        program, softmax = Path(folder, "small_calls"), Path(folder, "softmax.o")
        subprocess.run([*sys.argv[1:], HERE / "small_calls.cpp", "-o", program], check=True)
        subprocess.run([*sys.argv[1:], "-c", SOFTMAX, "-o", softmax], check=True)
        found = {name: (instructions_of(program, name), most) for name, most in MOST_INSTRUCTIONS.items()}
        found["bytes of a softmax"] = (bytes_of(softmax), MOST_SOFTMAX_BYTES)
    for name, (count, most) in found.items():
        print(f"{name}: {count}, of at most {most}")
    if not all(0 < count <= most for count, most in found.values()):
        sys.exit("a count is out of its bounds")


if __name__ == "__main__":
    main()
