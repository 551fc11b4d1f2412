#!/usr/bin/env bats
# Steps that hang and print nothing of use, and the working ones that look like them.
# shellcheck disable=SC2154,SC2016  # bats sets them; the jobs expand their own variables

load helpers
load pmi
load watcher

DYING=$PROGRAMS/dying-rank-mpich
LOAD=$PROGRAMS/load

setup_file() {
    cluster_start
}

teardown() {
    scancel --quiet --user labuser
    eventually 20 cluster_is_idle
}

# Each node has a /dev/shm of its own.
put_on_n1() {
    on_node n1 install -m 755 "$1" /dev/shm
}

@test "a rank exits while the others wait, on their node or another; -K ends that" {
    hangs task-exit '-N1 -n2' "srun --mpi=pmi2 $DYING exit 1 2>&1 | cat"
    says 'task 1 on n1 exited with 3 before MPI_Finalize' '1 other task on n1' 'add --kill-on-bad-exit'
    hangs task-exit '-N2 -n2' "srun --mpi=pmi2 $DYING exit 1"
    says 'task 1 on n2' 'the tasks on n1 did not end'
    launch srun --mpi=pmi2 --kill-on-bad-exit -N2 -n2 "$DYING" exit 1
    failed
    is_silent
}

@test "so does a rank of Intel MPI, but not one that has come through MPI_Finalize" {
    use_build impi
    hangs task-exit '-N2 -n2' "export ${build_env[*]}" "srun --mpi=pmi2 $PROGRAMS/dying-rank-intel exit 1"
    local library
    for library in libpmi.so libpmi2.so ''; do
        launch "${build_env[@]}" ${library:+"I_MPI_PMI_LIBRARY=$library"} srun --mpi=pmi2 -N2 -n2 \
            "$PROGRAMS/slow-rank-intel"
        [ "$output" = results ]
        is_silent
    done
}

@test "a slow rank 0 that writes the results, ranks that all fail, and farms hear nothing" {
    local nodes
    for nodes in 1 2; do
        launch srun --mpi=pmi2 "-N$nodes" -n2 "$WATCH/slow-rank"
        [ "$output" = results ]
        is_silent
        launch srun --mpi=pmi2 "-N$nodes" -n2 "$DYING" exit
        [ "$status" = 3 ]
        is_silent
    done
    script case '[ $SLURM_PROCID = 0 ] || exit 1' 'sleep 3'
    launch srun --mpi=pmi2 -N2 -n2 ./case
    is_silent
    printf '0 sleep 3\n1 no-such-program\n' >farm
    launch srun -N2 -n2 --multi-prog farm
    is_silent
}

@test "the program is missing only on n2, or a later --multi-prog line has a typo" {
    put_on_n1 "$PROGRAMS/hello-mpich"
    hangs task-exit '-N2 -n2' 'srun --mpi=pmi2 /dev/shm/hello-mpich'
    says 'task 1 on n2 could not start, since that node has no /dev/shm/hello-mpich'
    printf '0 %s\n1 ./typo\n' "$PROGRAMS/hello-mpich" >lines
    hangs task-exit '-N1 -n2' 'srun --mpi=pmi2 --multi-prog lines'
    says 'task 1 on n1' ./typo
}

@test "n2 lacks a library behind a script" {
    put_on_n1 "$LOAD/new/libsolver.so"
    script run "$LOAD/mpi"
    hangs program-load '-N2 -n2' 'export LD_LIBRARY_PATH=/dev/shm' 'srun --mpi=pmi2 ./run'
    says 'task 1 on n2 exited with 127' 'libsolver.so was not found'
}

@test "n2 lacks a library behind mpirun" {
    put_on_n1 "$LOAD/new/libsolver.so"
    hangs program-load '-N2 -n2 --export=ALL,LD_LIBRARY_PATH=/dev/shm' "mpirun.mpich $LOAD/mpi"
    says 'libsolver.so is on n1, but was not found on n2' 'if the launch now hangs'
    [ "$(grep -c 'hpccheck: warning' out)" = 1 ]
}

@test "a quiet launch after one that failed is no hang" {
    in_batch -n1 "mpirun.openmpi -np 2 $APP || mpirun.mpich $APP init sleep 13000"
    succeeded
    is_silent
}

@test "the mpirun of Open MPI 5 starts a program of Open MPI 4" {
    need_openmpi_4
    use_build openmpi-5
    local run="$root/bin/mpirun --bind-to none $WATCH/app-openmpi init sleep 1000"
    hangs launcher-mismatch '-N2 -n2' "$run"
    says 'the mpirun of a later version' 'wait for these'
    in_batch '-N2 -n2' "$(cure | sed 's/^start it with //') --bind-to none $WATCH/app-openmpi"
    is_one_world_of 2
    is_silent
    # Under the daemons alone it works, and so does the reverse.
    runs_quietly 2 salloc -Q -N2 -n2 bash -c "$run"
    in_batch -n2 "mpirun.openmpi --bind-to none $WATCH/conda-${root##*/}"
    is_one_world_of 2
    is_silent
}

@test "the summary has the CPU-hours of a step that hung" {
    hangs task-exit '-N1 -n2 -c2' "srun --mpi=pmi2 -c2 $DYING exit 1"
    outcome_is '.cpus == 4 and .run_seconds >= 2'
    launch hpccheck summary --json "$LAB/syslog"
    jq -e --argjson seconds "$(log_records | jq -s 'map(.run_seconds) | max')" \
        '.by_finding | length == 1 and .[0].cpu_seconds == 4 * $seconds' <<<"$output"
    launch hpccheck summary "$LAB/syslog"
    [[ $output = *'CPU-hours: '* ]]
}
