#!/usr/bin/env bash
# Usage: examples/audio/run.sh [SOUND [OUT.png]]
# Builds and runs the audio example, after installing what is missing. Without a sound it makes a sweep.
# The spectrogram goes to OUT.png (by default spectrogram.png).
set -euo pipefail
# shellcheck source=cmake/setup.sh
source "$(dirname -- "$0")/../../cmake/setup.sh"

case ${1:-} in
-h | --help) sed -n '2,4s/^# //p' "$0" && exit ;;
esac

need g++ make cmake libboost-dev pkg-config libsndfile1-dev libpng-dev
run_example audio "$@"
