# shellcheck shell=bash
# shellcheck disable=SC2119,SC2154  # plugin_on needs no setting; bats sets status and stderr
# What every Slurm test file loads. Each file starts a cluster of its own in setup_file.

bats_require_minimum_version 1.5.0
# shellcheck source=tests/lab/cluster.sh
. "$BATS_TEST_DIRNAME/../lab/cluster.sh"
# shellcheck source=tests/slurm/cures.bash
. "$BATS_TEST_DIRNAME/../slurm/cures.bash"

# For Open MPI over UCX. Slurm's default PMIx fence can let a rank out of MPI_Finalize before its
# peer is there, and the peer then waits for ever to disconnect. hpccheck has no part in that.
# shellcheck disable=SC2034  # the test files use it
RING_FENCE=SLURM_PMIX_FENCE=ring

# Open MPI waits a second before it aborts. Without that, it is chance whether the watcher sees it.
# shellcheck disable=SC2034  # the test files use it
SLOW_ABORT=OMPI_MCA_opal_abort_delay=1

# Each test starts with the plugin on, no adapters, an empty log, and an empty directory that the
# user owns. A file with a setup of its own calls this first.
fresh_start() {
    local directory=$LAB/home/$BATS_TEST_NUMBER
    umask 022
    install -d -o labuser -g labuser "$directory"
    cd "$directory" || return
    # shellcheck disable=SC2046  # one word for each node
    node_machine no-adapter $(cluster_nodes)
    : >"$LAB/syslog"
    plugin_on
}

setup() {
    fresh_start
}

teardown_file() {
    cluster_stop
}

# launch [NAME=VALUE...] COMMAND...: as the user. Sets status, output and stderr, and keeps the
# launch and its message for the helpers in cures.bash.
launch() {
    run --separate-stderr as_user "$@"
    launched=("$@") advice=$stderr
    printf 'launch: %s\nstatus: %s\nstdout: %s\nstderr: %s\n' "$*" "$status" "$output" "$stderr"
}

# `launch` is like a terminal, in that hpccheck cannot read what was printed. Here it can.
launch_to_file() {
    # shellcheck disable=SC2016  # for that shell to expand
    launch bash -c 'env "$@" 2>stderr; status=$?; cat stderr >&2; exit $status' bash "$@"
    launched=("$@")
}

# The same launch with an empty plugstack.conf.
launch_without_plugin() {
    local plugstack
    plugstack=$(cat "$LAB/plugstack.conf")
    plugin_off
    launch "$@"
    echo "$plugstack" >"$LAB/plugstack.conf"
}

fail() {
    echo "expected $*"
    return 1
}

# says TEXT...: standard error holds each of them.
says() {
    local text
    for text; do
        [[ $stderr == *"$text"* ]] || fail "on standard error: $text" || return
    done
}

never_says() {
    [[ $stderr != *"$1"* ]] || fail "not on standard error: $1"
}

# said COUNT refused|fixed|warning ID
said() {
    [ "$(grep -cF "hpccheck: $2 [$3]:" <<<"$stderr")" = "$1" ] || fail "$1 x $2 [$3]"
}

is_silent() {
    never_says 'hpccheck:'
}

diagnosis() {
    printf '%s\n' "$output" "${stderr-}" | "$HPCCHECK_PREFIX/bin/hpccheck" diagnose "$@"
}

# recognised PHRASE: hpccheck diagnose explains the last launch by that text of the catalogue.
recognised() {
    [ "$(diagnosis --json | jq -r '.findings[0].phrase')" = "$1" ] || { diagnosis; fail "a diagnosis from: $1"; }
}

succeeded() {
    [ "$status" = 0 ] || fail "status 0, not $status"
}

has_nothing_to_diagnose() {
    ! diagnosis >"$BATS_TEST_TMPDIR/diagnosis" || fail "no diagnosis, not: $(<"$BATS_TEST_TMPDIR/diagnosis")"
}

failed() {
    [[ $status != 0 && $status != 124 ]] || fail "a failure, not status $status"
}

# Refused on every node: one message, status 78, and no task ran.
was_refused() {
    said 1 refused "$1" && { [[ $status = 78 && -z $output ]] || fail "status 78 and no output"; }
}

was_fixed() {
    said 1 fixed "$1" && never_says 'hpccheck: refused'
}

# was_warned ID [COUNT]
was_warned() {
    said "${2:-1}" warning "$1" && never_says 'hpccheck: refused'
}

is_one_world_of() {
    succeeded && has_nothing_to_diagnose && {
        [ "$(grep '^rank ' <<<"$output" | sort -k2n)" = "$(seq -f "rank %g of $1" 0 $(($1 - 1)))" ] ||
            fail "one world of $1"
    }
}

is_singletons() {
    succeeded && { [ "$(grep -c '^rank 0 of 1$' <<<"$output")" = "$1" ] || fail "$1 separate tasks"; }
}

# The JSON records that the nodes have sent to syslog.
log_records() {
    sed -n 's/^[^{]*hpccheck[^{]*{/{/p' "$LAB/syslog"
}

# Those that are written at launch, without the outcomes.
launch_records() {
    log_records | sed '/"scope":"outcome"/d'
}

nothing_is_left() {
    cluster_is_idle && [ -z "$(squeue -h -s)" ] && ! pgrep -x slurmstepd >/dev/null &&
        ! pgrep -u labuser >/dev/null
}

# No node is drained, and no step or process stays behind.
cluster_is_clean() {
    eventually 15 nothing_is_left || {
        sinfo -N -o '%N %T %E'
        squeue -s
        ps -eo pid,user,stat,args
        fail "an idle cluster"
    }
}

# In Slurm 22.05 the components of a heterogeneous step race to set
# up pmix in srun, which then hangs at exit. That happens to healthy steps without us too.
srun_survives_heterogeneous_pmix() {
    [ "$(slurm_release)" -ge 2411 ]
}
