#!/usr/bin/env bats
# slurmd's hard limit is really low here, but the adapters are constructed and the runtimes are
# stand-ins. tests/guest shows the failure on real verbs.

load helpers
load fabric

# lab HARD-LIMIT
lab() {
    LAB_MEMLOCK=$1:$1 cluster_start SelectTypeParameters=CR_Core_Memory
    fresh_start
}

setup() {
    :
}

@test "slurmd started with 64 KiB: refused, naming LimitMEMLOCK (clustervision/trinityX 188)" {
    lab "$KIB_64"
    node_machine mlx5 n1 n2
    launch "${TWO_NODES[@]}" --ntasks-per-node=3 "$STAND_INS/mpich-ucx"
    was_refused memlock-hard
    says 'have 64 KiB a task' 'need at least 64 MiB' '3 tasks on this node' mlx5_0 \
        'UCX registers memory' LimitMEMLOCK=infinity
    cluster_is_clean
}

@test "64 KiB is refused for verbs on InfiniBand, and only doubtful on Ethernet or for PSM2" {
    lab "$KIB_64"
    verdicts memlock-hard <<'TABLE'
warning hfi1-one-unit openmpi4
refused mlx4-upstream mvapich2
warning mlx5-roce     mpich-ucx
warning mlx5          mpich-ofi
warning mlx5          nccl
silent  mlx5          nccl      NCCL_IB_DISABLE=1
silent  no-adapter    mpich-ucx
TABLE
}

@test "64 KiB is only slow for a runtime that falls back to TCP, unless that is excluded" {
    lab "$KIB_64"
    verdicts memlock-hard <<'TABLE'
refused mlx5 openmpi4  OMPI_MCA_pml=ucx
refused mlx5 openmpi4  OMPI_MCA_pml=^ob1
refused mlx5 openmpi4  OMPI_MCA_btl=^tcp
refused mlx5 mpich-ofi FI_PROVIDER=verbs
warning mlx5 mpich-ofi FI_PROVIDER=verbs,tcp
warning mlx5 openmpi4  OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,openib,tcp
warning mlx5 openmpi4  UCX_NET_DEVICES=mlx5_0:1
warning mlx5 openmpi4
TABLE
    says 'it would run over TCP, which is far slower'
}

@test "the tasks of a farm register nothing to reach each other" {
    lab "$KIB_64"
    node_machine mlx5 n1 n2
    for how in launch_without_plugin launch; do
        $how srun --mpi=none -N2 "$PROGRAMS/hello-mpich"
        is_singletons 2
        never_says '[memlock-hard]'
    done
}

@test "an adapter with no active port, and a job that falls back (ArjunaCluster/ArjunaUsers 216)" {
    lab "$KIB_64"
    node_machine dead-port n1 n2
    launch "${TWO_NODES[@]}" "$PROGRAMS/hello-mpich"
    is_one_world_of 2
    is_silent
}

@test "64 KiB and an adapter in sight, but a shared-memory run (openucx/ucx 8746)" {
    lab "$KIB_64"
    node_machine mlx5 n1 n2
    launch "${ONE_NODE[@]}" "$PROGRAMS/hello-mpich"
    is_one_world_of 2
    is_silent
}

@test "a serial program on several nodes registers nothing" {
    lab "$KIB_64"
    node_machine mlx5 n1 n2
    launch srun -N2 true
    succeeded
    is_silent
}

@test "a job that chose TCP or shared memory is left alone" {
    lab "$KIB_64"
    verdicts memlock-hard <<'TABLE'
silent mlx5          openmpi4   OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader,tcp
silent mlx5          openmpi4   OMPI_MCA_pml=^ucx OMPI_MCA_btl=^openib
silent mlx5          openmpi4   UCX_TLS=tcp,sm,self
silent hfi1-one-unit openmpi4   OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp
silent mlx5          mpich-ucx  UCX_TLS=tcp,self
silent mlx5          mpich-ucx  UCX_TLS=^ib
silent mlx5          mpich-ucx  UCX_TLS=^rc_v,rc_x,ud_v,ud_x,dc
silent mlx4-upstream mpich-ucx  UCX_TLS=rc_x,tcp,self
silent mlx5          mpich-ucx  UCX_MODULES=^ib
silent mlx5          mpich-ucx  UCX_NET_DEVICES=lab0
silent mlx5          mpich-ofi  FI_PROVIDER=tcp
silent mlx5          mpich-ofi  FI_PROVIDER=^verbs
silent mlx5          intel-2021 FI_PROVIDER=tcp
silent hfi1-one-unit intel-2021 I_MPI_OFI_PROVIDER=tcp
silent mlx5          intel-2021 I_MPI_FABRICS=shm
silent mlx5          intel-2017 I_MPI_FABRICS=shm:tcp
TABLE
}

