#!/usr/bin/env bats
# Programs that are hidden at launch, or that may never start MPI: the watcher speaks on evidence.
# shellcheck disable=SC2154,SC2016  # bats sets them; the scripts expand their own variables

load helpers
load pmi
load watcher

setup_file() {
    cluster_start
}

# in_shell SRUN-OPTIONS LINE...: types the lines into `srun --pty bash`. All output is in stderr.
in_shell() {
    printf '%s\n' "PATH=$WATCH:\$PATH" "${@:2}" exit >typed
    launch SHELL=/bin/sh script -qec "srun $1 --pty bash --norc" /dev/null <typed
    stderr=${output//$'\r'/}
}

@test "a script that sources a file, sleeps and runs the program: one warning, whose cure works" {
    script run 'sleep 0.5' 'app-mpich'
    launch_without_plugin srun -N2 -n2 ./run
    is_singletons 2
    launch srun -N2 -n2 ./run
    is_singletons 2
    was_warned pmi-mismatch
    says 'app-mpich needs --mpi=pmi2' 'each of the 2 tasks ran alone' 'its results are wrong'
    never_says would
    outcome_is '.outcome == "singletons" and .seen == "while_running" and
        (.program | endswith("/app-mpich")) and (.runtime | startswith("MPICH")) and
        .findings == [{id: "pmi-mismatch", action: "warn", withheld: null}]'
    follow_cure
    is_one_world_of 2
    is_silent
}

@test "it is silent where MPI is mapped but never started, even if the program fails" {
    script run 'app-mpich "$@"'
    launch srun -N2 -n2 ./run sleep 300
    succeeded
    is_silent
    launch srun -N2 -n2 ./run sleep 300 exit 3
    [ "$status" = 3 ]
    is_silent
    [ -z "$(log_records)" ]
}

@test "a program that locks its memory has touched every page, and has not started MPI" {
    script run 'app-mpich "$@"'
    launch srun -N2 -n2 ./run lock sleep 300
    succeeded
    is_silent
}

@test "it is silent for one task, for your own --mpi=none, and for a healthy job's own failure" {
    script run 'app-mpich init sleep 200 "$@"'
    launch srun -n1 ./run
    is_singletons 1
    is_silent
    launch srun -n2 --mpi=none ./run
    is_singletons 2
    is_silent
    launch srun -n2 --mpi=pmi2 ./run exit 3
    [ "$status" = 3 ]
    is_silent
}

@test "a run that never starts MPI does not hide a later one that does" {
    script run 'app-mpich sleep 200' 'exec app-mpich'
    launch srun -n2 ./run
    was_warned pmi-mismatch
}

@test "the warning comes while the program runs, and the watcher then ends" {
    script run 'app-mpich init sleep 30000'
    as_user srun -n2 ./run >out 2>err &
    eventually 20 grep -q 'needs --mpi=pmi2' err
    eventually 2 no_watcher_runs
    scancel --user labuser
    wait $! || true
    [ "$(grep -c hpccheck: err)" = 1 ]
    outcome_is '.ended == "cancelled" and .outcome == "unknown" and .findings[0].id == "pmi-mismatch"'
    cluster_is_clean
}

@test "a program whose library would call MPI_Init: silent if it does not, a warning if it does" {
    launch srun -N2 -n2 "$WATCH/library-mpich" sleep 300
    succeeded
    is_silent
    log_records | jq -es '.[0].findings == [{id: "pmi-mismatch", action: "none", withheld: "warn"}]'
    outcome_is '.outcome == "unknown" and .findings == []'
    launch srun -N2 -n2 "$WATCH/library-mpich"
    is_singletons 2
    was_warned pmi-mismatch
    says 'ran alone'
    never_says 'only its library'
}

@test "such a program's own failure draws nothing; the report and check show the doubt at once" {
    launch srun -N2 -n2 "$WATCH/library-mpich" exit 3
    [ "$status" = 3 ]
    is_silent
    launch srun -N2 -n2 --hpccheck=report "$WATCH/library-mpich" exit 0
    was_warned pmi-mismatch
    says 'only its library'
    launch hpccheck check -n2 "$WATCH/library-mpich"
    [[ $output == *'only its library'* ]]
}

@test "an abort behind a shell is explained after the runtime's own text" {
    need_openmpi_4
    need_pmix
    launch_to_file srun -n2 bash -c "cd /; $WATCH/app-openmpi sleep 1000 init; exit \$?"
    failed
    was_warned pmi-mismatch
    says 'add --mpi=pmix'
    [[ ${stderr%%hpccheck:*} == *MPI_Init* ]]
    follow_cure
    is_one_world_of 2
    is_silent
}

@test "so is an abort that comes after the script has waited for something else" {
    need_openmpi_4
    script late 'sleep 1.5' 'app-openmpi sleep 1000 init'
    launch_to_file srun -n2 ./late
    failed
    was_warned pmi-mismatch
}

# Open MPI's programs define some of its symbols, so they look like an MPI before they have one.
@test "an abort is explained if the program is first seen before its MPI library is loaded" {
    need_openmpi_4
    script run 'strace -o /dev/null -e inject=openat:delay_enter=500ms:when=1 app-openmpi init'
    launch "$SLOW_ABORT" srun -n2 ./run
    failed
    was_warned pmi-mismatch
}

@test "a program that would abort, but ends before MPI_Init, gets no message" {
    need_openmpi_4
    script run 'app-openmpi sleep 200'
    launch srun -n2 ./run
    succeeded
    is_silent
}

@test "Python that imports mpi4py inside a function of another module" {
    printf 'def solve():\n    from mpi4py import MPI\n    print(MPI.COMM_WORLD.size)\n' >solver.py
    printf 'import sys, solver\nif len(sys.argv) == 1:\n    solver.solve()\n' >main.py
    launch "$SLOW_ABORT" srun -n2 python3 main.py
    was_warned pmi-mismatch
    says 'mpi4py needs --mpi=pmix'
    launch srun -n2 python3 main.py --help
    succeeded
    is_silent
    need_pmix
    launch srun -n2 --mpi=pmix python3 main.py
    [ "$output" = $'2\n2' ]
    is_silent
}

@test "an interpreter or starter that no list names" {
    launch srun -n2 perl -e "system('$APP')"
    was_warned pmi-mismatch
    launch srun -n2 "$WATCH/unruly" exec "$APP"
    was_warned pmi-mismatch
}

@test "programs that injection would break run as ever, and are seen" {
    # hwloc would load any OpenCL driver, and Mesa's crashes under ASan.
    local name settings=(ASAN_OPTIONS=detect_leaks=0 HWLOC_PLUGINS_BLACKLIST=hwloc_opencl)
    for name in asan jemalloc static; do
        script run "$name init sleep 500"
        launch "${settings[@]}" srun -n2 ./run
        is_singletons 2
        was_warned pmi-mismatch
        runs_quietly 2 "${settings[@]}" srun -n2 --mpi=pmi2 ./run
    done
}

@test "a script that shows a sign of a farm is given both readings" {
    script run 'export CASE=$SLURM_PROCID' 'app-mpich'
    launch srun -n2 ./run
    was_warned pmi-mismatch
    asks
    says './run names SLURM_PROCID'
}

@test "a farm of Open MPI 4 behind a script is given a cure that works the first time" {
    need_openmpi_4
    script run 'app-openmpi sleep 300 init'
    launch_without_plugin srun -n2 ./run
    failed
    launch_to_file srun -n2 ./run
    was_warned pmi-mismatch
    # The watcher names the program if it has seen the abort, and otherwise srun names the script.
    [[ $(cure "$SEPARATE_RUNS") = *'put `env -u SLURM_STEP_ID` just before '@(app-openmpi|./run) ]]
    launch srun -n2 env -u SLURM_STEP_ID ./run
    is_singletons 2
    is_silent
    script run 'env -u SLURM_STEP_ID app-openmpi sleep 300 init'
    launch srun --mpi=none -n2 ./run
    is_singletons 2
    is_silent
}

@test "in srun --pty bash, Open MPI 4 is told to unset SLURM_STEP_ID, and the shell gets no type" {
    local tasks program="$SLOW_ABORT app-openmpi init"
    need_openmpi_4
    plugin_off
    in_shell -n1 "$program"
    never_says 'rank 0 of 1'
    plugin_on
    for tasks in -n1 -n2; do
        in_shell "$tasks" "$program" 'sleep 1'
        was_warned pmi-environment
        [ "$(cure)" = 'unset SLURM_STEP_ID' ]
        never_says --mpi=pmix
        in_shell "$tasks" "$(cure)" "$program" "$program"
        [ "$(grep -c 'rank 0 of 1' <<<"$stderr")" = 2 ]
        is_silent
    done
}

@test "what is typed in a shell runs once, so MPICH is not said to run as several tasks" {
    in_shell -n2 'app-mpich sleep 500 init sleep 1500'
    says 'rank 0 of 1'
    is_silent
}

@test "a script that takes charge of PMI itself is left alone" {
    script run 'unset SLURM_STEP_ID' 'app-openmpi init sleep 200 exit 3'
    launch srun -n2 ./run
    [ "$status" = 3 ]
    is_silent
}

@test "Intel MPI behind a script is judged by the variables that the script has set" {
    use_build 'impi_rt-2021.17'
    script run "conda-${root##*/}"
    launch "${build_env[@]}" srun -n2 ./run
    is_singletons 2
    was_warned pmi-library
    follow_cure
    is_one_world_of 2
    is_silent
}

@test "Intel MPI that names its PMI library itself is left alone, however late it is first seen" {
    local own='set I_MPI_PMI_LIBRARY=libpmi.so init sleep 1000' watcher
    use_build 'impi_rt-2021.17'
    script run "conda-${root##*/} sleep 200 $own"
    runs_quietly 2 "${build_env[@]}" srun -n2 ./run

    script run 'until [ -e go ]; do sleep 0.05; done' "conda-${root##*/} $own"
    as_user "${build_env[@]}" srun -n2 ./run >out 2>err &
    eventually 20 a_watcher_runs
    # It must have sent its plan by then.
    sleep 0.5
    watcher=$(watchers)
    kill -STOP "$watcher"
    touch go
    eventually 20 grep -q 'rank 0 of 2' out
    kill -CONT "$watcher"
    wait $!
    [ ! -s err ]
}

@test "the site's mode, exemptions and skips apply, and watch=no starts no watcher" {
    local settings
    script run 'app-mpich init sleep 300'
    for settings in mode=audit skip=pmi-mismatch 'exempt_programs=app-mpich' watch=no; do
        : >"$LAB/syslog"
        plugin_on "$settings"
        launch srun -n2 ./run
        is_singletons 2
        is_silent
        if [ "$settings" = mode=audit ]; then
            outcome_is '.outcome == "singletons" and .findings[0].action == "none"'
        else
            [ -z "$(log_records)" ]
        fi
    done
    launch srun -n2 "$WATCH/library-mpich" exit 0
    was_warned pmi-mismatch
    plugin_on
    launch srun -n2 --hpccheck=skip=pmi-mismatch ./run
    is_silent
}

@test "the warning reaches a labelled output and a file, but never a file of the script's own" {
    script run 'app-mpich init sleep 300'
    launch srun -l -n2 ./run
    says '0: hpccheck: warning [pmi-mismatch]'
    launch srun -n2 -o 'both.%t' ./run
    grep -q 'needs --mpi=pmi2' both.0
    grep -qx 'rank 0 of 1' both.0
    script run 'exec 2>own.$$' 'app-mpich init sleep 300'
    launch srun -n2 ./run
    was_warned pmi-mismatch
    [ -z "$(cat own.*)" ]
}

@test "a helper that links MPI and exits 0 is not blamed for a later command's failure" {
    need_openmpi_4
    script run 'app-openmpi sleep 500' 'grep -q nothing /dev/null'
    launch srun -n2 ./run
    [ "$status" = 1 ]
    is_silent
}

@test "the report says where there can be no watcher" {
    launch srun --hpccheck=dry-run true
    never_says watcher:
    plugin_on watch=no
    launch srun --hpccheck=dry-run true
    says 'watcher:  none' watch=no
}
