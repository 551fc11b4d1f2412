#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154  # scripts for the job to expand; bats sets stderr
# A refusal does not depend on when the nodes start. The jobs of each test run side by side.

load helpers
load refusal

INSPECTOR=$HPCCHECK_PREFIX/libexec/hpccheck/hpccheck-inspector

setup_file() {
    export LAB_NODES=4 LAB_CPUS=32 LAB_KILL_WAIT=5
    cluster_start "$LAB_PROLOG"
    TYPES=$(pmi_types)
    export TYPES
}

teardown() {
    [ -z "${slow_node-}" ] || on_node "$slow_node" umount --lazy "$INSPECTOR"
    eventually 15 steps_are_over
}

# on_node NODE COMMAND...: with that node's mounts.
on_node() {
    nsenter --target "$(<"$LAB/$1/slurmd.pid")" --mount "${@:2}"
}

# slow_inspector_on NODE: there, each inspection of this test takes 2.5 s.
slow_inspector_on() {
    slow_node=$1
    cp "$INSPECTOR" inspector
    printf '#!/bin/bash\n/bin/sleep 2.5\nexec %s\n' "$PWD/inspector" >slow-inspector
    chmod 755 slow-inspector
    on_node "$1" mount --bind "$PWD/slow-inspector" "$INSPECTOR"
    plugin_on timeout=20s
}

# was_ended NAME NODE [EXTRA-SECONDS]: that node alone told the user and logged it, and the step
# ended in time.
was_ended() {
    await_job "$1"
    said 1 refused pmi-mismatch
    says "on $2"
    refusal_is_recorded_by "$2"
    failed
    [ "$took" -lt $((ENDS_WITHIN_MS + ${3:-0} * 1000)) ]
}

# Sets BARE to a prefix for srun, as on a submit host without the plugin.
bare_submit_host() {
    sed 's|^PlugStackConfig=.*|PlugStackConfig=/dev/null|' "$SLURM_CONF" >slurm.conf
    [ ! -f "$LAB/slurm.key" ] || ln -s "$LAB/slurm.key" .
    BARE=SLURM_CONF=$PWD/slurm.conf
}

@test "a healthy node starts late, and its ranks are not left waiting in MPI_Init" {
    local type
    for type in $TYPES; do
        new_job "$type-first" "$(misfit "$type")" "$(fitting "$type")@1.5"
        new_job "$type-second" "$(fitting "$type")@3" "$(misfit "$type")"
        new_job "$type-very-late" deaf "$(misfit "$type")" deaf@12 deaf
        new_job "$type-itself" "$(fitting "$type")" "$(misfit "$type")@4.5"
        start_job "$type-first" '-w n1,n2' "srun --mpi=$type ./app"
        start_job "$type-second" '-w n1,n2' "srun --mpi=$type ./app"
        start_job "$type-very-late" -N4 "srun --mpi=$type ./app"
        start_job "$type-itself" '-w n1,n2' "srun --mpi=$type ./app"
    done
    for type in $TYPES; do
        was_ended "$type-first" n1
        was_ended "$type-second" n2
        was_ended "$type-very-late" n2
        was_ended "$type-itself" n2
    done
}

# heterogeneous_steps_end TYPE [OPTION-FOR-THE-STEP-WITHIN-ONE-JOB]
heterogeneous_steps_end() {
    if refuses_in_heterogeneous_jobs; then
        new_job jobs deaf@2 deaf "$(misfit "$1")"
        start_job jobs '-w n1,n2 : -w n3' "srun --mpi=$1 --het-group=0,1 ./app"
    fi
    # Not under pmi2. There, srun's threads for the components of one job race for a socket, which
    # now and then fails the launch, with or without hpccheck.
    new_job parts hello-mpich deaf deaf@2
    start_job parts '-w n[1-3]' "srun ${2-} -N1 -n1 ./app : -N2 -n2 ./app"
    ! refuses_in_heterogeneous_jobs || was_ended jobs n3
    # srun waits for a component that it had not launched when the step was killed.
    was_ended parts n1 "$LAB_KILL_WAIT"
}

@test "a heterogeneous step ends whichever component is late, under pmi2" {
    heterogeneous_steps_end pmi2
}

@test "a heterogeneous step ends whichever component is late, under pmix" {
    slurm_has_mpi pmix || skip 'this Slurm has no pmix plugin'
    srun_survives_heterogeneous_pmix || skip 'this srun can hang after any such step'
    heterogeneous_steps_end pmix --mpi=pmix
}

@test "under -K1 a rank exits before a later node can refuse, and the user is still told" {
    local type misfit when
    printf '#!/bin/sh\nsleep 1\nexit 1\n' >fails-soon
    chmod 755 fails-soon
    slow_inspector_on n3
    for type in $TYPES; do
        misfit=$(misfit "$type")
        # SIGTERM comes before the node has started, while it waits to speak, and while it inspects.
        new_job "$type-prolog" /bin/false "$misfit@2"
        new_job "$type-waiting" "$PWD/fails-soon" "$misfit"
        new_job "$type-inspecting" "$PWD/fails-soon" deaf "$misfit"
        start_job "$type-prolog" '-w n1,n2' "srun -K1 --mpi=$type ./app"
        start_job "$type-waiting" '-w n1,n2' "srun -K1 --mpi=$type ./app"
        start_job "$type-inspecting" '-w n1,n3' "srun -K1 --mpi=$type ./app"
    done
    for type in $TYPES; do
        for when in prolog:n2 waiting:n2 inspecting:n3; do
            await_job "$type-${when%:*}"
            says 'n1: task 0: Exited with exit code 1'
            said 1 refused pmi-mismatch
            refusal_is_recorded_by "${when#*:}"
            failed
        done
    done
}

