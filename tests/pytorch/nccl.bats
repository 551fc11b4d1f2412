#!/usr/bin/env bats
# The rule for NCCL_SOCKET_IFNAME, against the real libnccl. Each node has lo and eth0.
# shellcheck disable=SC2154  # bats sets status
# bats file_tags=slow

export LAB_NETWORKS=separate
load ../slurm/helpers

setup_file() {
    cluster_start
}

choose_interface() {
    launch NCCL_DEBUG=WARN "NCCL_SOCKET_IFNAME=$1" "${@:2}" srun -N1 "$PROGRAMS/nccl-interface"
}

@test "a list that NCCL can use draws no warning" {
    local list
    for list in eth0 eth '=eth0' ^lo ^ib,docker ^=eth ib0,eth0 ,eth0 eth0:1 lo x = ^ ''; do
        choose_interface "$list"
        succeeded
        is_silent
    done
    choose_interface ib0 "NCCL_COMM_ID=$(address_of n1):4444"
    succeeded
    is_silent
}

@test "a list with which NCCL fails draws a warning" {
    local list
    for list in ib0 '=eth' ETH0 ' eth0' 'eth0 ' '"eth0"' 'ib0, eth0' ^eth,lo ^=eth0,lo; do
        choose_interface "$list"
        failed
        was_warned fabric-absent
    done
    recognised 'Bootstrap : no socket interface found'
}
