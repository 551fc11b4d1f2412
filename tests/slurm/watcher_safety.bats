#!/usr/bin/env bats
# The watcher does no harm: it stalls no step, leaves nothing behind, and keeps to its bounds.
# shellcheck disable=SC2154,SC2016  # bats sets them; the scripts expand their own variables

load helpers
load pmi
load watcher
load watcher_soak

setup_file() {
    cluster_start
}

# start_watched COMMAND...: in the background. Sets step and watcher.
start_watched() {
    as_user "$@" >out 2>err </dev/null &
    step=$!
    eventually 10 a_watcher_runs
    watcher=$(watchers)
}

cpu_ms_of() {
    awk '{ print int($1 / 1e6) }' "/proc/$1/schedstat"
}

# kib_of PID FIELD
kib_of() {
    awk -v field="$2:" '$1 == field { print $2 }' "/proc/$1/status"
}

@test "it is no child of the task, is in another process group, and holds none of its descriptors" {
    launch srun -n1 "$WATCH/unruly" reap
    [ "$output" = 'done' ]
    script run 'echo $$ >task; sleep 30'
    start_watched srun -n1 ./run
    eventually 5 test -s task
    sleep 0.3
    [ "$(ps -o ppid= -p "$watcher")" -ne "$(<task)" ]
    [ "$(ps -o pgid= -p "$watcher")" -eq "$watcher" ]
    find "/proc/$watcher/fd" -mindepth 1 -printf '%l\n' >descriptors || true
    grep -q pidfd descriptors
    run ! grep -vE '^(/dev/null|/proc/.*|.*pidfd.*)?$' descriptors
    scancel --user labuser
    wait "$step" || true
    cluster_is_clean
}

@test "a program with no MPI and no way to run another is not watched" {
    as_user srun -n1 sleep 1 &
    eventually 5 pgrep -u labuser -x sleep
    sleep 0.2
    no_watcher_runs
    wait $!
}

@test "it ends with the task, even if a child of the task lives on" {
    script run 'setsid sleep 30 </dev/null >/dev/null 2>&1 &' 'echo $! >child; sleep 0.2'
    launch srun -n1 ./run
    eventually 2 no_watcher_runs
    kill "$(<child)"
    cluster_is_clean
}

@test "a watcher that is stopped or killed does not hold up the step's end" {
    local signal
    script run 'until [ -e go ]; do sleep 0.05; done; rm go'
    for signal in STOP KILL; do
        start_watched srun -n1 ./run
        eventually 5 pgrep -u labuser -x sleep
        kill "-$signal" "$watcher"
        touch go
        eventually 3 is_gone "$step"
        wait "$step"
        [ "$signal" = KILL ] || kill -CONT "$watcher"
        cluster_is_clean
    done
}

@test "100,000 mappings and thousands of children cost it little time and memory" {
    local shape
    for shape in 'mappings 100000' 'children 3000'; do
        # shellcheck disable=SC2086  # two words
        start_watched srun -n1 "$WATCH/unruly" $shape 4000
        sleep 2.5
        echo "$shape: $(cpu_ms_of "$watcher") ms, $(kib_of "$watcher" VmHWM) KiB"
        [ "$(cpu_ms_of "$watcher")" -le 150 ]
        [ "$(kib_of "$watcher" VmHWM)" -le 4096 ]
        wait "$step"
        [[ $(<out) = 'done' && ! -s err ]]
    done
}

@test "a program's 32 MiB of constants do not become its resident memory" {
    start_watched srun -n2 bash -c ". /dev/null; $WATCH/large sleep 3000"
    sleep 2
    grep -E 'VmHWM|VmRSS' "/proc/$watcher/status"
    # A kernel that caches a file in pieces of 2 MiB maps a whole piece at a touch.
    [ "$(kib_of "$watcher" VmHWM)" -le 16384 ]
    [ "$(kib_of "$watcher" VmRSS)" -le 4096 ]
    wait "$step"
}

@test "a task that rewrites the watcher's notes gets no message and no record from them" {
    # It writes where the user's own watcher does, in the layout of lib/wire/observations.h.
    cat >forge.py <<'PYTHON'
import struct, sys
sys.stdin.readline()
with open(open("report").read().strip(), "r+b", buffering=0) as report:
    try:
        report.truncate(0)
    except OSError:
        print("sealed")
    report.write(struct.pack("IBBxxI", 1, 1, 255, 2**32 - 1) + b"escape\x1b[2J\n" * 20000)
PYTHON
    mkfifo start
    as_user srun -n1 python3 forge.py <start >out 2>err &
    step=$!
    exec 5>start
    eventually 10 a_watcher_runs
    eventually 5 pgrep -u labuser -f '^[^ ]*python3 forge'
    # The watcher has closed its descriptor, so the test lends the task one.
    exec 6<>"$(find "/proc/$(pgrep -n -x slurmstepd)/fd" -lname '*hpccheck-observations*')"
    as_user sleep 10 5>&- &
    eventually 5 pgrep -u labuser -x sleep
    echo "/proc/$(pgrep -u labuser -x sleep)/fd/6" >report
    echo >&5
    exec 5>&- 6>&-
    wait "$step"
    kill "$(pgrep -u labuser -x sleep)"
    [ "$(<out)" = sealed ]
    [ ! -s err ]
    [ ! -s "$LAB/syslog" ]
    cluster_is_clean
}

@test "steps that are killed at random moments leave nothing, under proctrack/pgid" {
    watching_adds_no_stall 5 3
    watched_soak 4 "${SOAK_STEPS:-12}" 600
}

@test "nor under proctrack/linuxproc" {
    restart_with ProctrackType=proctrack/linuxproc
    [[ $(scontrol show config) == *proctrack/linuxproc* ]]
    watching_adds_no_stall 5 3
    watched_soak 4 "${SOAK_STEPS:-12}" 600
}
