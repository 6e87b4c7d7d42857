#!/usr/bin/env bash
# Usage: conan.sh [HANA_DIR]
# Creates kiln's Conan package in an empty cache, with no remote, and builds consumer/ against it. Needs conan.
set -euo pipefail
here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export CONAN_HOME=$work/home
options=(--no-remote -vwarning -s compiler.cppstd=20)

conan profile detect -verror >/dev/null
conan create "$here/../.." "${options[@]}" -o '&:system_boost=True'
conan create "$here/boost_recipe.py" "${options[@]}" -o '&:header_only=True' -c user.boost:hana_dir="${1:-/usr/include}"
conan create "$here/../.." "${options[@]}"

conan install --requires 'kiln/[*]' "${options[@]}" -g CMakeDeps -g CMakeToolchain -of generated
cmake -S "$here/consumer" -B build --toolchain "$work/generated/conan_toolchain.cmake" -DCMAKE_BUILD_TYPE=Release \
    --log-level=WARNING
cmake --build build
# Hana must have come from the package, and the version from the header.
grep -rqa "$CONAN_HOME/.*/boost/hana/" build
conan list "kiln/$(build/consumer)" | grep -x ' *kiln/[0-9.]*'
