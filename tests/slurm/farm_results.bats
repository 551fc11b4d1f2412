#!/usr/bin/env bats
# No default costs a farm its results, and neither does the cure for separate runs. Rank 0 of each
# MPI job writes one file: see tests/programs/pmi/farm.c.
# shellcheck disable=SC2154  # bats and use_build set them

load helpers
load pmi

setup_file() {
    cluster_start
}

# left RESULTS RANKS: the last launch left that many files, each from a job of that size.
left() {
    local files
    files=$(find . -name 'result.*' -exec cat {} \; -delete)
    [ "$files" = "$(yes "$2" | head -n "$1")" ] || fail "$1 results of $2 ranks, not: $files"
}

both_readings_work() {
    asks && says 'would be wrong' && never_says 'rank 0 of 1' &&
        follow_cure "$SEPARATE_RUNS" && left 4 1 && is_silent &&
        follow_cure "$ONE_JOB" && left 1 4 && is_silent
}

# keeps_results BUILD ID: for an MPI whose tasks run alone under the default type.
keeps_results() {
    local step=("${build_env[@]}" srun -N2 -n4)
    launch_without_plugin "${step[@]}" "$PMI/farm-$1"
    left 4 1
    launch "${step[@]}" "$PMI/farm-$1"
    left 4 1
    was_warned "$2"
    says "farm-$1 names SLURM_PROCID"
    both_readings_work

    launch_without_plugin "${step[@]}" "$PMI/queue-$1"
    left 4 1
    launch "${step[@]}" "$PMI/queue-$1"
    was_refused "$2"
    both_readings_work
}

@test "MPICH" {
    keeps_results mpich pmi-mismatch
}

@test "Open MPI 5" {
    use_build 'conda openmpi-5'
    keeps_results "conda-${root##*/}" pmi-mismatch
}

@test "Intel MPI" {
    use_build impi
    keeps_results "conda-${root##*/}" pmi-library
}

@test "Open MPI 4, whose tasks would abort" {
    local program
    need_openmpi_4
    for program in farm queue; do
        launch_without_plugin srun -N2 -n4 "$PMI/$program-openmpi"
        failed
        launch srun -N2 -n4 "$PMI/$program-openmpi"
        was_refused pmi-mismatch
        asks
        follow_cure "$SEPARATE_RUNS"
        left 4 1
        follow_cure "$ONE_JOB"
        left 1 4
    done
}

@test "the name is no sign if the MPI is linked into the executable, since it may be the MPI's" {
    launch_without_plugin srun -N1 -n2 "$PMI/farm-static"
    left 2 1
    is_refused_for pmi2 srun -N1 -n2 "$PMI/farm-static"
}

@test "a program that is only asked for help is not refused, even if it then fails" {
    local mpi
    for mpi in mpich openmpi; do
        launch_without_plugin srun -N1 -n2 "$PMI/queue-$mpi" --help
        [[ $status = 2 && $output = $'usage\nusage' ]]
        launch srun -N1 -n2 "$PMI/queue-$mpi" --help
        [[ $status = 2 && $output = $'usage\nusage' ]]
        is_silent
    done
    is_refused_for pmi2 srun -N1 -n2 "$PMI/queue-mpich" input --help
    plugin_on watch=no
    launch srun -N1 -n2 "$PMI/queue-mpich" --help
    is_silent
}

@test "if it starts MPI all the same, that is evidence" {
    launch srun -N1 -n2 "$PMI/queue-mpich" -h
    succeeded
    was_warned pmi-mismatch
    says 'ran alone'
}

@test "nor is it fixed" {
    use_build impi
    launch "${build_env[@]}" I_MPI_PMI_LIBRARY=libpmix.so srun --mpi=pmi2 -N1 -n2 \
        "$PMI/queue-conda-${root##*/}" --help
    [ "$output" = $'usage\nusage' ]
    is_silent
}
