"""Usage: no_call.py COMPILER [FLAG...]

Fails if a stage's loop calls anything but its own inner loops at -O2.
"""

import re
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).with_name("long_kernel.cpp")
# enter<Isa, kept_loop<Lowered, Loop>>, the same for cached_map, and their inner loops, mangled.
LOOP_NAME = r"_?_ZN4kiln6detail\w*5enter\S*(?:kept_loop|cached_map)\S*"
WIDE_LOOP = re.compile(rf"^{LOOP_NAME}:.*?\.cfi_endproc", re.DOTALL | re.MULTILINE)
CALL = re.compile(rf"^\s+(?:callq?|blr?)\s+(?!_*stack_chk_fail|{LOOP_NAME})\S.*", re.MULTILINE)


def main() -> None:
    command = [*sys.argv[1:], "-O2", "-S", "-o", "-", str(SOURCE)]
    loops = WIDE_LOOP.findall(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout)
    if not loops:
        sys.exit("there is no stage's loop in the assembly")
    if calls := [call for loop in loops for call in CALL.findall(loop)]:
        sys.exit("the loop has calls:\n" + "\n".join(calls))


if __name__ == "__main__":
    main()
