#!/usr/bin/env bats
# Jobs that run twice, leave CPUs idle or share them, and the working ones that look like them.
# shellcheck disable=SC2154,SC2016  # bats sets them; the jobs expand their own variables

load helpers
load pmi
load watcher

OPEN=$WATCH/app-openmpi
ALONE='mpirun.openmpi --bind-to none -np 1'

setup_file() {
    cluster_start
}

# side_by_side OPTIONS LINE [OPTIONS LINE]...: jobs that all succeed in silence.
side_by_side() {
    local jobs=() job
    while [ $# != 0 ]; do
        # shellcheck disable=SC2086  # several options
        jobs+=("$(as_user sbatch --parsable -t 1 -o 'out.%j' $1 --wrap "$2")")
        shift 2
    done
    for job in "${jobs[@]}"; do
        eventually 60 job_has_ended "$job"
        stderr=$(<"out.$job")
        echo "job $job: $stderr"
        scontrol show job "$job" | grep -q ExitCode=0:0 && is_silent || return
    done
}

@test "each task's script runs the same mpirun" {
    script job.sh "$ALONE app-openmpi"
    launch srun -N1 -n2 ./job.sh
    is_singletons 2
    was_warned nested-launcher
    says 'with the same arguments and input'
    follow_cure "$SEPARATE_RUNS"
    is_silent
}

@test "so does a plain wrapper, with one task on each node" {
    printf '#!/bin/sh\nexec mpirun.openmpi `echo $OPTIONS` %s "$@"\n' "$OPEN" >wrapper
    chmod 755 wrapper
    launch 'OPTIONS=--bind-to none -np 1 --mca plm isolated' srun -N2 -n2 ./wrapper
    is_singletons 2
    was_warned nested-launcher
}

@test "one task's mpirun, and an ensemble, hear nothing" {
    local line
    for line in "! mkdir lock || $ALONE app-openmpi" \
        "[ \$SLURM_PROCID = 1 ] || $ALONE app-openmpi" \
        "cd \$(mktemp -dp .); $ALONE app-openmpi" \
        "$ALONE app-openmpi init sleep 1000 \$\$" \
        "SEED=\$\$ $ALONE app-openmpi" \
        "echo \$\$ | $ALONE app-openmpi"; do
        script job.sh "$line"
        launch srun -N1 -n2 ./job.sh
        succeeded
        is_silent
    done
    printf '#!/bin/sh\ncd $(hostname)\n%s\n' "$ALONE --mca plm isolated $OPEN" >by-node
    install -d -o labuser n1 n2 && chmod 755 by-node
    launch srun -N2 -n2 ./by-node
    is_singletons 2
    is_silent
}

@test "a solver with no launcher is given srun and its type" {
    in_batch '-N2 -n4' 'cd .' "$APP init sleep 8000" 'echo done'
    was_warned no-launcher
    says 'one task works while the other 3 stay idle'
    [ "$(cure)" = "put \`srun --mpi=pmi2\` just before $APP" ]
    outcome_is '.cpus == 4 and .findings[0].id == "no-launcher"'
    in_batch '-N2 -n4' "srun --mpi=pmi2 $APP"
    is_one_world_of 4
    is_silent
}

@test "a serial tool, a one-task job, a pilot and separate runs hear nothing" {
    local tool="$APP init sleep 7500"
    printf '#!/bin/sh\nsrun --mpi=pmi2 %s\n' "$APP" >step.sh
    printf 'from mpi4py import MPI\nimport os, time\ntime.sleep(7.5)\nos.system("./step.sh")\n' >pilot.py
    chmod 755 step.sh
    side_by_side -n2 "$tool; srun --mpi=pmi2 $APP" -n2 "srun --mpi=pmi2 $APP; $tool" \
        -n2 "$tool; ./step.sh" -n2 "./step.sh; $tool" -n1 "$tool" -n2 "$tool & $tool; wait" \
        -n2 "seq 2 | xargs -P2 -I{} $tool" -n2 'env -u SLURM_STEP_ID python3 pilot.py'
}

@test "two mpiruns bind their ranks to one core, and --bind-to none cures that" {
    [ "$(hwloc-calc -N core all)" -ge 2 ] || skip 'needs two cores of one thread each'
    local run="$OPEN init sleep 3500"
    in_batch -n2 "mpirun.openmpi -np 1 $run & sleep .3; mpirun.openmpi -np 1 $run; wait"
    was_warned binding-conflict
    [ "$(cure)" = 'give each mpirun --bind-to none' ]
    side_by_side -n2 "$ALONE $run & sleep .3; $ALONE $run; wait" \
        -n2 "mpirun.openmpi -np 1 $run; mpirun.openmpi -np 1 $OPEN" \
        -n2 "mpirun.openmpi -np 1 --cpu-set 0 $run & sleep .3; mpirun.openmpi -np 1 --cpu-set 1 $run; wait"
}

@test "two threads of a library share one CPU" {
    restart_with TaskPlugin=task/affinity
    local bound=(OMP_NUM_THREADS=2 srun -n1 --cpu-bind=map_cpu:0)
    launch "${bound[@]}" "$WATCH/threads" 3000
    was_warned binding-conflict
    says 'threads runs 2 threads on 1 CPU'
    launch "${bound[@]}" --hpccheck=dry-run "$WATCH/threads"
    says 'only a library of it uses OpenMP'
    launch "${bound[@]}" "$WATCH/threads" 0
    is_silent
    launch OMP_NUM_THREADS=2 srun -n1 -c2 --cpu-bind=none "$WATCH/threads" 2000
    is_silent
}
