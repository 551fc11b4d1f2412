#!/usr/bin/env bats
# Endpoints are real: libpsm2 opens them without an adapter. Hardware contexts are not, so those
# tests use stand-ins, and show the arithmetic.

load helpers
load fabric

NO_HARDWARE=PSM2_DEVICES=self,shm
EXCEEDED='Exceeded supported amount of endpoints'
OPENED='opened an endpoint of my own'
KEY=OMPI_MCA_orte_precondition_transports

setup_file() {
    LAB_CPUS=64 cluster_start
}

setup() {
    needs_psm2
    fresh_start
    plugin_ignores_memlock
    node_machine hfi1-one-unit n1 n2
}

# Debian's Open MPI, on its real psm2 MTL.
needs_real_mtl() {
    needs_pmix
    ompi_info | grep -q 'mtl: psm2' || skip "this Open MPI has no psm2 MTL"
}

# contexts COUNT [FREE]: for each unit. Few, so that few tasks exhaust them.
contexts() {
    local unit
    for unit in "$LAB"/n1/root/sys/class/infiniband/*; do
        set_attribute "class/infiniband/${unit##*/}/nctxts" "$1"
        set_attribute "class/infiniband/${unit##*/}/nfreectxts" "${2:-$1}"
    done
}

@test "a second endpoint beside Open MPI's fails without the plugin, and opens with it" {
    needs_real_mtl
    launch_without_plugin $NO_HARDWARE srun --mpi=pmix -n2 "$PROGRAMS/two-endpoints"
    failed
    recognised 'Exceeded supported amount of endpoints'
    launch $NO_HARDWARE srun --mpi=pmix -n2 "$PROGRAMS/two-endpoints"
    all_printed "$OPENED"
    was_fixed psm2-multi-ep
    says PSM2_MULTI_EP=1
}

@test "without the adapter multi-endpoint alone would hang, so Open MPI leaves PSM2 too" {
    needs_real_mtl
    step=(srun --mpi=pmix -n2 "$PROGRAMS/connected-endpoint")
    LAB_TIMEOUT=4 launch_without_plugin $NO_HARDWARE PSM2_MULTI_EP=1 "${step[@]}"
    [[ $status != 0 && -z $output ]]
    never_says "$EXCEEDED"
    launch $NO_HARDWARE "${step[@]}"
    all_printed connected
    was_fixed psm2-multi-ep
    launch $NO_HARDWARE OMPI_MCA_pml=cm "${step[@]}"
    was_refused psm2-multi-ep
    launch $NO_HARDWARE OMPI_MCA_pml=cm sh -c "$(cure); \"\$@\"" sh "${step[@]}"
    all_printed connected
    is_silent
}

@test "PSM2_MULTI_EP=true means no to libpsm2, and is mended" {
    needs_real_mtl
    launch_without_plugin $NO_HARDWARE PSM2_MULTI_EP=true srun --mpi=pmix "$PROGRAMS/two-endpoints"
    failed
    says "$EXCEEDED"
    launch $NO_HARDWARE PSM2_MULTI_EP=true srun --mpi=pmix "$PROGRAMS/two-endpoints"
    all_printed "$OPENED"
    was_fixed psm2-multi-ep
    says 'reads PSM2_MULTI_EP=true as no'
}

@test "what libpsm2 reads as yes, and an Open MPI that is off PSM2, are left alone" {
    needs_real_mtl
    for setting in PSM2_MULTI_EP={1,yes,0x10,0x100000000} OMPI_MCA_pml=ob1; do
        launch $NO_HARDWARE "$setting" srun --mpi=pmix "$PROGRAMS/two-endpoints"
        all_printed "$OPENED"
        is_silent
    done
}

@test "the user's own PSM2_MULTI_EP=0 is refused, not replaced" {
    needs_real_mtl
    launch $NO_HARDWARE PSM2_MULTI_EP=0 srun --mpi=pmix -n2 "$PROGRAMS/two-endpoints"
    was_refused psm2-multi-ep
    says 'you set PSM2_MULTI_EP=0'
    launch $NO_HARDWARE PSM2_MULTI_EP=0 sh -c "$(cure); srun --mpi=pmix -n2 $PROGRAMS/two-endpoints"
    all_printed "$OPENED"
    is_silent
}

@test "a libpsm2 without multi-endpoint is refused" {
    launch "LD_LIBRARY_PATH=$STAND_INS/old-psm2" "${ONE_NODE[@]}" "$STAND_INS/openmpi4-two-endpoints"
    was_refused psm2-multi-ep
    says 'too old' 'July 2017'
}

