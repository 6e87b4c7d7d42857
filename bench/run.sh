#!/usr/bin/env bash
# Times kiln beside its peers, after installing and building what is missing. --help lists the options.
set -euo pipefail
# shellcheck source=cmake/setup.sh
source "$(dirname -- "$0")/../cmake/setup.sh"

need python3
export PYTHONPATH=$kiln_root/bench PYTHONDONTWRITEBYTECODE=1
# Before anything slow: this exits on a bad option, and prints only for --help.
usage=$(python3 -m suite.options "$@")
if [[ -n $usage ]]; then echo "$usage" && exit; fi

need g++ ninja-build libboost-dev libbenchmark-dev
KILN_BUILD_DIR=$(realpath -m -- "$(build_folder bench)")
python=$KILN_BUILD_DIR/venv/bin/python
"$python" -c 'import matplotlib' &>/dev/null || need_python "$KILN_BUILD_DIR/venv" matplotlib
export KILN_BUILD_DIR
exec "$python" -m suite "$@"
