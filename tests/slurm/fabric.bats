#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2030,SC2031  # the helpers set runtime; each test sets step anew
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

# With no device, MPICH 5 sometimes sends Slurm an address that it cannot read, and then hangs.
failed_to_start() {
    [[ $status == 124 && $stderr == *'mpi/pmi2: invalid client request'* ]] || failed
}

# really_fails [NAME=VALUE...] COMMAND...: it does without the plugin, which refuses it.
really_fails() {
    LAB_TIMEOUT=20 launch_without_plugin "$@"
    failed_to_start
    launch "$@"
    was_refused fabric-absent
}

# only_warned_of [NAME=VALUE...] COMMAND...: it fails without the plugin, which cannot be sure of that.
only_warned_of() {
    LAB_TIMEOUT=20 launch_without_plugin "$@"
    failed_to_start
    LAB_TIMEOUT=20 launch "$@"
    failed_to_start
    says 'hpccheck: warning [fabric-absent]'
}

really_works() {
    launch_without_plugin "$@"
    is_one_world_of 2
    launch "$@"
    is_one_world_of 2
    is_silent
}

needs_mpich_on_ucx() {
    ldd "$PROGRAMS/hello-mpich" | grep -q libucp || skip "this MPICH does not use UCX"
}

# use_openmpi_on_ucx [PROGRAM]: sets `step`. MPICH over UCX's TCP sometimes hangs in MPI_Finalize.
use_openmpi_on_ucx() {
    needs_pmix
    ompi_info | grep -q 'pml: ucx' || skip "this Open MPI has no ucx PML"
    step=(OMPI_MCA_pml=ucx OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any "$RING_FENCE"
        srun --mpi=pmix -N2 "${1:-$PROGRAMS/hello-openmpi}")
}

