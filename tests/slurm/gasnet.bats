#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats sets stderr
# No package has GASNet. These stand-ins carry its marks and imports and choose a spawner as it
# does, over the real PMI-2 client, libpsm2, Open MPI and MPICH.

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

needs_real_mtl() {
    needs_pmix
    ompi_info | grep -q 'mtl: psm2' || skip "this Open MPI has no psm2 MTL"
}

# ran SPAWNER RANKS SIZE: that many ranks started through the spawner, in jobs of that size.
ran() {
    all_printed "spawner $1" && {
        [ "$(grep -cx "in a job of $3" <<<"$stderr")" = "$2" ] || fail "$2 ranks in jobs of $3"
    }
}

# farm_file PROGRAM [ARGUMENT...]: ./farm gives each of two ranks an argument of its own.
farm_file() {
    echo "0-1 $STAND_INS/$* in.%t" >farm
}

@test "the MPI spawner gives the endpoint to Open MPI: refused, and the cure works" {
    needs_real_mtl
    step=(srun --mpi=pmix -n2 "$STAND_INS/gasnet-psm-openmpi")
    launch_without_plugin $NO_HARDWARE "${step[@]}"
    failed
    says "$EXCEEDED"
    launch $NO_HARDWARE PSM2_MULTI_EP=1 "${step[@]}"
    was_refused gasnet-spawner
    launch $NO_HARDWARE "${step[@]}"
    was_refused gasnet-spawner
    says "$EXCEEDED" 'export GASNET_SPAWN_CONTROL=pmi, and replace --mpi=pmix with --mpi=pmi2'
    follow_cure
    ran pmi 2 2
    is_silent
}

@test "under the wrong PMI type as well, the one refusal names the type too" {
    needs_real_mtl
    launch $NO_HARDWARE "${ONE_NODE[@]}" "$STAND_INS/gasnet-psm-openmpi"
    was_refused gasnet-spawner
    says 'with --mpi=pmix'
    follow_cure
    ran mpi 2 2
    is_silent
}

@test "a program that uses Open MPI itself keeps the MPI spawner" {
    needs_real_mtl
    launch $NO_HARDWARE srun --mpi=pmix -n2 "$STAND_INS/gasnet-psm-mixed"
    was_refused gasnet-spawner
    never_says pmi2
    follow_cure
    ran mpi 2 2
    is_silent
}

@test "the ofi conduit beside Open MPI never gets multi-endpoint, with which it would hang" {
    needs_real_mtl
    step=(srun --mpi=pmix -n2 "$STAND_INS/gasnet-ofi-openmpi")
    launch_without_plugin $NO_HARDWARE "${step[@]}"
    failed
    says "$EXCEEDED"
    launch $NO_HARDWARE "${step[@]}"
    failed
    was_warned gasnet-spawner
    says "psm2_ep_open: $EXCEEDED" 'may choose another provider'
    launch $NO_HARDWARE FI_PROVIDER=psm2 "${step[@]}"
    was_refused gasnet-spawner
    says 'export GASNET_OFI_SPAWNER=pmi, and replace --mpi=pmix with --mpi=pmi2'
    follow_cure
    ran pmi 2 2
    is_silent
}

@test "the ofi conduit on another provider is left alone" {
    needs_real_mtl
    launch $NO_HARDWARE FI_PROVIDER=tcp srun --mpi=pmix -n2 "$STAND_INS/gasnet-ofi-openmpi"
    ran mpi 2 2
    is_silent
    launch $NO_HARDWARE srun --mpi=pmix -n2 "$STAND_INS/gasnet-ofi-verbs"
    ran mpi 2 2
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
    follow_cure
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
    step=("$NO_HARDWARE" I_MPI_OFI_PROVIDER=tcp "${ONE_NODE[@]}" "$STAND_INS/gasnet-psm-intel")
    launch_without_plugin "${step[@]}"
    failed
    says "$EXCEEDED"
    # Intel MPI 2021.13 does not take it, so the fix is worth no message.
    launch "${step[@]}"
    all_printed 'spawner mpi'
    is_silent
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
    # As gasnetrun leaves them.
    launch GASNET_PSM_SPAWNER=pmi GASNET_SPAWN_CONTROL=pmi "${ONE_NODE[@]}" \
        "$STAND_INS/gasnet-psm-intel"
    ran pmi 2 2
    is_silent
}

