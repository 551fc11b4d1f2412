#!/usr/bin/env bats
# hpccheck diagnose. tests/unit/printed.c has the forms that a text may take.
# shellcheck disable=SC2154  # bats sets status, output and stderr

load helpers
load watcher

SLOTS='There are not enough slots available in the system to satisfy the 4'

setup_file() {
    cluster_start
}

@test "a file or a pipe: the line is quoted with its number" {
    printf '%s\n' starting "$SLOTS" "$SLOTS" >'my log'
    launch hpccheck diagnose 'my log'
    [[ $status = 0 && $output = *"my log, line 2: $SLOTS"*--ntasks=4* && $output != *'line 3'* ]]
    launch bash -c "hpccheck diagnose --json <'my log'"
    jq -e '.findings | length == 1 and .[0].id == "launcher-slots" and .[0].line == 2' <<<"$output"
}

@test "it says so if it recognises nothing, or cannot read" {
    echo 'all is well' >log
    launch hpccheck diagnose log
    [[ $status = 1 && $output = *'recognised no failure'* ]]
    echo "$SLOTS" | gzip >log.gz
    echo "$SLOTS" | iconv -t UTF-16 >wide
    local file
    for file in missing . log.gz wide; do
        launch hpccheck diagnose "$file"
        [ "$status" = 66 ]
        says "cannot read $file: "
    done
    launch hpccheck diagnose --job=1 log
    [ "$status" = 64 ]
}

@test "a quoted line cannot drive the terminal" {
    printf '\033]0;title\a%s\n' "$SLOTS" >log
    launch hpccheck diagnose log
    [[ $status = 0 && $output != *$'\033'* && $output != *$'\a'* ]]
}

@test "--job finds the job's files and shape, with no plugin" {
    plugin_off
    in_batch '-n1 -c2' "mpirun.openmpi -np 2 $PROGRAMS/hello-openmpi"
    launch hpccheck diagnose --job "$job"
    [[ $status = 0 && $output = *'the job has 1 task'*"$PWD/err, line"*--cpus-per-task=2* ]]
    job=$(as_user sbatch --parsable -a 3 -o '%x %A_%a.out' --wrap "mpirun.openmpi -np 2 true")
    eventually 30 job_has_ended "$job"
    launch hpccheck diagnose --job "${job}_3"
    [[ $status = 0 && $output = *"wrap ${job}_3.out, line"* ]]
    launch hpccheck diagnose --job 99999
    [ "$status" = 69 ]
    says 'give the output file'
}
