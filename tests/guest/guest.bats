#!/usr/bin/env bats
# Real verbs, limits, cgroups and CPU binding. tests/guest/run starts this inside the guest.
# shellcheck disable=SC2154  # bats sets status, output and stderr

load ../slurm/helpers
load ../slurm/dead_fs
load ../slurm/watcher
load ../slurm/watcher_soak
load cluster

KIB=1024
MIB=$((1024 * KIB))
PAGE=4096
PROBE=$HPCCHECK_PREFIX/libexec/hpccheck/hpccheck-probe
REGISTER=$PROGRAMS/guest-register
TWO_NODES=(srun -N2 -n2 --mpi=pmix)
# Open MPI on UCX's verbs transports and nothing else. By itself it would pass Soft-RoCE over.
ON_VERBS=(OMPI_MCA_pml=ucx OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any OMPI_MCA_btl=self
    OMPI_MCA_osc=sm UCX_NET_DEVICES=rxe0:1 'UCX_TLS=rc_verbs,ud_verbs,self'
    UCX_UD_VERBS_ETH_DGID_CHECK=n "$RING_FENCE")

setup_file() {
    guest_cluster_start
}

setup() {
    cd "$LAB/home" || return
    node_memlock unlimited n1 n2
    submit_memlock unlimited
    plugin_with
}

teardown() {
    end_dead_file_system
    # The logs end with the guest, so a failure has to show them.
    [ -n "${BATS_TEST_COMPLETED-}" ] || grep error "$LAB"/n*/slurmd.log | tail -n 5
    [ ! -e /sys/class/infiniband/mlx4_0 ] || rdma dev set mlx4_0 name rxe0
}

# Emulation is tens of times slower than the hardware that the default deadline is for.
plugin_with() {
    plugin_on timeout=30s "$@"
}

prints() {
    [[ $output == *"$1"* ]] || fail "on standard output: $1"
}

failed_to_register() {
    failed && prints 'ibv_reg_mr failed'
}

# hangs_without_plugin PROGRAM [COMPLAINT]: on verbs and two nodes. UCX does not give up when it
# cannot register: it repeats its complaint for ever, at full speed, so the test has to end the job.
hangs_without_plugin() {
    local log=$BATS_TEST_TMPDIR/output complaints=$LAB/home/ucx-$BATS_TEST_NUMBER still_running
    plugin_off
    as_user "${ON_VERBS[@]}" "UCX_LOG_FILE=$complaints.%h" "${TWO_NODES[@]}" "$1" >"$log" 2>&1 &
    eventually 150 grep -rqs --include="${complaints##*/}.n?" \
        "ibv_reg_mr(.*${2:-failed.*current: 64 kbytes}" "$LAB/home"
    sleep 5
    still_running=$(squeue -h -s)
    scancel --signal=KILL --user labuser
    wait $! || true
    output=$(<"$log")
    echo "without the plugin: $output"
    [ -n "$still_running" ] || fail "the ranks to hang"
    [[ -n ${2-} || $output != *'rank '?' of'* ]] || fail "them to hang in MPI_Init"
    eventually 60 nothing_is_left
    plugin_with
}

@test "a verbs program fails on a propagated 64 KiB limit, and runs with the plugin" {
    submit_memlock $((64 * KIB))
    launch_without_plugin srun "$REGISTER" $((16 * MIB))
    failed_to_register
    launch srun "$REGISTER" $((16 * MIB))
    succeeded
    prints "registered $((16 * MIB))"
    never_says 'hpccheck: refused'
}

@test "Open MPI over UCX hangs on a propagated 64 KiB limit, and runs with the plugin" {
    submit_memlock $((64 * KIB))
    hangs_without_plugin "$PROGRAMS/hello-openmpi"
    launch "${ON_VERBS[@]}" "${TWO_NODES[@]}" "$PROGRAMS/hello-openmpi"
    is_one_world_of 2
    was_fixed memlock-soft
}

