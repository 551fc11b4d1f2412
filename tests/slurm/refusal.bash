# shellcheck shell=bash
# shellcheck disable=SC2016,SC2034  # scripts for the job to expand; the tests read the results
# Jobs whose nodes differ in their program and in when they start. Each has a directory, from which
# it is submitted, so that many can run at once. The cluster needs $LAB_PROLOG.

# A later node's backoff on up to four nodes, its requests, and room for a busy machine.
ENDS_WITHIN_MS=8000

# was_told_at_most COUNT: the refusal was printed, but no more often than that.
was_told_at_most() {
    local count
    count=$(grep -cF 'hpccheck: refused [pmi-mismatch]' <<<"$stderr") || true
    [[ $count -ge 1 && $count -le $1 ]] || fail "1 to $1 messages, not $count"
}

# fitting TYPE, misfit TYPE: an MPI program that works under that --mpi, and one that is refused.
fitting() {
    [ "$1" = pmix ] && echo hello-openmpi || echo hello-mpich
}

misfit() {
    [ "$1" = pmix ] && echo hello-mpich || echo hello-openmpi
}

# pmi_types: pmi2, and pmix if this Slurm has it.
pmi_types() {
    echo pmi2
    ! slurm_has_mpi pmix || echo pmix
}

# new_job NAME PROGRAM[@DELAY]...: ./app in that directory is the first program on n1, the second on
# n2, and so on. With a delay, the node's Prolog takes that many seconds.
new_job() {
    local name=$1 link=${PWD##*/}-$1 number=0 node program file
    shift
    install -d -o labuser -g labuser "$name"
    ln -s "/dev/$link" "$name/app"
    for program; do
        node=n$((++number))
        file=${program%@*}
        [[ $file == /* ]] || file=$PROGRAMS/$file
        ln -s "$file" "$LAB/$node/root/dev/$link"
        [[ $program != *@* ]] || (cd "$name" && node_delay "$node" "${program#*@}")
    done
}

# run_job NAME SALLOC-OPTIONS SRUN-COMMAND: a script runs that step, and then another.
run_job() (
    cd "$1" || exit
    cat >script <<SCRIPT
#!/bin/bash
echo \$SLURM_JOB_ID >job
$3
echo \$? >status
srun --mpi=none -N1 -n1 true
echo \$? >next
SCRIPT
    # shellcheck disable=SC2086  # several options
    as_user salloc --quiet $2 bash script >output 2>&1 </dev/null || true
)

# start_job NAME SALLOC-OPTIONS SRUN-COMMAND: the same, in the background.
start_job() {
    run_job "$@" 3>&- 4>&- &
    echo $! >"$1/pid"
}

# written_ms FILE...: when the last of them was written.
written_ms() {
    stat -c %.3Y "$@" | tr -d . | sort -n | tail -n 1
}

# read_job NAME: sets status, stderr to all output, job, and `took`: the milliseconds from the last
# node's start to srun's exit. It fails unless the script went on to its next step.
read_job() {
    stderr=$(cat "$1/output")
    printf '== %s\n%s\n' "$1" "$stderr"
    [ "$(cat "$1/next")" = 0 ] || fail "the script to go on" || return
    job=$(<"$1/job")
    status=$(<"$1/status")
    took=$(($(written_ms "$1/status") - $(written_ms "$1"/started.*)))
    echo "status $status, $took ms after the last node's start"
}

await_job() {
    wait "$(<"$1/pid")"
    read_job "$1"
}

# The nodes that have logged a refusal in the first step of $job, one record to a line.
refusal_records() {
    log_records | jq -r --argjson job "$job" \
        'select(.job == $job and .step == 0 and any(.findings[]; .action == "refuse")) | .node'
}

# How many times slurmctld has been asked to signal a step, or for its layout.
controller_requests() {
    sdiag | awk '$1 ~ /^REQUEST_(CANCEL_JOB_STEP|STEP_LAYOUT|KILL_JOB)$/ {
        sub(/.*count:/, ""); sum += $1 } END { print sum + 0 }'
}

refusal_is_recorded() {
    [ -n "$(refusal_records)" ]
}

# refusal_is_recorded_by NODE: once, and by no other node.
refusal_is_recorded_by() {
    eventually 5 refusal_is_recorded || true
    [ "$(refusal_records)" = "$1" ] || fail "one record from $1, not: $(refusal_records)"
}

steps_are_over() {
    cluster_is_idle && [ -z "$(squeue -h -s)" ] && ! pgrep -u labuser >/dev/null
}

# Under pmix, a slurmstepd that has sent to a node before that node had started tries again for up
# to 32 s, once for each peer, and goes on with that after its step has ended in any way.
cluster_is_clean_after_late_nodes() {
    eventually 15 steps_are_over || fail "every step to be over" || return
    eventually 100 no_step_runs || true
    cluster_is_clean
}

# signal_controller STOP|CONT
signal_controller() {
    kill "-$1" "$(<"$LAB/slurmctld.pid")"
}

# From Slurm 25.11 on, ending such a step would cancel the job.
refuses_in_heterogeneous_jobs() {
    [ "$(slurm_release)" -lt 2511 ]
}
