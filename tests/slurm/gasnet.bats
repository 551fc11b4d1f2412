#!/usr/bin/env bats
# No package has GASNet. These stand-ins carry its marks and imports and choose a spawner as it
# does, over the real PMI-2 client, libpsm2 and Open MPI.

load helpers
load fabric

NO_HARDWARE=PSM2_DEVICES=self,shm
EXCEEDED='Exceeded supported amount of endpoints'

setup_file() {
    LAB_MEMLOCK=$MIB_8:$MIB_8 cluster_start
}

setup() {
    needs_psm2
    fresh_start
    plugin_ignores_memlock
    node_machine hfi1-one-unit n1 n2
}

@test "the MPI spawner gives the endpoint to Open MPI: refused, and the cure works" {
    needs_pmix
    ompi_info | grep -q 'mtl: psm2' || skip "this Open MPI has no psm2 MTL"
    step=(srun --mpi=pmix -n2 "$STAND_INS/gasnet-psm-openmpi")
    launch_without_plugin $NO_HARDWARE "${step[@]}"
    failed
    says "$EXCEEDED"
    launch $NO_HARDWARE PSM2_MULTI_EP=1 "${step[@]}"
    was_refused gasnet-spawner
    launch $NO_HARDWARE "${step[@]}"
    was_refused gasnet-spawner
    says "$EXCEEDED" 'export GASNET_SPAWN_CONTROL=pmi; srun --mpi=pmi2 -n2'
    launch $NO_HARDWARE sh -c "$(cure)"
    all_printed 'spawner pmi'
    is_silent
}

@test "the spawner decides the PMI type, not the linked MPI, in any letter case" {
    for spelling in pmi PMI; do
        launch $NO_HARDWARE GASNET_SPAWN_CONTROL=$spelling "${TWO_NODES[@]}" \
            "$STAND_INS/gasnet-psm-openmpi"
        all_printed 'spawner pmi'
        is_silent
    done
    launch $NO_HARDWARE OMPI_MCA_pml=ob1 "${ONE_NODE[@]}" "$STAND_INS/gasnet-psm-openmpi"
    was_refused pmi-mismatch
    says 'needs --mpi=pmix'
}

@test "the PMI-2 spawner without --mpi=pmi2 is refused, even with one task" {
    launch_without_plugin srun "$STAND_INS/gasnet-psm-pmi"
    failed
    says 'PMI2_Job_GetId() failed'
    for options in -n1 -n2 --mpi=none; do
        launch srun $options "$STAND_INS/gasnet-psm-pmi"
        was_refused pmi-mismatch
        says 'needs --mpi=pmi2' 'PMI2_Job_GetId() failed'
    done
    launch sh -c "$(cure)"
    all_printed 'spawner pmi'
    is_silent
}

@test "Intel MPI beside the psm conduit gets multi-endpoint, stripped or not, marked or not" {
    for program in psm-intel stripped unmarked; do
        launch_without_plugin $NO_HARDWARE "${ONE_NODE[@]}" "$STAND_INS/gasnet-$program"
        failed
        says "$EXCEEDED"
        launch $NO_HARDWARE "${ONE_NODE[@]}" "$STAND_INS/gasnet-$program"
        all_printed 'spawner mpi'
        was_fixed psm2-multi-ep
        says 'and GASNet another'
    done
}

@test "Intel MPI and GASNet's ofi conduit in one process (ofiwg/libfabric 8079)" {
    for provider in '' psm2; do
        launch FI_PROVIDER=$provider "${TWO_NODES[@]}" "$STAND_INS/gasnet-ofi-intel"
        all_printed 'spawner mpi'
        was_fixed psm2-multi-ep
        says PSM2_MULTI_EP=1
    done
}

@test "Intel MPI may take the endpoint even when told to use TCP" {
    verdicts psm2-multi-ep <<<'fixed hfi1-one-unit gasnet-psm-intel I_MPI_OFI_PROVIDER=tcp'
}

@test "a stripped program is refused by its marks; with only the imports it is warned of" {
    launch GASNET_SPAWN_CONTROL=pmi srun -n2 "$STAND_INS/gasnet-stripped"
    was_refused pmi-mismatch
    launch GASNET_SPAWN_CONTROL=pmi srun -n2 "$STAND_INS/gasnet-unmarked"
    was_warned pmi-mismatch
    says 'but not its marks'
}

@test "GASNET_PSM_SPAWNER does nothing under srun" {
    launch GASNET_PSM_SPAWNER=pmi PSM2_MULTI_EP=1 "${ONE_NODE[@]}" "$STAND_INS/gasnet-psm-intel"
    all_printed 'spawner mpi'
    was_warned stale-variable
    says GASNET_SPAWN_CONTROL
}