@test "a forced UCX transport under a low hard limit hangs, is refused, and runs if the site raises it" {
    node_memlock $((64 * KIB)) n1 n2
    hangs_without_plugin "$PROGRAMS/hello-openmpi"
    launch "${ON_VERBS[@]}" "${TWO_NODES[@]}" "$PROGRAMS/hello-openmpi"
    # Status 78 and a single message rest on delays of about a second, which emulation can overrun.
    # The lab's tests hold the plugin to those.
    failed
    [ -z "$output" ]
    says 'refused [memlock-hard]' '64 KiB' rxe0 LimitMEMLOCK
    plugin_with memlock_raise_hard=yes
    launch "${ON_VERBS[@]}" "${TWO_NODES[@]}" "$PROGRAMS/hello-openmpi"
    is_one_world_of 2
    was_fixed memlock-hard
    cluster_is_clean
}

# On hardware, 64 KiB keeps UCX from creating its queues. Soft-RoCE's queues are not locked memory,
# so here an impossible length does.
# bats test_tags=slow
@test "at 64 KiB, Open MPI without its queues runs over TCP with a warning, unless that is excluded" {
    local no_queues=("${ON_VERBS[@]}" UCX_IB_RX_QUEUE_LEN=10000000)
    local job=("${TWO_NODES[@]}" "$PROGRAMS/hello-openmpi") how
    node_memlock $((64 * KIB)) n1 n2
    for how in launch_without_plugin launch; do
        $how "${no_queues[@]}" OMPI_MCA_pml=^cm OMPI_MCA_btl=^openib,ofi,uct "${job[@]}"
        is_one_world_of 2
        says 'Failed to create UCP worker'
    done
    says 'warning [memlock-hard]' 'over TCP, which is far slower'

    launch_without_plugin "${no_queues[@]}" "${job[@]}"
    failed
    says 'Failed to create UCP worker'
    launch "${no_queues[@]}" "${job[@]}"
    failed
    says 'refused [memlock-hard]'
}

# bats test_tags=slow
@test "forced RC is refused below its pool of 38 MiB, and above that only by the site's floor" {
    local job=("${ON_VERBS[@]}" "${TWO_NODES[@]}" --hpccheck=dry-run "$PROGRAMS/hello-openmpi")
    node_memlock $((37 * MIB)) n1 n2
    hangs_without_plugin "$PROGRAMS/hello-openmpi" "length=$((38 * MIB)),.*failed"
    launch "${job[@]}"
    says 'refused [memlock-hard]'

    node_memlock $((48 * MIB)) n1 n2
    launch "${job[@]}"
    says 'warning [memlock-hard]' 'may be enough'
    never_says 'refused [memlock-hard]'
    plugin_with memlock_min=64M
    launch "${job[@]}"
    says 'refused [memlock-hard]'
}

# bats test_tags=slow
@test "forced RC runs at the default floor of 64 MiB" {
    node_memlock $((64 * MIB)) n1 n2
    launch "${ON_VERBS[@]}" "${TWO_NODES[@]}" "$PROGRAMS/hello-openmpi"
    is_one_world_of 2
    never_says '[memlock-hard]'
}

# runs_with_a_warning NAME=VALUE...
runs_with_a_warning() {
    local how
    for how in launch_without_plugin launch; do
        $how "${ON_VERBS[@]}" "$@" "${TWO_NODES[@]}" "$PROGRAMS/hello-openmpi"
        is_one_world_of 2 || return
    done
    says 'warning [memlock-hard]'
}

# bats test_tags=slow
@test "forced verbs runs below that pool with UD alone, or with fewer buffers" {
    node_memlock $((32 * MIB)) n1 n2
    runs_with_a_warning UCX_TLS=ud_verbs,self
    node_memlock $((8 * MIB)) n1 n2
    runs_with_a_warning UCX_{RC,UD}_VERBS_{RX_QUEUE_LEN,RX_BUFS_GROW}=128 \
        UCX_{RC,UD}_VERBS_TX_BUFS_GROW=64
}

