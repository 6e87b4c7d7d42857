#!/usr/bin/env bash
# Usage: examples/onnx/import.sh [OPTION...] MODEL.onnx OUT.hpp
# Builds kiln-onnx, after installing what is missing, and runs it with these arguments.
set -euo pipefail
# shellcheck source=examples/onnx/build.sh
source "$(dirname -- "$0")/build.sh"

build_importer
exec "$onnx_build/kiln-onnx" "$@"
