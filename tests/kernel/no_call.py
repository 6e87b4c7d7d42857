"""Usage: no_call.py SOURCE COMPILER [FLAG...]

Fails if a stage's loop calls anything at -O2 but its own inner loops, and the moves of part of a vector.
It also fails if one copies a whole AVX-512 register through the stack in halves, for which the load must wait.
"""

import re
import subprocess
import sys

# enter<Isa, kept_loop<Lowered, Loop>>, the same for the other loops, and their inner loops, mangled.
LOOP_NAME = r"_?_ZN4kiln6detail\w*5enter\S*(?:kept_loop|cached_map|reduced_loop|picked_loop|listed_loop)\S*"
WIDE_LOOP = re.compile(rf"^{LOOP_NAME}:.*?\.cfi_endproc", re.DOTALL | re.MULTILINE)
PARTIAL_MOVE = r"\S*(?:read_short|copy_short|pad_with_zeros)"
CALL = re.compile(rf"^\s+(?:callq?|blr?)\s+(?!_*stack_chk_fail|{PARTIAL_MOVE}|{LOOP_NAME})\S.*", re.MULTILINE)

COPY_IN_HALVES = re.compile(r"%ymm\d+, (-?\d*\(%r[sb]p\))\n(?:.*\n){1,4}?\s+vmov\w+\s+\1, %zmm")


def main() -> None:
    command = [*sys.argv[2:], "-O2", "-S", "-o", "-", sys.argv[1]]
    loops = WIDE_LOOP.findall(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout)
    if not loops:
        sys.exit("there is no stage's loop in the assembly")
    if calls := [call for loop in loops for call in CALL.findall(loop)]:
        sys.exit("the loop has calls:\n" + "\n".join(calls))
    if copies := [copy[0] for loop in loops for copy in COPY_IN_HALVES.finditer(loop)]:
        sys.exit("the loop copies in halves:\n" + "\n".join(copies))


if __name__ == "__main__":
    main()
