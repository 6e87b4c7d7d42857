#!/usr/bin/env bash
# Usage: tests/onnx/check.sh
# Tests the importer: a sample of ONNX's node tests, cases checked by ONNX Runtime, the commands, and MNIST-8.
set -euo pipefail
# shellcheck source=examples/onnx/build.sh
source "$(dirname -- "$0")/../../examples/onnx/build.sh"
here=$kiln_root/tests/onnx

need libonnx-testdata
"$here/run.sh" --sample /usr/share/libonnx-testdata/data/node

need_python "$onnx_build/python" --requirement "$here/requirements.txt"
python=$onnx_build/python/bin/python
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
"$python" -B "$here/oracle_cases.py" "$scratch/cases"
"$here/run.sh" --verbose "$scratch/cases" | tee "$scratch/log"
grep -q ' 0 failed, 0 skipped$' "$scratch/log"

CXX=$kiln_cxx KILN_ONNX_BUILD=$onnx_build "$python" -B "$here/command_test.py"

"$here/mnist.sh" || (($? == 77))
