#!/usr/bin/env bats
# The installed cli_filter.lua chooses the PMI type.
# shellcheck disable=SC2154  # bats and use_build set them

load helpers
load pmi

setup_file() {
    cp "$HPCCHECK_PREFIX/share/hpccheck/cli_filter.lua" "$LAB/"
    cluster_start CliFilterPlugins=lua
}

setup() {
    fresh_start
    cp "$HPCCHECK_PREFIX/share/hpccheck/cli_filter.lua" "$LAB/"
}

# chose TYPE: it said so in one line, which was all.
chose() {
    [[ $(grep -c hpccheck <<<"$stderr") == 1 && $stderr == *"--mpi=$1"* ]] ||
        fail "one line that names --mpi=$1"
}

# The plugin's refusal shows that the filter did not step in.
stood_back() {
    was_refused pmi-mismatch && { [ "$(grep -c 'hpccheck:' <<<"$stderr")" = 1 ] || fail "no other message"; }
}

@test "it chooses a type, says so in one line, and needs no plugin" {
    launch_without_plugin srun -N2 -n2 "$NEEDS_PMI2"
    is_one_world_of 2
    chose pmi2
    launch srun -N2 -n2 nice env A=1 "$NEEDS_PMI2"
    is_one_world_of 2
    chose pmi2
}

@test "it chooses nothing for --help, heeds repeated options, and chooses for a dry run too" {
    launch srun -N1 -n2 "$PMI/queue-mpich" --help
    is_silent
    launch srun --hpccheck=off --hpccheck=skip=shm-space -N1 -n2 "$PROGRAMS/hello-mpich"
    is_singletons 2
    launch srun --hpccheck=dry-run -N1 -n2 "$NEEDS_PMI2"
    succeeded
    says 'chose --mpi=pmi2'
}

@test "it sees through a script, unless the job's variables could make that a farm" {
    # shellcheck disable=SC2016  # for the script to expand
    launch srun -N1 -n2 bash -c 'CUDA_VISIBLE_DEVICES=$SLURM_LOCALID "$@"' bash "$NEEDS_PMI2"
    is_one_world_of 2
    chose pmi2
    # shellcheck disable=SC2016
    launch srun -N1 -n2 bash -c '[ -z "$SLURM_JOB_ID" ] || export CASE=$SLURM_PROCID; "$@"' \
        bash "$PROGRAMS/hello-mpich"
    is_singletons 2
    never_says 'chose --mpi'
}

@test "it is silent for what runs as it is" {
    launch srun -n2 sh -c "echo \${SLURM_MPI_TYPE:-none}"
    [ "$output" = $'none\nnone' ]
    is_silent
    runs_quietly 2 srun -n2 "$PMI/mvapich2-pmi1/hello"
    launch srun -n2 "$PMI/never-openmpi"
    succeeded
    is_silent
}

@test "one task that runs as it is gets no type, and one that would abort does" {
    use_build mpich-4.2
    runs_quietly 1 srun "$hello"
    runs_quietly 1 salloc -Q -N2 srun -n1 -N1 "$hello"
    launch salloc -Q -N2 srun "$hello"
    is_one_world_of 2
    launch srun --ntasks-per-node=2 "$hello"
    is_one_world_of 2
    need_pmix
    use_build openmpi-4
    launch_without_plugin srun "$hello"
    is_one_world_of 1
    chose pmix
}

@test "it serves srun in a batch script, and leaves sbatch and salloc alone" {
    launch salloc -Q -n2 srun "$NEEDS_PMI2"
    is_one_world_of 2
    chose pmi2
    launch sbatch -Q -n2 -o out --wrap "srun $NEEDS_PMI2; echo end"
    succeeded
    is_silent
    eventually 20 grep -qs end out
    grep 'rank 1 of 2' out
}

@test "a typed flag or variable is never overridden" {
    launch srun --mpi=pmi2 -N1 -n2 "$PROGRAMS/hello-openmpi"
    stood_back
    launch SLURM_MPI_TYPE=pmi2 srun -N1 -n2 "$PROGRAMS/hello-openmpi"
    stood_back
    launch srun --mpi=none -N1 -n2 "$PROGRAMS/hello-mpich"
    is_singletons 2
    is_silent
    launch SLURM_MPI_TYPE=none srun -N1 -n2 "$PROGRAMS/hello-mpich"
    is_singletons 2
    is_silent
}

@test "it never joins tasks that show a sign of a farm" {
    local line
    echo "0-1 $PROGRAMS/hello-mpich in.%t" >ranks
    echo 'case = getenv("SLURM_PROCID")' >deck
    for line in '--multi-prog ranks' "$PROGRAMS/hello-mpich -in deck" \
        "--input=deck $PROGRAMS/hello-mpich" "$PMI/indirect-mpich SLURM_LOCALID"; do
        # shellcheck disable=SC2086  # a command line
        launch srun -N1 -n2 $line
        is_singletons 2
        never_says chose
    done
}

