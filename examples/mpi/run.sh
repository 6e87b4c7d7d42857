#!/usr/bin/env bash
# Usage: examples/mpi/run.sh [RANKS...]
# Builds the heat solver, after installing Open MPI if it is missing. Runs it on this machine, on 1, 2 and 3 ranks.
set -euo pipefail
# shellcheck source=cmake/setup.sh
source "$(dirname -- "$0")/../../cmake/setup.sh"

case ${1:-} in
-h | --help) sed -n '2,3s/^# //p' "$0" && exit ;;
esac
(($#)) || set -- 1 2 3
for ranks; do
    [[ $ranks =~ ^[1-9][0-9]*$ ]] || { echo "kiln: $ranks is not a number of ranks" >&2 && exit 2; }
done

need g++ make cmake libboost-dev openmpi-bin libopenmpi-dev
build=$(build_folder mpi)
build_example mpi "$build" -DCMAKE_BUILD_TYPE=Release

# Shared memory and loopback only. Ranks may outnumber cores, and a container may forbid reading another process.
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=127.0.0.0/8
export OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_btl_vader_single_copy_mechanism=none
for ranks; do
    mpirun --allow-run-as-root --host "localhost:$ranks" --oversubscribe --bind-to none -n "$ranks" \
        "$build/heat" </dev/null
done
