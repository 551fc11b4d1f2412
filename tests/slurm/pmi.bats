#!/usr/bin/env bats
# pmi-mismatch, its cures, pmi-environment and nested-launcher.
# shellcheck disable=SC2154  # bats and use_build set them

load helpers
load pmi

setup_file() {
    cluster_start
}

@test "open-mpi/ompi 13523: Open MPI 5 under a bare srun would be four rank 0s" {
    use_build openmpi-5
    need_pmix
    launch_without_plugin srun -N1 -n4 "$hello"
    is_singletons 4
    is_refused_for pmix srun -N1 -n4 "$hello"
    says 'Open MPI 5' 'the 4 tasks would not find each other' 'would be wrong' '--mpi=none (the site default)'
    follow_cure
    is_one_world_of 4
}

@test "StanfordLegion/gasnet 20: MVAPICH2 (a stand-in) under pmix is sent to pmi2" {
    need_pmix
    launch_without_plugin srun --mpi=pmix -N1 -n2 "$NEEDS_PMI2"
    run ! is_one_world_of 2
    is_refused_for pmi2 srun --mpi=pmix -N1 -n2 "$NEEDS_PMI2"
    says MVAPICH2 libpmi2
    follow_cure
    is_one_world_of 2
}

@test "open-mpi/ompi 11034: one task in a larger allocation is no mismatch" {
    use_build 'mpich-4.2'
    runs_quietly 1 salloc -Q -N2 -n16 srun -N1 -n1 "$hello"
}

@test "open-mpi/ompi 11034: the step's tasks count, not the job's" {
    launch salloc -Q -N2 -n16 srun -N1 -n1 "$NEEDS_PMI2"
    is_silent
    is_refused_for pmi2 salloc -Q -N2 -n16 srun -N1 -n2 "$NEEDS_PMI2"
    says 'the 2 tasks would'
}

@test "a cure replaces the typed type, however it was spelled" {
    local spelling
    need_pmix
    for spelling in --mpi=pmix '--mpi pmix' '--mp=pmix' '--mpi=none --mpi=pmix'; do
        # shellcheck disable=SC2086  # one or two words
        is_refused_for pmi2 srun -N1 $spelling -n2 "$NEEDS_PMI2"
        [ "$(cure)" = "replace ${spelling#--mpi=none } with --mpi=pmi2" ]
        follow_cure
        is_one_world_of 2
    done
    is_refused_for pmi2 SLURM_MPI_TYPE=pmix srun -N1 -n2 "$NEEDS_PMI2"
    says '(from SLURM_MPI_TYPE)'
    follow_cure
    is_one_world_of 2
}

@test "-n1 : -n1 counts as two tasks" {
    launch srun -n1 : -n1 "$PROGRAMS/hello-openmpi"
    said 1 refused pmi-mismatch
    failed
    never_says 'hpccheck: fixed'
    need_pmix
    says 'add --mpi=pmix to this srun, before the first colon'
    if srun_survives_heterogeneous_pmix; then
        follow_cure
        is_one_world_of 2
    fi
    cluster_is_clean
}

@test "a lone task of Open MPI 4 is made to start" {
    use_build openmpi-4
    launch_without_plugin srun -n1 "$hello"
    failed
    launch srun -n1 "$hello"
    was_fixed pmi-environment
    says SLURM_STEP_ID
    is_one_world_of 1
}