@test "a healthy task that gets SIGTERM during the inspection still dies of it" {
    printf '#!/bin/sh\nsleep 1\nexit 1\n' >fails-soon
    chmod 755 fails-soon
    slow_inspector_on n3
    new_job job "$PWD/fails-soon" deaf deaf
    run_job job '-w n1,n3' 'srun -K1 ./app'
    read_job job
    [ "$status" = 143 ]
    [ ! -e job/signals ]
    is_silent
}

@test "a node that is killed before it may print leaves that to its slurmstepd" {
    waits_to_speak() { grep -qs sigtimedwait "/proc/$(pgrep -u labuser -nx slurmstepd)/wchan"; }
    new_job job deaf hello-openmpi
    start_job job '-w n1,n2' 'srun --mpi=pmi2 ./app'
    eventually 10 waits_to_speak
    pkill -KILL -u labuser -x slurmstepd
    eventually 10 grep -q hpccheck: job/output
    scancel "$(<job/job).0"
    was_ended job n2
    says '  do this: ' '  to launch as typed: '
}

@test "healthy ranks get no signal but SIGURG and SIGKILL, and those that srun sends under -K" {
    local type
    for type in $TYPES; do
        new_job "$type" deaf "$(misfit "$type")" deaf
        new_job "$type-K" "$(misfit "$type")" deaf deaf
        start_job "$type" '-w n[1-3]' "srun --mpi=$type ./app"
        start_job "$type-K" '-w n[1-3]' "srun -K1 --mpi=$type ./app"
    done
    for type in $TYPES; do
        was_ended "$type" n2
        [ "$(sort -u "$type/signals")" = "$(kill -l URG)" ]
        # srun's SIGCONT and SIGTERM can come first, and then SIGKILL waits for KillWait.
        was_ended "$type-K" n1 "$LAB_KILL_WAIT"
        # Only that SIGTERM excuses the wait.
        grep -qx "$(kill -l TERM)" "$type-K/signals" || [ "$took" -lt "$ENDS_WITHIN_MS" ]
        sed -E "/^($(kill -l CONT)|$(kill -l TERM)|$(kill -l URG))$/d" "$type-K/signals" >other-signals
        diff /dev/null other-signals
    done
}

@test "all nodes refuse, seconds apart: the step fails, and the user is told" {
    local type misfit order
    for type in $TYPES; do
        misfit=$(misfit "$type")
        new_job "$type-up" "$misfit" "$misfit@1" "$misfit@3" "$misfit@6"
        new_job "$type-down" "$misfit@6" "$misfit@3" "$misfit@1" "$misfit"
        start_job "$type-up" -N4 "srun --mpi=$type ./app"
        start_job "$type-down" -N4 "srun --mpi=$type ./app"
    done
    for type in $TYPES; do
        for order in up down; do
            await_job "$type-$order"
            was_told_at_most 4
            failed
            eventually 5 refusal_is_recorded
        done
    done
}

@test "the nodes need no plugin in srun to end the step" {
    bare_submit_host
    new_job all hello-openmpi hello-openmpi hello-openmpi
    new_job late hello-openmpi deaf@3
    new_job some deaf hello-openmpi
    start_job all '-w n[1-3]' "$BARE srun --mpi=pmi2 ./app"
    await_job all
    said 1 refused pmi-mismatch
    [ "$status" = 78 ]
    start_job late '-w n1,n2' "$BARE srun --mpi=pmi2 ./app"
    start_job some '-w n1,n2' "$BARE srun --mpi=pmi2 ./app"
    was_ended late n1
    was_ended some n2
    [ "$(<some/signals)" = "$(kill -l URG)" ]
}

@test "under --pty, a later node's refusal reaches the terminal" {
    new_job job deaf hello-openmpi
    cd job
    launch script -qec 'srun --pty --mpi=pmi2 -w n1,n2 ./app' /dev/null
    stderr=$output said 1 refused pmi-mismatch
    stderr=$output says 'on n2'
    failed
}

@test "a task on a node without the plugin inherits no large variable" {
    local size
    cp "$LAB/plugstack.conf" plugstack.conf
    bare_submit_host
    sed -i "s|/dev/null|$PWD/plugstack.conf|" slurm.conf
    plugin_off
    launch "$BARE" "LD_LIBRARY_PATH=$(seq -s: -f /nowhere/%g 1000)" srun -N1 \
        sh -c 'env | grep HPCCHECK' "$(seq -s, 5000)"
    size=${#output}
    [[ $size -gt 0 && $size -lt 300 ]]
}

@test "none of this leaves a process behind" {
    cluster_is_clean_after_late_nodes
}
