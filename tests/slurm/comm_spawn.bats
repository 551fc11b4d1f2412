#!/usr/bin/env bats
# MPI_Comm_spawn, where it is answered with a new step that waits for the caller's CPUs.
# shellcheck disable=SC2154  # use_build sets root

load helpers
load pmi

setup_file() {
    cluster_start
}

# in_job SECONDS COMMAND: mpiexec outlives its job, and ignores SIGTERM then.
in_job() {
    echo "salloc -Q -N1 -n2 timeout --foreground -s KILL $1 $2"
}

# is_explained COMMAND: and then cured.
is_explained() {
    launch_without_plugin bash -c "$(in_job 3 "$1")"
    [[ $status = 137 && -z $output ]]
    launch bash -c "$(in_job 5 "$1")"
    was_warned inherited-setting
    says 'MPI_Comm_spawn needs a new step'
    launch bash -c "$(cure); $(in_job 15 "$1")"
    [[ $status = 0 && $output = spawned ]]
    is_silent
}

@test "a spawn under srun --mpi=pmi2" {
    use_build 'conda mpich-4.2'
    is_explained "srun --mpi=pmi2 -n1 $PROGRAMS/spawner-conda-${root##*/}"
}

@test "a spawn under MPICH 4.1's mpiexec" {
    [ "$(slurm_release)" -lt 2311 ] || skip "from Slurm 23.11 on, mpiexec's steps hold no CPUs"
    use_build 'conda mpich-4.1'
    is_explained "$root/bin/mpiexec -n 1 $PROGRAMS/spawner-conda-${root##*/}"
}

@test "MPICH 4.2's mpiexec spawns, and gets no message" {
    use_build 'conda mpich-4.2'
    launch bash -c "$(in_job 15 "$root/bin/mpiexec -n 1 $PROGRAMS/spawner-conda-${root##*/}")"
    [[ $status = 0 && $output = spawned ]]
    is_silent
}

@test "a spawn's srun is silent while it waits for a step that is not its caller's" {
    ln -s /bin/echo hydra_pmi_proxy
    launch salloc -Q -N1 -n2 bash -c '(srun sh -c ": >running; sleep 2.5"; true) &
        until [ -e running ]; do sleep 0.05; done
        srun -n1 ./hydra_pmi_proxy --pgid 1; wait'
    [[ $status = 0 && $output = '--pgid 1' ]]
    is_silent
}
