#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154  # scripts for the tasks to expand; bats sets stderr
# `hpccheck check` on pasted srun lines, against what the real srun and the plugin do with them.

load helpers

setup_file() {
    LAB_NODES=3 cluster_start MpiDefault=pmi2
}

# both_say VERDICT SRUN-ARGUMENT...: `check` gives that verdict, and the plugin refuses or not alike.
both_say() {
    launch hpccheck check --json srun "${@:2}"
    [ "$(jq -r .verdict <<<"$output")" = "$1" ] || fail "the verdict $1" || return
    launch srun --hpccheck=dry-run "${@:2}"
    if [ "$1" = refused ]; then says 'hpccheck: refused ['; else never_says 'hpccheck: refused ['; fi
}

@test "check takes every option in srun's help, and still finds the command" {
    local option options=()
    # The help shows a value after "=", or in brackets if it may be left out. It is wrong about
    # --bcast, --container and --hpccheck.
    while read -r option; do
        case $option in
        --help | --multi-prog | --distribution=* | --mpi=* | --chdir=* | --nodelist=* | --nodefile=*) ;;
        --bcast[=[]* | --hpccheck*) options+=("${option%%[=[]*}") ;;
        --container*) options+=("${option%=}" 1) ;;
        *'['*) options+=("${option%%[*}") ;;
        *=*) options+=("${option%%=*}" 1) ;;
        *) options+=("$option") ;;
        esac
    done < <(srun --help | sed -nE 's/^ {2,6}(-[A-Za-z],? +)?(--[a-z0-9-]+(\[?=)?).*/\2/p')
    [ ${#options[@]} -gt 150 ]
    launch hpccheck check --json srun "${options[@]}" /bin/true
    jq -e '.program.name == "/bin/true" and (.step.passed_over | length > 70)' <<<"$output"
}

@test "check counts the tasks and the nodes as Slurm does" {
    local options
    printf 'n1\r\nn3 # the last one' >hosts
    while read -ra options; do
        launch srun "${options[@]}" sh -c 'echo $SLURM_STEP_NUM_TASKS $SLURM_STEP_NUM_NODES' </dev/null
        succeeded
        [ "$(as_user hpccheck check --json srun "${options[@]}" true |
            jq -r '"\(.step.tasks) \(.step.nodes)"')" = "${lines[0]}" ]
    done <<'TABLE'
-N2 --ntasks-per-node=3
--ntasks-per-node 3 -t 5 -uK -J name
-n5 --tasks-per-node=2
-N2 -n3 --ntasks-per-node=4 --exclusive
--nodes=2-3
-N1-3 -n2
-w n[1-2] -n6 -m cyclic:block
-w n1,n3
-w n2,n1,n2 -m arbitrary
TABLE
    launch hpccheck check --json srun -F hosts --ntasks-per-node=2 true
    jq -e '.step | .tasks == 4 and .nodes == 2' <<<"$output"
}

@test "a pasted line's cure works on that line" {
    launch hpccheck check srun -N2 --ntasks-per-node 2 -t 5 -uK --mpi=pmix -J 'a b' "$PROGRAMS/hello-mpich"
    [[ $status = 78 && $output == *'ignored:  -t -u -K -J'* ]]
    take_launch "$output" "${launched[@]:2}"
    follow_cure
    is_one_world_of 4
}

@test "options that change what the tasks get change the verdict, as they do the plugin's" {
    mkdir below
    cp "$PROGRAMS/hello-openmpi" below/app
    both_say refused -n2 --chdir "$PWD/below" ./app
    both_say fixed -n2 --mpi=none --hpccheck -D below ./app
    both_say warning -n2 --task-prolog=/bin/true below/app

    printf '0 %s\n1-3 below/app\n' "$PROGRAMS/hello-mpich" >programs
    both_say refused -N2 -n4 --multi-prog programs
    both_say ok -n1 --multi-prog programs
    both_say refused -n1 "$PROGRAMS/hello-mpich" : -n2 below/app
    both_say ok -n1 : -n2 "$PROGRAMS/hello-mpich"

    launch hpccheck check --json srun -n2 --container-image=app.sqsh --container-mounts /a:/b below/app
    jq -e '.verdict == "unknown" and (.program.unknown | contains("container"))' <<<"$output"
}

@test "--export decides which variables count" {
    verdict_with() {
        as_user OMP_NUM_THREADS=4 hpccheck check --json srun -c2 "$@" "$PROGRAMS/openmp-threads" | jq -r .verdict
    }
    [ "$(verdict_with)" = warning ]
    [ "$(verdict_with --export=OMP_NUM_THREADS)" = warning ]
    [ "$(verdict_with --export=NONE)" = ok ]
    [ "$(verdict_with --export=ALL,OMP_NUM_THREADS=2)" = ok ]
}

@test "with the plugin listed twice, config shows the mode that steps get" {
    local line
    line=$(cat "$LAB/plugstack.conf")
    printf '%s\n' "$line" "$line mode=off" >"$LAB/plugstack.conf"
    launch hpccheck config
    [[ $status = 78 && $output == *'mode = off'* ]]
    launch srun -n2 --mpi=pmix "$PROGRAMS/hello-mpich"
    is_silent

    printf '%s\n' "$line mode=off" "$line" >"$LAB/plugstack.conf"
    launch hpccheck config
    [[ $status = 78 && $output == *'mode = enforce'* ]]
    launch srun -n2 --mpi=pmix "$PROGRAMS/hello-mpich"
    [ "$status" = 78 ]
}