@test "a UCX built without verbs registers nothing" {
    lab "$KIB_64"
    mkdir ucx
    cp "$STAND_INS/lib/libucp.so.0" .
    verdicts memlock-hard <<TABLE
silent mlx5 mpich-ucx LD_LIBRARY_PATH=$PWD
silent mlx5 openmpi4  LD_LIBRARY_PATH=$PWD OMPI_MCA_pml=ucx
TABLE
}

@test "Open MPI's parameter files choose the transport, and the environment overrides them" {
    lab "$KIB_64"
    mkdir -p "$PWD/.openmpi" site
    printf '# TCP only\npml = ob1\nbtl = "self,tcp"  # and nothing else\n' |
        tee .openmpi/mca-params.conf site/openmpi-mca-params.conf >listed.conf
    verdicts memlock-hard <<TABLE
silent  mlx5 openmpi4 HOME=$PWD
silent  mlx5 openmpi4 OPAL_SYSCONFDIR=$PWD/site
silent  mlx5 openmpi4 OMPI_MCA_mca_base_param_files=listed.conf
refused mlx5 openmpi4 HOME=$PWD OMPI_MCA_pml=ucx
TABLE
}

@test "the site file of Debian's real Open MPI keeps it off UCX" {
    lab "$KIB_64"
    needs_pmix
    grep -qx 'pml = ^ucx' /etc/openmpi/openmpi-mca-params.conf || skip "this Open MPI allows UCX"
    node_machine mlx5 n1 n2
    launch srun --mpi=pmix -N2 "$PROGRAMS/hello-openmpi"
    is_one_world_of 2
    is_silent
    launch OMPI_MCA_pml=ucx srun --mpi=pmix -N2 "$PROGRAMS/hello-openmpi"
    was_refused memlock-hard
}

@test "8 MiB is refused only where the job forces UCX's RC, or the site set the floor" {
    lab "$MIB_8"
    verdicts memlock-hard <<'TABLE'
warning mlx5          mpich-ucx
warning hfi1-one-unit openmpi4
warning mlx5          mpich-ucx  UCX_TLS=rc,tcp
warning mlx5          mpich-ucx  UCX_TLS=rc,sm UCX_IB_REG_METHODS=odp
refused mlx5-roce     mpich-ucx  UCX_TLS=rc,sm
refused mlx5          openmpi4   UCX_NET_DEVICES=mlx5_0:1
warning mlx5          mpich-ucx  UCX_TLS=ud,sm
warning mlx5          mpich-ucx  UCX_TLS=rc,sm UCX_RC_VERBS_RX_BUFS_GROW=64
warning mlx5          openmpi4   OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,openib
warning mlx5          intel-2021 FI_PROVIDER=verbs
TABLE
    says 'forced by FI_PROVIDER=verbs'

    plugin_on memlock_min=64M
    verdicts memlock-hard <<'TABLE'
refused mlx5 mpich-ucx  UCX_TLS=ud,sm
refused mlx5 openmpi4   OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,openib
refused mlx5 intel-2021 FI_PROVIDER=verbs
warning mlx5 mpich-ucx
TABLE
}

@test "the site's floor decides what is low" {
    lab "$MIB_8"
    node_machine mlx5 n1 n2
    plugin_on memlock_min=8M
    launch UCX_TLS=rc "${TWO_NODES[@]}" --mem=8M "$STAND_INS/mpich-ucx"
    all_printed started
    is_silent
}

@test "one node with a low limit is named, and the step ends" {
    export LAB_NODES=3
    LAB_MEMLOCK_n2=$KIB_64:$KIB_64 lab "$MIB_8"
    node_machine mlx5 n1 n2 n3
    plugin_on memlock_min=1M skip=registration-headroom
    launch "${TWO_NODES[@]}" "$STAND_INS/mpich-ucx" sleep 30
    failed
    said 1 refused memlock-hard
    says 'n2 lets a task lock only 64 KiB'
    never_says --exclude
    cluster_is_clean
}
