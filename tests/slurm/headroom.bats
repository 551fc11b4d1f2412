#!/usr/bin/env bats
# MTT exhaustion needs real hardware, so these show the arithmetic on constructed trees.

load helpers
load fabric

setup_file() {
    LAB_MEMLOCK=$MIB_8:$MIB_8 cluster_start SelectTypeParameters=CR_Core_Memory
}

# check_on TREE [OPTION...]: the command's verdict, where no memlock limit is in the way.
check_on() {
    launch hpccheck check "--sysroot=$1" --mpi=pmi2 -N2 -n2 "${@:2}" -- "$STAND_INS/mpich-ucx"
    # The messages, without the report round them.
    # shellcheck disable=SC2034  # the assertions read it
    stderr=$(grep -A4 '^hpccheck: [a-z]* \[' <<<"$output" || true)
}

# The lab's nodes, with one tree's RAM and adapters.
plugin_sees() {
    plugin_on "sysroot=$1" memlock_min=1M "${@:2}"
}

@test "mlx4 can register 4 GiB of 64: this node's parameter (HiFiLES/HiFiLES-solver 99)" {
    plugin_sees "$MACHINES/mlx4-old-ofed"
    launch "${TWO_NODES[@]}" --ntasks-per-node=2 --mem=64G "$STAND_INS/mpich-ucx"
    all_printed started
    was_warned registration-headroom 2
    says "mlx4_0 on n2 can register only 4 GiB of the step's 64 GiB" \
        '1048576 segments x 1 page' '2 tasks on this node would have 2 GiB each' \
        '"options mlx4_core log_num_mtt=25 log_mtts_per_seg=0"'
}

@test "the MTT is read from the node's own /sys, and only that node is named" {
    plugin_on memlock_min=1M
    node_machine mlx4-old-ofed n2
    launch "${TWO_NODES[@]}" --mem=32G "$STAND_INS/mpich-ucx"
    was_warned registration-headroom
    says "mlx4_0 on n2 can register only 4 GiB of the step's 32 GiB" log_num_mtt=
}

@test "mlx4 with no log_num_mtt sizes its own table (open-mpi/ompi 178)" {
    check_on "$MACHINES/mlx4-upstream"
    succeeded
    is_silent
    plugin_sees "$MACHINES/mlx4-upstream"
    launch "${TWO_NODES[@]}" "$STAND_INS/mpich-ucx"
    all_printed started
    never_says MTT
}

@test "of all the trees, only old mlx4 and mthca lack headroom" {
    for tree in "$MACHINES"/*/; do
        check_on "$tree"
        succeeded
        case $tree in
        */mlx4-old-ofed/) says 'options mlx4_core log_num_mtt=25 log_mtts_per_seg=0' ;;
        */mthca/) says 'only 32 GiB' 'options ib_mthca num_mtt=4194304 log_mtts_per_seg=3' ;;
        *) never_says '[registration-headroom]' ;;
        esac
    done
}

@test "the advice follows the page size and log_mtts_per_seg" {
    cp -r "$MACHINES/mlx4-old-ofed" tree
    echo 3 >tree/sys/module/mlx4_core/parameters/log_mtts_per_seg
    check_on tree
    says 'only 32 GiB' 'log_num_mtt=22 log_mtts_per_seg=3'
    echo 14 >tree/sys/module/mlx4_core/parameters/log_num_mtt
    sed -i 's/^page_size=.*/page_size=65536/' tree/hpccheck-machine
    check_on tree
    says 'only 8 GiB' 'log_num_mtt=18 log_mtts_per_seg=3'
    echo 0 >tree/sys/module/mlx4_core/parameters/log_num_mtt
    check_on tree
    succeeded
    is_silent
}

@test "a table that covers three quarters of the step's memory is enough" {
    check_on "$MACHINES/mlx4-old-ofed" --mem=5461M
    succeeded
    is_silent
    check_on "$MACHINES/mlx4-old-ofed" --mem=5462M
    was_warned registration-headroom
}

