#!/usr/bin/env bats
# Programs that the loader cannot start. tests/unit/load_failure.c has each way to fail.
# shellcheck disable=SC2154,SC2119,SC2016  # bats sets stderr; plugin_on needs no setting; scripts have $

load helpers

LOAD=$PROGRAMS/load

setup_file() {
    cluster_start
}

# fails_without_plugin TEXT LAUNCH...: through a shell, since bats complains of status 127.
fails_without_plugin() {
    launch_without_plugin sh -c 'env "$@" || exit 1' sh "${@:2}"
    failed && says "$1"
}

@test "a library that is on no path is refused once, and the cure finds its copy" {
    local command=(srun --mpi=pmi2 -N2 -n2 "$LOAD/mpi")
    fails_without_plugin 'libsolver.so: cannot open shared object file' "${command[@]}"
    launch "LIBRARY_PATH=$LOAD/new" "${command[@]}"
    was_refused program-load
    says "on n1, libsolver.so, which $LOAD/mpi needs, was not found" "$LOAD/new/libsolver.so"
    launch sh -c "$(cure); ${command[*]}"
    is_one_world_of 2
    is_silent
    launch srun --hpccheck=dry-run --mpi=pmi2 -N2 -n2 "$LOAD/mpi"
    [ "$status" = 78 ]
    says 'refused [program-load]'
}

@test "where no copy is known, or the command sets the path, the cures work too" {
    launch srun "$LOAD/serial"
    was_refused program-load
    says 'or: add a directory that has it on every node to LD_LIBRARY_PATH'
    launch "LD_LIBRARY_PATH=$LOAD/new" srun "$LOAD/serial"
    [ "$output" = 42 ]
    launch srun env "LD_LIBRARY_PATH=$LOAD/old:$LOAD/new" "$LOAD/serial"
    says 'do this: where the command sets the library path, use LD_LIBRARY_PATH='
    launch srun env "$(cure | sed 's/.*, use //')" "$LOAD/serial"
    [ "$output" = 42 ]
    is_silent
}

@test "one node lacks the library: an MPI job is ended, and separate tasks go on" {
    launch srun -w n1 cp "$LOAD/new/libsolver.so" /dev/shm/
    launch LD_LIBRARY_PATH=/dev/shm srun --mpi=pmi2 -N2 -n2 "$LOAD/mpi"
    failed
    said 1 refused program-load
    says 'on n2, libsolver.so'
    launch LD_LIBRARY_PATH=/dev/shm sh -c "srun -N2 -n2 $LOAD/serial || exit 1"
    [ "$output" = 42 ]
    was_warned program-load
    says 'on n2, libsolver.so'
    launch srun -w n1 rm /dev/shm/libsolver.so
}

@test "an older library hides the one that has the version" {
    local path=LD_LIBRARY_PATH=$LOAD/old:$LOAD/new
    fails_without_plugin "version \`SOLVER_2' not found" "$path" srun -n2 "$LOAD/serial"
    launch "$path" srun -n2 "$LOAD/serial"
    was_refused program-load
    says "$LOAD/old/libsolver.so lacks version SOLVER_2"
    launch "$path" sh -c "$(cure); srun $LOAD/serial"
    [ "$output" = 42 ]
    is_silent
}

@test "a typed --export drops the library path" {
    launch "LD_LIBRARY_PATH=$LOAD/new" srun --export=NONE "$LOAD/serial"
    was_refused program-load
    says "srun's LD_LIBRARY_PATH leads to $LOAD/new/libsolver.so"
    follow_cure
    [ "$output" = 42 ]
    is_silent
}

@test "a task prolog may supply the library, so the message waits for the failure" {
    printf '#!/bin/sh\necho export LD_LIBRARY_PATH=$GIVEN\n' >prolog
    chmod 755 prolog
    launch "GIVEN=$LOAD/new" srun -n2 "--task-prolog=$PWD/prolog" "$LOAD/serial"
    [ "$output" = $'42\n42' ]
    is_silent
    launch "GIVEN=$LOAD/new" srun "--task-prolog=$PWD/prolog" "$LOAD/serial" fail
    [ "$status" = 1 ]
    is_silent
    launch GIVEN=/none sh -c "srun -n2 --task-prolog=$PWD/prolog $LOAD/serial || exit 1"
    was_warned program-load
    says 'libsolver.so, which'
}

@test "behind a script, the message waits for the failure" {
    printf '#!/bin/sh\nexec "$@"\n' >script
    chmod 755 script
    launch sh -c "srun -n2 ./script $LOAD/serial || exit 1"
    was_warned program-load
    launch "LD_LIBRARY_PATH=$LOAD/new" srun ./script "$LOAD/serial"
    [ "$output" = 42 ]
    is_silent
}
