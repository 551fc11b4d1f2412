# shellcheck shell=bash
# shellcheck disable=SC2154,SC2034  # bats sets status, output and stderr; the tests read the rest
# What the PMI tests share. Load it after helpers.

PMI=$PROGRAMS/pmi
# Slurm's real PMI-2 client behind MVAPICH2's marks: it starts at once, and is the same on every
# release, which Debian's MPIs are not. It needs pmi2, and exits 1 without it.
NEEDS_PMI2=$PMI/mvapich2-pmi2/hello

slurm_plugins() {
    scontrol show config | sed -n 's/^PluginDir *= //p'
}

# has_type TYPE: this Slurm offers it.
has_type() {
    [ "$1" = none ] || slurm_has_mpi "$1"
}

need_pmix() {
    has_type pmix || skip "this Slurm has no pmix plugin"
}

# The name by which the pmix plugin is also known, such as pmix_v4.
versioned_pmix() {
    find "$(slurm_plugins)" -name 'mpi_pmix_v*.so' -printf '%f\n' | sed 's/^mpi_//; s/\.so$//; q'
}

need_conda() {
    [ -n "${CONDA_BUILDS-}" ] || skip "conda-forge's $1; --full adds it"
}

# The builds of pmi-matrix.tsv whose names match the expression, one a line.
builds() {
    awk -F'\t' -v pattern="$1" 'NR > 1 && $1 ~ pattern && !seen[$1]++ { print $1 }' \
        "$BATS_TEST_DIRNAME/pmi-matrix.tsv"
}

# use_build PATTERN: sets hello, root and build_env for the last build that matches.
use_build() {
    local source name provider
    read -r source name _ < <(builds "$1" | tail -n 1)
    [ -n "$name" ] || fail "a build that matches $1" || return
    build_env=()
    root=/usr
    hello=$PROGRAMS/hello-$name
    [ "$source" = conda ] || return 0
    need_conda "$name"
    root=$CONDA_BUILDS/$name
    hello=$PMI/conda-$name
    [[ $name == impi* ]] || return 0
    provider=$(find "$root" -name libtcp-fi.so -printf '%h\n' -quit)
    build_env=("I_MPI_ROOT=$root" FI_PROVIDER=tcp "FI_PROVIDER_PATH=$provider"
        "LD_LIBRARY_PATH=$root/lib/libfabric")
}

# Debian's Open MPI is one that aborts without PMIx.
has_openmpi_4() {
    ompi_info --version | grep -q ' v4\.'
}

need_openmpi_4() {
    has_openmpi_4 || skip "this Open MPI is not version 4"
}

# in_salloc_shell LINE: runs it in the shell of `salloc -n2`, which needs a terminal.
in_salloc_shell() {
    printf '#!/bin/sh\n%s >out 2>err\necho $? >status\n' "$1" >shell
    chmod +x shell
    as_user SHELL=/bin/sh script -qec "SHELL=$PWD/shell salloc -Q -N1 -n2" /dev/null </dev/null
    status=$(cat status) output=$(cat out) stderr=$(cat err)
    printf 'in salloc: %s\nstatus: %s\nstdout: %s\nstderr: %s\n' "$1" "$status" "$output" "$stderr"
}

# on_node NODE COMMAND...: as root, among that node's mounts.
on_node() {
    nsenter --mount --target "$(cat "$LAB/$1/slurmd.pid")" "${@:2}"
}

# runs_quietly TASKS [NAME=VALUE...] COMMAND...: one world, and not a word from us.
runs_quietly() {
    launch "${@:2}" && is_one_world_of "$1" && is_silent
}

# is_refused_for TYPE [NAME=VALUE...] COMMAND...
is_refused_for() {
    launch "${@:2}" && was_refused pmi-mismatch && says "needs --mpi=$1"
}

# is_unknown REASON SRUN-ARGUMENT...: a dry run of two tasks passes, and gives that reason.
is_unknown() {
    launch srun --hpccheck=dry-run -N1 -n2 "${@:2}" && succeeded && says "$1" &&
        never_says 'hpccheck: refused' && never_says 'hpccheck: warning'
}

# restart_with [SLURM.CONF LINE...]: another cluster for the rest of the file.
restart_with() {
    cluster_start "$@"
    fresh_start
}
