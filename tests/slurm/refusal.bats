#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154  # scripts for the job to expand; bats sets stderr
# How a refused step ends: on one node, on all, and on some.

load helpers
load refusal

setup_file() {
    export LAB_NODES=4 LAB_CPUS=16
    cluster_start
}

# programs_by_node PROGRAM...: /dev/app is the first on n1, the second on n2, and so on.
programs_by_node() {
    local node=1 program
    for program; do
        ln -sfn "$PROGRAMS/$program" "$LAB/n$((node++))/root/dev/app"
    done
}

# batch NAME SBATCH-OPTIONS SRUN-ARGUMENTS: a script that times that step, and then runs another.
batch() {
    cat >"$1.sh" <<SCRIPT
#!/bin/bash
now() { echo \$((\${EPOCHREALTIME/./} / 1000)); }
start=\$(now)
srun $3
echo "status \$? after \$((\$(now) - start))"
start=\$(now)
srun --mpi=none true
echo "next \$? after \$((\$(now) - start))"
SCRIPT
    # shellcheck disable=SC2086  # several options
    as_user sbatch --quiet -o "$1.out" $2 "$1.sh"
}

# await_batch NAME: sets status, took and next_took in milliseconds, and stderr to all output.
await_batch() {
    eventually 90 grep -qs '^next' "$1.out"
    stderr=$(cat "$1.out")
    echo "$stderr"
    read -r _ status _ took < <(grep '^status' "$1.out")
    read -r _ next_status _ next_took < <(grep '^next' "$1.out")
    [ "$next_status" = 0 ]
}

# ended_by_one_node NAME NODE
ended_by_one_node() {
    await_batch "$1"
    said 1 refused pmi-mismatch
    says "on $2,"
    failed
    [ "$took" -lt "$ENDS_WITHIN_MS" ]
}

# repeatedly TYPE: 30 times, or 6 with --brief. A few at a time, since starting MPI takes CPU time.
repeatedly() {
    local rounds=10 round job
    [ -z "${BRIEF-}" ] || rounds=2
    for round in $(seq "$rounds"); do
        for job in a b c; do
            batch "$round$job" '-w n1,n2 -n2' "--mpi=$1 /dev/app"
        done
        for job in a b c; do
            ended_by_one_node "$round$job" n2
        done
    done
    cluster_is_clean
}

@test "after a refusal on one node, srun exits 78 and the next step starts at once" {
    batch job '-N1 -n16' "$PROGRAMS/hello-mpich"
    await_batch job
    said 1 refused pmi-mismatch
    [ "$status" = 78 ]
    [ "$next_took" -lt 1500 ]
    cluster_is_clean
}

@test "when every node refuses: one message, status 78, and few requests to slurmctld" {
    local before
    before=$(controller_requests)
    batch job '-N4 -n8' "$PROGRAMS/hello-mpich"
    await_batch job
    said 1 refused pmi-mismatch
    [ "$status" = 78 ]
    never_says $'\nrank 0'
    [ "$next_took" -lt 1500 ]
    [ "$(controller_requests)" -le $((before + 10)) ]
    cluster_is_clean
}

@test "--kill-on-bad-exit does not lose the message" {
    launch srun -K -N2 -n8 "$PROGRAMS/hello-mpich"
    said 1 refused pmi-mismatch
    failed
    launch srun -K -n8 -N1 "$PROGRAMS/hello-mpich"
    said 1 refused pmi-mismatch
    failed
}

@test "without the plugin, ranks wait for a node whose MPI does not fit" {
    programs_by_node hello-mpich hello-openmpi
    LAB_TIMEOUT=3 launch_without_plugin srun --mpi=pmi2 -w n1,n2 -n2 /dev/app
    [ "$status" != 0 ]
    [[ $output != *'rank 0 of 2'* ]]
    scancel --user labuser
    cluster_is_clean
}

@test "only the second node refuses, under pmi2" {
    programs_by_node hello-mpich hello-openmpi
    repeatedly pmi2
}

@test "only the second node refuses, under pmix" {
    slurm_has_mpi pmix || skip 'this Slurm has no pmix plugin'
    programs_by_node hello-openmpi hello-mpich
    repeatedly pmix
}

@test "only the first node refuses" {
    programs_by_node hello-openmpi hello-mpich
    batch job '-w n1,n2 -n2' '--mpi=pmi2 /dev/app'
    await_batch job
    said 1 refused pmi-mismatch
    says 'as seen on n1'
    failed
    [ "$took" -lt "$ENDS_WITHIN_MS" ]
    cluster_is_clean
}

@test "three later nodes refuse, and each prints once at most" {
    programs_by_node hello-mpich hello-openmpi hello-openmpi hello-openmpi
    batch job '-N4 -n4' '--mpi=pmi2 /dev/app'
    await_batch job
    was_told_at_most 3
    failed
    [ "$took" -lt "$ENDS_WITHIN_MS" ]
    cluster_is_clean
}

@test "a healthy rank that ignores every signal is ended too" {
    programs_by_node deaf hello-openmpi
    batch job '-w n1,n2 -n2' '--mpi=pmi2 /dev/app'
    ended_by_one_node job n2
    cluster_is_clean
}

@test "a heterogeneous job: all components refuse, or only one" {
    programs_by_node hello-mpich hello-openmpi deaf hello-openmpi
    batch all '-w n1 -n1 : -w n2 -n1' "--het-group=0,1 $PROGRAMS/hello-mpich"
    if [ "$(slurm_release)" -ge 2511 ]; then
        await_batch all
        was_warned pmi-mismatch
        says 'would cancel the whole heterogeneous job'
        return
    fi
    batch second '-w n1 -n1 : -w n2 -n1' '--mpi=pmi2 --het-group=0,1 /dev/app'
    batch deaf '-w n3 -n1 : -w n4 -n1' '--mpi=pmi2 --het-group=0,1 /dev/app'
    await_batch all
    said 1 refused pmi-mismatch
    [ "$status" = 78 ]
    ended_by_one_node second n2
    ended_by_one_node deaf n4
    cluster_is_clean
}

@test "a heterogeneous step in an ordinary job: all components refuse, or only one" {
    batch all '-w n1,n2 -n2' "-n1 : -n1 $PROGRAMS/hello-mpich"
    batch one '-w n1,n2 -n2' "--mpi=pmi2 -n1 $PROGRAMS/hello-openmpi : -n1 $PROGRAMS/deaf"
    await_batch all
    said 1 refused pmi-mismatch
    [ "$status" = 78 ]
    await_batch one
    said 1 refused pmi-mismatch
    failed
    [ "$took" -lt "$ENDS_WITHIN_MS" ]
    cluster_is_clean
}

@test "a refusal leaves the job's other steps running" {
    launch salloc -Q -N2 -n8 bash -c 'srun --exact -N2 -n2 sh -c "sleep 3; echo survived" &
        srun --exact -N2 -n2 "$0"; wait' "$PROGRAMS/hello-mpich"
    said 1 refused pmi-mismatch
    [ "$output" = $'survived\nsurvived' ]
}
