#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats sets status, output and stderr
# What we write to or read from may never answer, and the step must not wait for it.

load helpers
load dead_fs
load refusal

export LAB_NODES=1 LAB_CPUS=32 LAB_TIMEOUT=15

setup_file() {
    cluster_start
}

teardown() {
    end_dead_file_system
    eventually 10 has_stuck_children 0
    cluster_is_clean
}

has_stuck_children() {
    [ "$(pgrep -cx hpccheck-file)" = "$1" ]
}

has_records() {
    [ "$(log_records | jq -s "map(select($2)) | length")" = "$1" ]
}

# in_parallel COUNT STATUS SRUN-ARGUMENT...: that many steps at once all end with that status.
in_parallel() {
    local count=$1 expected=$2 pids=() pid status
    shift 2
    while [ "${#pids[@]}" -lt "$count" ]; do
        as_user srun "$@" >/dev/null 2>&1 &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do
        status=0
        wait "$pid" || status=$?
        [ "$status" = "$expected" ] || fail "status $expected, not $status" || return
    done
}

# The step is refused as usual, and its record goes to syslog.
log_is_dead() {
    local type records=6
    plugin_on "log=$DEAD/hpccheck.log"
    in_parallel "$records" 78 -n2 "$PROGRAMS/fault-victim"
    for type in $(pmi_types); do
        launch srun -n2 "--mpi=$type" "$PROGRAMS/$(misfit "$type")"
        was_refused pmi-mismatch
        records=$((records + 1))
    done
    eventually 5 has_records "$records" '.findings[0].action == "refuse"'
    cluster_is_clean
}

# The step runs as it does when the file is missing.
config_is_dead() {
    local type missing
    plugin_on "config=$PWD/missing.conf"
    launch srun -n2 "$PROGRAMS/fault-victim"
    missing="$status $output $(grep -c hpccheck: <<<"$stderr" || true)"
    plugin_on "config=$DEAD/hpccheck.conf"
    in_parallel 6 0 -n2 "$PROGRAMS/fault-victim"
    launch srun -n2 "$PROGRAMS/fault-victim"
    [ "$status $output $(grep -c hpccheck: <<<"$stderr" || true)" = "$missing" ]
    for type in $(pmi_types); do
        launch srun -n2 "--mpi=$type" "$PROGRAMS/$(fitting "$type")"
        is_one_world_of 2
    done
    log_records | grep -q 'hpccheck.conf: cannot read the config file: Its file system does not answer'
    cluster_is_clean
}

@test "log=FILE on a file system that never answers" {
    start_dead_file_system killable
    log_is_dead
    has_stuck_children 0
}

@test "log=FILE on one that holds its clients past SIGKILL: one child stays, whatever the steps" {
    start_dead_file_system unkillable
    log_is_dead
    has_stuck_children 1

    end_dead_file_system
    eventually 10 has_stuck_children 0
    launch srun -n2 "$PROGRAMS/fault-victim"
    jq -es 'length == 1' "$DEAD/hpccheck.log"
}

@test "config=FILE on a file system that never answers" {
    start_dead_file_system killable
    config_is_dead
    has_stuck_children 0
}

@test "config=FILE on one that holds its clients past SIGKILL: one child stays, and another file works" {
    start_dead_file_system unkillable
    config_is_dead
    has_stuck_children 1

    echo mode=warn >"$LAB/hpccheck.conf"
    plugin_on "config=$LAB/hpccheck.conf"
    launch srun -n2 "$PROGRAMS/fault-victim"
    was_warned pmi-mismatch
}

@test "steps that start together all read the config file, and all reach the log file" {
    echo "log=$PWD/hpccheck.log" >"$LAB/hpccheck.conf"
    plugin_on "config=$LAB/hpccheck.conf" timeout=20s
    in_parallel 12 78 -n2 "$PROGRAMS/fault-victim"
    jq -es 'length == 12 and all(.error == null)' hpccheck.log
    has_records 0 true
}

@test "a standard error that takes nothing more costs a message, and not the step" {
    local holder
    mkfifo -m 666 errors.0
    exec {holder}<>errors.0
    dd if=/dev/zero of=errors.0 oflag=nonblock bs=1 2>/dev/null || true
    launch srun -n2 --hpccheck=warn --error=errors.%t "$PROGRAMS/fault-victim"
    exec {holder}<&-
    succeeded
    [ "$output" = $'ran\nran' ]
    eventually 5 has_records 1 '.findings[0].action == "warn"'
}

@test "a syslog daemon that has stopped reading holds up no step" {
    local syslog
    syslog=$(head -n 1 "$LAB/daemons")
    kill -STOP "$syslog"
    # Fill its queue.
    yes | head -n 2000 | timeout 1 socat -u -b 2 - "UNIX-SENDTO:$LAB/syslog.socket" || true
    launch srun -n2 "$PROGRAMS/fault-victim"
    kill -CONT "$syslog"
    was_refused pmi-mismatch
}
