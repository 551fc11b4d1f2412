#!/usr/bin/env bats
# Every row of pmi-matrix.tsv: without the plugin, with it, and as `hpccheck check` judges it.
# shellcheck disable=SC2154  # bats and use_build set them

load helpers
load pmi

setup_file() {
    cluster_start
}

# outcome_of TASKS: the last launch, in the table's words. How it died is a matter of timing, since
# Slurm kills the other tasks, so a crash counts as an abort.
outcome_of() {
    if is_one_world_of "$1" >/dev/null; then
        echo OK
    elif is_singletons "$1" >/dev/null; then
        echo SINGLETONS
    elif failed >/dev/null; then
        echo ABORT
    fi
}

# The table has Debian 12's versions. For others, what happens without the plugin is the truth.
is_as_measured() {
    local source name version
    read -r source name version <<<"$1"
    [[ $source == conda || $(dpkg-query -W -f '${Version}' "lib$name-dev") == "${version%%-*}"-* ]]
}

# try_row BUILD TYPE NODES TASKS ENVIRONMENT OUTCOME
try_row() {
    local type=$2 tasks=$4 truth verdict=ok findings variables options=("-N$3" "-n$4")
    [[ $type != pmix_v* ]] || type=$(versioned_pmix)
    [ "$type" = none ] || options+=("--mpi=$type")
    read -ra variables <<<"$5"
    variables+=("${build_env[@]}")

    launch_without_plugin "${variables[@]}" srun "${options[@]}" "$hello"
    truth=$(outcome_of "$tasks")
    if is_as_measured "$1"; then
        [ "$truth" = "${6/SEGV/ABORT}" ] || fail "$6 without the plugin, not $truth" || return
    fi

    launch "${variables[@]}" srun "${options[@]}" "$hello"
    findings=$(sed -n 's/^hpccheck: [a-z]* \[\([a-z-]*\)\].*/\1/p' <<<"$stderr" | xargs)
    if [ "$truth" = OK ]; then
        is_one_world_of "$tasks" && is_silent || return
    elif [ "$status" = 0 ]; then
        verdict=fixed
        [[ $truth != SINGLETONS || $type != none ]] || fail "no fix to join tasks unasked" || return
        was_fixed "$findings" && is_one_world_of "$tasks" || return
        if [[ $stderr != *'ask the admins'* ]]; then
            follow_cure && is_one_world_of "$tasks" && is_silent || return
        fi
    else
        verdict=refused
        was_refused "$findings" || return
        if [ "$type" = none ]; then
            asks && follow_cure "$SEPARATE_RUNS" && is_singletons "$tasks" && is_silent || return
            stderr=$advice
        fi
        if [[ $stderr == *'needs --mpi=pmix'* ]] && ! has_type pmix; then
            says "ask the admins to install Slurm's pmix plugin" || return
        else
            follow_cure && is_one_world_of "$tasks" || return
        fi
    fi

    launch "${variables[@]}" hpccheck check --json "${options[@]}" -- "$hello"
    [ "$(jq -r '[.verdict, .findings[].id] | join(" ")' <<<"$output")" = "$verdict${findings:+ $findings}" ] ||
        fail "hpccheck check to say: $verdict $findings" || return
    [ "$status" = "$([ $verdict = refused ] && echo 78 || echo 0)" ] || fail "the verdict's status"
}

# try_builds PATTERN: shows the rows that fail, all of them.
try_builds() {
    local build type nodes tasks environment outcome rows=0 failures=0 untried=0
    [[ $1 != ^conda* ]] || need_conda "$(builds "$1" | cut -d' ' -f2 | xargs)"
    while IFS='|' read -r build type nodes tasks environment outcome; do
        use_build "^${build%+*}"
        rows=$((rows + 1))
        has_type "${type%_v*}" || { untried=$((untried + 1)) && continue; }
        try_row "$build" "$type" "$nodes" "$tasks" "$environment" "$outcome" >row.log </dev/null || {
            echo "--- $build $type -N$nodes -n$tasks $environment" && cat row.log
            failures=$((failures + 1))
        }
    done < <(grep -E "$1" "$BATS_TEST_DIRNAME/pmi-matrix.tsv" | tr '\t' '|')
    [[ $rows != 0 && $failures == 0 ]] || fail "none of $rows rows to fail, not $failures"
    cluster_is_clean
    [ "$untried" = 0 ] || skip "this Slurm lacks the PMI type of $untried of $rows rows"
}

@test "Debian's Open MPI" {
    try_builds '^debian openmpi'
}

@test "Debian's MPICH" {
    try_builds '^debian mpich'
}

@test "conda-forge's Open MPI" {
    try_builds '^conda openmpi-[45]'
}

@test "conda-forge's MPICH and MVAPICH" {
    try_builds '^conda (mpich-[35]|mvapich)'
}

@test "conda-forge's Intel MPI" {
    try_builds '^conda impi_rt-2021.17'
}

# bats test_tags=slow
@test "conda-forge's other releases of those" {
    try_builds '^conda (openmpi-3|mpich-4|impi_rt-2021.13)'
}

@test "the tests above leave out no build" {
    local conda='openmpi-[345]|mpich-[345]|mvapich|impi_rt-2021.1[37]'
    [ "$(builds .)" = "$(builds "^debian (openmpi|mpich)|^conda ($conda)")" ]
}
