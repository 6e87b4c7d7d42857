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

mnist=$kiln_root/../shared/data/mnist-8
if [[ ! -d $mnist ]]; then echo "skipped MNIST-8: there is no $mnist" && exit; fi
# The runner fails a kernel that allocates, and the example one whose scores differ from the reference.
"$here/run.sh" "$mnist" | tee "$scratch/log"
grep -q '^1 passed' "$scratch/log"
"$kiln_root/examples/onnx/run.sh" | tee "$scratch/log"
[[ $(sed -n 's/.*input_0.pb: \(.\) (the scores match.*/\1/p' "$scratch/log" | xargs) == '2 0 9' ]]
arena=$(sed -n 's/^arena: \([0-9]*\) bytes$/\1/p' "$scratch/log")
((arena <= 65536)) || { echo "the arena is over 64 KiB" >&2 && exit 1; }
