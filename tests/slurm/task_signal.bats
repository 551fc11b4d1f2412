#!/usr/bin/env bats
# Ranks of real MPIs that die of signals.
# shellcheck disable=SC2154,SC2016  # bats sets status, output and stderr; the job has its own $

load helpers
load background
load pmi

export LAB_NODES=3
# An MPI of Slurm's real PMI-2 client, which starts at once, and is one job on every release.
QUICK=$PROGRAMS/dying-rank-quick
DYING=$PROGRAMS/dying-rank-mpich
PMI2=(srun --mpi=pmi2)

setup_file() {
    cluster_start
}

need_other_processor() {
    [[ $(uname -m) = x86_64 && $(grep -cw xop /proc/cpuinfo) = 0 ]] ||
        skip "the test's instruction is illegal only on x86-64 without XOP"
}

# hangs_with_advice [NAME=VALUE...] srun ARGUMENT...: our message comes while the step runs, and the
# command that it names ends the step.
hangs_with_advice() {
    start "$@"
    eventually 30 grep -q 'next time' err || { cat err && return 1; }
    step_still_runs
    stderr=$(cat err)
    as_user bash -c "$(cure)"
    finish
    failed
    was_warned task-signal
}

ranks_have_started() {
    [ "$(grep -c '^rank ' out)" = "$1" ]
}

@test "code for another processor is explained, and the named -march cures it (exadg/exadg 180)" {
    need_other_processor
    need_pmix
    local step=("$RING_FENCE" srun --mpi=pmix -K -N2 -n2)
    launch_without_plugin "${step[@]}" "$PROGRAMS/dying-rank-openmpi" rotate 1
    failed
    says 'Illegal instruction'

    launch "${step[@]}" "$PROGRAMS/dying-rank-openmpi" rotate 1
    failed
    was_warned task-signal
    says 'task 1 on n2 died of SIGILL' 'was built with -march=bdver1' \
        "the processor of n2 is $(sed -n 's/^model name\s*: //p; T; q' /proc/cpuinfo)"

    mpicc.openmpi -O3 "$(cure | grep -oE -- '-march=[a-z0-9-]+')" -o rebuilt \
        "$BATS_TEST_DIRNAME/../programs/dying_rank.c"
    runs_quietly 2 "${step[@]}" ./rebuilt rotate 1
}

@test "SIGILL in every task of three nodes is explained and logged once for each node" {
    launch "${PMI2[@]}" -N3 -n6 "$QUICK" 4
    failed
    was_warned task-signal 3
    never_says -march
    [ "$(log_records | jq -r 'select(.findings[0].id == "task-signal").node' | sort | xargs)" = 'n1 n2 n3' ]
}

@test "Intel MPI's ranks wait for a killed one, and are told while they do (CWorthy-ocean/C-Star 644)" {
    use_build impi
    local step=("${build_env[@]}" "${PMI2[@]}" -N2 -n2 "$PROGRAMS/dying-rank-intel" 9 1)
    plugin_off
    start "${step[@]}"
    eventually 30 grep -q 'task 1: Killed' err
    sleep 2
    step_still_runs
    as_user scancel --signal=KILL --me
    finish
    is_silent

    plugin_on
    hangs_with_advice "${step[@]}"
    says 'task 1 on n2 died of SIGKILL' 'the tasks on n1 did not end'

    take_launch "$stderr" "${step[@]}"
    follow_cure 'or, to have Slurm end such a step next time'
    failed
    is_silent
    cluster_is_clean
}

@test "a rank that dies behind a shell, beside a waiting one, is explained with no word of the stack" {
    hangs_with_advice "${PMI2[@]}" -N3 --ntasks-per-node=2 --hpccheck=program="$QUICK" sh -c \
        'if [ "$SLURM_PROCID" = 3 ]; then "$0" null; else exec "$0" wait; fi' "$QUICK"
    says "exited with 139, a shell's status for SIGSEGV" '1 other task on n'
    never_says stack
}

@test "a stack that overflows is named, and the advice cures it" {
    [ "$(ulimit -Hs)" = unlimited ] || skip "the hard stack limit is finite here"
    launch_without_plugin "${PMI2[@]}" -N1 -n2 "$DYING" 0
    is_one_world_of 2 || skip "this MPICH does not use pmi2"
    hangs_with_advice prlimit --stack=$((8 << 20)): "${PMI2[@]}" -N1 -n2 "$DYING" stack 1
    says 'task 1 on n1 died of SIGSEGV' 'the limit is 8 MiB' 'ulimit -s unlimited' --propagate=STACK
    runs_quietly 2 sh -c 'ulimit -s unlimited; exec "$@"' sh "${PMI2[@]}" --propagate=STACK -N1 -n2 \
        "$DYING" stack 1
}

@test "a crash that ends the step, an error exit and a serial program's signals draw nothing" {
    launch "${PMI2[@]}" -N2 -n2 "$QUICK" null
    failed
    is_silent
    launch "${PMI2[@]}" -N2 -n4 "$QUICK" exit
    failed
    is_silent
    launch srun -N2 false
    failed
    is_silent
    launch srun -N2 sh -c 'kill -ILL $$'
    failed
    is_silent
    launch srun -n1 sh -c 'kill -SEGV $$'
    failed
    is_silent
    launch srun -N1 -n2 sh -c '[ "$SLURM_PROCID" = 0 ] || kill -SEGV $$; sleep 3'
    failed
    is_silent
    [ -z "$(log_records)" ]
}

@test "MPI_Abort, after which Slurm kills the other ranks, draws nothing" {
    need_pmix
    launch srun --mpi=pmix -N2 -n2 "$PROGRAMS/dying-rank-openmpi" abort 1
    failed
    is_silent
}

@test "scancel of a step or a job draws nothing" {
    local signal
    for signal in --signal=KILL --quiet; do
        start "${PMI2[@]}" -N3 -n3 "$QUICK" wait
        eventually 30 ranks_have_started 3
        as_user scancel "$signal" --me
        finish
        failed
        is_silent
    done
}

@test "the SIGTERM of a time limit, which one rank outlives, draws nothing" {
    LAB_KILL_WAIT=3 restart_with
    start "${PMI2[@]}" -N1 -n2 --hpccheck=program="$QUICK" sh -c \
        '[ "$SLURM_PROCID" = 0 ] || trap "" TERM; exec "$0" wait' "$QUICK"
    eventually 30 ranks_have_started 2
    # Slurm enforces limits only twice a minute, and with the same signals as this.
    as_user scancel --me
    finish
    failed
    is_silent
}

@test "a compiled program's own status of 132, 137 or 139 is no signal" {
    local code
    for code in 132 137 139; do
        launch "${PMI2[@]}" -N2 -n2 "$PROGRAMS/watch/app-mpich" init exit "$code"
        [ "$status" = "$code" ]
        is_silent
    done
}
