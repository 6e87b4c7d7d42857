#!/usr/bin/env bash
# Usage: examples/onnx/run.sh [--time] [MODEL.onnx [INPUT.pb...]]
# Imports a classifier, compiles it, and prints the size of its arena and the class of each input.
# The model is by default MNIST-8, in ../shared/data/mnist-8; the inputs, test_data_set_*/input_0.pb beside it.
# An input_0.pb with an output_0.pb beside it is checked against that. --time also measures the latency.
set -euo pipefail
# shellcheck source=examples/onnx/build.sh
source "$(dirname -- "$0")/build.sh"

flags=()
case ${1:-} in
-h | --help) sed -n '2,5s/^# //p' "$0" && exit ;;
--time) flags=(--time) && shift ;;
-*) echo "kiln: unknown option $1" >&2 && exit 2 ;;
esac

model=${1:-$kiln_root/../shared/data/mnist-8}
if [[ -d $model ]]; then model=$model/model.onnx; fi
if [[ ! -f $model ]]; then
    echo "kiln: there is no $model; name a model, such as MNIST-8 of the ONNX Model Zoo" >&2
    exit 1
fi
shopt -s nullglob
if (($# > 1)); then inputs=("${@:2}"); else inputs=("$(dirname -- "$model")"/test_data_set_*/input_0.pb); fi

build_importer
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
"$onnx_build/kiln-onnx" --batch 1 --namespace classifier "$model" "$scratch/classifier.hpp"
if [[ $(grep -Eo '^using (in|out)put_[0-9]+' "$scratch/classifier.hpp" | xargs) != 'using input_0 using output_0' ]]; then
    echo "kiln: this example needs a model with one input and one output" >&2
    exit 1
fi

arch=-march=native
"$kiln_cxx" $arch -E -x c++ - </dev/null &>/dev/null || arch=
"$kiln_cxx" -std=c++20 -O2 $arch -Wall -Wextra -I "$kiln_root/include" -I "$scratch" \
    "$kiln_root/examples/onnx/mnist/main.cpp" -L "$onnx_build" -Wl,-rpath,"$onnx_build" -lonnx_files -pthread \
    -o "$scratch/classify"
"$scratch/classify" "${flags[@]}" "${inputs[@]}"