@test "multi-endpoint is refused where it would exhaust the contexts" {
    contexts 4
    launch "${TWO_NODES[@]}" --ntasks-per-node=3 "$STAND_INS/openmpi4-two-endpoints"
    was_refused psm2-multi-ep
    says '3 tasks on this node x 2 endpoints x 1 rail need 6 contexts; have 4' --ntasks-per-node=2
    launch OMPI_MCA_btl=^ofi "${TWO_NODES[@]}" --ntasks-per-node=2 "$STAND_INS/openmpi4-two-endpoints" \
        printenv PSM2_MULTI_EP
    all_printed 1
    was_fixed psm2-multi-ep
}

@test "PSM2_MULTI_EP stays unset with one user of PSM2 (ofiwg/libfabric 3618)" {
    launch $NO_HARDWARE srun -n2 "$PROGRAMS/one-endpoint"
    all_printed "$OPENED"
    is_silent
    launch "${TWO_NODES[@]}" "$STAND_INS/openmpi4" env
    succeeded
    is_silent
    [[ $output != *PSM2_MULTI_EP* ]]
}

@test "libfabric turns multi-endpoint on by itself, and no Omni-Path means no clash" {
    verdicts psm2-multi-ep <<'TABLE'
silent hfi1-one-unit mpich-ofi-two-endpoints FI_PROVIDER=psm2
fixed  hfi1-one-unit mpich-ofi-two-endpoints FI_PROVIDER=psm2 PSM2_MULTI_EP=on
silent mlx5          openmpi4-two-endpoints
TABLE
}

@test "48 contexts and over 24 ranks: the ofi BTL goes (ComputeCanada/software-stack-config 34)" {
    launch srun -N2 --ntasks-per-node=25 "$STAND_INS/openmpi4" printenv OMPI_MCA_btl
    all_printed ^ofi
    was_fixed psm2-contexts
    says '25 tasks on this node x 2 endpoints x 1 rail need 50 contexts; have 48'
    launch srun -N2 --ntasks-per-node=24 "$STAND_INS/openmpi4"
    all_printed started
    is_silent
}

@test "in an uneven step every node drops the ofi BTL, whichever is the fullest" {
    contexts 4
    printf '%s\n' n1 n2 n2 n2 >hosts
    launch SLURM_HOSTFILE=hosts srun -n4 -m arbitrary "$STAND_INS/openmpi4" printenv OMPI_MCA_btl
    all_printed ^ofi
    was_fixed psm2-contexts
    says '3 tasks on the fullest node'
}

@test "excluding the ofi BTL keeps the rest of the user's list" {
    contexts 2
    for pair in ^openib:^openib,ofi self,ofi,vader:self,vader; do
        launch "OMPI_MCA_btl=${pair%:*}" "${TWO_NODES[@]}" --ntasks-per-node=2 "$STAND_INS/openmpi4" \
            printenv OMPI_MCA_btl
        all_printed "${pair#*:}"
        was_fixed psm2-contexts
    done
}

@test "sharing stretches a context over eight ranks, unless a setting forbids it" {
    contexts 1
    shared=(OMPI_MCA_btl=^ofi "${TWO_NODES[@]}" --ntasks-per-node=8 "$STAND_INS/openmpi4")
    launch "${shared[@]}"
    all_printed started
    is_silent
    launch PSM2_SHAREDCONTEXTS=0 "${shared[@]}"
    was_refused psm2-contexts
    says 'need 8 contexts; have 1 (PSM2_SHAREDCONTEXTS turns sharing off)' --ntasks-per-node=1 \
        'unset PSM2_SHAREDCONTEXTS'
    cures_work 2 'all_printed started' PSM2_SHAREDCONTEXTS=0 "${shared[@]}"
    # libpsm2 keeps its default for a value that it cannot read.
    for setting in PSM2_SHAREDCONTEXTS=true PSM2_RANKS_PER_CONTEXT=4x; do
        launch "$setting" "${shared[@]}"
        all_printed started
        is_silent
    done
    launch PSM2_RANKS_PER_CONTEXT=4 "${shared[@]}"
    was_refused psm2-contexts
    says '4 to a context, need 2 contexts; have 1' --ntasks-per-node=4
    launch PSM2_SHAREDCONTEXTS=0 $NO_HARDWARE "${shared[@]}"
    is_silent
}

