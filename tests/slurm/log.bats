#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats sets stderr
# The log, and reading it back.

load helpers

setup_file() {
    export LAB_MEMLOCK_n2=65536:65536
    cluster_start
}

has_records() {
    [ "$(launch_records | wc -l)" = "$1" ]
}

# logged COUNT JQ-FILTER: that many records of launches, for which the filter over all of them is true.
logged() {
    eventually 5 has_records "$1" || true
    launch_records
    has_records "$1" && launch_records | jq -es "$2"
}

@test "a step with a finding has one record, whatever its nodes and tasks; a healthy one none" {
    launch srun -N2 -n4 --mpi=pmi2 "$PROGRAMS/hello-mpich"
    launch SECRET=hunter2 srun -N2 -n4 -A physics "$PROGRAMS/hello-mpich"
    logged 1 '.[0] | .hpccheck == 1 and .job > 0 and .step == 0 and .user == "labuser" and
        .account == "physics" and .partition == "main" and .node == "n1" and .tasks == 4 and
        (.program | endswith("/hello-mpich")) and (.runtime | startswith("MPICH")) and
        .mode == "enforce" and .overrides == null and .elapsed_us > 0 and
        .findings == [{id: "pmi-mismatch", action: "refuse", withheld: null}]'
    [[ $(launch_records) != *hunter2* ]]
}

@test "a later node logs its own state, and each warning" {
    compgen -G '/usr/lib/*/ucx/libuct_ib.so*' >/dev/null || skip 'this UCX has no verbs transport'
    node_machine mlx5 n1 n2
    plugin_on mode=warn memlock_min=1M action.registration-headroom=off
    launch UCX_TLS=all srun -N2 --hpccheck=dry-run "$PROGRAMS/hello-mpich"
    logged 2 'sort_by(.node) | map([.scope, .node, (.findings | map(.id))]) ==
        [["step", "n1", ["pmi-mismatch"]], ["node", "n2", ["pmi-mismatch", "memlock-hard"]]]'
}

@test "what a mode or a job withholds is logged, with the job's options" {
    launch srun -N1 -n2 --hpccheck=warn "$PROGRAMS/hello-mpich"
    launch srun -N1 -n2 --hpccheck=skip=pmi-mismatch "$PROGRAMS/hello-mpich"
    launch srun -N1 -n2 --hpccheck=off "$PROGRAMS/hello-mpich"
    logged 2 'map([.overrides, .findings[0].action, .findings[0].withheld]) ==
        [["warn", "warn", "refuse"], ["skip=pmi-mismatch", "none", "refuse"]]'
}

@test "audit mode changes no byte of the output, and summary reads its log back" {
    node_machine mlx5 n1
    local step=(prlimit --memlock=65536: srun -w n1 -n2 "$PROGRAMS/hello-mpich")
    plugin_off
    as_user UCX_TLS=self,sm "${step[@]}" >without.out 2>without.err
    plugin_on mode=audit misspelt=1
    as_user UCX_TLS=self,sm "${step[@]}" >with.out 2>with.err
    cmp without.out with.out
    cmp without.err with.err

    plugin_on mode=audit
    launch srun -w n1 -n2 "$PROGRAMS/hello-mpich"
    logged 2 '.[0].error | contains("misspelt")'
    launch hpccheck summary "$LAB/syslog"
    [[ $output == *'4 records, 1 with an error'*'pmi-mismatch (2 would be refused)'*labuser*n1* ]]
}

@test "any bytes in a name stay valid JSON, and plain text in the message" {
    local name=$'a"b\\c\n\033[31m\xff\xfe \xc3\xa9 %s%n'
    cp "$PROGRAMS/hello-mpich" "$name"
    launch srun -N1 -n2 "./$name"
    was_refused pmi-mismatch
    [[ $stderr != *$'\033'* ]]
    logged 1 '.[0].program | endswith("a\"b\\c\\n\\x1b[31m\\xff\\xfe é %s%n")'
    launch_records | python3 -c 'import json, sys; json.loads(sys.stdin.buffer.read().decode("utf-8"))'
}

@test "log=off logs nothing, and log=FILE goes there instead" {
    plugin_on log=off
    launch srun -N1 -n2 "$PROGRAMS/hello-mpich"
    plugin_on "log=$LAB/hpccheck.log"
    launch srun -N2 -n2 "$PROGRAMS/hello-mpich"
    has_records 0
    jq -es 'length == 1 and .[0].nodes == 2' "$LAB/hpccheck.log"
    [ "$(stat -c %U:%a "$LAB/hpccheck.log")" = root:640 ]
}
