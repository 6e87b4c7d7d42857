#!/usr/bin/env bash
# Usage: tests/onnx/run.sh [--sample] [--interpret] [--filter REGEX] [--jobs N] [--verbose] SUITE_DIR
# Imports, compiles and runs each ONNX test case in SUITE_DIR. --help says more.
set -euo pipefail
# shellcheck source=examples/onnx/build.sh
source "$(dirname -- "$0")/../../examples/onnx/build.sh"

need python3
case ${1:---help} in
-h | --help) ;;
*) build_importer ;;
esac
CXX=$kiln_cxx exec python3 -B "$kiln_root/tests/onnx/node_suite.py" --build "$onnx_build" "$@"