@test "each name of the PMI version breaks the builds that read it, and only those are fixed" {
    local build setting row
    need_conda 'MPICH and MVAPICH'
    # After each setting, the builds that it breaks.
    for row in 'MPIR_CVAR_PMI_VERSION=2 4.2|5.0|mva' 'MPIR_CVAR_PMI_VERSION=x 4.2|5.0|mva' \
        'MPICH_PMI_VERSION=2 4.2|5.0|mva' 'MPIR_PARAM_PMI_VERSION=2 4.2|5.0' \
        'MVP_PMI_VERSION=2 mva' 'MPIR_CVAR_PMI_VERSION=1 no-build'; do
        setting=${row% *}
        for build in mpich-4.1 mpich-4.2 mpich-5.0 mvapich; do
            use_build "conda $build"
            if [[ $build =~ ${row#* } ]]; then
                launch_without_plugin "$setting" srun --mpi=pmi2 -N1 -n2 "$hello"
                failed
                launch "$setting" srun --mpi=pmi2 -N1 -n2 "$hello"
                was_fixed pmi-environment
                says "$setting"
                is_one_world_of 2
                follow_cure
                is_one_world_of 2
                is_silent
            else
                runs_quietly 2 "$setting" srun --mpi=pmi2 -N1 -n2 "$hello"
            fi
        done
    done
    runs_quietly 2 MPIR_CVAR_PMI_VERSION=1 MPICH_PMI_VERSION=2 srun --mpi=pmi2 -N1 -n2 "$hello"
}

@test "a recent MPICH dies of the PMI version even alone, and is made to start" {
    use_build mpich-5
    launch_without_plugin MPIR_CVAR_PMI_VERSION=2 srun -n1 "$hello"
    failed
    launch MPIR_CVAR_PMI_VERSION=2 srun -n1 "$hello"
    was_fixed pmi-environment
    is_one_world_of 1
    launch MPIR_CVAR_PMI_VERSION=2 srun --mpi=none -N1 -n2 "$hello"
    is_singletons 2
    is_silent
}

@test "OpenSHMEM needs the PMI type of the MPI below it" {
    [ -x "$PMI/shmem" ] || skip "this Open MPI has no OpenSHMEM"
    need_openmpi_4
    # Open MPI 4.1's memory hooks crash in shmem_finalize, with or without hpccheck.
    local settings=('OMPI_MCA_memory=^patcher' "$RING_FENCE")
    launch_without_plugin "${settings[@]}" srun -N1 -n2 "$PMI/shmem"
    failed
    is_refused_for pmix "${settings[@]}" srun -N1 -n2 "$PMI/shmem"
    follow_cure
    is_one_world_of 2
    is_silent
    launch "${settings[@]}" srun -n1 "$PMI/shmem"
    was_fixed pmi-environment
    is_one_world_of 1
}

@test "srun -n2 mpirun runs the job twice, and is warned of" {
    # Hydra dies of SIGPIPE if the rank has ended before it passes on the end of its input.
    local mpirun=(mpirun.mpich -launcher fork -hosts localhost -n 1 sh -c 'cat; echo job')
    launch srun -N1 -n2 "${mpirun[@]}"
    [ "$output" = $'job\njob' ]
    was_warned nested-launcher
    says 'srun starts 2 copies of mpirun.mpich'
    asks
    says 'remove srun and its options' 'remove mpirun.mpich and its options'
    follow_cure "$SEPARATE_RUNS"
    [ "$output" = $'job\njob' ]
    is_silent
    launch salloc -Q -N1 -n2 "${mpirun[@]}" </dev/null
    [ "$output" = job ]
    is_silent
    runs_quietly 2 srun -N1 -n2 --mpi=pmi2 "$NEEDS_PMI2"
    launch srun -N1 -n2 mpirun.mpich --version
    succeeded
    is_silent
    launch srun -N1 -n1 mpirun.mpich -launcher fork -hosts localhost -n 1 echo job
    [ "$output" = job ]
    is_silent
}

@test "open-mpi/ompi 8424: mpirun's daemons are left alone, with the same environment" {
    local mpi before
    for mpi in openmpi mpich; do
        launch_without_plugin salloc -Q -N2 -n2 "mpirun.$mpi" -n 1 env
        succeeded
        before=$(cut -d= -f1 <<<"$output" | sort)
        launch salloc -Q -N2 -n2 "mpirun.$mpi" -n 1 env
        is_silent
        [ "$(cut -d= -f1 <<<"$output" | sort)" = "$before" ]
    done
    runs_quietly 2 salloc -Q -N1 -n2 mpirun.openmpi "$PROGRAMS/hello-openmpi"
}

# The rest start clusters of their own.

@test "under MpiDefault=pmix only MPICH 5's mpirun needs a fix" {
    local build
    use_build mpich-5
    need_pmix
    restart_with MpiDefault=pmix
    launch_without_plugin salloc -Q -N2 -n2 "$root/bin/mpirun" "$hello"
    failed
    says 'Auto-detection of PMI version failed'
    launch salloc -Q -N2 -n2 "$root/bin/mpirun" "$hello"
    was_fixed pmi-environment
    is_one_world_of 2
    follow_cure
    is_one_world_of 2
    is_silent
    for build in mpich-4.3 mvapich openmpi-5 impi; do
        use_build "$build"
        runs_quietly 2 "${build_env[@]}" salloc -Q -N2 -n2 "$root/bin/mpiexec" "$hello"
    done
}

@test "under MpiDefault=pmi2, tasks that the PMI version would abort are fixed only without a sign" {
    use_build mpich-5
    restart_with MpiDefault=pmi2
    launch_without_plugin MPIR_CVAR_PMI_VERSION=2 srun -N1 -n2 "$hello"
    failed
    launch MPIR_CVAR_PMI_VERSION=2 srun -N1 -n2 "$hello"
    was_fixed pmi-environment
    asks
    launch MPIR_CVAR_PMI_VERSION=2 srun -N1 -n2 "$hello" SLURM_PROCID
    was_refused pmi-environment
    follow_cure "$ONE_JOB"
    is_one_world_of 2
    is_silent
    follow_cure "$SEPARATE_RUNS"
    is_singletons 2
    is_silent
}

@test "a cure names only a type that the cluster has" {
    local versioned
    versioned=$(versioned_pmix)
    cp -rs "$(slurm_plugins)" "$LAB/plugins"
    rm -f "$LAB"/plugins/mpi_pmix.so
    if [ -n "$versioned" ]; then
        restart_with "PluginDir=$LAB/plugins"
        is_refused_for "$versioned" srun -N1 -n2 "$PROGRAMS/hello-openmpi"
        follow_cure
        is_one_world_of 2
    fi
    rm -f "$LAB"/plugins/mpi_pmix*
    restart_with "PluginDir=$LAB/plugins"
    is_refused_for pmix srun -N1 -n2 "$PROGRAMS/hello-openmpi"
    [[ $(cure or) == "ask the admins to install Slurm's pmix plugin"* ]]
}

@test "hpccheck check finds an MpiDefault behind Include sub/%c.conf" {
    mkdir -p "$LAB/sub"
    echo MpiDefault=pmi2 >"$LAB/sub/lab.conf"
    restart_with 'Include sub/%c.conf'
    launch_without_plugin srun -N1 -n2 "$NEEDS_PMI2"
    is_one_world_of 2
    launch hpccheck check --json -n2 -- "$NEEDS_PMI2"
    [ "$(jq -r '"\(.verdict) \(.step.mpi)"' <<<"$output")" = 'ok pmi2' ]
}

@test "a pmix plugin that lacks its library is not offered, nor chosen by the filter" {
    local directory library
    need_pmix
    need_openmpi_4
    directory=$(strings "$(slurm_plugins)/mpi_pmix.so" | grep -m1 '^/usr/lib')
    [[ $directory != *:* ]] || skip 'this Slurm leaves the search for the library to the loader'
    library=$directory/$(strings "$(slurm_plugins)/mpi_pmix.so" | grep -m1 '^libpmix\.so')
    cp -a "$directory" "$LAB/pmix"
    rm "$LAB/pmix/${library##*/}"
    mount --bind "$LAB/pmix" "$directory"
    cp "$HPCCHECK_PREFIX/share/hpccheck/cli_filter.lua" "$LAB/"
    restart_with CliFilterPlugins=lua
    launch_to_file srun --mpi=pmix -n1 true
    failed
    recognised 'can not load PMIx library'
    was_warned pmi-mismatch
    says "its MPI's own mpirun" "ask the admins to install $library"
    launch srun -N1 -n2 "$PROGRAMS/hello-openmpi"
    was_refused pmi-mismatch
    says "its MPI's own mpirun" "ask the admins to install $library"
    never_says --mpi=pmix
    runs_quietly 2 salloc -Q -N1 -n2 mpirun.openmpi "$PROGRAMS/hello-openmpi"
    launch srun -n1 "$PROGRAMS/hello-openmpi"
    was_fixed pmi-environment
    never_says --mpi=pmix
    is_one_world_of 1
}
