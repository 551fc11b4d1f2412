#!/usr/bin/env bats
# shellcheck disable=SC2154  # the helpers set runtime
# fabric-absent. Where a real library exists, each verdict is set against what it really does.

load helpers
load fabric

# The lab's nodes share a kernel, so UCX would join them through shared memory.
APART=UCX_TLS=^sm

setup_file() {
    cluster_start
}

setup() {
    fresh_start
    plugin_ignores_memlock
}

# really_fails [NAME=VALUE...] COMMAND...: it does without the plugin, which refuses it.
really_fails() {
    LAB_TIMEOUT=20 launch_without_plugin "$@"
    failed
    launch "$@"
    was_refused fabric-absent
}

really_works() {
    launch "$@"
    is_one_world_of 2
    is_silent
}

needs_mpich_on_ucx() {
    ldd "$PROGRAMS/hello-mpich" | grep -q libucp || skip "this MPICH does not use UCX"
}

@test "real UCX: a device that the node lacks" {
    needs_mpich_on_ucx
    really_fails $APART UCX_NET_DEVICES=mlx5_0:1 "${TWO_NODES[@]}" "$PROGRAMS/hello-mpich"
    says 'it has no RDMA adapter' lab0
    cluster_is_clean
}

@test "real UCX: names are exact, not prefixes" {
    needs_mpich_on_ucx
    really_fails $APART UCX_NET_DEVICES=lab "${TWO_NODES[@]}" "$PROGRAMS/hello-mpich"
}

@test "real UCX: only verbs transports, and no adapter" {
    needs_mpich_on_ucx
    really_fails UCX_TLS=rc,self "${TWO_NODES[@]}" "$PROGRAMS/hello-mpich"
}

@test "real UCX: one node needs no device" {
    needs_mpich_on_ucx
    really_works UCX_NET_DEVICES=mlx5_0:1 "${ONE_NODE[@]}" "$PROGRAMS/hello-mpich"
}

# Not MPICH, which over UCX's TCP sometimes hangs in MPI_Finalize.
@test "real UCX below Open MPI: one match is enough" {
    needs_pmix
    ompi_info | grep -q 'pml: ucx' || skip "this Open MPI has no ucx PML"
    step=(OMPI_MCA_pml=ucx OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any "$RING_FENCE"
        srun --mpi=pmix -N2 "$PROGRAMS/hello-openmpi")
    really_fails $APART UCX_NET_DEVICES=mlx5_0:1 "${step[@]}"
    really_works $APART UCX_NET_DEVICES=mlx5_0:1,lab0 "${step[@]}"
    really_works $APART UCX_NET_DEVICES=all "${step[@]}"
    really_works UCX_TLS=rc,tcp,self "${step[@]}"
}

@test "real libfabric below Open MPI: a provider with no adapter" {
    needs_pmix
    ompi_info | grep -q 'mtl: ofi' || skip "this Open MPI has no ofi MTL"
    step=(OMPI_MCA_pml=cm OMPI_MCA_mtl=ofi OMPI_MCA_mtl_ofi_provider_exclude=shm
        srun --mpi=pmix -N2 "$PROGRAMS/hello-openmpi")
    really_fails FI_PROVIDER=verbs "${step[@]}"
    really_works FI_PROVIDER=verbs,tcp "${step[@]}"
}

@test "real Open MPI that is not on UCX or libfabric ignores their settings" {
    needs_pmix
    really_works OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp FI_PROVIDER=verbs UCX_NET_DEVICES=mlx5_0:1 \
        srun --mpi=pmix -N2 "$PROGRAMS/hello-openmpi"
}

@test "real Intel MPI: FI_PROVIDER and I_MPI_OFI_PROVIDER" {
    use_conda_build impi_rt-2021.17
    really_fails "${runtime[@]}" 'FI_PROVIDER=verbs;ofi_rxm' "${TWO_NODES[@]}" ./hello
    really_fails "${runtime[@]}" I_MPI_OFI_PROVIDER=psm2 "${TWO_NODES[@]}" ./hello
    really_works "${runtime[@]}" FI_PROVIDER=verbs,TCP "${TWO_NODES[@]}" ./hello
    really_works "${runtime[@]}" FI_PROVIDER=verbs I_MPI_FABRICS=shm "${ONE_NODE[@]}" ./hello
}

@test "real MPICH with both network modules: only the one in use counts" {
    use_conda_build mpich-5
    really_works "${runtime[@]}" FI_PROVIDER=verbs "${TWO_NODES[@]}" ./hello
    really_fails "${runtime[@]}" FI_PROVIDER=verbs MPIR_CVAR_CH4_NETMOD=ofi "${TWO_NODES[@]}" ./hello
    really_works "${runtime[@]}" UCX_NET_DEVICES=^lo "${TWO_NODES[@]}" ./hello
    [[ $output != *'is not available'* ]]
}