@test "without a sign it chooses, also where only a library calls MPI_Init, and names the other way" {
    launch srun --hpccheck=dry-run -N1 -n2 "$PMI/indirect-mpich"
    says 'chose --mpi=pmi2' 'to run the tasks separately, give --mpi=none'
}

# with_rule RULE chose|stood_back COMMAND...: COMMAND launches NEEDS_PMI2 under that rule of the site.
with_rule() {
    # shellcheck disable=SC2086  # one or more settings
    plugin_on $1
    launch "${@:3}" "$NEEDS_PMI2"
    if [ "$2" = chose ]; then says 'chose --mpi=pmi2'; else never_says chose; fi
}

@test "it obeys a rule on the default partition, and on the allocation's" {
    with_rule exempt_partitions=main stood_back srun -n2
    with_rule exempt_partitions=main chose srun -n2 -p debug
    with_rule exempt_partitions=debug chose srun -n2
    with_rule 'mode=audit enforce_partitions=main' chose srun -n2
    with_rule exempt_partitions=debug stood_back salloc -Q -n2 -p debug srun -p main
    with_rule exempt_partitions=main chose salloc -Q -n2 -p debug srun
}

@test "it stands back if it cannot tell which rule applies" {
    with_rule exempt_partitions=debug stood_back srun -n2 -p main,debug
    with_rule audit_accounts=physics stood_back srun -n2
    with_rule audit_accounts=physics chose srun -n2 -A chemistry
    with_rule audit_accounts=physics stood_back salloc -Q -n2 -A physics srun
    with_rule exempt_nodes=n2 stood_back srun -n2
    with_rule exempt_nodes=n2 stood_back salloc -Q -N2 srun
    with_rule exempt_nodes=n2 chose salloc -Q -n2 -w n1 srun
    with_rule action.pmi-mismatch=warn stood_back srun -n2
    with_rule mode=of stood_back srun -n2
}

@test "it is off when hpccheck is" {
    launch HPCCHECK=off srun -N1 -n2 "$NEEDS_PMI2"
    is_silent
    launch srun --hpccheck=off -N1 -n2 "$NEEDS_PMI2"
    is_silent
}

@test "--chdir decides what a relative path means" {
    mkdir mpi serial
    ln -s "$NEEDS_PMI2" mpi/app
    ln -s /bin/true serial/app
    cd mpi
    launch srun --chdir=../serial -N1 -n2 ./app
    succeeded
    is_silent
    cd ../serial
    launch srun --chdir=../mpi -N1 -n2 ./app
    is_one_world_of 2
    chose pmi2
}

@test "--export decides which library is loaded" {
    local any=$PMI/mvapich2-pmi1
    runs_quietly 2 srun "--export=ALL,LD_LIBRARY_PATH=$any" -N1 -n2 "$NEEDS_PMI2"
    runs_quietly 2 "LD_LIBRARY_PATH=${NEEDS_PMI2%/*}" srun --export=NONE -N1 -n2 "$any/hello"
    runs_quietly 2 "LD_LIBRARY_PATH=${NEEDS_PMI2%/*}" SLURM_EXPORT_ENV=NONE srun -N1 -n2 "$any/hello"
    launch srun "--export=LD_LIBRARY_PATH=${NEEDS_PMI2%/*}" -N1 -n2 "$any/hello"
    is_one_world_of 2
    chose pmi2
}

@test "hostile arguments and names stay data" {
    # shellcheck disable=SC2016  # they must stay unexpanded
    local word words=('$(touch hit)' '`touch hit`' "'; touch hit; '" '"; touch hit; "' $'\ntouch hit\n' "\\" '--help' '%s%n')
    launch srun -N1 -n2 "$NEEDS_PMI2" "${words[@]}" ''
    is_one_world_of 2
    chose pmi2
    for word in "${words[@]}"; do
        mkdir "./$word"
        ln -s "$NEEDS_PMI2" "./$word/$word"
        launch srun "--chdir=./$word" "--export=ALL,A=${word//[\'\"]/}" -N1 -n2 "./$word"
        is_one_world_of 2
        chose pmi2
    done
    [ -z "$(find . -name hit)" ]
}

@test "a command line too long for a shell still runs" {
    local word
    word=$(printf '%100000s' '')
    launch srun -N1 -n2 "$NEEDS_PMI2" "$word" "$word" >/dev/null
    is_one_world_of 2
    chose pmi2
}

@test "--multi-prog: the type must fit every rank" {
    printf '0 %s\n1 %s\n' "$PMI/mvapich2-pmi1/hello" "$NEEDS_PMI2" >ranks
    launch srun --hpccheck=dry-run --multi-prog ranks
    succeeded
    says 'chose --mpi=pmi2'
    printf '0 %s\n1 %s\n' "$PROGRAMS/hello-openmpi" "$NEEDS_PMI2" >ranks
    launch srun -N1 --multi-prog ranks
    says 'cannot mix'
    never_says chose
    printf '0-1 %s\n' "$NEEDS_PMI2" >ranks
    launch srun -N1 -n2 --multi-prog ranks
    is_one_world_of 2
    chose pmi2
}

