#!/usr/bin/env bats
# Task farms: tasks that are meant to run alone are never joined, and are made to start.
# shellcheck disable=SC2154,SC2016  # bats and use_build set them; a cure has backquotes

load helpers
load pmi

MPICH=$PROGRAMS/hello-mpich
OPEN_MPI=$PROGRAMS/hello-openmpi

setup_file() {
    cluster_start LaunchParameters=use_interactive_step
}

# names_both_ways TYPE: the message's two edits give two separate tasks and one job. The job is only
# a dry run, since Debian's MPICH can hang in MPI_Finalize; matrix.bats runs it.
names_both_ways() {
    asks && follow_cure "$SEPARATE_RUNS" && is_singletons 2 && is_silent || return
    has_type "$1" || return 0
    follow_cure "$ONE_JOB" HPCCHECK=dry-run && succeeded && says "--mpi=$1" && never_says 'hpccheck: warning'
}

# is_warned_farm SIGN SRUN-ARGUMENT...: two separate tasks, without the plugin and with it.
is_warned_farm() {
    launch_without_plugin srun "${@:2}" && is_singletons 2 &&
        launch srun "${@:2}" && is_singletons 2 && was_warned pmi-mismatch && says "$1" &&
        asks
}

@test "ranks with different arguments run as typed, and one warning names both ways" {
    echo "0-1 $MPICH in.%t" >ranks
    is_warned_farm 'get different arguments' -N2 -n2 --multi-prog ranks
    names_both_ways pmi2
    printf '0 %s a\n1 nice %s b\n' "$MPICH" "$MPICH" >ranks
    is_warned_farm 'get different arguments' -N2 -n2 --multi-prog ranks
}

@test "so does a heterogeneous step whose components differ in their arguments" {
    launch srun -n1 "$MPICH" a : -n1 "$MPICH" b
    is_singletons 2
    says 'get different arguments'
    never_says 'hpccheck: refused'
}

@test "SLURM_PROCID on the command line, or in a file that it names, is a sign" {
    is_warned_farm 'the command line names SLURM_PROCID' -N1 -n2 "$MPICH" --case-from=SLURM_PROCID
    echo 'variable case getenv SLURM_LOCALID' >deck
    is_warned_farm 'deck names SLURM_LOCALID' -N1 -n2 "$MPICH" -in deck
    names_both_ways pmi2
    is_warned_farm 'deck names SLURM_LOCALID' -N1 -n2 --input=deck "$MPICH"
}

@test "a FIFO on the command line is not opened, and no file is read for a healthy launch" {
    as_user mkfifo pipe
    as_user sh -c 'echo data >pipe' 3>&- &
    is_refused_for pmi2 srun -N1 -n2 "$MPICH" pipe
    [ "$(timeout 5 cat pipe)" = data ]
    echo SLURM_PROCID >deck
    touch -a -d 2001-01-01 deck
    runs_quietly 2 srun --mpi=pmi2 -N1 -n2 "$NEEDS_PMI2" deck
    [[ $(stat -c %x deck) == 2001-* ]]
}

@test "identical lines, and different programs, are one job" {
    cp "$MPICH" other
    printf '0 %s a\n1 %s a\n' "$MPICH" "$MPICH" >ranks
    is_refused_for pmi2 srun -N1 -n2 --multi-prog ranks
    printf '0 %s a\n1 ./other b\n' "$MPICH" >ranks
    is_refused_for pmi2 srun -N1 -n2 --multi-prog ranks
    launch srun -n1 "$MPICH" a : -n1 ./other b
    says 'hpccheck: refused [pmi-mismatch]'
    failed
    cluster_is_clean
}

@test "an MPI program beside one that never starts MPI is not sent to a type under which it hangs" {
    printf '0 true\n1 %s\n' "$MPICH" >ranks
    launch_without_plugin srun -N2 -n2 --multi-prog ranks
    is_singletons 1
    launch srun -N2 -n2 --multi-prog ranks
    is_singletons 1
    was_warned pmi-mismatch
    says 'true never starts MPI'
    [ "$(cure "$ONE_JOB")" = 'run true in a step of its own, and add --mpi=pmi2 to this srun' ]
    follow_cure "$SEPARATE_RUNS"
    is_singletons 1
    is_silent
}

@test "without a sign it is refused, and both readings are given as equals" {
    launch_without_plugin srun -N1 -n2 "$MPICH"
    is_singletons 2
    is_refused_for pmi2 srun -N1 -n2 "$MPICH"
    names_both_ways pmi2
}

@test "a type that the user chose means one job, sign or not" {
    is_refused_for pmix srun --mpi=pmi2 -N1 -n2 "$OPEN_MPI" SLURM_PROCID
    never_says --mpi=none
}

@test "flatironinstitute/disBatch 31: --mpi=none, by flag or by variable, is silent" {
    launch_without_plugin srun --mpi=none -N1 -n2 "$MPICH"
    is_singletons 2
    launch srun --mpi=none -N1 -n2 "$MPICH"
    is_singletons 2
    is_silent
    launch SLURM_MPI_TYPE=none srun -N1 -n2 "$MPICH"
    is_singletons 2
    is_silent
    launch srun -n1 -c2 env SLURM_MPI_TYPE=none srun --overlap -n2 -c1 "$MPICH"
    is_singletons 2
    is_silent
    [ -z "$(log_records)" ]
}

