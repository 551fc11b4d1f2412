# shellcheck shell=bash
# A private Slurm. Source this below tests/lab/enter.
#
# cluster_start reads:
#   LAB_NODES        how many nodes, n1 to nN, up to 64 (2)
#   LAB_CPUS         CPUs that each claims (8)
#   LAB_NODE_SETTINGS  more for each node's line in slurm.conf
#   LAB_SHM          the size of each node's /dev/shm (1G)
#   LAB_KILL_WAIT    the seconds from SIGTERM to SIGKILL (2)
#   LAB_MEMLOCK      slurmd's SOFT:HARD limit in bytes; LAB_MEMLOCK_n2 sets one node's
#   LAB_SLURMD_WRAPPER  a command through which slurmd is started
#   LAB_NETWORKS     "separate" gives each node a network stack of its own, with an eth0 (shared)
# plugin_on reads HPCCHECK_PREFIX, where hpccheck is installed.

LAB_SOURCE=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
PATH=$PATH:/usr/sbin:/sbin

# The Slurm release as a number: 2205 for 22.05.
slurm_release() {
    slurmd -V | sed -E 's/.* ([0-9]+)\.([0-9]+).*/\1\2/'
}

# slurm_has_mpi TYPE: whether this Slurm has that PMI plugin. Debian sid's lacks pmix.
slurm_has_mpi() {
    srun --mpi=list 2>&1 | grep -qE "[[:space:]]$1\$"
}

cluster_nodes() {
    seq -f 'n%g' "${LAB_NODES:-2}"
}

has_separate_networks() {
    [ "${LAB_NETWORKS-}" = separate ]
}

# address_of login|NODE
address_of() {
    if ! has_separate_networks; then
        echo 127.0.0.1
    elif [ "$1" = login ]; then
        echo 192.0.2.1
    else
        echo "192.0.2.$((10 + ${1#n}))"
    fi
}

# Joins each node's eth0 to a bridge, which also has the other end of the login node's lab0.
connect_nodes() {
    local node
    [ ! -e /sys/class/net/switch ] || return 0
    ip link add switch up type bridge
    ip link set lab1 master switch
    for node in $(cluster_nodes); do
        ip netns add "$node"
        ip link add "to-$node" up master switch type veth peer name eth0 netns "$node"
        ip -n "$node" address add "$(address_of "$node")/24" dev eth0
        ip -n "$node" link set eth0 up
        ip -n "$node" link set lo up
    done
    # tests/lab/enter has covered this file with one of the lab's own.
    { grep -v ' login ' /etc/hosts && for node in login $(cluster_nodes); do
        echo "$(address_of "$node") $node"
    done; } >"$LAB/hosts.new"
    cat "$LAB/hosts.new" >"$LAB/hosts"
}

write_security_settings() {
    if [ "$(slurm_release)" -ge 2405 ]; then
        # From this release on, Slurm's libpmi does not work with cred/none.
        (umask 077 && head -c 64 /dev/urandom >"$LAB/slurm.key")
        printf '%s\n' AuthType=auth/slurm CredType=cred/slurm
        echo CgroupPlugin=disabled >"$LAB/cgroup.conf"
    else
        printf '%s\n' AuthType=auth/none CredType=cred/none
        echo CgroupPlugin=cgroup/v1 >"$LAB/cgroup.conf"
    fi
}

write_slurm_conf() {
    local node
    cat <<CONF
ClusterName=lab
SlurmctldHost=login($(address_of login))
SlurmUser=root
StateSaveLocation=$LAB/state
SlurmctldPidFile=$LAB/slurmctld.pid
SlurmctldLogFile=$LAB/slurmctld.log
SlurmdSpoolDir=$LAB/%n/spool
SlurmdPidFile=$LAB/%n/slurmd.pid
SlurmdLogFile=$LAB/%n/slurmd.log
TmpFS=$LAB/%n/tmp
SlurmdParameters=config_overrides
PlugStackConfig=$LAB/plugstack.conf
ProctrackType=proctrack/pgid
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,bf_interval=1
MailProg=/bin/true
KillWait=${LAB_KILL_WAIT:-2}
CONF
    write_security_settings
    for node in $(cluster_nodes); do
        echo "NodeName=$node NodeAddr=$(address_of "$node") Port=$((17000 + ${node#n}))" \
            "CPUs=${LAB_CPUS:-8} RealMemory=65536 ${LAB_NODE_SETTINGS-}"
    done
    echo 'PartitionName=main Nodes=ALL Default=YES'
    echo 'PartitionName=debug Nodes=ALL'
    printf '%s\n' "$@"
}