variable_cure_works() {
    cures_work 1 'is_one_world_of 2' "$@"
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

@test "real UCX: the tasks of a farm need no device" {
    needs_mpich_on_ucx
    for setting in UCX_NET_DEVICES=mlx5_0:1 UCX_TLS=rc,self; do
        for how in launch_without_plugin launch; do
            $how $APART $setting srun --mpi=none -N2 "$PROGRAMS/hello-mpich"
            is_singletons 2
            never_says '[fabric-absent]'
        done
    done
}

@test "real UCX below Open MPI: one match is enough" {
    use_openmpi_on_ucx
    only_warned_of $APART UCX_NET_DEVICES=mlx5_0:1 "${step[@]}"
    really_works $APART UCX_NET_DEVICES=mlx5_0:1,lab0 "${step[@]}"
    really_works $APART UCX_NET_DEVICES=all "${step[@]}"
    really_works UCX_TLS=rc,tcp,self "${step[@]}"
}

@test "real UCX below Open MPI: a program that sends nothing needs no device" {
    use_openmpi_on_ucx ./quiet
    sed /MPI_Barrier/d "$BATS_TEST_DIRNAME/../programs/hello.c" | mpicc.openmpi -o quiet -x c -
    launch_without_plugin $APART UCX_NET_DEVICES=mlx5_0:1 "${step[@]}"
    is_one_world_of 2
    launch $APART UCX_NET_DEVICES=mlx5_0:1 "${step[@]}"
    is_one_world_of 2
    was_warned fabric-absent 2
    says 'the first message to another node would fail'
}

@test "real UCX below Open MPI: other spellings that replace a stale setting" {
    use_openmpi_on_ucx
    really_works $APART UCX_NET_DEVICES=mlx5_0:1 MPI_UCX_NET_DEVICES=lab0 "${step[@]}"
    really_works UCX_TLS=rc,self MPI_UCX_TLS=tcp,self "${step[@]}"
    really_works $APART UCX_NET_DEVICES=mlx5_0:1 OMPI_MCA_ompi_pml=ob1 "${step[@]}"
    mkdir .openmpi
    printf 'pml = ucx\n--mca pml ob1\n' >.openmpi/mca-params.conf
    really_works $APART UCX_NET_DEVICES=mlx5_0:1 "HOME=$PWD" "${step[@]:1}"
}

@test "real UCX: ucx.conf's comments, and its other way to assign" {
    use_openmpi_on_ucx
    printf 'UCX_NET_DEVICES=lab0 ; not mlx5_0:1\n' >ucx.conf
    really_works $APART "${step[@]}"
    printf 'UCX_NET_DEVICES=mlx5_0:1\nUCX_NET_DEVICES: lab0\n' >ucx.conf
    really_works $APART "${step[@]}"
}

@test "real UCX: the cure works wherever the settings come from" {
    use_openmpi_on_ucx
    for settings in "$APART UCX_NET_DEVICES=mlx5_0:1" 'UCX_TLS=rc,self UCX_NET_DEVICES=mlx5_0:1' \
        UCX_TLS=rc,self "$APART UCX_NET_DEVICES=ib0 MPI_UCX_NET_DEVICES=ib1"; do
        read -ra stale <<<"$settings"
        only_warned_of "${stale[@]}" "${step[@]}"
        variable_cure_works "${stale[@]}" "${step[@]}"
    done

    wrapped=("$APART" "${step[@]:0:7}" env UCX_NET_DEVICES=ib0 "${step[7]}")
    only_warned_of "${wrapped[@]}"
    variable_cure_works "${wrapped[@]}"

    echo UCX_NET_DEVICES=ib0 >ucx.conf
    only_warned_of $APART "${step[@]}"
    variable_cure_works $APART "${step[@]}"
}

@test "real UCX 1.22 takes a range of devices" {
    needs_conda
    use_openmpi_on_ucx "$PROGRAMS"/pmi/conda-openmpi-5*
    really_works $APART 'UCX_NET_DEVICES=lab[0-1]' "${step[@]}"
    use_conda_build mpich-5
    really_fails "${runtime[@]}" $APART 'UCX_NET_DEVICES=lab[2-10]' "${TWO_NODES[@]}" ./hello
}

@test "real libfabric below Open MPI: a provider with no adapter" {
    needs_pmix
    ompi_info | grep -q 'mtl: ofi' || skip "this Open MPI has no ofi MTL"
    step=(OMPI_MCA_pml=cm OMPI_MCA_mtl=ofi OMPI_MCA_mtl_ofi_provider_exclude=shm
        srun --mpi=pmix -N2 "$PROGRAMS/hello-openmpi")
    really_fails FI_PROVIDER=verbs "${step[@]}"
    variable_cure_works FI_PROVIDER=verbs "${step[@]}"
    really_works FI_PROVIDER=verbs,tcp "${step[@]}"
    really_works 'FI_PROVIDER=verbs;ofi_rxm,tcp;ofi_rxm' "${step[@]}"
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
    both=("${runtime[@]}" I_MPI_OFI_PROVIDER=psm2 FI_PROVIDER=verbs "${TWO_NODES[@]}" ./hello)
    really_fails "${both[@]}"
    variable_cure_works "${both[@]}"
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

@test "real libfabric 2: a site's libfabric.conf can overrule the job's provider" {
    use_conda_build mpich-5
    etc=$(echo "$CONDA_BUILDS"/mpich-5*/etc)
    step=("${runtime[@]}" FI_PROVIDER=verbs MPIR_CVAR_CH4_NETMOD=ofi "${TWO_NODES[@]}" ./hello)
    # The nodes alone see this directory in the installation's place.
    mkdir site
    for node in n1 n2; do
        nsenter --mount --target "$(<"$LAB/$node/slurmd.pid")" mount --bind "$PWD/site" "$etc"
    done
    echo FI_PROVIDER=tcp >site/libfabric.conf
    really_fails "${step[@]}"
    echo FI_PREFER_SYSCONFIG=1 >>site/libfabric.conf
    really_works "${step[@]}"
    for node in n1 n2; do
        nsenter --mount --target "$(<"$LAB/$node/slurmd.pid")" umount "$etc"
    done
}

# prefixes_rank_as FIRST SECOND THIRD IGNORED: for the build in `runtime`, whose default is UCX.
prefixes_rank_as() {
    local stale=("${runtime[@]}" "$APART" UCX_NET_DEVICES=mlx5_0:1 FI_PROVIDER=tcp)
    local step=("${TWO_NODES[@]}" ./hello) name=CH4_NETMOD
    really_works "${stale[@]}" "$3$name=ofi" "${step[@]}"
    really_works "${stale[@]}" "$2$name=ofi" "$3$name=ucx" "${step[@]}"
    really_works "${stale[@]}" "$1$name=ofi" "$2$name=ucx" "${step[@]}"
    really_fails "${stale[@]}" "$1$name=" "$2$name=ofi" "${step[@]}"
    really_fails "${stale[@]}" "$4$name=ofi" "${step[@]}"
}

@test "real MPICH takes its network module from three prefixes" {
    use_conda_build mpich-5
    prefixes_rank_as MPIR_CVAR_ MPIR_PARAM_ MPICH_ MVP_
}

@test "real MVAPICH has its own prefix in place of MPIR_PARAM_" {
    use_conda_build mvapich-4
    prefixes_rank_as MPIR_CVAR_ MVP_ MPICH_ MPIR_PARAM_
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
    says 'what n2 does not have'
    cluster_is_clean
    cures_work 1 'all_printed started' I_MPI_FALLBACK=0 "${dapl[@]}"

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
    cures_work 1 'all_printed started' NCCL_SOCKET_IFNAME=ib0 "${TWO_NODES[@]}" "$STAND_INS/nccl"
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
    cures_work 1 'all_printed started' NCCL_IB_HCA=mlx5_0 "${TWO_NODES[@]}" "$STAND_INS/nccl"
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
    cures_work 1 'all_printed started' MPICH_GPU_SUPPORT_ENABLED=1 "${TWO_NODES[@]}" "$STAND_INS/cray"
}

@test "verbs on Omni-Path: each runtime's cure ends the warning" {
    node_machine hfi1-one-unit n1 n2
    while read -r program settings; do
        read -ra step <<<"$settings ${TWO_NODES[*]} $STAND_INS/$program"
        launch "${step[@]}" </dev/null
        was_warned verbs-on-omnipath
        cures_work 1 'all_printed started && is_silent' "${step[@]}" </dev/null
    done <<'TABLE'
openmpi4   OMPI_MCA_pml=ucx
openmpi4   OMPI_MCA_ompi_pml=ucx
intel-2021 FI_PROVIDER=verbs
intel-2021 I_MPI_OFI_PROVIDER=verbs
mpich-ofi  FI_PROVIDER=verbs
TABLE
    step=("${TWO_NODES[@]}" env OMPI_MCA_pml=ucx "$STAND_INS/openmpi4")
    launch "${step[@]}"
    was_warned verbs-on-omnipath
    cures_work 1 'all_printed started && is_silent' "${step[@]}"
}

# PSM2 has only shared memory here, so the cured launch stays on one node.
@test "verbs on Omni-Path: the cure puts real Open MPI on real PSM2" {
    needs_psm2
    use_openmpi_on_ucx
    ompi_info | grep -q 'mtl: psm2' || skip "this Open MPI has no psm2 MTL"
    compgen -G '/usr/lib/*/ucx/libuct_ib.so*' >/dev/null || skip 'this UCX has no verbs transport'
    node_machine hfi1-one-unit n1 n2
    launch "${step[@]}"
    was_warned verbs-on-omnipath
    cures_work 1 "is_one_world_of 2 && says 'component psm2 selected'" OMPI_MCA_pml=ucx \
        PSM2_DEVICES=self,shm OMPI_MCA_mtl_base_verbose=10 srun --mpi=pmix -N1 -n2 "${step[-1]}"
}

# It leaves a cluster of three nodes, so it comes last.
@test "where one node lacks the adapter, the cure works; no node knows what the others have" {
    export LAB_NODES=3
    cluster_start
    fresh_start
    plugin_ignores_memlock
    node_machine mlx5 n1 n3
    step=(UCX_NET_DEVICES=mlx5_0:1 "${TWO_NODES[@]}" "$STAND_INS/mpich-ucx")
    launch "${step[@]}"
    failed
    said 1 refused fabric-absent
    never_says --exclude
    says 'or: name only what n2 has'
    cures_work 1 'all_printed started' "${step[@]}"
    launch UCX_NET_DEVICES=lab0 "${step[@]:1}"
    all_printed started
    never_says fabric-absent
}
