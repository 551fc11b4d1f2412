# shellcheck shell=bash
# The lab's cluster, with Slurm's cgroup plugins and real CPU binding. Only for the guest.

export LAB_CPUS=2 LAB_TIMEOUT=180

guest_cluster_start() {
    local node
    mkdir -p "$LAB/state"
    write_slurm_conf TaskPlugin=task/cgroup,task/affinity MessageTimeout=60 |
        sed -e 's|proctrack/pgid|proctrack/cgroup|' -e 's/CR_Core/&_Memory/' \
            -e 's/RealMemory=[0-9]*/RealMemory=768/' >"$SLURM_CONF"
    printf '%s\n' CgroupPlugin=cgroup/v2 IgnoreSystemd=yes ConstrainCores=yes \
        ConstrainRAMSpace=yes ConstrainSwapSpace=yes >"$LAB/cgroup.conf"
    plugin_off
    : >"$LAB/syslog"
    daemon syslog socat -u -b 65536 UNIX-RECV:/dev/log,mode=666 "OPEN:$LAB/syslog,append"
    daemon slurmctld slurmctld -D -i
    eventually 60 grep -qs 'Running as primary' "$LAB/slurmctld.log"
    for node in $(cluster_nodes); do
        mkdir -p "$LAB/$node/spool"
        install -d -m 1777 "$LAB/$node/tmp"
        daemon "$node" unshare --mount --uts "$BATS_TEST_DIRNAME/node" "$node"
    done
    eventually 60 cluster_is_idle || {
        tail "$LAB"/*.out >&2
        return 1
    }
}

# node_memlock BYTES|unlimited NODE...: slurmd's limit, soft and hard, from the next step on.
node_memlock() {
    local limit=$1 node
    shift
    for node; do
        prlimit --pid "$(<"$LAB/$node/slurmd.pid")" "--memlock=$limit:$limit"
    done
}

# submit_memlock BYTES|unlimited: the soft limit that srun will propagate.
submit_memlock() {
    prlimit --pid "$BASHPID" "--memlock=$1:unlimited"
}

no_job_cgroup_is_left() {
    ! compgen -G '/sys/fs/cgroup/system.slice/*slurmstepd.scope/job_*'
}

# As the lab's, but asking less often: under emulation each try takes time from what it waits for.
eventually() {
    local deadline=$((SECONDS + $1))
    shift
    until "$@"; do
        [ "$SECONDS" -le "$deadline" ] || return 1
        sleep 0.5
    done
}
