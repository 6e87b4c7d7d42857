#!/usr/bin/env bash
# Usage: consume.sh WAY HANA_DIR
# Builds and runs consumer/ against a copy of kiln, in one of the ways that a user may get it.
set -euo pipefail
way=$1
hana=$2
root=$(CDPATH='' cd -- "$(dirname -- "$0")/../.." && pwd)
consumer=$root/tests/package/consumer
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# The space in the name catches a path that is not quoted.
copy="$work/kiln copy"
mkdir "$copy"
cp -R "$root"/{CMakeLists.txt,LICENSE,cmake,include} "$copy"

configure() {
    cmake --no-warn-unused-cli -DKILN_HANA_DIR="$hana" \
        -DCMAKE_DISABLE_FIND_PACKAGE_Catch2=ON -DCMAKE_DISABLE_FIND_PACKAGE_benchmark=ON "$@"
}
with_cmake() {
    configure -S "$consumer" -B . "$@"
    cmake --build .
}
with_compiler() { "${CXX:-c++}" -std=c++20 -Wall -Wextra -Werror -pthread "$@" "$consumer/main.cpp" -o consumer; }
install_and_move() {
    configure -S "$copy" -B kiln-build
    cmake --install kiln-build --prefix "$work/installed" >/dev/null
    mv installed "moved prefix"
    rm -r "$copy" kiln-build
}
alone() { mkdir -p alone/kiln && cp "$1" alone/kiln; }

case $way in
add_subdirectory)
    with_cmake -DKILN_FOLDER="$copy"
    ;;
fetch_content)
    unset "${!GIT_@}" # inside a git hook, these would point at the real repository
    git -C "$copy" init -q
    git -C "$copy" add .
    git -C "$copy" -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit -qm copy
    with_cmake -DKILN_URL="file://$copy" -DKILN_TAG="$(git -C "$copy" rev-parse HEAD)"
    ;;
find_package)
    install_and_move
    with_cmake -DCMAKE_PREFIX_PATH="$work/moved prefix"
    ;;
pkg_config)
    install_and_move
    export PKG_CONFIG_PATH="$work/moved prefix/share/pkgconfig"
    eval "flags=($(pkg-config --cflags --libs kiln))" # the output is quoted for a shell
    with_compiler "${flags[@]:?}" -idirafter "$hana"
    [[ $(./consumer) == "$(pkg-config --modversion kiln)" ]]
    ;;
include_path)
    with_compiler -I "$copy/include" -idirafter "$hana"
    ;;
single_header)
    alone "$root/single_include/kiln/kiln.hpp"
    with_compiler -I alone -idirafter "$hana"
    "${CXX:-c++}" -std=c++20 -fsyntax-only -I "$root/single_include" -idirafter "$hana" -x c++ - \
        <<<'#include <kiln/interop/npy.hpp>'
    ;;
standalone_header)
    configure -S "$copy" -B kiln-build
    cmake --build kiln-build --target kiln_standalone_header
    alone kiln-build/standalone/kiln/kiln.hpp
    # Boost may share a folder with the C library, so it cannot be taken off the path. Instead, none of it may be read.
    with_compiler -I alone -MD -MF headers-read
    if grep /boost/ headers-read; then exit 1; fi
    ;;
*)
    echo "consume.sh: unknown way $way" >&2
    exit 2
    ;;
esac
./consumer
