#!/usr/bin/env bats
# Open MPI 5.0.3 with the PMIx 5.0.2 that it bundles, which slurmstepd is made to load too.
# tests/releases/run names that build in OPENMPI_WITH_PMIX_502.
# shellcheck disable=SC2154  # bats sets status, output and stderr

load helpers
load pmi

BUILD=${OPENMPI_WITH_PMIX_502-}
HELLO=$LAB/hello
PMIX=(srun --mpi=pmix)

setup_file() {
    cluster_start
}

setup() {
    fresh_start
    [[ -n $BUILD && $(versioned_pmix) = pmix_v5 ]] ||
        skip "needs a Slurm that is built for PMIx 5; the releases suite has one"
    [ -e "$HELLO" ] || cc "$BATS_TEST_DIRNAME/../programs/hello.c" -o "$HELLO" -I"$BUILD/include" \
        -L"$BUILD/lib" -lmpi "-Wl,--allow-shlib-undefined,--disable-new-dtags,-rpath,$BUILD/lib"
}

# Slurm opens the library in a directory that is compiled into it. Debian's own programs find
# theirs through links to that directory, so they change with it.
give_slurm_the_same_pmix() {
    local node directory
    directory=$(dirname "$(realpath "$(cc -print-file-name=libpmix.so.2)")")
    mkdir -p "$LAB/pmix"
    ln -sf "$BUILD"/lib/libpmix.so{,.2} "$LAB/pmix"
    for node in $(cluster_nodes); do
        on_node "$node" mount --bind "$LAB/pmix" "$directory"
    done
}

@test "a PMIx 5.0.2 client of a newer server draws nothing" {
    runs_quietly 2 "${PMIX[@]}" -N2 "$HELLO"
}

@test "PMIx 5.0.2 on both sides is moved to the hash store (openpmix/openpmix 3339)" {
    give_slurm_the_same_pmix
    launch_without_plugin "${PMIX[@]}" -K -N2 "$HELLO"
    failed
    says 'selected pml ob1, but peer'

    launch PMIX_MCA_gds=^ds12 "${PMIX[@]}" -N2 "$HELLO"
    is_one_world_of 2
    was_fixed pmix-store
    says 'set PMIX_MCA_gds=hash'
    follow_cure
    is_one_world_of 2
    is_silent

    runs_quietly 2 "${PMIX[@]}" -N1 -n2 "$HELLO"
    runs_quietly 2 OMPI_MCA_pmix_base_collect_data=0 OMPI_MCA_pmix_base_async_modex=1 \
        "${PMIX[@]}" -N2 "$HELLO"
    mkdir .pmix
    echo 'gds = hash' >.pmix/mca-params.conf
    runs_quietly 2 "HOME=$PWD" "${PMIX[@]}" -N2 "$HELLO"
}