@test "memlock_raise_hard=yes lifts the hard limit, but not in warn mode, with skip, or unasked" {
    local task=(sh -c "ulimit -Hl && exec '$REGISTER' $((16 * MIB))") words
    node_memlock $((64 * KIB)) n1 n2
    launch srun "${task[@]}"
    failed_to_register
    [ "${lines[0]}" = 64 ]

    plugin_with memlock_raise_hard=yes
    launch srun "${task[@]}"
    succeeded
    [ "$output" = "unlimited"$'\n'"registered $((16 * MIB))" ]

    for words in warn skip=memlock-hard; do
        launch srun "--hpccheck=$words" "${task[@]}"
        failed_to_register
        [ "${lines[0]}" = 64 ]
    done

    plugin_with memlock_raise_hard=yes mode=warn
    launch srun "${task[@]}"
    failed_to_register
    [ "${lines[0]}" = 64 ]
}

@test "the report's figure is the size at which ibv_reg_mr fails, to the page" {
    local limit pinned
    # The second is no multiple of the page, nor of the probe's buffer.
    for limit in $((8 * MIB)) $((5 * MIB + 37 * PAGE + 1234)); do
        node_memlock "$limit" n1
        launch srun -w n1 --hpccheck "$REGISTER"
        pinned=$(sed -n 's/.*rxe0: pinned \([0-9]*\) bytes .*then ibv_reg_mr failed.*/\1/p' <<<"$stderr")
        [ "$pinned" = $((limit / PAGE * PAGE)) ]
        launch_without_plugin srun -w n1 "$REGISTER" "$pinned" $((pinned + PAGE))
        [ "${lines[0]}" = "registered $pinned" ]
        [ "${lines[1]}" = "ibv_reg_mr failed for $((pinned + PAGE)): Cannot allocate memory" ]
    done
}

@test "the probe runs under the limit that the task will get" {
    submit_memlock $((64 * KIB))
    launch srun --hpccheck=report,warn "$REGISTER"
    says 'rxe0: pinned 65536 bytes (64 KiB), then'
    launch srun --hpccheck=report "$REGISTER"
    says 'rxe0: pinned at least'
}

@test "the probe cannot push a small step over its memory limit" {
    launch_without_plugin srun --mem=32M "$REGISTER" $((64 * MIB))
    failed
    says 'oom-kill'
    launch srun --mem=32M --hpccheck "$REGISTER" "$PAGE"
    succeeded
    says 'rxe0: pinned at least'
    never_says 'oom-kill'
    launch srun --mem=32M "$PROBE" verbs $((512 * MIB))
    succeeded
    prints "rxe0: pinned at least $((512 * MIB)) bytes (512 MiB)"
    never_says 'oom-kill'
}

@test "the probe shows the adapter's limits, a limit of zero, and that root proves nothing" {
    submit_memlock 0
    launch "$PROBE" verbs "$MIB"
    succeeded
    [[ ${lines[0]} == 'rxe0: max_mr_size '*', max_mr '*', max_qp '*', port 1 active' ]]
    prints 'rxe0: pinned 0 bytes'
    prints 'Operation not permitted'
    [[ $output != *root* ]]
    run "$PROBE" verbs "$MIB"
    prints "rxe0: pinned at least $MIB bytes"
    prints 'root is exempt from memlock'
}

