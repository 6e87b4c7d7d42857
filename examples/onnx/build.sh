# shellcheck shell=bash
# Shared by the scripts that need the importer. Sourcing it installs and builds nothing.
# shellcheck source=cmake/setup.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../../cmake/setup.sh"

onnx_build=$(build_folder onnx)
[[ $onnx_build == /* ]] || onnx_build=$PWD/$onnx_build

# Leaves kiln-onnx and libonnx_files in $onnx_build.
build_importer() {
    need g++ make cmake libboost-dev libonnx-dev libprotobuf-dev
    build_example onnx "$onnx_build"
}