@test "two units double the contexts, two rails halve them, and HFI_UNIT picks one" {
    node_machine hfi1-two-units n1 n2
    contexts 2
    unshared=(PSM2_MULTI_EP=1 OMPI_MCA_btl=^ofi "${TWO_NODES[@]}" --ntasks-per-node=4 "$STAND_INS/openmpi4")
    launch "${unshared[@]}"
    all_printed started
    is_silent
    launch PSM2_MULTIRAIL=1 "${unshared[@]}"
    was_refused psm2-contexts
    says 'x 2 rails need 8 contexts; have 4' --ntasks-per-node=2
    launch HFI_UNIT=1 "${unshared[@]}"
    was_refused psm2-contexts
    says 'need 4 contexts; have 2'
}

@test "libfabric's psm2 provider turns sharing off, and Intel MPI keeps it on" {
    verdicts psm2-contexts <<'TABLE'
refused hfi1-one-unit mpich-ofi  --ntasks-per-node=49 FI_PROVIDER=psm2
silent  hfi1-one-unit mpich-ofi  --ntasks-per-node=49 FI_PROVIDER=psm2 PSM2_MULTI_EP=0
silent  hfi1-one-unit intel-2021 --ntasks-per-node=49 FI_PROVIDER=psm2
TABLE
}

@test "contexts that others hold are only a warning" {
    contexts 48 0
    launch "${TWO_NODES[@]}" "$STAND_INS/openmpi4"
    all_printed started
    was_warned psm2-contexts 2
    says 'only 0 are free now'
}

@test "Open MPI 5 gets one transport key for each step (open-mpi/ompi 13397, 5008)" {
    needs_pmix
    step=(srun --mpi=pmix -N2 -n4 "$STAND_INS/openmpi5" printenv "$KEY")
    launch_without_plugin "${step[@]}"
    if [ -n "$output" ]; then
        # Slurm gives the key itself.
        launch "${step[@]}"
        succeeded
        is_silent
        return
    fi
    launch salloc -Q -N2 -n4 sh -c '"$@" && "$@"' sh "${step[@]}"
    said 2 fixed psm2-transport-key
    keys=$output
    launch "${step[@]}"
    keys+=$'\n'$output
    [ "$(grep -cxE '[0-9a-f]{16}-[0-9a-f]{16}' <<<"$keys")" = 12 ]
    [ "$(sort <<<"$keys" | uniq -c | awk '{ print $1 }' | xargs)" = '4 4 4' ]
    says "export $KEY=KEY"
    launch "$KEY=${keys%%$'\n'*}" "${step[@]}"
    all_printed "${keys%%$'\n'*}"
    is_silent
}

@test "all parts of a heterogeneous step get the same transport key" {
    needs_pmix
    part=(-n1 "$STAND_INS/openmpi5" printenv "$KEY")
    launch_without_plugin srun --mpi=pmix "${part[@]}"
    [ -z "$output" ] || skip 'this Slurm gives the key itself'
    # This srun can hang once the tasks have ended; see srun_survives_heterogeneous_pmix.
    launch salloc -Q -N2 timeout --foreground -s KILL 10 srun --mpi=pmix "${part[@]}" : "${part[@]}"
    said 1 fixed psm2-transport-key
    [ "$(sort <<<"$output" | uniq -c | awk '{ print $1 }')" = 2 ]
}

@test "no key is set over the user's own, off PSM2, or for Open MPI 4" {
    needs_pmix
    verdicts psm2-transport-key <<TABLE
silent hfi1-one-unit openmpi5 --mpi=pmix $KEY=0123456789abcdef-0123456789abcdef
silent hfi1-one-unit openmpi5 --mpi=pmix OMPI_MCA_pml=ob1
silent mlx5          openmpi5 --mpi=pmix
silent hfi1-one-unit openmpi4 --mpi=pmix
TABLE
}

@test "UCX chosen on an Omni-Path node draws one warning (openucx/ucx 3196)" {
    launch OMPI_MCA_pml=ucx "${TWO_NODES[@]}" "$STAND_INS/openmpi4"
    all_printed started
    was_warned verbs-on-omnipath
    says 'UCX uses verbs' hfi1_0
    [ "$(cure)" = 'export OMPI_MCA_pml=cm OMPI_MCA_mtl=psm2' ]
}

@test "verbs on Omni-Path: other runtimes, and launches that use no verbs there" {
    verdicts verbs-on-omnipath <<'TABLE'
warning hfi1-one-unit mpich-ucx
warning hfi1-one-unit mvapich2
warning hfi1-one-unit intel-2021 FI_PROVIDER=verbs
silent  hfi1-one-unit intel-2021
silent  hfi1-one-unit openmpi4   OMPI_MCA_pml=cm OMPI_MCA_mtl=psm2
silent  hfi1-one-unit mpich-ucx  UCX_TLS=tcp
silent  hfi1-one-unit mpich-ucx  -N1
silent  mlx5          mpich-ucx
TABLE
}