@test "the probe explains an unreadable device, and a used-up rdma cgroup" {
    local cgroup=/sys/fs/cgroup/few-handles
    chmod 600 /dev/infiniband/uverbs0
    launch "$PROBE" verbs "$MIB"
    chmod 666 /dev/infiniband/uverbs0
    succeeded
    prints 'this user may not open it'

    echo +rdma >/sys/fs/cgroup/cgroup.subtree_control
    mkdir "$cgroup"
    echo 'rxe0 hca_handle=0' >"$cgroup/rdma.max"
    run sh -c "echo 0 >$cgroup/cgroup.procs && exec '$PROBE' verbs $MIB"
    echo "$output"
    succeeded
    prints 'rdma.max is used up'
}

# bats test_tags=slow
@test "Soft-RoCE renamed mlx4_0 is not taken for mlx4" {
    # The real adapter beside a stand-in for the parameters of an mlx4 driver with a tiny table.
    local root=$LAB/renamed parameters=$LAB/renamed/sys/module/mlx4_core/parameters
    mkdir -p "$parameters" "$root"/{proc,sys/class}
    echo 10 >"$parameters/log_num_mtt"
    echo 0 >"$parameters/log_mtts_per_seg"
    cp /proc/meminfo "$root/proc/"
    ln -s /sys/class/{infiniband,net} "$root/sys/class/"
    rdma dev set rxe0 name mlx4_0
    plugin_with "sysroot=$root"
    launch "${ON_VERBS[@]}" UCX_NET_DEVICES=mlx4_0:1 "${TWO_NODES[@]}" --hpccheck=dry-run \
        "$PROGRAMS/hello-openmpi"
    succeeded
    says rdma_rxe 'mlx4_0: pinned at least'
    never_says log_num_mtt

    # The same table does count against a constructed adapter with mlx4's driver.
    rm "$root/sys/class/infiniband"
    cp -r "$BATS_TEST_DIRNAME/../machines/mlx4-old-ofed/sys/class/infiniband" "$root/sys/class/"
    launch "${ON_VERBS[@]}" UCX_NET_DEVICES=mlx4_0:1 "${TWO_NODES[@]}" --hpccheck=dry-run \
        "$PROGRAMS/hello-openmpi"
    says '[registration-headroom]' log_num_mtt
}

# bats test_tags=slow
@test "one node's low hard limit hangs the whole step without the plugin" {
    node_memlock $((64 * KIB)) n2
    hangs_without_plugin "$PROGRAMS/guest-stubborn"
    prints 'ignoring signals'
}

@test "one node's refusal ends a rank that ignores every signal, and leaves no cgroup" {
    local step="${TWO_NODES[*]} '$PROGRAMS/guest-stubborn' >stubborn.out" slurmd
    slurmd=$(<"$LAB/n2/slurmd.pid")
    node_memlock $((64 * KIB)) n2
    # n2 is held back until n1's rank has begun to ignore signals.
    kill -STOP "$slurmd"
    {
        eventually 50 grep -qs 'ignoring signals' stubborn.out || true
        kill -CONT "$slurmd"
    } 3>&- 4>&- &

    # The allocation outlives the step, so its end cannot be what cleans up.
    launch "${ON_VERBS[@]}" salloc -Q -N2 sh -c \
        "$step; echo step \$?; srun -N2 pgrep -cx guest-stubborn 2>/dev/null; true"
    succeeded
    said 1 refused memlock-hard
    says 'n2 lets a task lock only 64 KiB'
    [ "$(<stubborn.out)" = 'ignoring signals' ]
    [[ ${lines[0]} == 'step '[1-9]* ]]
    [ "${lines[*]:1}" = '0 0' ]
    cluster_is_clean
    eventually 15 no_job_cgroup_is_left
}

@test "watched steps that are killed at random moments leave no cgroup, and none ends late" {
    # Under emulation, times vary by more than the stall would add, but the fastest do not.
    watching_adds_no_stall 4 1 timeout=30s
    watched_soak 2 "${SOAK_STEPS:-4}" 5000
    eventually 15 no_job_cgroup_is_left
}

