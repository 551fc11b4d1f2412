#!/usr/bin/env bats
# Real Open MPI over TCP, between nodes that each have a network stack of their own.
# shellcheck disable=SC2154,SC2034  # bats sets status, output and stderr; the helpers read them

load helpers
load background
load pmi

export LAB_NODES=3 LAB_NETWORKS=separate
EXCHANGE=$PROGRAMS/exchange-openmpi
PMIX=(srun --mpi=pmix)

setup_file() {
    cluster_start
}

setup() {
    fresh_start
    need_pmix
    # Ports that no earlier test has left in TIME_WAIT, so that the ranks all listen on the same.
    FRESH_PORTS=OMPI_MCA_btl_tcp_port_min_v4=$((2000 + 100 * BATS_TEST_NUMBER))
}

teardown() {
    local node
    for node in $(cluster_nodes); do
        ip -n "$node" link delete docker0 2>/dev/null || true
        ip -n "$node" link delete eth1 2>/dev/null || true
    done
}

add_docker0() {
    local node
    for node; do
        ip -n "$node" link add docker0 up type bridge
        ip -n "$node" address add 172.17.0.1/16 dev docker0
    done
}

add_unplugged_eth1() {
    local node
    for node; do
        ip -n "$node" link add eth1 up type veth peer name unplugged
        ip -n "$node" address add "198.51.100.${node#n}/24" dev eth1
    done
}

# stopped_at TEXT COMMAND...: a launch that would hang, ended once it has printed the text.
stopped_at() {
    start "${@:2}"
    eventually 30 grep -qE "$1" err || { cat err && return 1; }
    step_still_runs
    as_user scancel --signal=KILL --me
    finish
    failed
}

@test "docker0 on every node hangs Open MPI; one warning names the cure (open-mpi/ompi 10926)" {
    add_docker0 n1 n2 n3
    plugin_off
    start "${PMIX[@]}" -N3 "$EXCHANGE"
    sleep 3
    as_user scancel --signal=KILL --me
    finish
    failed
    [ -z "$output" ]

    plugin_on
    stopped_at 'do this' "$FRESH_PORTS" "${PMIX[@]}" -N3 "$EXCHANGE"
    was_warned tcp-interface
    says 'docker0 (172.17.0.1) is a bridge' 'does no harm if no other node'
    runs_quietly 3 bash -c "$(cure)"'; "$@"' bash "${PMIX[@]}" -N3 "$EXCHANGE"
}

@test "docker0 draws nothing in a step on one node, with a list of interfaces, or on one node alone" {
    add_docker0 n1 n2
    runs_quietly 2 "${PMIX[@]}" -w n1 -n2 "$EXCHANGE"
    runs_quietly 2 OMPI_MCA_btl_tcp_if_include=eth0 "${PMIX[@]}" -w n1,n2 "$EXCHANGE"
    runs_quietly 2 "${PMIX[@]}" -w n1,n3 "$EXCHANGE"
    log_records | jq -es 'all(.[].findings[]; .action == "none")'
}

@test "an address on a link with no carrier is warned of too" {
    add_unplugged_eth1 n1 n2
    stopped_at 'do this' "${PMIX[@]}" -w n1,n2 "$EXCHANGE"
    was_warned tcp-interface
    says 'has no carrier'
    runs_quietly 2 bash -c "$(cure)"'; "$@"' bash "${PMIX[@]}" -w n1,n2 "$EXCHANGE"
}

@test "if only a later node's connection goes astray, Open MPI's text is explained at the end" {
    add_unplugged_eth1 n1 n2
    stopped_at 'failed to TCP connect' "${PMIX[@]}" -w n1,n2 "$EXCHANGE" 0
    was_warned tcp-interface
    recognised 'failed to TCP connect to a peer MPI process'
    says 'export OMPI_MCA_btl_tcp_if_include=NAME'
    runs_quietly 2 OMPI_MCA_btl_tcp_if_include=eth0 "${PMIX[@]}" -w n1,n2 "$EXCHANGE" 0
}

@test "ranks under mpirun in a batch script are warned of while they hang" {
    add_docker0 n1 n2
    as_user "$FRESH_PORTS" sbatch -Q -w n1,n2 -o out -e err --wrap "mpirun.openmpi $EXCHANGE"
    eventually 30 grep -qs 'do this' err
    as_user scancel --signal=KILL --full --me
    cluster_is_clean
    stderr=$(cat err)
    was_warned tcp-interface
    says 'does no harm if no other node'

    as_user sbatch -Q -w n1,n2 -o cured.out -e cured.err \
        --wrap "$(cure); mpirun.openmpi $EXCHANGE; echo \$? >status"
    eventually 30 test -s status
    cluster_is_clean
    status=$(cat status) output=$(cat cured.out) stderr=$(cat cured.err)
    is_one_world_of 2
    is_silent
}

@test "under mpirun, docker0 on one node alone does no harm, and draws nothing" {
    add_docker0 n1
    runs_quietly 2 salloc -Q -w n1,n2 mpirun.openmpi "$EXCHANGE"
    # Here the ranks of n1 do reach each other through docker0.
    runs_quietly 4 salloc -Q -w n1,n2 --ntasks-per-node=2 mpirun.openmpi --mca btl self,tcp "$EXCHANGE"
}

@test "ranks that mpirun's daemons start on three nodes are warned of once" {
    add_docker0 n1 n2 n3
    start "$FRESH_PORTS" salloc -Q -N3 mpirun.openmpi "$EXCHANGE"
    eventually 30 grep -q 'do this' err
    # Time for another node to repeat it.
    sleep 1
    as_user scancel --signal=KILL --me
    finish
    [ -z "$output" ]
    was_warned tcp-interface
}