# eventually SECONDS COMMAND...: waits until the command succeeds.
eventually() {
    local deadline=$((SECONDS + $1))
    shift
    until "$@"; do
        [ "$SECONDS" -le "$deadline" ] || return 1
        sleep 0.05
    done
}

cluster_is_idle() {
    # "planned" is idle too: the backfill scheduler leaves it after a heterogeneous job.
    [ "$(sinfo -h -N -p main -o %T 2>/dev/null | grep -cxE 'idle|planned')" = "${LAB_NODES:-2}" ]
}

# daemon NAME COMMAND...: starts it in the background, and remembers it for cluster_stop.
daemon() {
    local name=$1
    shift
    "$@" </dev/null >"$LAB/$name.out" 2>&1 3>&- 4>&- &
    echo $! >>"$LAB/daemons"
    disown
}

# cluster_start [SLURM.CONF LINE...]: a new cluster, without the plugin.
cluster_start() {
    local node network=()
    cluster_stop
    umask 022
    mkdir -p "$LAB/state"
    ! has_separate_networks || connect_nodes
    write_slurm_conf "$@" >"$SLURM_CONF"
    plugin_off
    : >"$LAB/syslog"
    daemon syslog socat -u -b 65536 "UNIX-RECV:$LAB/syslog.socket,mode=666" \
        "OPEN:$LAB/syslog,append"
    daemon slurmctld slurmctld -D -i
    eventually 20 grep -qs 'Running as primary' "$LAB/slurmctld.log"
    for node in $(cluster_nodes); do
        mkdir -p "$LAB/$node/spool"
        install -d -m 1777 "$LAB/$node/tmp"
        ! has_separate_networks || network=(nsenter "--net=/run/netns/$node")
        daemon "$node" "${network[@]}" unshare --mount --uts "$LAB_SOURCE/node" "$node"
    done
    eventually $((30 + ${LAB_NODES:-2})) cluster_is_idle || {
        tail "$LAB"/*.out >&2
        return 1
    }
}

is_gone() {
    ! kill -0 "$1" 2>/dev/null
}

no_step_runs() {
    ! pgrep -x slurmstepd >/dev/null
}

cluster_stop() {
    local pid
    [ -f "$LAB/daemons" ] || return 0
    timeout 10 scancel --quiet --user labuser 2>/dev/null || true
    # A slurmstepd that loses its controller retries for minutes, into the next cluster's tests.
    eventually 5 no_step_runs || true
    while read -r pid; do
        kill -KILL "$pid" 2>/dev/null || true
        eventually 10 is_gone "$pid"
    done <"$LAB/daemons"
    rm -rf "$LAB"/{daemons,state,n[0-9]*,slurmctld.*,syslog.socket}
}

# plugin_on [KEY=VALUE...]: takes effect with the next step.
plugin_on() {
    echo "optional $HPCCHECK_PREFIX/lib/slurm/spank_hpccheck.so $*" >"$LAB/plugstack.conf"
}

plugin_off() {
    : >"$LAB/plugstack.conf"
}

# node_machine MACHINE NODE...: the nodes get the adapters of that tree in tests/machines.
node_machine() {
    local tree=$LAB_SOURCE/../machines/$1 node root part
    shift
    for node; do
        root=$LAB/$node/root
        rm -rf "$root"/sys/class/{infiniband*,cxi} "$root"/sys/module/* "$root"/dev/hfi1*
        for part in sys/class/{infiniband,cxi} sys/module dev; do
            [ ! -d "$tree/$part" ] || cp -rT --no-preserve=mode "$tree/$part" "$root/$part"
        done
    done
}

# For cluster_start, if a test uses node_delay.
# shellcheck disable=SC2034  # the test files use it
LAB_PROLOG=Prolog=$LAB_SOURCE/prolog

# node_delay NODE SECONDS: in a job submitted from this directory, that node's Prolog takes so long.
# Slurm runs the Prolog when the job's first step reaches the node.
node_delay() {
    echo "$2" >"delay.$1"
}

# as_user [NAME=VALUE...] COMMAND...: as an ordinary user, with a small environment and a time limit.
as_user() {
    setsid --wait "$LAB_SOURCE/time-limit" "${LAB_TIMEOUT:-60}" \
        setpriv --reuid=42420 --regid=42420 --clear-groups \
        env -i "PATH=${HPCCHECK_PREFIX-}/bin:/usr/bin:/bin" "HOME=$LAB/home" \
        "SLURM_CONF=$SLURM_CONF" "$@" 3>&- 4>&-
}
