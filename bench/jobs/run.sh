#!/usr/bin/env bash
# Times whole jobs beside their peers, after installing and building what is missing.
set -euo pipefail
# shellcheck source=cmake/setup.sh
source "$(dirname -- "$0")/../../cmake/setup.sh"
here=$kiln_root/bench/jobs

folder=jobs arch=-march=native
if [[ ${1:-} == --avx2 ]]; then
    shift
    # The flags hold kiln, the plain loops and Eigen to AVX2. OpenCV chooses at run time, and Debian's FFTW ends at AVX.
    folder=jobs-avx2 arch=-march=x86-64-v3
    export KILN_MAX_ISA=avx2 OPENCV_CPU_DISABLE=AVX512-SKX
fi

mapfile -t all < <(basename -s .cpp -- "$here"/*.cpp)
(($#)) || set -- "${all[@]}"
for job; do
    if [[ ! -f $here/$job.cpp ]]; then
        echo "usage: bench/jobs/run.sh [--avx2] [JOB...], where the jobs are: ${all[*]}" >&2
        exit 2
    fi
done

need g++ cmake ninja-build pkg-config python3 libboost-dev libbenchmark-dev libeigen3-dev libfftw3-dev \
    libopencv-imgproc-dev libopencv-video-dev libceres-dev
build=$(build_folder "$folder")
configure "$build" -DKILN_BUILD_BENCHMARKS=ON -DKILN_ARCH_FLAGS="$arch" >&2
cmake --build "$build" --target "${@/#/job_}" >&2

mkdir -p "$build/results"
status=0 outputs=()
for job; do
    outputs+=("$build/results/$job.txt")
    if ! "$build/bench/jobs/job_$job" | tee "$build/results/$job.txt" >&2; then
        echo "kiln: $job failed" >&2
        status=1
    fi
done
python3 "$here/table.py" "${outputs[@]}"
exit $status
