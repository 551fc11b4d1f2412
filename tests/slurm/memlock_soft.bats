#!/usr/bin/env bats
# The soft limit that a task really gets, under each of Slurm's propagation settings.

load helpers
load fabric

SOFT_LIMIT=(sh -c 'ulimit -Sl')
LOW=(prlimit "--memlock=$KIB_64:")

# lab SLURMD'S-SOFT-LIMIT [SLURM.CONF LINE...]
lab() {
    LAB_MEMLOCK=$1:"$MIB_8" cluster_start "${@:2}"
    fresh_start
    plugin_on memlock_min=1M skip=registration-headroom
    node_machine mlx5 n1 n2
}

setup() {
    :
}

# is_raised_from_64k WHERE-IT-CAME-FROM
is_raised_from_64k() {
    launch_without_plugin "${LOW[@]}" "${TWO_NODES[@]}" --ntasks-per-node=2 "$STAND_INS/mpich-ucx" "${SOFT_LIMIT[@]}"
    all_printed 64
    launch "${LOW[@]}" "${TWO_NODES[@]}" --ntasks-per-node=2 "$STAND_INS/mpich-ucx" "${SOFT_LIMIT[@]}"
    all_printed 8192
    was_fixed memlock-soft
    says '64 KiB' '8 MiB' mlx5_0 "the limit comes from $1"
}

@test "64 KiB from the submit host is raised to the hard limit (ai4d-iasc/trixie 81)" {
    lab "$MIB_8"
    is_raised_from_64k 'the submit host'
    plugin_on mode=warn memlock_min=1M skip=registration-headroom
    step=("${LOW[@]}" "${TWO_NODES[@]}" "$STAND_INS/mpich-ucx" "${SOFT_LIMIT[@]}")
    launch "${step[@]}"
    all_printed 64
    cures_work 1 'all_printed 8192' "${step[@]}"
}

@test "slurmd's own low soft limit is raised under PropagateResourceLimits=NONE" {
    lab "$KIB_64" PropagateResourceLimits=NONE
    is_raised_from_64k slurmd
}

@test "slurmd's own low soft limit is raised under PropagateResourceLimitsExcept=MEMLOCK" {
    lab "$KIB_64" PropagateResourceLimitsExcept=MEMLOCK
    is_raised_from_64k slurmd
}

@test "a site that propagates no low limit hears nothing" {
    lab "$MIB_8" PropagateResourceLimitsExcept=MEMLOCK
    launch "${LOW[@]}" "${TWO_NODES[@]}" "$STAND_INS/mpich-ucx" "${SOFT_LIMIT[@]}"
    all_printed 8192
    is_silent
}

@test "an explicit --propagate keeps its limit, with one warning" {
    lab "$MIB_8"
    for option in --propagate=MEMLOCK --propagate; do
        launch "${LOW[@]}" "${TWO_NODES[@]}" "$option" "$STAND_INS/mpich-ucx" "${SOFT_LIMIT[@]}"
        all_printed 64
        was_warned memlock-soft
        says 'you asked for this limit with --propagate'
        cures_work 1 'all_printed 8192' "${LOW[@]}" "${TWO_NODES[@]}" "$option" \
            "$STAND_INS/mpich-ucx" "${SOFT_LIMIT[@]}"
    done
}

@test "the other cure for an explicit --propagate works too" {
    lab "$MIB_8"
    launch "${LOW[@]}" "${TWO_NODES[@]}" --propagate "$STAND_INS/mpich-ucx" "${SOFT_LIMIT[@]}"
    says 'or: give --propagate a list without MEMLOCK, such as --propagate=NONE'
    launch "${LOW[@]}" "${TWO_NODES[@]}" --propagate=NONE "$STAND_INS/mpich-ucx" "${SOFT_LIMIT[@]}"
    all_printed 8192
    is_silent
}

@test "a limit that the job's own script lowers is raised again just before the program" {
    lab "$MIB_8"
    local step=(srun -n2 --mpi=pmi2 bash -c) program="$PROGRAMS/watch/app-mpich init sleep 600"
    launch "${step[@]}" "cd /; ulimit -Sl 64; $program; exit"
    was_warned memlock-soft
    says "run \`ulimit -Sl hard\` just before the program starts"
    launch "${step[@]}" "cd /; ulimit -Sl 64; ulimit -Sl hard; $program; exit"
    is_one_world_of 2
    is_silent
}

@test "--propagate of another limit is no reason to keep a low one" {
    lab "$KIB_64"
    launch "${LOW[@]}" "${TWO_NODES[@]}" --propagate=STACK "$STAND_INS/mpich-ucx" "${SOFT_LIMIT[@]}"
    all_printed 8192
    was_fixed memlock-soft
}

@test "a limit is raised in the steps of an allocation too" {
    lab "$MIB_8"
    launch "${LOW[@]}" salloc -Q -N2 "${TWO_NODES[@]}" "$STAND_INS/mpich-ucx" "${SOFT_LIMIT[@]}"
    all_printed 8192
    was_fixed memlock-soft
}

@test "nothing changes on a node with no adapter or a dead port" {
    lab "$MIB_8"
    for machine in no-adapter dead-port; do
        node_machine $machine n1 n2
        launch "${LOW[@]}" "${TWO_NODES[@]}" "$STAND_INS/mpich-ucx" "${SOFT_LIMIT[@]}"
        all_printed 64
        is_silent
    done
}

@test "only the node with an active port is changed" {
    lab "$MIB_8"
    node_machine no-adapter n2
    launch "${LOW[@]}" "${TWO_NODES[@]}" --label "$STAND_INS/mpich-ucx" "${SOFT_LIMIT[@]}"
    [ "$(sort <<<"$output")" = $'0: 8192\n1: 64' ]
}

@test "a serial program or a shell is raised in silence" {
    lab "$MIB_8"
    launch "${LOW[@]}" srun -N2 "${SOFT_LIMIT[@]}"
    all_printed 8192
    is_silent
    launch "${LOW[@]}" srun -N2 prlimit --memlock --output=SOFT --noheadings --raw
    all_printed "$MIB_8"
    is_silent
}

@test "mpirun's daemons are raised in silence, and the ranks inherit it" {
    lab "$MIB_8"
    for mpirun in 'mpirun.openmpi --bind-to none' 'mpirun.mpich -launcher slurm'; do
        # shellcheck disable=SC2086  # the command and its options
        launch_without_plugin "${LOW[@]}" salloc -Q -N2 -n2 $mpirun -n 2 "${SOFT_LIMIT[@]}"
        all_printed 64
        # shellcheck disable=SC2086
        launch "${LOW[@]}" salloc -Q -N2 -n2 $mpirun -n 2 "${SOFT_LIMIT[@]}"
        all_printed 8192
        is_silent
    done
}