@test "the ofi conduit reads GASNET_OFI_SPAWNER first" {
    both=(GASNET_OFI_SPAWNER=pmi GASNET_SPAWN_CONTROL=mpi)
    launch "${both[@]}" "${ONE_NODE[@]}" "$STAND_INS/gasnet-ofi-intel"
    all_printed 'spawner pmi'
    is_silent
    launch "${both[@]}" srun -n2 "$STAND_INS/gasnet-ofi-intel"
    was_refused pmi-mismatch
}

@test "a spawner that is not compiled in is replaced by one that works, or refused" {
    launch_without_plugin GASNET_SPAWN_CONTROL=mpi "${ONE_NODE[@]}" "$STAND_INS/gasnet-psm-pmi"
    failed
    for spawner in mpi ssh nonsense; do
        launch GASNET_SPAWN_CONTROL=$spawner "${ONE_NODE[@]}" "$STAND_INS/gasnet-psm-pmi"
        all_printed 'spawner pmi'
        was_fixed gasnet-spawner
    done
    launch GASNET_SPAWN_CONTROL=mpi srun -n2 "$STAND_INS/gasnet-psm-pmi"
    was_refused gasnet-spawner
    launch GASNET_SPAWN_CONTROL=mpi sh -c "$(cure)"
    all_printed 'spawner pmi'
}

@test "a program with only the ssh spawner cannot start under srun" {
    launch "${ONE_NODE[@]}" "$STAND_INS/gasnet-ibv-ssh"
    was_refused gasnet-spawner
    says gasnetrun
}

@test "the udp conduit started by srun is refused; its own workers are left alone" {
    launch srun -n2 "$STAND_INS/gasnet-udp"
    was_refused gasnet-spawner
    says "GASNET_SPAWNFN=C GASNET_CSPAWN_CMD='srun -n %N %C'"
    launch srun -n2 /bin/sh -c "env 'AMUDP_SLAVE_ARGS=1,n1:4000,' $STAND_INS/gasnet-udp"
    all_printed 'spawner none'
    is_silent
    launch srun -n2 env AMUDP_SLAVE_ARGS=1,n1:4000, "$STAND_INS/gasnet-udp"
    all_printed 'spawner none'
    is_silent
}

@test "the smp conduit is one task with GASNET_PSHM_NODES" {
    launch srun -n4 "$STAND_INS/gasnet-smp"
    was_refused gasnet-spawner
    says GASNET_PSHM_NODES=4
    launch GASNET_PSHM_NODES=4 srun -n1 -c4 "$STAND_INS/gasnet-smp"
    all_printed 'spawner none'
    is_silent
    launch srun --mpi=none -n4 "$STAND_INS/gasnet-smp"
    succeeded
    was_warned gasnet-spawner
}

@test "the mpi conduit needs what its MPI needs" {
    node_machine no-adapter n1 n2
    launch srun -n2 "$STAND_INS/gasnet-mpi"
    was_refused pmi-mismatch
    launch "${TWO_NODES[@]}" "$STAND_INS/gasnet-mpi"
    all_printed 'spawner mpi'
    is_silent
}

@test "the ibv conduit on Omni-Path is warned of, naming the ofi conduit" {
    verdicts verbs-on-omnipath <<'TABLE'
silent  mlx5          gasnet-ibv
warning hfi1-one-unit gasnet-ibv
TABLE
    says 'ibv_reg_mr failed' "GASNet's ofi conduit"
}

@test "GASNET_PHYSMEM_MAX is for the whole host, in any spelling" {
    plugin_on "sysroot=$MACHINES/mlx5"
    for pair in '1 GB=1 GiB' '1GB=1 GiB' '1g=1 GiB' '1024 MB=1 GiB' '1073741824=1 GiB' \
        '1.5G=1.5 GiB' '1/2=32 GiB' '0.25=16 GiB' '2/3=42.6 GiB'; do
        launch "GASNET_PHYSMEM_MAX=${pair%=*}" "${ONE_NODE[@]}" "$STAND_INS/gasnet-ibv"
        all_printed 'spawner pmi'
        was_warned registration-headroom
        says "it is ${pair#*=} for the node" 'for each of 2 tasks; have 8 MiB each'
    done
    says 'export GASNET_PHYSMEM_MAX=16384K'
}

@test "a GASNET_PHYSMEM_MAX that fits, or that the conduit ignores, is left alone" {
    plugin_on
    verdicts registration-headroom <<'TABLE'
silent  mlx5          gasnet-ibv     -N1 -n2 GASNET_PHYSMEM_MAX=16384K
warning mlx5          gasnet-ibv     -N1 -n2 GASNET_PHYSMEM_MAX=16385K
silent  mlx5          gasnet-ibv     -N1 -n2
silent  hfi1-one-unit gasnet-psm-pmi -N1 -n2 GASNET_PHYSMEM_MAX=1GB
TABLE
}