@test "a table that starves each task is refused, with the task count that fits" {
    plugin_on skip=memlock-hard
    node_machine mlx4-old-ofed n1 n2
    set_attribute module/mlx4_core/parameters/log_num_mtt 15
    step=("${TWO_NODES[@]}" --ntasks-per-node=4 "$STAND_INS/mpich-ucx")
    launch "${step[@]}"
    was_refused registration-headroom
    says '= 128 MiB for all processes' 'have 32 MiB each, and need at least 38 MiB' \
        --ntasks-per-node=2
    # The table is still small for the step's memory, so the warning stays.
    follow_cure
    all_printed started
}

@test "a share of the table that UCX's pool fits in is refused only by the site's own floor" {
    plugin_on skip=memlock-hard
    node_machine mlx4-old-ofed n1 n2
    set_attribute module/mlx4_core/parameters/log_num_mtt 15
    launch "${TWO_NODES[@]}" --ntasks-per-node=3 "$STAND_INS/mpich-ucx"
    all_printed started
    was_warned registration-headroom 2
    plugin_on skip=memlock-hard memlock_min=64M
    launch "${TWO_NODES[@]}" --ntasks-per-node=3 "$STAND_INS/mpich-ucx"
    was_refused registration-headroom
    says 'have 42.6 MiB each, and need at least 64 MiB'
}

@test "the GASNET_PHYSMEM_MAX that the cure gives is one that fits" {
    plugin_sees "$MACHINES/mlx5"
    step=(GASNET_PHYSMEM_MAX=1G "${ONE_NODE[@]}" "$STAND_INS/gasnet-ibv")
    launch "${step[@]}"
    was_warned registration-headroom
    cures_work 1 succeeded "${step[@]}"
}

@test "a small table does not matter on one node or over TCP" {
    plugin_on memlock_min=1M
    verdicts registration-headroom <<'TABLE'
silent mlx4-old-ofed mpich-ucx -N1
silent mlx4-old-ofed mpich-ucx UCX_TLS=tcp
TABLE
}

@test "an adapter is known by its driver, whatever its name" {
    cp -r "$MACHINES/mlx4-old-ofed" tree
    adapter=tree/sys/class/infiniband/mlx5_7
    mv tree/sys/class/infiniband/mlx4_0 $adapter
    plugin_sees "$PWD/tree"
    launch "${TWO_NODES[@]}" "$STAND_INS/mpich-ucx"
    says 'mlx5_7 on n1 can register only 4 GiB'

    rm $adapter/device/uevent
    ln -s ../../../bus/pci/drivers/mlx4_core $adapter/device/driver
    launch "${TWO_NODES[@]}" "$STAND_INS/mpich-ucx"
    says 'mlx5_7 on n1 can register only 4 GiB'

    ln -sfn ../../../bus/pci/drivers/mlx5_core $adapter/device/driver
    launch "${TWO_NODES[@]}" "$STAND_INS/mpich-ucx"
    never_says MTT
}

@test "memlock is set against each task's share of the step's memory" {
    plugin_on memlock_min=1M
    node_machine mlx5 n1 n2
    launch "${TWO_NODES[@]}" --mem=32M "$STAND_INS/mpich-ucx"
    was_warned registration-headroom 2
    says 'a task on n1 can register only 8 MiB of its 32 MiB' LimitMEMLOCK=infinity
    launch "${TWO_NODES[@]}" --ntasks-per-node=4 --mem=32M "$STAND_INS/mpich-ucx"
    all_printed started
    is_silent
}

@test "a limit that memlock-hard has reported is not reported twice" {
    node_machine mlx5 n1 n2
    launch "${TWO_NODES[@]}" --mem=1G "$STAND_INS/mpich-ucx"
    was_warned memlock-hard 2
    never_says '[registration-headroom]'
}
