#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154  # scripts for the job to expand; bats sets stderr
# What hpccheck needs of slurmctld and of the network: little for a refusal, and otherwise nothing.

load helpers
load refusal

setup_file() {
    export LAB_CPUS=2
    cluster_start "$LAB_PROLOG" SrunPortRange=61000-61019 MessageTimeout=2
}

teardown() {
    signal_controller CONT
}

# start_while_controller_is_stopped PROGRAM...: a job whose step has just been launched.
start_while_controller_is_stopped() {
    new_job job "$@"
    start_job job '-w n1,n2' 'srun --mpi=pmi2 ./app'
    eventually 20 test -e job/started.n1 -a -e job/started.n2
    eventually 20 pgrep -u labuser -x app
    signal_controller STOP
}

@test "srun holds as many ports as it does without the plugin" {
    local without ports='ss -Hltnp | grep -c \"srun\"'
    launch_without_plugin srun -N2 bash -c "$ports"
    succeeded
    without=$output
    launch srun -N2 bash -c "$ports"
    succeeded
    [ "$output" = "$without" ]
}

@test "steps that wait for CPUs get by with a narrow SrunPortRange" {
    local steps='for _ in $(seq 14); do srun -Q --exact -n1 sh -c "sleep .3; echo ran" & sleep .05; done; wait'
    launch_without_plugin salloc -Q -N1 -n2 bash -c "$steps"
    [ "$(grep -cx ran <<<"$output")" = 14 ]
    launch salloc -Q -N1 -n2 bash -c "$steps"
    [ "$(grep -cx ran <<<"$output")" = 14 ]
}

@test "a refused step ends once a stopped slurmctld is back" {
    start_while_controller_is_stopped deaf hello-openmpi
    eventually 20 grep -q 'hpccheck: refused' job/output
    # Long enough for several requests to time out.
    sleep 8
    [ ! -e job/status ]
    signal_controller CONT
    await_job job
    said 1 refused pmi-mismatch
    [ "$status" = 137 ]
    refusal_is_recorded_by n2
    cluster_is_clean
}

# bats test_tags=slow
@test "if slurmctld stays away for 150 s, the refusing tasks exit with 78" {
    [ -n "${FULL-}" ] || skip 'it takes minutes; --full adds it'
    export LAB_TIMEOUT=240
    start_while_controller_is_stopped deaf hello-openmpi
    sleep 140
    run ! grep 'exit code' job/output
    eventually 60 grep -q 'n2: task 1: Exited with exit code 78' job/output
    signal_controller CONT
    scancel "$(<job/job).0"
    await_job job
    failed
}
