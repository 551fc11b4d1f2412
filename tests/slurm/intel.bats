#!/usr/bin/env bats
# pmi-library, on real Intel MPI. matrix.bats has each setting under each type.
# shellcheck disable=SC2154  # bats and use_build set them

load helpers
load pmi

setup_file() {
    # With three CPUs a node, Slurm lays four tasks on two nodes out as 3+1.
    export LAB_NODES=3 LAB_CPUS=3
    cluster_start
}

setup() {
    fresh_start
    use_build impi
}

teardown() {
    local library
    for library in "${hidden[@]}"; do
        on_node n1 umount "$library"
    done
}

# hide LIBRARY...: n1 no longer has them.
hide() {
    local name
    for name; do
        hidden+=("$(realpath "$(gcc "-print-file-name=$name")")")
        on_node n1 mount --bind /dev/null "${hidden[-1]}"
    done
}

# is_mended TASKS [NAME=VALUE...] COMMAND...: it aborts without the plugin, and runs with it.
is_mended() {
    launch_without_plugin "${build_env[@]}" "${@:2}" && failed &&
        launch "${build_env[@]}" "${@:2}" && was_fixed pmi-library && is_one_world_of "$1"
}

both_readings_work() {
    asks && follow_cure "$SEPARATE_RUNS" && is_singletons 2 && is_silent &&
        follow_cure "$ONE_JOB" && is_one_world_of 2 && is_silent
}

@test "openpmix/openpmix 513: I_MPI_PMI_LIBRARY names libpmix, and the step is pmi2" {
    is_mended 2 I_MPI_PMI_LIBRARY=libpmix.so srun --mpi=pmi2 -N2 -n2 "$hello"
    says 'I_MPI_PMI_LIBRARY=libpmix.so, which is a PMIx library' libpmi2.so
}

@test "a lone task beside three needs another library" {
    is_mended 4 srun --mpi=pmi2 -N2 -n4 "$hello"
    says 'one node has 1 task and another 3'
    is_mended 6 srun --mpi=pmi2 -N3 -n6 "$hello"
    is_mended 4 I_MPI_PMI_LIBRARY=libpmi.so srun --mpi=pmi2 -N2 -n4 "$hello"
    need_pmix
    is_mended 5 I_MPI_PMI_LIBRARY=libpmi.so srun --mpi=pmix -N3 -n5 "$hello"
}

@test "2+1+1, 3+3+2, an arbitrary 3+1 and 3+1 under pmix need nothing" {
    runs_quietly 4 "${build_env[@]}" srun --mpi=pmi2 -N3 -n4 "$hello"
    runs_quietly 8 "${build_env[@]}" srun --mpi=pmi2 -N3 -n8 "$hello"
    runs_quietly 4 "${build_env[@]}" I_MPI_PMI_LIBRARY=libpmi.so srun -n4 -m arbitrary -w n1,n1,n1,n2 "$hello"
    need_pmix
    runs_quietly 4 "${build_env[@]}" srun --mpi=pmix -N2 -n4 "$hello"
}

@test "3+1 with no type has no fix, and is sent to pmi2" {
    launch_without_plugin "${build_env[@]}" I_MPI_PMI_LIBRARY=libpmi.so srun -N2 -n4 "$hello"
    failed
    says 'unable to allocate shared memory'
    launch "${build_env[@]}" srun -N2 -n4 "$hello"
    was_refused pmi-library
    says 'add --mpi=pmi2'
    follow_cure
    is_one_world_of 4
}

@test "separate tasks that the user asked for stay separate" {
    launch "${build_env[@]}" srun --mpi=none -N1 -n2 "$hello"
    is_singletons 2
    is_silent
    launch_without_plugin "${build_env[@]}" I_MPI_PMI_LIBRARY=libpmi2.so srun --mpi=none -N1 -n2 "$hello"
    failed
    launch "${build_env[@]}" I_MPI_PMI_LIBRARY=libpmi2.so srun --mpi=none -N1 -n2 "$hello"
    is_singletons 2
    is_silent
}

@test "tasks that would run alone are never joined unasked, and both readings work" {
    launch "${build_env[@]}" srun -N1 -n2 "$hello"
    was_refused pmi-library
    both_readings_work
    echo "0-1 $hello in.%t" >ranks
    launch_without_plugin "${build_env[@]}" srun -N1 -n2 --multi-prog ranks
    is_singletons 2
    launch "${build_env[@]}" srun -N1 -n2 --multi-prog ranks
    is_singletons 2
    was_warned pmi-library
    both_readings_work
}