@test "more OpenMP threads than bound CPUs are warned of, and as many are not" {
    launch_without_plugin OMP_NUM_THREADS=2 srun -n1 -c1 "$PROGRAMS/guest-threads"
    [ "$output" = 'threads 2, cpus 1' ]
    launch OMP_NUM_THREADS=2 srun -n1 -c1 "$PROGRAMS/guest-threads"
    [ "$output" = 'threads 2, cpus 1' ]
    was_warned binding-conflict
    says '2 threads on 1 CPU' --cpus-per-task=2

    # The step has both CPUs here, and only the binding holds each task to one.
    launch OMP_NUM_THREADS=2 srun -N1 -n2 --cpu-bind=cores "$PROGRAMS/guest-threads"
    [ "${lines[*]}" = 'threads 2, cpus 1 threads 2, cpus 1' ]
    was_warned binding-conflict
    launch OMP_NUM_THREADS=2 srun -n1 -c2 "$PROGRAMS/guest-threads"
    [ "$output" = 'threads 2, cpus 2' ]
    is_silent
}

# In these two, program= makes the inspection alone meet the dead file system.
@test "an inspection that hangs on a file system is killed, and leaves no cgroup" {
    start_dead_file_system killable
    plugin_on timeout=5s
    launch srun -w n1 -n2 "--hpccheck=program=$DEAD/solver" "$PROGRAMS/fault-static"
    succeeded
    [ "${lines[*]}" = 'ran ran' ]
    was_warned internal
    says 'timed out'
    cluster_is_clean
    eventually 15 no_job_cgroup_is_left
}

# Past UnkillableStepTimeout, Slurm would drain the node, as for any process of the step.
@test "an inspection that cannot be killed lets the tasks run, and ends with the outage" {
    local srun
    both_ran() {
        [ "$(grep -cx ran stuck.out)" = 2 ]
    }
    start_dead_file_system unkillable
    plugin_on timeout=5s
    as_user srun -w n1 -n2 "--hpccheck=program=$DEAD/solver" "$PROGRAMS/fault-static" \
        >stuck.out 2>&1 &
    srun=$!
    eventually 40 both_ran
    pgrep -u labuser --runstates D
    end_dead_file_system
    wait "$srun"
    grep -q 'timed out' stuck.out
    cluster_is_clean
    eventually 15 no_job_cgroup_is_left
}

# One child of ours is stuck, in the root cgroup, and the steps' cgroups are gone all the same.
stuck_child_is_outside_the_steps() {
    local child
    child=$(pgrep -x hpccheck-file --runstates D)
    [ "$(<"/proc/$child/cgroup")" = 0::/ ]
    cluster_is_clean
    eventually 15 no_job_cgroup_is_left
    [ "$(pgrep -x hpccheck-file)" = "$child" ]
}

@test "log=FILE on a file system that never answers: the steps end, and their records go to syslog" {
    start_dead_file_system unkillable
    : >"$LAB/syslog"
    plugin_with "log=$DEAD/hpccheck.log"
    launch srun -w n1 -n2 --mpi=pmi2 "$PROGRAMS/hello-openmpi"
    was_refused pmi-mismatch
    launch srun -w n1 -n2 --mpi=pmix "$PROGRAMS/hello-mpich"
    was_refused pmi-mismatch
    stuck_child_is_outside_the_steps
    log_records | jq -es 'map(.mpi) == ["pmi2", "pmix"]'
}

@test "config=FILE on a file system that never answers: the steps run, and leave no cgroup" {
    local type
    start_dead_file_system unkillable
    : >"$LAB/syslog"
    plugin_on "config=$DEAD/hpccheck.conf" timeout=15s
    for type in pmi2 pmix; do
        launch srun -w n1 -n2 "--mpi=$type" "$PROGRAMS/fault-static"
        succeeded
        [ "${lines[*]}" = 'ran ran' ]
    done
    stuck_child_is_outside_the_steps
    log_records | jq -es 'length == 2 and all(.error | contains("does not answer"))'
}
