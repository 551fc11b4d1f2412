#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats sets status, output and stderr
# Newer drivers and networks, as constructed nodes, with Debian's real Open MPI.

load helpers

MACHINES=$BATS_TEST_DIRNAME/../machines

setup_file() {
    cluster_start
}

# check_on MACHINE [NAME=VALUE...]: sets `found` to the findings' IDs.
check_on() {
    launch "${@:2}" hpccheck check --json "--sysroot=$1" --mpi=pmix -N2 -n256 "${program:-$PROGRAMS/hello-openmpi}"
    found=$(jq -r '[.findings[].id] | join(" ")' <<<"$output")
}

@test "a leftover log_num_mtt counts only under a driver that is known to obey it" {
    check_on "$MACHINES/mlx4-old-ofed" OMPI_MCA_pml=ucx
    [[ $status = 78 && $found = registration-headroom ]]
    check_on "$MACHINES/mlx4-leftover" OMPI_MCA_pml=ucx
    [[ $status = 0 && -z $found ]]
}

@test "on CN5000 the cure for verbs is opx, and PSM2's rules do not apply" {
    check_on "$MACHINES/cn5000" OMPI_MCA_pml=ucx
    [[ $found = verbs-on-omnipath && $output = *FI_PROVIDER=opx* && $output != *=psm2* ]]
    check_on "$MACHINES/hfi1-one-unit" OMPI_MCA_pml=ucx
    [[ $output = *OMPI_MCA_mtl=psm2* ]]
    check_on "$MACHINES/cn5000" OMPI_MCA_pml=cm OMPI_MCA_mtl=ofi FI_PROVIDER=opx
    [ -z "$found" ]
}

@test "an MTL that outranks psm2 takes PSM2's limits away" {
    local cm=(OMPI_MCA_pml=cm 'OMPI_MCA_mtl=psm2,ofi' FI_PROVIDER=opx PSM2_MULTI_EP=1)
    check_on "$MACHINES/hfi1-one-unit" "${cm[@]}"
    [ "$found" = psm2-contexts ]
    check_on "$MACHINES/hfi1-one-unit" "${cm[@]}" OMPI_MCA_mtl_ofi_priority=50
    [ -z "$found" ]
}

@test "a Slingshot node has an adapter, also once it has been gathered" {
    node_machine slingshot n1
    launch srun -w n1 hpccheck gather node.tgz
    check_on node.tgz
    jq -e '.node.adapters | length == 1 and .[0].name == "cxi0"' <<<"$output"
}

@test "docker0 is no fault for Open MPI over Slingshot" {
    local dry_run=('OMPI_MCA_mtl=ofi' srun --hpccheck=dry-run --mpi=pmix -N2 "$PROGRAMS/hello-openmpi")
    LAB_NETWORKS=separate cluster_start
    fresh_start
    ip -n n1 link add docker0 up type bridge
    ip -n n1 address add 172.17.0.1/16 dev docker0
    launch "${dry_run[@]}"
    was_warned tcp-interface
    node_machine slingshot n1 n2
    launch "${dry_run[@]}"
    never_says '[tcp-interface]'
}
