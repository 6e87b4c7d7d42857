#!/usr/bin/env bash
# Usage: install.sh FOLDER LIBRARY
# Installs what one peer needs, or fails with the reason as its last line. Prints the prefix that holds it.
set -euo pipefail
# shellcheck source=cmake/setup.sh
source "$(dirname -- "$0")/../../cmake/setup.sh"
folder=$1

# from_conda HEADER PACKAGE...: conda-forge's releases are years newer than Debian's.
from_conda() {
    local prefix=$folder/conda action=create
    if [[ ! -e $prefix/include/$1 ]]; then
        have_command micromamba || return
        if [[ -d $prefix/conda-meta ]]; then action=install; fi
        micromamba "$action" --quiet --yes --prefix "$prefix" --channel conda-forge "${@:2}" >&2 || return
    fi
    echo "$prefix"
}

from_debian() {
    need "$@"
    echo /usr
}

case $2 in
clang) from_debian clang-19 ;;
eigen) from_conda eigen3/Eigen 'eigen>=5' || from_debian libeigen3-dev ;;
xtensor) from_conda xtensor xtensor=0.27.1 xsimd=13.2 || from_debian libxtensor-dev libxsimd-dev ;;
openblas) from_conda cblas.h openblas || from_debian libopenblas-dev ;;
opencv) from_debian libopencv-imgproc-dev ;;
onednn) from_conda dnnl.h 'onednn>=3' || { echo "version 3 comes from conda-forge, through micromamba" >&2 && false; } ;;
halide)
    locate=(-c 'import importlib.util as u; print(u.find_spec("halide").submodule_search_locations[0])')
    "$folder/venv/bin/python" "${locate[@]}" &>/dev/null || need_python "$folder/venv" --only-binary :all: halide
    "$folder/venv/bin/python" "${locate[@]}"
    ;;
fma) grep -qw fma /proc/cpuinfo || { echo "it needs an x86-64 CPU with FMA" >&2 && false; } ;;
esac