@test "a heterogeneous step is left to the plugin, since srun would reject a chosen type" {
    cat >steps <<SCRIPT
srun -n1 $NEEDS_PMI2 : -n1 $NEEDS_PMI2 >/dev/null
srun --het-group=0,1 $NEEDS_PMI2 >/dev/null
srun -n2 $NEEDS_PMI2
SCRIPT
    launch salloc -Q -N1 -n2 : -N1 -n1 sh steps
    # From Slurm 25.11 on, a refusal would cancel the job.
    said 2 "$([ "$(slurm_release)" -lt 2511 ] && echo refused || echo warning)" pmi-mismatch
    never_says 'only supported in the first'
    said 1 fixed pmi-mismatch
    is_one_world_of 2
}

@test "a missing or broken hpccheck command leaves the launch alone" {
    local command
    printf '#!/bin/sh\necho "pmi2 and more"; echo noise >&2; kill -SEGV $$\n' >broken
    chmod +x broken
    for command in /nonexistent "$PWD/broken"; do
        sed "s|$HPCCHECK_PREFIX/bin|/BIN|; s|/BIN/hpccheck|$command|" \
            "$HPCCHECK_PREFIX/share/hpccheck/cli_filter.lua" >"$LAB/cli_filter.lua"
        launch srun -N1 -n2 "$NEEDS_PMI2"
        stood_back
        launch srun -N1 -n2 true
        succeeded
        [ -z "$stderr" ]
    done
}

@test "a site's own script can call it" {
    cat >"$LAB/cli_filter.lua" <<LUA
HPCCHECK_FILTER_AS_MODULE = true
function slurm_cli_setup_defaults() return slurm.SUCCESS end
function slurm_cli_post_submit() return slurm.SUCCESS end
function slurm_cli_pre_submit(options, offset)
    io.stderr:write("the site's own\n")
    return hpccheck.pre_submit(options, offset)
end
hpccheck = dofile("$HPCCHECK_PREFIX/share/hpccheck/cli_filter.lua")
LUA
    launch srun -N1 -n2 "$NEEDS_PMI2"
    is_one_world_of 2
    chose pmi2
    says "the site's own"
}

@test "the default that a step hands down is nobody's choice, but any other type is" {
    need_pmix
    restart_with CliFilterPlugins=lua MpiDefault=pmix
    launch srun -N1 -n1 -c2 srun --overlap -n2 -c1 "$NEEDS_PMI2"
    is_one_world_of 2
    chose pmi2
    launch srun -N1 -n1 -c2 srun --overlap -n2 -c1 --mpi=pmix "$NEEDS_PMI2"
    stood_back
    launch srun --mpi=pmi2 -N1 -n1 -c2 srun --overlap -n2 -c1 "$PROGRAMS/hello-openmpi"
    stood_back
    launch SLURM_MPI_TYPE=pmix srun -N1 -n2 "$NEEDS_PMI2"
    stood_back
}

@test "the none that salloc's interactive step hands down is nobody's choice" {
    restart_with CliFilterPlugins=lua LaunchParameters=use_interactive_step
    in_salloc_shell "srun $NEEDS_PMI2"
    is_one_world_of 2
    chose pmi2
}

# every_build_runs DEFAULT PATTERN
every_build_runs() {
    local build
    has_type "$1" || skip "this Slurm has no $1 plugin"
    restart_with CliFilterPlugins=lua "MpiDefault=$1"
    while read -r build; do
        [[ $build != *openmpi* ]] || has_type pmix || continue
        use_build "^${build%+*}"
        launch "${build_env[@]}" srun -N2 -n2 "$hello" </dev/null
        is_one_world_of 2
        never_says 'hpccheck: warning'
    done < <(builds "$2")
}

debian_builds_and_mpi4py_run() {
    every_build_runs "$1" ^debian
    has_type pmix || return 0
    launch srun -N2 -n2 python3 "$PMI/python-hello"
    is_one_world_of 2
    never_says 'hpccheck: warning'
}

@test "under MpiDefault=none, no flag gives one world for Debian's builds and for mpi4py" {
    debian_builds_and_mpi4py_run none
}

@test "under MpiDefault=pmi2, likewise" {
    debian_builds_and_mpi4py_run pmi2
}

@test "under MpiDefault=pmix, likewise" {
    debian_builds_and_mpi4py_run pmix
}

@test "under each default, likewise for conda-forge's builds, Intel MPI among them" {
    local type
    need_conda 'MPI builds'
    for type in none pmi2 pmix; do
        every_build_runs "$type" ^conda
    done
}
