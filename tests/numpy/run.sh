#!/usr/bin/env bash
# Usage: tests/numpy/run.sh
# Checks the IR's interpreter against NumPy 2 and SciPy, which it installs from PyPI into the build folder.
set -euo pipefail
# shellcheck source=cmake/setup.sh
source "$(dirname -- "$0")/../../cmake/setup.sh"
build=$(build_folder numpy)

need g++ make cmake libboost-dev catch2
# Before 2.1, floor, ceil and trunc turn integers into floats.
need_python "$build/python" --no-compile 'numpy>=2.1,<3' 'scipy>=1.13,<2'
configure "$build" -DKILN_BUILD_TESTS=ON -DKILN_TEST_ROOMS=numpy -DKILN_WERROR=ON
cmake --build "$build" --target numpy_evaluate
"$build/python/bin/python" -B "$kiln_root/tests/numpy/against_numpy.py" "$build/tests/numpy_evaluate"
