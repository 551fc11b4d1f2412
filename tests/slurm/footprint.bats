#!/usr/bin/env bats
# A process that is stuck on a dead file system drains its node. So the inspection may look only
# where the task looks too: then it is never the only one stuck.
# shellcheck disable=SC2154,SC2119  # bats and use_build set them; bracket_plugin needs no setting

load helpers
load pmi
load trace

export LAB_NODES=1
# Each names a directory of its own.
PLACES=(HOME UCX_CONFIG_DIR PYTHONPATH PYTHONUSERBASE PATH LD_LIBRARY_PATH)

setup_file() {
    cluster_start
}

setup() {
    fresh_start
    mkdir "${PLACES[@]}"
    bracket_plugin
    build_env=()
}

# calls_naming PLACE FILE...: counts them.
calls_naming() {
    cat "${@:2}" | grep -cE "^([a-z_]+ [a-z]+ )?[a-z0-9_]+\((AT_FDCWD[^,]*, )?\"$PWD/$1[/\"]" || true
}

# looks_only_where_task_does SRUN-ARGUMENT...: in one task, with build_env.
looks_only_where_task_does() {
    local place ours exports=ALL libraries
    libraries=$(printf '%s\n' "${build_env[@]}" | sed -n 's/^LD_LIBRARY_PATH=\(.*\)/\1:/p')
    for place in "${PLACES[@]}"; do
        case $place in
        PATH) exports+=",PATH=/usr/bin:$PWD/PATH" ;;
        LD_LIBRARY_PATH) exports+=",$place=$libraries$PWD/$place" ;;
        *) exports+=",$place=$PWD/$place" ;;
        esac
    done
    traced "${build_env[@]}" srun -n1 "--export=$exports" "$@"
    succeeded || return
    grep -q '^task_init user open' "$CALLS" || fail "our calls in the trace" || return
    for place in "${PLACES[@]}"; do
        ours=$(calls_naming "$place" "$CALLS")
        [[ $ours = 0 || $(calls_naming "$place" "$CALLS".all.*) -gt $ours ]] ||
            fail "no look into $place, which the task leaves alone" || return
    done
}

@test "a serial program, a wrapper, and an MPI that is never started" {
    looks_only_where_task_does true
    looks_only_where_task_does env nice true
    looks_only_where_task_does "$PMI/never-openmpi"
    looks_only_where_task_does "$PMI/never-mpich"
}

@test "Python, with and without its site directories" {
    local flag
    looks_only_where_task_does python3 -m platform
    need_pmix
    for flag in -B -s -I; do
        looks_only_where_task_does --mpi=pmix python3 "$flag" -c 'from mpi4py import MPI'
    done
}

@test "Debian's MPI libraries" {
    looks_only_where_task_does --mpi=pmi2 "$PROGRAMS/fault-victim"
    need_pmix
    looks_only_where_task_does --mpi=pmix "$PROGRAMS/hello-openmpi"
    looks_only_where_task_does --mpi=pmix env OMPI_MCA_pml=ob1 "$PROGRAMS/hello-openmpi"
    # Debian's Open MPI 5 links UCX, which then reads its files whatever the PML.
    if ! ldd "$PROGRAMS/hello-openmpi" | grep -q libucp; then
        [ "$(calls_naming UCX_CONFIG_DIR "$CALLS")" = 0 ]
    fi
    looks_only_where_task_does --mpi=pmix env OMPI_MCA_pml=ob1,ucx "$PROGRAMS/hello-openmpi"
    [ "$(calls_naming UCX_CONFIG_DIR "$CALLS")" -gt 0 ]
}

@test "conda-forge's MPI libraries" {
    local build
    need_conda builds
    for build in $(builds '^conda' | cut -d' ' -f2); do
        use_build "$build"
        if [[ $build == openmpi* ]]; then
            looks_only_where_task_does --mpi=pmix "$hello"
        else
            looks_only_where_task_does --mpi=pmi2 "$hello"
        fi
        # Left to choose, Intel's libfabric tries UCX too.
        [[ $build != impi* ]] || looks_only_where_task_does --mpi=pmi2 env -u FI_PROVIDER "$hello"
    done
}