@test "GASNet-EX reads each conduit's own variable, also from inside a library" {
    node_machine no-adapter n1 n2
    for program in ucx-ex ucx-ex-library; do
        launch GASNET_UCX_SPAWNER=pmi "${ONE_NODE[@]}" "$STAND_INS/gasnet-$program"
        ran pmi 2 2
        is_silent
    done
}

@test "an ofi conduit from before 2023.9 ignores GASNET_OFI_SPAWNER" {
    needs_pmix
    node_machine no-adapter n1 n2
    launch GASNET_OFI_SPAWNER=pmi srun --mpi=pmix -n2 "$STAND_INS/gasnet-ofi-old"
    ran mpi 2 2
    is_silent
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
    for spawner in mpi ssh fork nonsense ''; do
        launch GASNET_SPAWN_CONTROL=$spawner "${ONE_NODE[@]}" "$STAND_INS/gasnet-psm-pmi"
        all_printed 'spawner pmi'
        was_fixed gasnet-spawner
    done
    launch GASNET_SPAWN_CONTROL=mpi srun -n2 "$STAND_INS/gasnet-psm-pmi"
    was_refused gasnet-spawner
    follow_cure
    ran pmi 2 2
    is_silent
}

@test "a farm with an unusable spawner is refused, and each cure does what it says" {
    farm_file gasnet-smp-ex
    launch GASNET_SMP_SPAWNER=ssh srun -n2 --multi-prog farm
    was_refused gasnet-spawner
    follow_cure "$SEPARATE_RUNS"
    ran fork 2 1
    is_silent
    follow_cure "$ONE_JOB"
    ran pmi 2 2
    is_silent
}

@test "a farm with only the PMI spawner starts each run as one task" {
    launch GASNET_SPAWN_CONTROL=mpi srun -n2 "$STAND_INS/gasnet-psm-pmi"
    says "$SEPARATE_RUNS: start each in that way, with one task"
    take_launch "$stderr" "${launched[@]/#-n2/-n1}"
    follow_cure "$ONE_JOB"
    ran pmi 1 1
    is_silent
}

@test "a farm of udp masters is told how each starts its own ranks" {
    launch srun -n2 "$STAND_INS/gasnet-udp"
    says 'export GASNET_SPAWNFN=L, and give each task its number of ranks as its first argument, and add --mpi=none'
    launch GASNET_SPAWNFN=L srun --mpi=none -n2 "$STAND_INS/gasnet-udp" 1
    ran none 2 1
    is_silent
}

@test "a program with only the ssh spawner cannot start under srun" {
    launch "${ONE_NODE[@]}" "$STAND_INS/gasnet-ibv-ssh"
    was_refused gasnet-spawner
    says gasnetrun
}

@test "the udp conduit started by srun is refused; the cure's workers are left alone" {
    launch_without_plugin srun -n2 "$STAND_INS/gasnet-udp"
    failed
    for step in "-n2 $STAND_INS/gasnet-udp" "-n1 $STAND_INS/gasnet-udp 2"; do
        launch sh -c "srun $step"
        was_refused gasnet-spawner
        says "put \`2\` just after" || [[ $step == *2 ]]
        launch salloc -Q -n2 sh -c "$(cure | sed -E 's/.*with .(env .*)., in a batch.*/\1/') $STAND_INS/gasnet-udp 2"
        ran none 2 2
        is_silent
    done
    launch srun -n2 env AMUDP_SLAVE_ARGS=2,n1:4000, "$STAND_INS/gasnet-udp"
    ran none 2 2
    is_silent
}

