#!/usr/bin/env bash
# Usage: tests/run.sh [--build-only] [-DOPTION=VALUE...]
# Builds and runs the tests, after installing what is missing. docs/development.md lists the options.
set -euo pipefail
# shellcheck source=cmake/setup.sh
source "$(dirname -- "$0")/../cmake/setup.sh"

run=true
case ${1:-} in
-h | --help) sed -n '2,3s/^# //p' "$0" && exit ;;
--build-only) run=false && shift ;;
esac

need g++ make cmake git python3 libboost-dev catch2 valgrind pkg-config libmagick++-6.q16-dev libsndfile1-dev libpng-dev
build=$(build_folder tests)
configure "$build" -DKILN_BUILD_TESTS=ON "$@"
cmake --build "$build"
if $run; then ctest --test-dir "$build" --output-on-failure --no-tests=error; fi
