#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154  # scripts for the job to expand; bats sets stderr
# Launches that must not notice us.

load helpers

setup_file() {
    cluster_start
}

# What differs between any two steps.
steady() {
    grep -vE '^(SLURM_(JOB_?ID|STEP_?ID|TASK_PID|.*PORT.*|JOB_(START|END)_TIME|.*SLUID.*)|PMI_(JOBID|FD))=' |
        sort
}

# unnoticed [NAME=VALUE...] COMMAND...: prints nothing, and gives what it gives without the plugin.
unnoticed() {
    local without
    launch_without_plugin "$@"
    succeeded
    without=$(steady <<<"$output")
    launch "$@"
    succeeded
    is_silent
    diff <(echo "$without") <(steady <<<"$output")
    [ -n "$without" ] && [ -z "$(log_records)" ]
}

@test "a serial program and a shell get the same environment" {
    unnoticed srun -N2 -n4 env
    unnoticed srun --mpi=pmi2 -w n1 bash -c env
    unnoticed srun -w n1 --export=NONE /usr/bin/env
    unnoticed salloc -Q -N2 srun -n1 env : -n1 env
}

@test "a task inherits no signal state, limit, descriptor or child of ours" {
    node_machine mlx5 n1 n2
    unnoticed srun -w n1 -n2 grep -E '^(Sig[BIC]|ShdPnd|SigPnd|Umask)' /proc/self/status
    unnoticed srun -w n1 -n2 cat /proc/self/limits
    unnoticed srun -w n1 -n2 ls /proc/self/fd
    unnoticed srun -w n1 -n2 python3 -c 'import os
try: os.waitpid(-1, os.WNOHANG | 0x40000000)
except ChildProcessError: print("no child")'
}

@test "a batch script is left alone, though its allocation has many tasks" {
    node_machine mlx5 n1 n2
    as_user prlimit --memlock=65536: sbatch --quiet -N2 -n8 -o out \
        --wrap "env | grep -c HPCCHECK; ulimit -l; $PROGRAMS/hello-mpich; echo ended"
    eventually 30 grep -qs ended out
    [ "$(grep -v UCX out)" = $'0\n64\nrank 0 of 1\nended' ]
}

@test "our variables reach no task, in any mode or nested step" {
    for mode in off enforce; do
        plugin_on "mode=$mode"
        launch SLURM_HPCCHECK_STALE=1 srun -w n1 bash -c 'env; srun --overlap env'
        succeeded
        [[ $output != *SLURM_HPCCHECK* ]]
    done
}

@test "a command line too long to pass on still runs, and is still checked" {
    local long
    long=$(head -c 100000 /dev/zero | tr '\0' x)
    launch srun -w n1 sh -c 'echo ${#0}' "$long"
    [ "$output" = 100000 ]
    is_silent
    launch srun -w n1 -n2 "$PROGRAMS/hello-mpich" "$long"
    was_refused pmi-mismatch
    says 'add --mpi=pmi2 to this srun'
}

@test "standard input reaches the task whole" {
    [ "$(seq 1000 | as_user srun -w n1 wc -l)" = 1000 ]
}

@test "a refusal reaches the user under --pty" {
    run as_user script -qec "srun --pty -w n1 -n4 $PROGRAMS/hello-mpich" /dev/null </dev/null
    [[ $output == *'hpccheck: refused [pmi-mismatch]'* ]]
}