@test "tasks that would abort are fixed, or refused if they may be a farm; both readings work" {
    local setting
    for setting in I_MPI_PMI_LIBRARY=libpmi2.so 'I_MPI_PMI_LIBRARY=libpmi.so I_MPI_PMI=pmi2'; do
        read -ra variables <<<"$setting"
        is_mended 2 "${variables[@]}" srun -N1 -n2 "$hello"
        both_readings_work
        launch "${build_env[@]}" "${variables[@]}" srun -N1 -n2 "$hello" SLURM_PROCID
        was_refused pmi-library
        both_readings_work
    done
}

@test "3+1 works as one plane on each node, and fails as planes that wrap round" {
    launch_without_plugin "${build_env[@]}" I_MPI_PMI_LIBRARY=libpmi.so srun -N2 -n4 -m plane=3 "$hello"
    is_one_world_of 4
    runs_quietly 4 "${build_env[@]}" I_MPI_PMI_LIBRARY=libpmi.so srun -N2 -n4 -m plane=3 "$hello"
    is_mended 4 srun --mpi=pmi2 -N2 -n4 -m plane=2 "$hello"
}

@test "stackhpc/ansible-role-openhpc 43: the node lacks Slurm's PMI client" {
    hide libpmi.so.0 libpmi2.so.0
    launch_without_plugin "${build_env[@]}" I_MPI_PMI_LIBRARY=libpmi.so srun -w n1 -n2 "$hello"
    is_singletons 2
    launch "${build_env[@]}" I_MPI_PMI_LIBRARY=libpmi.so srun -w n1 -n2 "$hello"
    was_refused pmi-library
    says "n1 lacks Slurm's libpmi.so.0, which the admins can install"
    follow_cure
    is_one_world_of 2
}

@test "3+1 on a node with only libpmi is told to give every node two tasks" {
    hide libpmi2.so.0 libpmix.so.2
    launch "${build_env[@]}" I_MPI_PMI_LIBRARY=libpmi.so srun -N2 -n4 "$hello"
    was_refused pmi-library
    says "$ONE_JOB: give every node at least two tasks"
    runs_quietly 4 "${build_env[@]}" I_MPI_PMI_LIBRARY=libpmi.so srun -N2 --ntasks-per-node=2 "$hello"
}

@test "flux-framework/flux-core 630: a shell gets no I_MPI_PMI_LIBRARY" {
    launch "${build_env[@]}" srun -N1 -n2 bash -c "echo \${I_MPI_PMI_LIBRARY-unset}; $hello; exit"
    is_singletons 2
    never_says 'hpccheck: fixed'
    [ "$(grep -c '^unset$' <<<"$output")" = 2 ]
}

@test "Intel's own benchmarks, which patchelf has rearranged, are recognised" {
    launch "${build_env[@]}" srun -N1 -n2 "$root/bin/IMB-MPI1" PingPong -msglog 0:0 -iter 1
    was_refused pmi-library
    follow_cure "$ONE_JOB"
    succeeded
    [[ $output == *'#processes = 2'* ]]
    launch hpccheck check --json -- "$root/bin/IMB-MT"
    [ "$(jq -r .verdict <<<"$output")" = refused ]
}

@test "a fix that a wrapper would undo is not claimed" {
    launch "${build_env[@]}" srun --mpi=pmi2 -N1 -n2 env I_MPI_PMI_LIBRARY=libpmix.so "$hello"
    failed
    says '[pmi-library]'
    never_says 'hpccheck: fixed'
    recognised 'PMIX_Init returned'
    follow_cure
    is_one_world_of 2
    is_silent
}

@test "a task prolog may set the library, so it is only a warning" {
    printf '#!/bin/sh\necho export I_MPI_PMI_LIBRARY=libpmi.so\n' >prolog
    chmod +x prolog
    launch "${build_env[@]}" srun --task-prolog="$PWD/prolog" -N1 -n2 "$hello"
    was_warned pmi-library
    is_one_world_of 2
}

# This one starts a cluster of its own.
@test "4+1 works as one plane on each node" {
    LAB_CPUS=4 restart_with
    launch_without_plugin "${build_env[@]}" I_MPI_PMI_LIBRARY=libpmi.so srun -N2 -n5 -m plane=4 "$hello"
    is_one_world_of 5
    runs_quietly 5 "${build_env[@]}" I_MPI_PMI_LIBRARY=libpmi.so srun -N2 -n5 -m plane=4 "$hello"
}

@test "of two copies of libpmi, the fix takes that of the running Slurm" {
    mkdir old
    cp "$(gcc -print-file-name=libpmi.so.0)" "$(gcc -print-file-name=libpmi2.so.0)" old
    is_mended 2 "${build_env[-1]}:$PWD/old" I_MPI_PMI_LIBRARY=libpmix.so srun --mpi=pmi2 -N2 -n2 "$hello"
    says "set I_MPI_PMI_LIBRARY=$(dirname "$(slurm_plugins)")/libpmi"
}
