"""Usage: against_numpy.py EVALUATOR

Checks the interpreter against NumPy 2 and SciPy, and that no public operation or opcode is left out.
"""

import re
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
from algebra_cases import check_complex, check_matrices, check_random, check_transforms
from array_cases import check_extreme_products, check_indices, check_reductions, check_shapes, check_sources
from evaluator import Evaluator
from gradient_cases import check_gradients
from order_cases import check_gathers, check_order, check_scatters
from pointwise_cases import check_binary, check_open_floats, check_ternary, check_unary
from shorthand_cases import check_loops, check_short_spellings
from stencil_cases import check_extreme_stencils, check_networks, check_stencils

OPS = Path(__file__).resolve().parents[2] / "include/kiln/ops"
# The interpreter gives these no meaning.
UNINTERPRETED = {"variable", "sweep", "custom"}


def public_operations() -> set[str]:
    """Those of one float are made by a macro, but each has an opcode of its own."""
    names: set[str] = set()
    for header in OPS.glob("*.hpp"):
        text = header.read_text(encoding="utf-8")
        names.update(re.findall(r"^KILN_(?:REDUCTION\(|(?:ARITHMETIC|COMPARISON)\(\S+ )(\w+)", text, re.MULTILINE))
        public = re.sub(r"^namespace (\S*KILN_DETAIL) \{.*?^\}  // namespace \1$", "", text, flags=re.S | re.MULTILINE)
        names.update(re.findall(r"^constexpr value (\w+)\(", public, re.MULTILINE))
    return names


def main() -> None:
    if int(np.__version__.partition(".")[0]) < 2:
        sys.exit(f"this needs NumPy 2, not {np.__version__}")
    warnings.simplefilter("ignore", RuntimeWarning)  # of overflow, NaN and means of nothing
    with subprocess.Popen([sys.argv[1]], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        kiln = Evaluator(process)
        for check in (
            check_unary,
            check_binary,
            check_ternary,
            check_open_floats,
            check_sources,
            check_reductions,
            check_extreme_products,
            check_shapes,
            check_indices,
            check_stencils,
            check_extreme_stencils,
            check_networks,
            check_order,
            check_gathers,
            check_scatters,
            check_matrices,
            check_complex,
            check_transforms,
            check_random,
            check_loops,
            check_short_spellings,
            check_gradients,
        ):
            check(kiln)
        unused = set(kiln.ask("unused").split()) - UNINTERPRETED

    operations = public_operations()
    faults = kiln.faults + [f"no case has the opcode {name}" for name in sorted(unused)]
    faults += [f"no case has a result of {name}" for name in sorted(operations - kiln.results.keys())]
    if not {"add", "sum", "conv2d"} <= operations:
        faults.append(f"the operations in {OPS} were not found")
    print(
        f"NumPy {np.__version__}: {sum(kiln.results.values())} results of {len(kiln.results)} operations,",
        f"{kiln.refusals} refusals, {len(faults)} faults",
    )
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