@test "udp masters that can start their ranks are one task, or a farm" {
    launch GASNET_SPAWNFN=L srun -n1 "$STAND_INS/gasnet-udp" 2
    ran none 2 2
    is_silent
    launch GASNET_SPAWNFN=L srun -n2 "$STAND_INS/gasnet-udp" 3
    was_refused gasnet-spawner
    follow_cure "$SEPARATE_RUNS"
    ran none 6 3
    is_silent
    farm_file gasnet-udp 1
    launch GASNET_SPAWNFN=L srun -n2 --multi-prog farm
    ran none 2 1
    was_warned gasnet-spawner
}

@test "the smp conduit that forks is one task with GASNET_PSHM_NODES, whatever MPI it links" {
    for program in smp smp-ex; do
        launch_without_plugin srun -n4 "$STAND_INS/gasnet-$program"
        ran fork 4 1
        launch srun -n4 "$STAND_INS/gasnet-$program"
        was_refused gasnet-spawner
        [ "$(cure)" = 'launch one task with GASNET_PSHM_NODES=4 and -n1 -c4' ]
        follow_cure "$SEPARATE_RUNS"
        ran fork 4 1
        is_silent
        launch GASNET_PSHM_NODES=4 srun -n1 -c4 "$STAND_INS/gasnet-$program"
        ran fork 4 4
        is_silent
    done
}

@test "a farm of the smp conduit runs as typed, with one warning" {
    farm_file gasnet-smp-ex
    launch srun -n2 --multi-prog farm
    ran fork 2 1
    was_warned gasnet-spawner
    [ "$(grep -c '^hpccheck:' <<<"$stderr")" = 1 ]
    follow_cure "$SEPARATE_RUNS"
    ran fork 2 1
    is_silent
}

@test "an MPI job may hold the smp conduit in each rank" {
    node_machine no-adapter n1 n2
    launch "${ONE_NODE[@]}" "$STAND_INS/gasnet-smp-mpich"
    ran fork 2 1
    is_silent
    needs_pmix
    launch "${ONE_NODE[@]}" "$STAND_INS/gasnet-smp-ex-mixed"
    was_refused pmi-mismatch
    never_says gasnet-spawner
    follow_cure
    ran fork 2 1
    is_silent
}

@test "from 2025.8 the smp conduit also starts through a spawner, by variable or by default" {
    node_machine no-adapter n1 n2
    launch GASNET_SMP_SPAWNER=pmi "${ONE_NODE[@]}" "$STAND_INS/gasnet-smp-ex"
    ran pmi 2 2
    is_silent
    launch srun -n2 "$STAND_INS/gasnet-smp-ex-pmi"
    was_refused pmi-mismatch
    never_says gasnet-spawner
    follow_cure
    ran pmi 2 2
    is_silent
    launch GASNET_SMP_SPAWNER=pmi "${TWO_NODES[@]}" "$STAND_INS/gasnet-smp-ex"
    was_refused gasnet-spawner
    says 'runs on one node'
    follow_cure
    ran pmi 1 1
    is_silent
    needs_pmix
    launch GASNET_SMP_SPAWNER=mpi srun --mpi=pmix -n2 "$STAND_INS/gasnet-smp-ex"
    ran mpi 2 2
    is_silent
}

@test "a spawner's variable that the smp conduit ignores leaves it forking" {
    for pair in GASNET_SMP_SPAWNER=pmi:smp GASNET_SPAWN_CONTROL=pmi:smp-ex; do
        launch_without_plugin "${pair%:*}" "${ONE_NODE[@]}" "$STAND_INS/gasnet-${pair#*:}"
        ran fork 2 1
        launch "${pair%:*}" "${ONE_NODE[@]}" "$STAND_INS/gasnet-${pair#*:}"
        was_refused gasnet-spawner
    done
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
