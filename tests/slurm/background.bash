# shellcheck shell=bash
# shellcheck disable=SC2034  # the tests read status, output and stderr
# Launches that may hang. Load it after helpers.

# start [NAME=VALUE...] srun ARGUMENT...: in the background, until finish.
start() {
    : >err
    as_user "$@" >out 2>err &
    srun_pid=$!
}

finish() {
    status=0
    wait "$srun_pid" || status=$?
    output=$(cat out) stderr=$(cat err)
    printf 'status: %s\nstdout: %s\nstderr: %s\n' "$status" "$output" "$stderr"
}

step_still_runs() {
    [ -n "$(squeue -h -s)" ] && kill -0 "$srun_pid"
}
