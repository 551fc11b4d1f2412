# shellcheck shell=bash
# shellcheck disable=SC2154,SC2034  # bats sets status, output and stderr; the tests read the rest
# What the watcher's tests share. Load it after helpers and pmi.

# Most clusters have kernels that do not tell the status of another process's child. Set this to
# nothing for the machine's own.
export LAB_SLURMD_WRAPPER=${LAB_SLURMD_WRAPPER-$PROGRAMS/old-kernel}
WATCH=$PROGRAMS/watch
# An MPICH program that lives a second. tests/programs/watch/app.c lists its arguments.
APP=$WATCH/app-mpich

# script NAME LINE...: a bash script that hides its program, since it sources a file.
script() {
    echo "PATH=$WATCH:\$PATH" >settings.sh
    printf '%s\n' '#!/bin/bash' '. ./settings.sh' "${@:2}" >"$1"
    chmod +x "$1"
}

# in_batch SBATCH-OPTIONS LINE...: runs the lines as a job. Sets status, output and stderr.
in_batch() {
    printf '%s\n' '#!/bin/bash' "${@:2}" >job
    rm -f out err
    # shellcheck disable=SC2086  # several options
    job=$(as_user sbatch --parsable -t 1 -o out -e err $1 job)
    # sbatch --wait would look only every two seconds.
    eventually 60 job_has_ended "$job"
    status=$(scontrol show job "$job" | sed -nE 's/.* ExitCode=([0-9]+):.*/\1/p')
    output=$(<out) stderr=$(<err)
    printf 'job: %s\nstatus: %s\nstdout: %s\nstderr: %s\n' "${*:2}" "$status" "$output" "$stderr"
}

# hangs ID SBATCH-OPTIONS LINE...: within 30 s the job is told so, and it is still running then.
hangs() {
    printf '%s\n' '#!/bin/bash' "${@:3}" >job
    rm -f out
    # shellcheck disable=SC2086  # several options
    job=$(as_user sbatch --parsable -t 2 -o out $2 job)
    eventually 30 grep -qsF "hpccheck: warning [$1]" out || true
    stderr=$(<out)
    printf 'job: %s\noutput: %s\n' "${*:3}" "$stderr"
    was_warned "$1" && [ "$(squeue -h -j "$job" -o %T)" = RUNNING ] &&
        scancel "$job" && eventually 20 job_has_ended "$job"
}

job_has_ended() {
    [ -z "$(squeue -h -j "$1")" ]
}

watchers() {
    pgrep -u labuser -f '/hpccheck-inspector$' || true
}

a_watcher_runs() {
    [ -n "$(watchers)" ]
}

no_watcher_runs() {
    [ -z "$(watchers)" ]
}

# outcome_is JQ-CONDITION: the one outcome record meets it.
outcome_is() {
    eventually 5 has_outcome && log_records | tee -a /dev/stderr |
        jq -es "map(select(.scope == \"outcome\")) | length == 1 and (.[0] | $1)"
}

has_outcome() {
    log_records | grep -q '"scope":"outcome"'
}
