#!/usr/bin/env bats
# Real Open MPI, with TMPDIR on a small tmpfs of each node.
# shellcheck disable=SC2154,SC2016  # bats sets status, output and stderr; the job has its own $

load helpers
load pmi

export LAB_NODES=3
SCRATCH=$LAB/scratch
IN_SCRATCH=TMPDIR=$SCRATCH
HELLO=$PROGRAMS/hello-openmpi

setup_file() {
    install -d -m 1777 "$SCRATCH"
    cluster_start
}

setup() {
    local node
    fresh_start
    for node in $(cluster_nodes); do
        on_node "$node" mount -t tmpfs -o size=32m,mode=1777 scratch "$SCRATCH"
    done
}

use_up_blocks() {
    local node
    for node; do
        on_node "$node" fallocate -l 32MiB "$SCRATCH/leftover"
    done
}

use_up_inodes() {
    on_node "$1" mount -t tmpfs -o nr_inodes=1,mode=1777 scratch "$SCRATCH"
}

is_logged_by() {
    [ "$(log_records | jq -r 'select(.findings[0].id == "tmp-space").node' | sort -u)" = "$1" ]
}

# in_batch LINE: on n1. Sets status, output and stderr.
in_batch() {
    status=0
    rm -f status job.out job.err
    as_user "$IN_SCRATCH" sbatch -Q -w n1 -n2 -o job.out -e job.err \
        --wrap "$1"'; status=$?; echo $status >status; exit $status'
    eventually 40 test -s status
    cluster_is_clean
    status=$(cat status) output=$(cat job.out) stderr=$(cat job.err)
    printf 'in sbatch: %s\nstatus: %s\nstdout: %s\nstderr: %s\n' "$1" "$status" "$output" "$stderr"
}

@test "mpirun in a batch script is explained after it fails on a full TMPDIR (GEOS-ESM/GEOSgcm 814)" {
    use_up_blocks n1
    plugin_off
    in_batch "mpirun.openmpi $HELLO"
    failed

    plugin_on
    in_batch "mpirun.openmpi $HELLO"
    failed
    was_warned tmp-space
    says "$SCRATCH on n1 is full" '(TMPDIR)'
    in_batch "$(cure); mpirun.openmpi $HELLO"
    is_one_world_of 2
    is_silent
    on_node n1 rm "$SCRATCH/leftover"
    in_batch "mpirun.openmpi $HELLO"
    is_one_world_of 2
    is_silent
}

@test "mpirun as a step's command is explained when no inodes are left" {
    use_up_inodes n1
    launch "$IN_SCRATCH" srun -w n1 mpirun.openmpi -n 1 "$HELLO"
    failed
    was_warned tmp-space
    says 'No space left on device' "$SCRATCH on n1 is full" '0 free inodes'
}

@test "a daemon's full TMPDIR is logged, since mpirun throws away what is printed there" {
    use_up_inodes n2
    launch "$IN_SCRATCH" salloc -Q -w n2 mpirun.openmpi "$HELLO"
    failed
    eventually 5 is_logged_by n2
    runs_quietly 3 TMPDIR=/dev/shm salloc -Q -N3 mpirun.openmpi "$HELLO"
}

@test "a full TMPDIR draws nothing from srun's own ranks, MPICH, or an mpirun that is sent elsewhere" {
    need_pmix
    use_up_blocks n1
    runs_quietly 2 "$IN_SCRATCH" srun --mpi=pmix -w n1 -n2 "$HELLO"
    launch "$IN_SCRATCH" srun -w n1 mpirun.mpich -launcher fork -n 1 false
    failed
    is_silent
    launch "$IN_SCRATCH" {OMPI_MCA_orte,PRTE_MCA_prte}_tmpdir_base=/dev/shm srun -w n1 \
        mpirun.openmpi -n 1 false
    failed
    is_silent
}

@test "a daemon whose PMIx keeps nothing in files needs no blocks, and draws nothing" {
    use_up_blocks n2
    launch "$IN_SCRATCH" PMIX_MCA_gds=hash salloc -Q -w n2 -n2 mpirun.openmpi "$HELLO"
    is_one_world_of 2
    is_silent
}

@test "a program without MPI needs no blocks from its daemon, and draws nothing" {
    use_up_blocks n2
    launch "$IN_SCRATCH" salloc -Q -w n2 mpirun.openmpi -n 1 hostname
    succeeded
    [ "$output" = n2 ]
    is_silent
}

@test "an mpirun that fails with room to spare draws nothing" {
    in_batch 'mpirun.openmpi false'
    failed
    is_silent
}
