#!/usr/bin/env bats
# shellcheck disable=SC2154  # the helpers set stderr
# The live probes, in the real libpsm2 and libibverbs. tests/guest has an adapter that opens.

load helpers
load fabric

NO_HARDWARE=PSM2_DEVICES=self,shm

setup_file() {
    cluster_start
}

setup() {
    fresh_start
    plugin_ignores_memlock
}

# Lets the real libibverbs list the node's mlx5_0, which it cannot open.
add_verbs_device() {
    local root=$LAB/n1/root
    local verbs=$root/sys/class/infiniband_verbs
    mkdir -p "$verbs/uverbs0" "$root/dev/infiniband"
    echo 6 >"$verbs/abi_version"
    echo mlx5_0 >"$verbs/uverbs0/ibdev"
    echo 1 >"$verbs/uverbs0/abi_version"
    echo 231:192 >"$verbs/uverbs0/dev"
    echo pci:v000015B3d00001017sv000015B3sd00000007bc02sc07i00 \
        >"$root/sys/class/infiniband/mlx5_0/device/modalias"
    touch "$root/dev/infiniband/uverbs0"
}

@test "the psm2 probe opens both endpoints under the fixed environment, and the step runs" {
    needs_psm2
    node_machine hfi1-one-unit n1
    launch $NO_HARDWARE "${ONE_NODE[@]}" -w n1 --hpccheck "$STAND_INS/gasnet-psm-intel"
    all_printed 'spawner mpi'
    says 'which supports multi-endpoint'
    [ "$(grep -c 'psm2: *opened 2 of 2 endpoints' <<<"$stderr")" = 1 ]
}

@test "dry-run shows the second endpoint fail where the fix is withheld, and starts nothing" {
    needs_psm2
    node_machine hfi1-one-unit n1
    launch $NO_HARDWARE "${ONE_NODE[@]}" -w n1 --hpccheck=dry-run,skip=psm2-multi-ep \
        "$STAND_INS/gasnet-psm-intel"
    all_printed ''
    says 'opened 1 of 2 endpoints: Exceeded supported amount of endpoints'
}

@test "the psm2 probe opens one endpoint for one user, and leaves nothing in /dev/shm" {
    needs_psm2
    node_machine hfi1-one-unit n1
    launch srun -w n1 find /dev/shm -mindepth 1 -delete
    launch $NO_HARDWARE srun -w n1 --hpccheck=dry-run "$PROGRAMS/one-endpoint"
    all_printed ''
    says 'opened 1 of 1 endpoints'
    launch srun -w n1 ls -A /dev/shm
    all_printed ''
}

@test "the psm2 probe reports a missing device, and a device that does not open" {
    needs_psm2
    launch srun -w n1 --hpccheck=dry-run "$PROGRAMS/one-endpoint"
    succeeded
    says 'there is no /dev/hfi1 device'
    node_machine hfi1-one-unit n1
    launch srun -w n1 --hpccheck=dry-run "$PROGRAMS/one-endpoint"
    succeeded
    says 'opened 0 of 1 endpoints'
}

@test "the verbs probe reports a node with no adapter, and the step runs" {
    launch "${ONE_NODE[@]}" --hpccheck "$PROGRAMS/hello-mpich"
    is_one_world_of 2
    says 'libibverbs finds no adapter'
}

@test "the verbs probe reports an adapter that does not open" {
    node_machine mlx5 n1
    add_verbs_device
    launch "${ONE_NODE[@]}" -w n1 --hpccheck=dry-run "$STAND_INS/mpich-ucx"
    all_printed ''
    says 'mlx5_0: ibv_open_device failed'
    cluster_is_clean
}
