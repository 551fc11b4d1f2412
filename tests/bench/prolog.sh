#!/bin/bash
# The usual alternative to the plugin: a task prolog that does its job with ldd and ulimit.
libraries=$(ldd "$BENCH_PROGRAM" 2>/dev/null)
case $libraries in
*libmpi.so.40*) needs=pmix ;;
*libmpi*) needs=pmi2 ;;
*) needs=${SLURM_MPI_TYPE-} ;;
esac
[ "$needs" = "${SLURM_MPI_TYPE-}" ] || echo "print use --mpi=$needs"
if grep -qs ACTIVE /sys/class/infiniband/*/ports/*/state && [ "$(ulimit -Sl)" != "$(ulimit -Hl)" ]; then
    echo "export SLURM_RLIMIT_MEMLOCK=18446744073709551615"
fi
