# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154  # the test files use these; bats sets output and stderr
# What the tests of adapters, transports and memory share. The programs in $STAND_INS carry a
# runtime's marks and send nothing: see tests/programs/fabric.mk.

STAND_INS=$PROGRAMS/fabric
MACHINES=$BATS_TEST_DIRNAME/../machines
ONE_NODE=(srun --mpi=pmi2 -N1 -n2)
TWO_NODES=(srun --mpi=pmi2 -N2)
KIB_64=65536
MIB_8=8388608

needs_psm2() {
    [ -x "$PROGRAMS/two-endpoints" ] || skip "libpsm2 exists only for x86-64"
}

needs_pmix() {
    slurm_has_mpi pmix || skip "this Slurm has no pmix plugin"
}

needs_conda() {
    [ -n "${CONDA_BUILDS-}" ] || skip "conda-forge's MPI builds; --full adds it"
}

# Builds ./hello for a conda-forge library of MPICH's ABI, and sets `runtime` to its variables.
use_conda_build() {
    needs_conda
    local root old
    root=$(echo "$CONDA_BUILDS/$1"*)
    old=$(echo "$CONDA_BUILDS"/mpich-3.2*)
    # MVAPICH 4 gives its library another version number.
    [[ $1 != mvapich* ]] || old=$root
    cc -o hello "$BATS_TEST_DIRNAME/../programs/hello.c" "-I$old/include" "-L$old/lib" -lmpi \
        -Wl,--allow-shlib-undefined
    runtime=("LD_LIBRARY_PATH=$root/lib" "I_MPI_ROOT=$root")
    [[ $1 != impi* ]] || runtime+=("FI_PROVIDER_PATH=$root/lib")
}

# The lab's hard memlock limit is far too low for RDMA, and cannot be raised outside a guest.
plugin_ignores_memlock() {
    plugin_on skip=memlock-soft,memlock-hard,registration-headroom "$@"
}

# set_attribute PATH VALUE: a file below every node's /sys.
set_attribute() {
    local node
    for node in $(cluster_nodes); do
        echo "$2" >"$LAB/$node/root/sys/$1"
    done
}

# Every task printed this line, and nothing else.
all_printed() {
    succeeded && { [ "$(sort -u <<<"$output")" = "$1" ] || fail "every task to print: $1"; }
}

# verdicts ID: launches each row of standard input, by default as one task on each of two nodes.
#   refused|fixed|warning|silent MACHINE STAND-IN [NAME=VALUE | SRUN-OPTION]...
verdicts() {
    local row word variables options
    while read -ra row; do
        variables=() options=()
        for word in "${row[@]:3}"; do
            if [[ $word = -* ]]; then options+=("$word"); else variables+=("$word"); fi
        done
        echo "row: ${row[*]}"
        node_machine "${row[1]}" n1 n2
        launch "${variables[@]}" "${TWO_NODES[@]}" "${options[@]}" "$STAND_INS/${row[2]}" </dev/null
        case ${row[0]} in
        refused) was_refused "$1" ;;
        fixed) was_fixed "$1" && succeeded ;;
        warning) says "hpccheck: warning [$1]" && succeeded ;;
        silent) is_silent && succeeded ;;
        *) fail "a verdict, not ${row[0]}" ;;
        esac || return
    done
}
