#!/usr/bin/env bash
# Usage: examples/python/run.sh
# Builds a Python module around a kernel, and calls it. nanobind and NumPy go in a virtual environment under build/.
set -euo pipefail
# shellcheck source=cmake/setup.sh
source "$(dirname -- "$0")/../../cmake/setup.sh"

case ${1:-} in
-h | --help) sed -n '2,3s/^# //p' "$0" && exit ;;
esac

need g++ make cmake libboost-dev python3 python3-dev
build=$(build_folder python)
mkdir -p "$build"
build=$(CDPATH='' cd -- "$build" && pwd) # CMake needs the interpreter's absolute path
need_python "$build/venv" --requirement "$kiln_root/examples/python/requirements.txt"
build_example python "$build" -DCMAKE_BUILD_TYPE=Release -DPython_EXECUTABLE="$build/venv/bin/python"
PYTHONPATH=$build exec "$build/venv/bin/python" "$kiln_root/examples/python/main.py"
