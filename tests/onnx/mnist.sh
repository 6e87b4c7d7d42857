#!/usr/bin/env bash
# Usage: tests/onnx/mnist.sh
# Tests MNIST-8, which is not in the repository. Without it, the exit status is 77, for a skip.
set -euo pipefail
# shellcheck source=examples/onnx/build.sh
source "$(dirname -- "$0")/../../examples/onnx/build.sh"

mnist=$kiln_root/../shared/data/mnist-8
if [[ ! -d $mnist ]]; then echo "skipped MNIST-8: there is no $mnist" && exit 77; fi
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT

# The runner fails a kernel that allocates, and the example one whose scores differ from the reference.
"$kiln_root/tests/onnx/run.sh" "$mnist" | tee "$scratch/log"
grep -q '^1 passed' "$scratch/log"
"$kiln_root/examples/onnx/run.sh" | tee "$scratch/log"
[[ $(sed -n 's/.*input_0.pb: \(.\) (the scores match.*/\1/p' "$scratch/log" | xargs) == '2 0 9' ]]
arena=$(sed -n 's/^arena: \([0-9]*\) bytes$/\1/p' "$scratch/log")
((arena <= 65536)) || { echo "the arena is over 64 KiB" >&2 && exit 1; }
