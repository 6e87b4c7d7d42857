# shellcheck shell=bash
# Shared by tests/run.sh, examples/run.sh and .ci/run: installs what is missing, and configures a build.

kiln_root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)
kiln_cxx=${CXX:-c++}
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-2}
export CTEST_PARALLEL_LEVEL=${CTEST_PARALLEL_LEVEL:-2}
# Where CMake is told to look, besides the compiler's own folders.
kiln_prefixes=${CMAKE_PREFIX_PATH:-}:${CONDA_PREFIX:-}:${HOMEBREW_PREFIX:-}

have_command() { command -v "$1" >/dev/null; }

# have_header HEADER...: whether any of them is there.
have_header() {
    local header prefix prefixes
    IFS=: read -ra prefixes <<<"$kiln_prefixes"
    for header; do
        for prefix in "${prefixes[@]}"; do
            [[ -n $prefix && -f $prefix/include/$header ]] && return
        done
        printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$header" | "$kiln_cxx" -E -x c++ - &>/dev/null && return
    done
    return 1
}

# have PACKAGE: whether what this Debian package provides is there, from whatever source.
have() {
    case $1 in
    g++) have_command "$kiln_cxx" ;;
    make) have_command make || have_command ninja ;;
    libboost-dev) have_header boost/hana.hpp ;;
    libstb-dev) have_header stb/stb_image.h stb_image.h ;;
    libbenchmark-dev) have_header benchmark/benchmark.h ;;
    catch2) have_header catch2/catch_test_macros.hpp catch2/catch.hpp ;;
    libclang-rt-* | python3-venv) dpkg -s "$1" &>/dev/null ;;
    *) have_command "$1" ;;
    esac
}

# need PACKAGE...: installs the missing ones with apt, or names them and exits.
need() {
    local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    if [[ -n ${CXX:-} ]] && ! have_command "$CXX"; then
        echo "kiln: CXX names $CXX, which is not a command" >&2
        exit 1
    fi
    for package; do have "$package" || missing+=("$package"); done
    ((${#missing[@]})) || return 0

    if have_command apt-get && { ((EUID == 0)) || have_command sudo; }; then
        ((EUID == 0)) || apt=(sudo "${apt[@]}")
        echo "kiln: installing ${missing[*]}" >&2
        # One unreachable source fails the update, though the others may hold all that is needed.
        "${apt[@]}" update >&2 || true
        "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2 && return
    fi
    echo "kiln: install these and run again (the names are Debian's): ${missing[*]}" >&2
    exit 1
}

# build_folder NAME: one for each compiler, because CMake keeps the first that it is given.
build_folder() { echo "${KILN_BUILD_DIR:-$kiln_root/build/$1-${kiln_cxx##*/}}"; }

# configure FOLDER [CMAKE_ARGUMENT...]: kiln's options from an earlier run do not carry over.
configure() {
    local folder=$1 cache=$1/CMakeCache.txt
    shift
    # A cache holds absolute paths, so it is useless once the checkout has been moved or copied.
    if [[ -f $cache ]] && ! grep -qxF "CMAKE_HOME_DIRECTORY:INTERNAL=$kiln_root" "$cache"; then
        rm -rf -- "$cache" "$folder/CMakeFiles"
    fi
    if [[ ! -f $cache ]] && have_command ninja; then set -- -G Ninja "$@"; fi
    CMAKE_PREFIX_PATH=$kiln_prefixes cmake -S "$kiln_root" -B "$folder" -U 'KILN_*' --log-level=WARNING "$@"
}
