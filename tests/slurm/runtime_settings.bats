#!/usr/bin/env bats
# shellcheck disable=SC2154  # the helpers set stderr and runtime
# Settings that fight each other or do nothing. MVAPICH2 and Intel MPI 2017 are stand-ins.

load helpers
load fabric

# Binding needs nodes with no more CPUs than really exist.
setup_file() {
    LAB_CPUS=$(nproc) cluster_start TaskPlugin=task/affinity
}

setup() {
    [ "$(nproc)" -ge 2 ] || skip "binding needs two CPUs"
    fresh_start
}

@test "all of a task's threads on one CPU (NOAA-EMC/global-workflow 2044)" {
    launch OMP_NUM_THREADS=2 srun -N2 -n2 -c1 --cpu-bind=threads "$PROGRAMS/openmp-threads"
    all_printed '2 threads'
    was_warned binding-conflict
    says '2 threads on 1 CPU' --cpus-per-task=2
    cures_work 2 succeeded OMP_NUM_THREADS=2 srun -N2 -n2 -c1 --cpu-bind=threads \
        "$PROGRAMS/openmp-threads"
}

@test "threads that OpenMP caps, or that a wrapper gives more CPUs, draw nothing" {
    local cpus setting how
    cpus=$(sed -n 's/^Cpus_allowed_list:\s*//p' /proc/self/status)
    for how in launch_without_plugin launch; do
        for setting in OMP_THREAD_LIMIT=1 OMP_DYNAMIC=true; do
            $how OMP_NUM_THREADS=2 $setting srun -n1 -c1 --cpu-bind=threads "$PROGRAMS/openmp-threads"
            all_printed '1 threads'
            is_silent
        done
        $how OMP_NUM_THREADS=2 srun -n1 -c1 --cpu-bind=threads taskset -c "$cpus" \
            "$PROGRAMS/openmp-threads"
        all_printed '2 threads'
        is_silent
    done
}

@test "threads that fit, a default count and a program without OpenMP draw nothing" {
    launch OMP_NUM_THREADS=2 srun -n1 -c2 "$PROGRAMS/openmp-threads"
    all_printed '2 threads'
    is_silent
    launch srun -n1 -c1 --cpu-bind=threads "$PROGRAMS/openmp-threads"
    all_printed '1 threads'
    is_silent
    launch OMP_NUM_THREADS=64 srun -n1 -c1 --cpu-bind=threads true
    succeeded
    is_silent
}

@test "MVAPICH2's pinning and Slurm's" {
    verdicts binding-conflict <<'TABLE'
silent  no-adapter mvapich2  -N1 -n2 --cpu-bind=none
silent  no-adapter mvapich2  -N1 -n2 --cpu-bind=threads MV2_ENABLE_AFFINITY=0
silent  no-adapter mpich-ucx -N1 -n2 --cpu-bind=threads MV2_ENABLE_AFFINITY=1
warning no-adapter mvapich2  -N1 -n2 --cpu-bind=threads MV2_ENABLE_AFFINITY=1
warning no-adapter mvapich2  -N1 -n2 --cpu-bind=threads
TABLE
    was_warned binding-conflict
    says 'on by default' MV2_ENABLE_AFFINITY=0
    step=("${ONE_NODE[@]}" --cpu-bind=threads "$STAND_INS/mvapich2")
    cures_work 2 'all_printed started' "${step[@]}"

    # Turning its pinning off would only draw the warning of an unused mapping.
    launch MV2_CPU_MAPPING=0:1 "${step[@]}"
    cures_work 1 'all_printed started' MV2_CPU_MAPPING=0:1 "${step[@]}"
}

@test "MVAPICH2 with contradictory affinity variables" {
    step=(MV2_ENABLE_AFFINITY=0 MV2_CPU_BINDING_LEVEL=socket MV2_CPU_BINDING_POLICY=scatter
        "${TWO_NODES[@]}" "$STAND_INS/mvapich2")
    launch "${step[@]}"
    all_printed started
    was_warned binding-conflict
    says 'MV2_CPU_BINDING_LEVEL does nothing with MV2_ENABLE_AFFINITY=0'
    cures_work 1 'all_printed started' "${step[@]}"
}

@test "a variable is stale only for the versions that ignore it" {
    verdicts stale-variable <<'TABLE'
warning no-adapter intel-2021 I_MPI_FABRICS=shm:dapl I_MPI_FALLBACK=0
warning no-adapter intel-2021 I_MPI_FABRICS=shm:tcp
warning no-adapter intel-2021 I_MPI_DAPL_UD=1
silent  no-adapter intel-2021 I_MPI_FABRICS=shm:ofi
silent  no-adapter intel-2017 I_MPI_FABRICS=shm:tcp I_MPI_DAPL_UD=1
silent  no-adapter mpich-ucx  I_MPI_FABRICS=shm:dapl MV2_ENABLE_AFFINITY=0
silent  no-adapter mvapich2   MV2_ENABLE_AFFINITY=0
warning no-adapter mvapich4   MV2_ENABLE_AFFINITY=0 MVP_CPU_MAPPING=0:1
TABLE
    was_warned stale-variable
    says 'unset MV2_ENABLE_AFFINITY MVP_CPU_MAPPING'
}

@test "real Intel MPI 2021 agrees that shm:dapl is gone, and runs" {
    use_conda_build impi_rt-2021.17
    launch "${runtime[@]}" FI_PROVIDER=tcp I_MPI_FABRICS=shm:dapl I_MPI_FALLBACK=0 \
        "${TWO_NODES[@]}" ./hello
    is_one_world_of 2
    was_warned stale-variable
    [[ $output$stderr = *'has been removed from the product'* ]]
    says 'unset I_MPI_FABRICS I_MPI_FALLBACK, and choose the network with FI_PROVIDER'
    launch "${runtime[@]}" FI_PROVIDER=tcp "${TWO_NODES[@]}" ./hello
    is_one_world_of 2
    is_silent
}

@test "real MVAPICH 4 knows neither spelling of the affinity variable" {
    needs_conda
    root=$(echo "$CONDA_BUILDS"/mvapich-4*)
    cc -o hello "$BATS_TEST_DIRNAME/../programs/hello.c" "-I$root/include" "-L$root/lib" -lmpi \
        -Wl,--allow-shlib-undefined
    launch "LD_LIBRARY_PATH=$root/lib" MV2_ENABLE_AFFINITY=0 MVP_ENABLE_AFFINITY=0 \
        "${TWO_NODES[@]}" ./hello
    is_one_world_of 2
    was_warned stale-variable
    says 'unset MV2_ENABLE_AFFINITY MVP_ENABLE_AFFINITY'
}

@test "old Intel MPI with libpmi.so and shm:dapl: --mpi=pmi2 and the node's headroom" {
    node_machine mlx4-old-ofed n1 n2
    plugin_ignores_memlock
    dapl=(I_MPI_FABRICS=shm:dapl DAT_OVERRIDE=dat.conf I_MPI_PMI_LIBRARY=libpmi.so.0)
    launch "${dapl[@]}" srun -N2 -n2 "$STAND_INS/intel-2017"
    all_printed started
    was_warned pmi-library
    says 'trying to free memory block that is currently involved' --mpi=pmi2 \
        'registration headroom on n1: memlock' 'MTT 4 GiB'
    follow_cure
    all_printed started
    is_silent
}
