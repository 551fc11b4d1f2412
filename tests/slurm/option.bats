#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154  # scripts for the job to expand; bats sets stderr
# --hpccheck and HPCCHECK. MPICH with two tasks and no PMI is refused, or else runs as singletons.

load helpers

setup_file() {
    cluster_start
}

# in_batch SBATCH-ARGUMENT...: runs --wrap's script, and sets stderr to all its output.
in_batch() {
    rm -f out
    as_user sbatch --quiet -n2 -N1 -o out "${@:1:$#-1}" --wrap "${*: -1}; echo ended \$?"
    eventually 30 grep -qs '^ended' out
    stderr=$(cat out)
    echo "$stderr"
}

soft_limit() {
    launch prlimit --memlock=65536: srun "$@" sh -c 'ulimit -l'
}

@test "each mode does what its row says" {
    node_machine mlx5 n1 n2
    for mode in off audit; do
        launch srun -n2 "--hpccheck=$mode" "$PROGRAMS/hello-mpich"
        is_singletons 2
        is_silent
    done
    for mode in warn fix; do
        launch srun -n2 "--hpccheck=$mode" "$PROGRAMS/hello-mpich"
        is_singletons 2
        was_warned pmi-mismatch
    done
    launch srun -n2 --hpccheck=enforce "$PROGRAMS/hello-mpich"
    was_refused pmi-mismatch
    for mode in off audit warn; do
        soft_limit "--hpccheck=$mode"
        [ "$output" = 64 ]
    done
    for mode in fix enforce; do
        soft_limit "--hpccheck=$mode"
        [ "$output" = "$(ulimit -Hl)" ]
    done
}

@test "skip=ID skips that finding and no other" {
    launch srun -n2 --hpccheck=skip=pmi-mismatch "$PROGRAMS/hello-mpich"
    is_singletons 2
    is_silent
    launch srun -n2 --hpccheck=skip=memlock-soft,skip=shm-space "$PROGRAMS/hello-mpich"
    was_refused pmi-mismatch
}

@test "the bare option reports every check of a launch, on standard error, and runs the step" {
    for option in --hpccheck --hpccheck=report; do
        launch srun --mpi=pmi2 -n2 "$option" "$PROGRAMS/hello-mpich"
        is_one_world_of 2
        [ "$(grep -c '^hpccheck: report' <<<"$stderr")" = 1 ]
        [ "$(grep -cE '^  [a-z0-9-]+ +passed$' <<<"$stderr")" = \
            "$(as_user hpccheck check --json --mpi=pmi2 "$PROGRAMS/hello-mpich" | jq '[.checks[] | select(. == "passed")] | length')" ]
        says pmi-mismatch tmp-space
        never_says 'not checked'
        says 'runtime:  MPICH' 'verbs:' 'psm2:'
        [[ $output != *hpccheck* ]]
    done
}

@test "repeated options add up, on srun and through sbatch" {
    launch srun -n2 --hpccheck=warn --hpccheck=skip=shm-space "$PROGRAMS/hello-mpich"
    is_singletons 2
    was_warned pmi-mismatch
    launch srun -n2 --export=NONE --hpccheck=skip=pmi-mismatch --hpccheck "$PROGRAMS/hello-mpich"
    is_singletons 2
    says 'hpccheck: report'
    in_batch --hpccheck=warn --hpccheck=skip=shm-space "srun $PROGRAMS/hello-mpich"
    was_warned pmi-mismatch
    in_batch --hpccheck=warn --hpccheck=skip=shm-space "srun --hpccheck=skip=tmp-space $PROGRAMS/hello-mpich"
    said 1 refused pmi-mismatch
    launch hpccheck check --hpccheck=warn --hpccheck=skip=shm-space "$PROGRAMS/hello-mpich"
    [[ $output == *'verdict:  warning' ]]
}

@test "HPCCHECK works, under --export=NONE too, and the option wins" {
    launch HPCCHECK=warn srun -n2 --export=NONE "$PROGRAMS/hello-mpich"
    is_singletons 2
    was_warned pmi-mismatch
    launch HPCCHECK=off srun -n2 --hpccheck=enforce "$PROGRAMS/hello-mpich"
    was_refused pmi-mismatch
    launch HPCCHECK=enforce srun -n2 --export=NONE --hpccheck=off "$PROGRAMS/hello-mpich"
    is_singletons 2
    launch HPCCHECK= srun true
    is_silent
}

@test "sbatch passes its options on, and srun's own win" {
    in_batch --hpccheck=warn "srun $PROGRAMS/hello-mpich"
    was_warned pmi-mismatch
    says 'ended 0'
    in_batch --export=NONE --hpccheck=warn "SLURM_CONF=$SLURM_CONF srun $PROGRAMS/hello-mpich"
    was_warned pmi-mismatch
    in_batch --hpccheck=off "srun --hpccheck=enforce $PROGRAMS/hello-mpich"
    said 1 refused pmi-mismatch
    says 'ended 78'
    in_batch --hpccheck 'srun true'
    [ "$(grep -c '^hpccheck: report' <<<"$stderr")" = 1 ]
}

@test "salloc passes its options on" {
    launch salloc -Q -n2 -N1 --hpccheck=skip=pmi-mismatch srun "$PROGRAMS/hello-mpich"
    is_singletons 2
    launch salloc -Q -n2 -N1 --hpccheck=off srun --hpccheck=enforce "$PROGRAMS/hello-mpich"
    was_refused pmi-mismatch
}

@test "a bad option stops each client before it submits, and lists the good ones" {
    local client before
    before=$(scontrol show job | grep -c JobId || true)
    for client in 'srun true' 'salloc true' 'sbatch --wrap=true'; do
        launch "${client% *}" --hpccheck=warn,quiet "${client#* }"
        failed
        says '"quiet"' 'off, audit, warn, fix, enforce, report, dry-run, skip=ID'
        launch HPCCHECK=skip=pmi "${client% *}" "${client#* }"
        failed
        says 'HPCCHECK' '"pmi"' 'pmi-mismatch, pmi-library'
    done
    [ "$(scontrol show job | grep -c JobId)" = "$before" ]
}

@test "a bad option that only the node sees is ignored aloud" {
    launch srun --export=ALL,HPCCHECK=nonsense echo ran
    succeeded
    [ "$output" = ran ]
    said 1 warning settings
}
