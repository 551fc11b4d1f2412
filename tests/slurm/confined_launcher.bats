#!/usr/bin/env bats
# Real launchers that Slurm has bound as one task.
# shellcheck disable=SC2154,SC2016  # bats sets status, output and stderr; the job has its own $

load helpers

export LAB_NODES=1
MPICH=$PROGRAMS/own-cpus-mpich
ONE_TASK=(srun -n1 --cpu-bind=cores)
FORKING=(mpiexec.mpich -launcher fork -n 2)

setup_file() {
    LAB_CPUS=$(nproc) cluster_start TaskPlugin=task/affinity
}

setup() {
    fresh_start
    [[ $(nproc) -ge 2 && $(lscpu -p=CORE | grep -c '^0$') = 1 ]] ||
        skip "needs two cores of one thread each"
}

# ranks_had COUNT: that many CPUs between them.
ranks_had() {
    succeeded && { [ "$(grep '^cpu ' <<<"$output" | sort -u | wc -l)" = "$1" ] || fail "$1 CPUs"; }
}

@test "mpiexec in one bound task piles its ranks up, and -c cures it (stackhpc/ansible-role-openhpc 42)" {
    launch_without_plugin "${ONE_TASK[@]}" "${FORKING[@]}" "$MPICH"
    ranks_had 1

    launch "${ONE_TASK[@]}" "${FORKING[@]}" "$MPICH"
    ranks_had 1
    was_warned binding-conflict
    says 'share 1 CPU' 'add --cpus-per-task=2'

    follow_cure
    ranks_had 2
    is_silent
    # The other cure: the program itself, without mpirun.
    launch srun --cpu-bind=cores --mpi=pmi2 -N1 -n2 "$MPICH"
    ranks_had 2
    is_silent
}

@test "so does Open MPI's, behind a script" {
    launch "${ONE_TASK[@]}" sh -c 'cd . && mpirun.openmpi --oversubscribe -n 2 "$0"; true' \
        "$PROGRAMS/own-cpus-openmpi"
    ranks_had 1
    was_warned binding-conflict
}

@test "SLURM_CPU_BIND confines the daemon that mpiexec starts through srun" {
    launch_without_plugin SLURM_CPU_BIND=cores salloc -Q -n2 mpiexec.mpich -n 2 "$MPICH"
    ! ranks_had 2 || skip "this Slurm and MPICH leave the daemon all of the job's CPUs"

    launch SLURM_CPU_BIND=cores salloc -Q -n2 mpiexec.mpich -n 2 "$MPICH"
    ranks_had 1
    was_warned binding-conflict

    launch SLURM_CPU_BIND=cores bash -c "$(cure)"'; salloc -Q -n2 mpiexec.mpich -n 2 "$0"' "$MPICH"
    ranks_had 2
    is_silent
}

@test "ranks that mpiexec binds elsewhere, or that outnumber the CPUs asked for, draw nothing" {
    launch "${ONE_TASK[@]}" "${FORKING[@]}" -bind-to core "$MPICH"
    ranks_had 2
    is_silent
    launch "${ONE_TASK[@]}" -c 2 mpiexec.mpich -launcher fork -n 3 "$MPICH"
    ranks_had 2
    is_silent
}

@test "a launcher that the user has bound draws nothing" {
    launch "${ONE_TASK[@]}" -c 2 taskset -c 0 "${FORKING[@]}" "$MPICH"
    ranks_had 1
    is_silent
}

@test "more ranks than the node has cores draw nothing, since no option of srun would help" {
    [ "$(nproc --all)" -le 4 ] || skip "needs a machine with at most four CPUs"
    launch "${ONE_TASK[@]}" mpiexec.mpich -launcher fork -n 5 "$MPICH"
    ranks_had 1
    is_silent
}