@test "under --mpi=none each task of Open MPI 4 starts alone, whether or not it starts MPI" {
    need_openmpi_4
    launch_without_plugin srun --mpi=none -N2 -n8 "$OPEN_MPI"
    failed
    launch srun --mpi=none -N2 -n8 "$OPEN_MPI"
    is_singletons 8
    is_silent
    launch_without_plugin srun --mpi=none -N1 -n2 "$PMI/victim-openmpi"
    [ "$output" = $'ran\nran' ]
    launch srun --mpi=none -N1 -n2 "$PMI/victim-openmpi"
    [ "$output" = $'ran\nran' ]
    is_silent
}

@test "a site that only warns says how to start them" {
    need_openmpi_4
    plugin_on mode=warn
    launch srun --mpi=none -N1 -n2 "$OPEN_MPI"
    failed
    was_warned pmi-environment
    follow_cure
    is_singletons 2
    is_silent
}

@test "a site that only warns names all that a farm of Open MPI 4 needs" {
    need_openmpi_4
    plugin_on mode=warn
    launch srun -N1 -n2 "$OPEN_MPI"
    failed
    follow_cure "$SEPARATE_RUNS"
    is_singletons 2
    is_silent
}

@test "MPICH and Open MPI in one step cannot mix, on whichever nodes they are" {
    local nodes type
    need_openmpi_4
    printf '0 %s\n1 %s\n' "$MPICH" "$OPEN_MPI" >ranks
    launch_without_plugin srun -N2 -n2 --multi-prog ranks
    failed
    for nodes in 1 2; do
        for type in pmi2 pmix; do
            launch srun "--mpi=$type" "-N$nodes" -n2 --multi-prog ranks
            failed
            says 'hpccheck: refused [pmi-mismatch]' 'cannot mix' 'with the same MPI'
            never_says 'needs --mpi'
        done
    done
    launch srun -N1 -n2 --multi-prog ranks
    says 'cannot mix'
    follow_cure "$SEPARATE_RUNS"
    is_singletons 2
    is_silent
    cp "$OPEN_MPI" rebuilt
    printf '0 ./rebuilt\n1 %s\n' "$OPEN_MPI" >ranks
    runs_quietly 2 srun --mpi=pmix -N1 -n2 --multi-prog ranks
    cluster_is_clean
}

@test "a runtime that cannot run without a PMI server is told to give each run an srun" {
    is_refused_for pmi2 srun -N1 -n2 "$NEEDS_PMI2"
    [[ $(cure "$SEPARATE_RUNS") == *'`srun -n1 --mpi=pmi2`'* ]]
    runs_quietly 1 srun -n1 --mpi=pmi2 "$NEEDS_PMI2"
}

@test "a farm that would abort is refused, and both ways work" {
    need_openmpi_4
    echo "0-1 $OPEN_MPI in.%t" >ranks
    launch_without_plugin srun -N1 -n2 --multi-prog ranks
    failed
    is_refused_for pmix srun -N1 -n2 --multi-prog ranks
    names_both_ways pmix
}

@test "one task whose library calls MPI_Init is fixed and logged, with no message" {
    need_openmpi_4
    launch_without_plugin srun -n1 "$PMI/indirect-openmpi"
    failed
    runs_quietly 1 srun -n1 "$PMI/indirect-openmpi"
    eventually 5 grep -q pmi-environment "$LAB/syslog"
    log_records | jq -e '.findings == [{id: "pmi-environment", action: "fix", withheld: null}]'
}

@test "SLURM_STEP_ID is taken from a program that names it only with a message" {
    need_openmpi_4
    launch srun --mpi=none -N1 -n2 "$PMI/names-step" init
    succeeded
    was_fixed pmi-environment
    says 'names-step names SLURM_STEP_ID' 'unset SLURM_STEP_ID'
    # shellcheck disable=SC2016  # for the program to expand
    launch srun --mpi=none -N1 -n2 "$OPEN_MPI" 'out.$SLURM_STEP_ID'
    is_singletons 2
    was_fixed pmi-environment
    says 'the command line names SLURM_STEP_ID'
}

@test "and never on doubt" {
    need_openmpi_4
    launch srun -n1 "$PMI/names-step-indirect"
    [ "$output" = 'step 0' ]
    is_silent
    launch srun -n1 --hpccheck=dry-run "$PMI/names-step-indirect"
    was_warned pmi-environment
    printf 'import os, mpi4py\nprint("step", os.environ["SLURM_STEP_ID"])\n' >job.py
    launch srun -n1 python3 job.py
    [ "$output" = 'step 0' ]
    is_silent
    launch srun -n1 --hpccheck=dry-run python3 job.py
    says 'job.py names SLURM_STEP_ID'
    launch srun --mpi=none -n1 python3 -m job
    [ "$output" = 'step 0' ]
}

@test "env -i may be meant to give separate tasks, so it is not refused" {
    launch_without_plugin srun -N1 -n2 env -i "$MPICH"
    is_singletons 2
    launch srun -N1 -n2 env -i "$MPICH"
    is_singletons 2
    was_warned pmi-mismatch
    names_both_ways pmi2
}

@test "in salloc's interactive shell the user has chosen nothing" {
    plugin_off
    in_salloc_shell "srun $MPICH"
    is_singletons 2
    plugin_on
    in_salloc_shell "srun $MPICH"
    was_refused pmi-mismatch
    never_says 'you asked'
    in_salloc_shell "$(edited "srun $MPICH" "$SEPARATE_RUNS")"
    is_singletons 2
    is_silent
}
