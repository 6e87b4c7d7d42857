#!/usr/bin/env bash
# Usage: tests/fuzz/matrix.sh FIRST COUNT [CONFIGURATION...]
#        tests/fuzz/matrix.sh list
# Compiles and runs the random programs of COUNT seeds in the named configurations, or in all of them.
# KILN_NEWEST_GXX names the newest g++; without it, micromamba installs conda-forge's.
set -euo pipefail
# shellcheck source=cmake/setup.sh
source "$(dirname -- "$0")/../../cmake/setup.sh"

# A name, whose first word chooses the compiler, and flags.
configurations='gcc-O0 -O0
gcc-no-inline -O2 -fno-inline
gcc-native -O3 -march=native
gcc-small -Os -march=x86-64-v3
gcc-fast-lto -O2 -ffast-math -flto
gcc-shrunk -O1 -march=native -DKILN_SHRINKS_THRESHOLDS
newest-O2 -O2
newest-small -Os -fno-inline
newest-native-lto -O3 -march=native -flto
clang-O0 -O0
clang-no-inline -O2 -fno-inline
clang-fast -O3 -ffast-math -march=native
clang-shrunk -O0 -march=x86-64-v3 -DKILN_SHRINKS_THRESHOLDS
clang-small-lto -Os -flto -fuse-ld=lld'

flags_of() { awk -v name="$1" '$1 == name { $1 = ""; print }' <<<"$configurations"; }

# Sets `compiler` to a command, and installs what that needs.
choose_compiler() {
    case $1 in
    gcc-*) need g++-12 && compiler=(g++-12) ;;
    clang-*-lto) need clang-19 lld-19 && compiler=(clang++-19) ;;
    clang-*) need clang-19 && compiler=(clang++-19) ;;
    newest-*)
        local prefix=${KILN_BUILD_DIR:-$kiln_root/build}/newest-gxx
        [[ -n ${KILN_NEWEST_GXX:-} || -x $prefix/bin/g++ ]] ||
            micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge gxx libboost-headers
        # The fuzzer, which loads the kernels, may have an older libstdc++.
        compiler=("${KILN_NEWEST_GXX:-$prefix/bin/g++}" -static-libstdc++ '-Wl,--exclude-libs,ALL')
        ;;
    esac
}

case ${1:-} in
list) echo "$configurations" && exit ;;
-h | --help) sed -n '2,5s/^# //p' "$0" && exit ;;
esac
if [[ ! "${1:-} ${2:-}" =~ ^[0-9]+\ [0-9]+$ ]]; then
    sed -n '2,5s/^# //p' "$0" >&2
    exit 2
fi

names=("${@:3}")
((${#names[@]})) || mapfile -t names < <(cut -d' ' -f1 <<<"$configurations")
for name in "${names[@]}"; do
    [[ -n $(flags_of "$name") ]] || { echo "kiln: there is no configuration $name; try \`$0 list\`" >&2 && exit 2; }
done

failed=()
for name in "${names[@]}"; do
    choose_compiler "$name"
    read -ra flags <<<"$(flags_of "$name")"
    echo "==== $name: ${compiler[0]} ${flags[*]}"
    "$kiln_root/tests/fuzz/run.sh" kernels "$1" "$2" "${compiler[@]}" "${flags[@]}" -Wfatal-errors ||
        failed+=("$name")
done
echo "==== ${#failed[@]} of ${#names[@]} configurations failed${failed[*]:+: ${failed[*]}}"
((${#failed[@]} == 0))
