#!/usr/bin/env bash
# Usage: tests/onnx/check.sh
# Tests the importer: a sample of ONNX's node tests, cases checked by ONNX Runtime, the commands, and MNIST-8.
set -euo pipefail
# shellcheck source=examples/onnx/build.sh
source "$(dirname -- "$0")/../../examples/onnx/build.sh"
here=$kiln_root/tests/onnx

need_python "$onnx_build/python" --requirement "$here/requirements.txt"
python=$onnx_build/python/bin/python
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
nodes=$scratch/node
"$python" -B "$here/node_cases.py" "$nodes"
"$here/run.sh" --sample --interpret "$nodes"

"$python" -B "$here/oracle_cases.py" "$scratch"
"$here/run.sh" --verbose --interpret "$scratch/interpreted" | tee "$scratch/log"
grep -q ' 0 failed, 0 skipped$' "$scratch/log"

# Kernels take far longer to build, so there is one node test for each kind of stage that the other cases lack.
for name in averagepool_2d_same_lower cast_FLOAT_to_FLOAT16 cumsum_1d_reverse_exclusive gridsample_nearest if \
    maxpool_with_argmax_2d_precomputed_pads mul_uint8 reflect_pad scan9_sum scatternd_add top_k; do
    ln -s "$nodes/test_$name" "$scratch/compiled"
done
"$here/run.sh" --verbose "$scratch/compiled" | tee "$scratch/log"
grep -q ' 0 failed, 0 skipped$' "$scratch/log"

# Each of these keeps only one core busy.
CXX=$kiln_cxx KILN_ONNX_BUILD=$onnx_build "$python" -B "$here/command_test.py" &
commands=$!
status=0
"$here/mnist.sh" || status=$?
wait "$commands"
((status == 0 || status == 77))
