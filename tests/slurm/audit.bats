#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154  # jq's variables; bats sets stderr
# A mixed workload in audit mode, and the summary from which an admin decides whether to enforce.
# The MPIs are real, except the one on the constructed adapters.

load helpers
load pmi
load watcher

PATH=$HPCCHECK_PREFIX/bin:$PATH
RESULTS=$LAB/home/audit

# step NAME SRUN-ARGUMENT...: leaves all that the user gets from it in $out/NAME.*.
step() {
    local status=0
    # Or srun may say that it has to wait for the job before.
    eventually 15 cluster_is_idle
    as_user srun -o "$out/$1.%t.out" -e "$out/$1.%t.err" "${@:2}" >"$out/$1.srun" 2>&1 </dev/null ||
        status=$?
    # srun reports its nodes' failures in any order.
    sort -o "$out/$1.srun" "$out/$1.srun"
    echo "$status" >"$out/$1.status"
}

workload() {
    local out=$PWD/$1
    install -d -o labuser "$out"

    step healthy -N3 -n6 --mpi=pmi2 ./solver init
    step serial -N3 hostname
    step serial-failing -N2 false
    step script-serial -N2 ./prepare.sh
    step script-healthy -N2 --mpi=pmi2 ./run.sh

    # MPICH without a PMI: the ranks run alone. That is silently wrong, or a farm with no sign.
    step singletons -N3 -n6 ./solver
    step farm -w 'n[2-3]' ./sweep
    step script-singletons -N2 ./run.sh
    step failing -N2 ./solver init sleep 500 exit 3
    step aborting -w 'n[2-3]' --mpi=pmi2 ./openmpi-solver
    # Open MPI's message names the process.
    sed -i -E 's/^(\[n[0-9]):[0-9]+\]/\1]/' "$out"/aborting.*.err

    # Wrongly flagged: these arguments never start MPI, and the other never uses the adapter.
    step no-init -N2 ./convert sleep 100
    node_machine mlx5 n2 n3
    step no-rdma -N3 --mpi=pmi2 "$PROGRAMS/fabric/mpich-ucx"
    node_machine no-adapter n2 n3
}

setup_file() {
    # The workload has the failures of Debian 12's builds. A skip here would count as a failure.
    has_openmpi_4 || return 0
    export LAB_NODES=3
    LAB_MEMLOCK=65536:65536 cluster_start MpiDefault=none
    install -d -o labuser "$RESULTS"
    cd "$RESULTS" || return
    cp "$APP" solver
    cp "$APP" sweep
    cp "$APP" convert
    cp "$WATCH/app-openmpi" openmpi-solver
    script run.sh ./solver 'echo done'
    script prepare.sh 'echo prepared'

    workload without
    plugin_on mode=audit log_steps=all skip=registration-headroom
    workload with
    eventually 15 no_step_runs
    cp "$LAB/syslog" log
    hpccheck summary --json log >summary.json
}

setup() {
    need_openmpi_4
    cd "$RESULTS" || return
    cat log
}

# is FILTER JSON
is() {
    diff <(jq -S "$1" summary.json) <(jq -nS "$2")
}

@test "the users get byte for byte what they get without the plugin" {
    diff -r without with
    [ "$(cat with/singletons.*.out | grep -c '^rank 0 of 1$')" = 6 ]
    [ "$(cat with/healthy.*.out | grep -c ' of 6$')" = 6 ]
    [ "$(cat with/failing.status with/no-init.status with/no-rdma.status | xargs)" = '3 0 0' ]
    [ "$(cat with/aborting.status)" != 0 ]
}

@test "the steps and the coverage are exact" {
    is '[.steps, .steps_with_findings, .errors, .unreadable]' '[12, 7, 0, 0]'
    is .records "$(grep -c '{"hpccheck":1,' log)"
    is .coverage '{before_launch: 7, while_running: 2, no_mpi: 2, unknown: 1, not_recorded: 0,
        unknown_reasons: [{key: "script", count: 1}], all_steps: true}'
    is .by_user '[{key: "labuser", count: 7}]'
    is '.by_node | map({(.key): .count}) | add' '{n1: 4, n2: 6, n3: 4}'
    is '.by_program | map({(.key | sub(".*/"; "")): .count}) | add' \
        '{solver: 3, sweep: 1, "openmpi-solver": 1, convert: 1, "mpich-ucx": 1}'
}

@test "each finding's actions and outcomes are exact" {
    is '.by_finding | map(del(.cpu_seconds))' '{warn: 0, fix: 0, refuse: 0} as $none | [
        {key: "pmi-mismatch", count: 6, taken: $none, withheld: {warn: 1, fix: 0, refuse: 5},
         outcomes: {failed: 2, singletons: 3, succeeded: 0, unknown: 1}, to_review: 3},
        {key: "memlock-hard", count: 1, taken: $none, withheld: {warn: 0, fix: 0, refuse: 1},
         outcomes: {failed: 0, singletons: 0, succeeded: 1, unknown: 0}, to_review: 1}]'
    is '.by_finding[0].cpu_seconds' "$(jq -Rs 'split("\n") | map(sub("^[^{]*"; "") | fromjson?) | group_by(.job) |
        map(select(any(.findings[].id == "pmi-mismatch")) | map((.cpus // 0) * (.run_seconds // 0)) | max) | add' log)"
    is .would_be_refused '{steps: 6, exited_zero: 4, end_unknown: 0}'
}

@test "the steps that would have been refused but exited 0 come first, by program" {
    is '.to_review | map([(.key | sub(".*/"; "")), .count, .findings[],
            (.outcomes | to_entries[] | select(.value > 0) | .key)]) | sort' '[
        ["convert", 1, "pmi-mismatch", "unknown"], ["mpich-ucx", 1, "memlock-hard", "succeeded"],
        ["solver", 1, "pmi-mismatch", "singletons"], ["sweep", 1, "pmi-mismatch", "singletons"]]'
    launch hpccheck summary log
    [ "${lines[2]}" = 'Would have been refused: 6 steps, of which 4 exited 0' ]
    [[ $output == *'users:   labuser'*Coverage*'By finding'* && $output != *exempt_* ]]
}

@test "the nodes' own files give the same figures in any order, and so do the metrics" {
    local node
    for node in n1 n2 n3; do
        grep "\"node\":\"$node\"" log | tac >"$node.records"
    done
    hpccheck summary --json n3.records n1.records n2.records | diff summary.json -
    hpccheck summary --prometheus log >out.prom
    promtool check metrics <out.prom
    grep -x 'hpccheck_to_review_steps 4' out.prom
    grep -x 'hpccheck_finding_outcome_steps{finding="pmi-mismatch",outcome="singletons"} 3' out.prom
}

@test "with the line that the summary gives, enforce spares the farm and refuses the rest" {
    jq -r '.to_review[] | select(.key | endswith("/sweep")) | .exemption' summary.json >"$LAB/site.conf"
    plugin_on mode=enforce "config=$LAB/site.conf"
    launch srun -N2 ./sweep init
    is_singletons 2
    is_silent
    launch srun -N2 ./solver init
    was_refused pmi-mismatch
}
