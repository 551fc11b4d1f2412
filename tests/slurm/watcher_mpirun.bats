#!/usr/bin/env bats
# Ranks that mpirun starts, from a batch script or through its daemons' steps.
# shellcheck disable=SC2154,SC2016  # bats sets them; the jobs expand their own variables

load helpers
load pmi
load watcher

# The lab's nodes claim more CPUs than the machine has.
OPEN_MPIRUN='mpirun.openmpi --oversubscribe --bind-to none'

setup_file() {
    cluster_start
}

named_mpirun() {
    cure | sed -n 's/^start it with //p'
}

@test "Open MPI's mpirun starts an MPICH program: the mpirun that it names makes one job" {
    local nodes fitting by_srun
    for nodes in 1 2; do
        in_batch "-N$nodes -n2" "$OPEN_MPIRUN $APP"
        is_singletons 2
        was_warned launcher-mismatch
        says "uses MPICH, but Open MPI's mpirun started it" 'each of the 2 tasks ran alone'
    done
    fitting=$(named_mpirun) by_srun=$(cure or)
    [ "$fitting" = /usr/bin/mpirun.mpich ]
    in_batch '-N2 -n2' "$fitting $APP init"
    is_one_world_of 2
    is_silent
    in_batch '-N2 -n2' "${by_srun#start it with } $APP init"
    is_one_world_of 2
    is_silent
    log_records | jq -es 'length == 2 and all(.step == 4294967291 and .outcome == "singletons")'
}

@test "Open MPI's mpirun is silent with its own programs, and with their own failures" {
    in_batch '-N2 -n2' "$OPEN_MPIRUN $WATCH/app-openmpi init sleep 200"
    is_one_world_of 2
    is_silent
    in_batch '-N1 -n2' "$OPEN_MPIRUN $WATCH/app-openmpi init sleep 200 exit 3"
    [ "$status" = 3 ]
    is_silent
}

@test "another MPI's program is left alone as one rank, if it never starts MPI, and without mpirun" {
    in_batch '-N1 -n2' "$OPEN_MPIRUN -n 2 $APP sleep 200" "$APP init sleep 200" \
        "$OPEN_MPIRUN -n 1 $APP init sleep 200"
    is_singletons 2
    is_silent
}

@test "from salloc, where every rank is below a daemon whose own output is thrown away" {
    # shellcheck disable=SC2086  # a command line
    launch salloc -Q -N2 -n2 $OPEN_MPIRUN "$APP"
    is_singletons 2
    was_warned launcher-mismatch
}

@test "Hydra starts an Open MPI program, on one node and on two" {
    local nodes
    for nodes in 1 2; do
        in_batch "-N$nodes -n2" "mpirun.mpich $WATCH/app-openmpi init sleep 2500"
        [[ $output != *'of 2'* ]]
        was_warned launcher-mismatch
        # Only the watcher knows the file, and it may miss so quick an abort.
        [[ $(named_mpirun) = 'the mpirun of Open MPI' || $(named_mpirun) -ef /usr/bin/mpirun.openmpi ]]
    done
}

@test "one Hydra with another MPICH or with Intel MPI works, and is silent" {
    local build
    for build in mpich-4.3 impi_rt-2021.17; do
        use_build "$build"
        in_batch '-N2 -n2' "env ${build_env[*]} mpirun.mpich $WATCH/conda-${root##*/} init sleep 300"
        is_one_world_of 2
        is_silent
    done
}

@test "Open MPI's mpirun with Intel MPI, and with an MPICH that aborts" {
    use_build impi_rt-2021.17
    in_batch '-N1 -n2' "env ${build_env[*]} $OPEN_MPIRUN $WATCH/conda-${root##*/}"
    is_singletons 2
    was_warned launcher-mismatch
    use_build mpich-5
    in_batch '-N1 -n2' "$OPEN_MPIRUN $WATCH/conda-${root##*/}"
    failed
    was_warned launcher-mismatch
    recognised 'uses unsupported PMI version PMIx'
    # Only the watcher knows the file, and it may miss so quick an abort.
    [[ $(named_mpirun) = 'the mpirun of MPICH' || $(named_mpirun) = "$root/bin/mpirun" ]]
}

@test "Open MPI 5's mpirun: a warning for MPICH, and none for its own program" {
    use_build openmpi-5
    in_batch '-N1 -n2' "$root/bin/mpirun --oversubscribe --bind-to none $APP"
    was_warned launcher-mismatch
    in_batch '-N1 -n2' \
        "$root/bin/mpirun --oversubscribe --bind-to none $WATCH/conda-${root##*/} init sleep 300"
    is_one_world_of 2
    is_silent
}

@test "PATH leads mpirun to the daemon of another Open MPI" {
    need_openmpi_4
    use_build openmpi-3
    local run="$OPEN_MPIRUN $WATCH/app-openmpi init"
    in_batch '-N2 -n2' "PATH=$root/bin:\$PATH" "$run"
    failed
    was_warned launcher-mismatch
    # Only the watcher knows the file, and it is sure to see only a daemon that is slow to start.
    # On this kernel it is sure of mpirun's status only if mpirun is the task itself.
    printf '%s\n' '#!/bin/sh' 'sleep 2' >slow && chmod +x slow
    in_batch '-N2 -n2' "PATH=$root/bin:\$PATH" 'export SLURM_TASK_PROLOG=$PWD/slow' "exec $run"
    failed
    was_warned launcher-mismatch
    says "$root/bin/orted"
    in_batch '-N2 -n2' "PATH=$root/bin:\$PATH" "$(cure)" "$run"
    is_one_world_of 2
    is_silent
}

@test "the node's checks apply to mpirun's ranks" {
    node_machine mlx5 n1 n2
    in_batch '-N1 -n2' 'ulimit -Sl 64' "mpirun.mpich -launcher fork $APP init sleep 300"
    was_warned memlock-soft
    says 'MPI has started' 'comes from a ulimit in the job' 'ulimit -Sl hard'
    in_batch '-N1 -n2' 'ulimit -Sl hard' "mpirun.mpich -launcher fork $APP init sleep 300"
    is_one_world_of 2
    is_silent
}

@test "a batch script is never refused, changed or ended, whatever the job's options" {
    in_batch '-n1 --export=ALL,HPCCHECK=dry-run' 'ls -m /proc/$$/fd' 'exit 5'
    [[ $status = 5 && $output = '0, 1, 2, 255' ]]
    is_silent
    cluster_is_clean
}
