#!/usr/bin/env bats
# A dry run starts nothing and empties no file, wherever it was asked for.
# shellcheck disable=SC2016,SC2154  # scripts for the job to expand; bats sets stderr

load helpers
load pmi
load watcher

setup_file() {
    printf '#!/bin/sh\ntouch prolog-ran\n' >"$LAB/srun-prolog"
    chmod 755 "$LAB/srun-prolog"
    cluster_start "SrunProlog=$LAB/srun-prolog" "SrunEpilog=$LAB/srun-prolog"
}

nothing_ran() {
    [ ! -e ran ] || fail "the program not to run"
}

# is_dry [NAME=VALUE...] COMMAND...
is_dry() {
    launch "$@" && succeeded && says 'dry run' && nothing_ran
}

# only_on login|nodes: the others read an empty plugstack.conf, as hosts without the plugin do.
only_on() {
    sed "s|^PlugStackConfig=.*|PlugStackConfig=$LAB/login-plugstack.conf|" "$SLURM_CONF" >"$LAB/login.conf"
    cp "$LAB/plugstack.conf" "$LAB/login-plugstack.conf"
    if [ "$1" = login ]; then plugin_off; else : >"$LAB/login-plugstack.conf"; fi
    FROM_LOGIN=SLURM_CONF=$LAB/login.conf
}

@test "it starts nothing, and exits 0 or 78" {
    is_dry srun -N2 --hpccheck=dry-run touch ran
    says 'on n1' 'on n2'
    launch srun -N2 --hpccheck=dry-run "$PROGRAMS/hello-mpich"
    was_refused pmi-mismatch
    launch srun -N2 --hpccheck=dry-run,warn "$PROGRAMS/hello-mpich"
    succeeded
    [ -z "$output" ]
    plugin_on mode=off
    launch srun --hpccheck=dry-run touch ran
    says 'turned the checks off'
    nothing_ran
}

@test "srun's own prolog and epilog still start" {
    is_dry srun --hpccheck=dry-run touch ran
    never_says error
    [ -e prolog-ran ]
}

@test "no other option or variable cancels it" {
    launch_without_plugin HPCCHECK=dry-run srun touch ran
    rm ran
    is_dry srun --hpccheck=dry-run --hpccheck=skip=pmi-mismatch touch ran
    is_dry srun --hpccheck=dry-run --hpccheck=off --export=NONE /bin/touch ran
    is_dry HPCCHECK=dry-run srun --hpccheck=warn touch ran
    is_dry HPCCHECK=dry-run srun --export=ALL,HPCCHECK=off touch ran
    is_dry srun --export=ALL,HPCCHECK=dry-run --hpccheck=warn touch ran
    is_dry srun --hpccheck=dry-run -n1 touch ran : --hpccheck=warn -n1 touch ran
    plugin_on allow_override=no
    is_dry srun --hpccheck=dry-run --hpccheck=off touch ran
}

@test "nor does a wrong word, where only the nodes have the plugin" {
    only_on nodes
    is_dry "$FROM_LOGIN" HPCCHECK=dry-run,nonsense srun touch ran
}

@test "sbatch and salloc reject it, and say how to use it inside" {
    local jobs
    jobs=$(scontrol show job | grep -c JobId || true)
    printf '#!/bin/sh\n#SBATCH --hpccheck=dry-run\ntouch ran\n' >job.sh
    for command in 'sbatch --hpccheck=dry-run --wrap "touch ran"' 'sbatch --hpccheck=warn job.sh' \
        'salloc --hpccheck=dry-run touch ran' 'HPCCHECK=dry-run salloc --hpccheck=off touch ran' \
        'HPCCHECK=dry-run sbatch --wrap "touch ran"'; do
        launch sh -c "$command"
        failed
        says 'inside the script or shell, give srun --hpccheck=dry-run'
    done
    [ "$(scontrol show job | grep -c JobId)" = "$jobs" ]
    in_batch -n1 'srun --hpccheck=dry-run touch ran' 'export HPCCHECK=dry-run' 'srun touch ran'
    [ "$(grep -c 'dry run' <<<"$stderr")" = 2 ]
    nothing_ran
}

# keeps FILE [NAME=VALUE...] COMMAND...: the launch empties the file, but not as a dry run.
keeps() {
    as_user sh -c 'echo result >"$0"' "$1"
    launch HPCCHECK=dry-run "${@:2}"
    failed && says "would empty" "${1##*/}" && [ "$(<"$1")" = result ] || return
    launch_without_plugin "${@:2}"
    [ ! -s "$1" ] || fail "the real launch to empty $1"
}

@test "srun rejects one that would empty a file" {
    as_user mkdir work
    keeps log srun -o log true
    keeps log srun --error log true
    keeps log srun -lolog true
    keeps 'a[1]' srun -o 'a[1]' true
    keeps log.1 srun -n2 -o 'log.%t' true
    keeps work/log.n1 srun -w n1 -D work -e 'log.%N' true
    keeps true.out srun -o '%x.out' true
    keeps log SLURM_STDOUTMODE=log srun true
    as_user sh -c 'echo result >log'
    launch srun --export=ALL,HPCCHECK=dry-run -o log true
    says 'would empty'
    launch srun -o log env HPCCHECK=dry-run echo real
    [ "$(<log)" = real ]
    in_batch -n1 'echo result >"log.$SLURM_JOB_ID"' 'srun --hpccheck=dry-run -o log.%j true'
    says 'would empty'
}

@test "but not one that appends, or whose file is new or no file" {
    as_user sh -c 'echo result | tee log log.1 none >/dev/null'
    for options in '-o new' '-o log.%j' '-o log.%J' '-o none' '-o /dev/null' '-o log --open-mode=append'; do
        # shellcheck disable=SC2086  # several words
        launch srun --hpccheck=dry-run $options touch ran -o log
        succeeded
    done
    [ "$(head -qn1 log log.1 none)" = $'result\nresult\nresult' ]
    nothing_ran
}

@test "where only the submit host has the plugin, it starts nothing and says why" {
    local step
    only_on login
    echo '0-1 touch ran' >ranks
    for step in '-N2 touch ran' '--export=NONE /bin/touch ran' '-n2 --multi-prog ranks' \
        '-n1 true : -n1 touch ran'; do
        # shellcheck disable=SC2086  # several words
        launch "$FROM_LOGIN" srun --hpccheck=dry-run $step
        failed
        says 'does not have the plugin'
        nothing_ran
    done
    launch "$FROM_LOGIN" srun touch ran
    [ -e ran ]
    cluster_is_clean
}