@test "a port that is down is named with its state" {
    verdicts fabric-absent <<<'refused dead-port mpich-ucx UCX_NET_DEVICES=mlx5_0:1'
    says 'mlx5_0:1 (DOWN)'
}

@test "what is present passes, and what may fall back is only warned of" {
    verdicts fabric-absent <<'TABLE'
silent  mlx5          mpich-ucx  UCX_NET_DEVICES=mlx5_1:1,mlx5_0:1
silent  mlx5          mpich-ofi  FI_PROVIDER=verbs
silent  hfi1-one-unit mpich-ofi  FI_PROVIDER=psm2
silent  no-adapter    mpich-ofi  FI_PROVIDER=^verbs
silent  no-adapter    mpich-ofi  FI_PROVIDER=cxi
warning no-adapter    mpich-ofi  FI_PROVIDER=verbs -N1
warning no-adapter    mpich-ucx  UCX_NET_DEVICES=lab*
warning mlx5          openmpi4   UCX_NET_DEVICES=mlx5_1:1
warning no-adapter    intel-2021 FI_PROVIDER=mlx
warning no-adapter    intel-2021 FI_PROVIDER=verbs I_MPI_OFI_PROVIDER=tcp
TABLE
}

@test "old Intel MPI with shm:dapl where one node has no adapter: that node is named" {
    node_machine mlx4-upstream n1
    dapl=(I_MPI_FABRICS=shm:dapl DAT_OVERRIDE=dat.conf "${TWO_NODES[@]}" "$STAND_INS/intel-2017")
    launch "${dapl[@]}"
    all_printed started
    was_warned fabric-absent
    says 'what n2 does not have' 'dapl fabric is not available' 'I_MPI_FALLBACK is not off'

    launch I_MPI_FALLBACK=0 "${dapl[@]}" sleep 30
    failed
    said 1 refused fabric-absent
    says 'what n2 does not have' --exclude=n2
    cluster_is_clean

    node_machine mlx4-upstream n2
    launch I_MPI_FALLBACK=0 "${dapl[@]}"
    all_printed started
    is_silent
}

@test "old Intel MPI with shm:dapl and an adapter, but no dat.conf" {
    plugin_ignores_memlock "sysroot=$MACHINES/mlx4-upstream"
    launch I_MPI_FABRICS=shm:dapl I_MPI_FALLBACK=0 "${TWO_NODES[@]}" "$STAND_INS/intel-2017"
    was_warned fabric-absent 2
    says 'no /etc/dat.conf'
}

@test "NCCL_SOCKET_IFNAME that matches no interface (NVIDIA/nccl 1837)" {
    verdicts fabric-absent <<'TABLE'
silent  no-adapter nccl      NCCL_SOCKET_IFNAME=lab
silent  no-adapter nccl      NCCL_SOCKET_IFNAME=ib0,lab0
silent  no-adapter nccl      NCCL_SOCKET_IFNAME=^docker,lo
silent  no-adapter mpich-ucx NCCL_SOCKET_IFNAME=ib0
warning no-adapter nccl      NCCL_SOCKET_IFNAME==lab
warning no-adapter nccl      NCCL_SOCKET_IFNAME=^l
warning no-adapter nccl      NCCL_SOCKET_IFNAME=ib0
TABLE
    says 'no socket interface found' lab0
}

@test "a device list that names other nodes' devices too (NVIDIA/nccl-tests 219)" {
    verdicts fabric-absent <<'TABLE'
silent  mlx5      nccl NCCL_IB_HCA=mlx5_3,mlx5_0:1,ibp1s0
silent  mlx5      nccl NCCL_IB_HCA=mlx5
silent  mlx5      nccl NCCL_IB_HCA=mlx5_3 NCCL_IB_DISABLE=1
warning mlx5      nccl NCCL_IB_HCA==mlx5
warning mlx5      nccl NCCL_IB_HCA=mlx5_0:2
warning dead-port nccl NCCL_IB_HCA=mlx5_0
TABLE
}

@test "Cray GPU support on, its transport library not linked (BLAST-WarpX/warpx 2736)" {
    verdicts fabric-absent <<'TABLE'
silent  no-adapter cray      MPICH_GPU_SUPPORT_ENABLED=0
silent  no-adapter cray-gtl  MPICH_GPU_SUPPORT_ENABLED=1
silent  no-adapter mpich-ofi MPICH_GPU_SUPPORT_ENABLED=1
warning no-adapter cray      MPICH_GPU_SUPPORT_ENABLED=1
TABLE
    was_warned fabric-absent
    says 'GTL library is not linked'
}
