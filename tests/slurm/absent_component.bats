#!/usr/bin/env bats
# Settings that demand a component of Open MPI which cannot be had.
# shellcheck disable=SC2154  # use_build sets hello

load helpers
load pmi

setup_file() {
    cluster_start
}

setup() {
    fresh_start
    need_pmix
    hello=$PROGRAMS/hello-openmpi
}

# is_explained STATUS [NAME=VALUE...]: and then cured. The task is alone, since under pmix a failed
# MPI_Init has Slurm kill the step, and chance decides whether the task's own status is seen.
is_explained() {
    local expected=$1 task=(srun --mpi=none -n1 "$hello")
    shift
    launch_without_plugin "$@" "${task[@]}"
    failed
    launch "$@" "${task[@]}"
    says "MPI_Init fails, with status $expected"
    was_warned fabric-absent
    message=$stderr
    launch "$@" bash -c "$(cure); ${task[*]}"
    is_one_world_of 1
    is_silent
}

@test "Open MPI 5 is asked for the openib BTL, which it has dropped" {
    use_build 'conda openmpi-5'
    is_explained 14 OMPI_MCA_btl=self,vader,openib
    [[ $message == *'no usable component openib'* ]]
}

@test "a parameter file lists a component that was not built" {
    mkdir .openmpi
    echo 'pml = yalla,ob1' >.openmpi/mca-params.conf
    is_explained 1 "HOME=$PWD"
    [[ $message == *'from a parameter file'*'component yalla'* ]]
}

@test "Open MPI 4 is asked for the sm BTL, which it keeps only to reject" {
    use_build 'conda openmpi-4'
    is_explained 1 OMPI_MCA_btl=self,sm
}

@test "only the ucx PML is allowed, on a node with no adapter" {
    is_explained 1 OMPI_MCA_pml=ucx
    [[ $message == *'what n1 does not have'* ]]
}

@test "a program's own error gets no message under settings that work" {
    local settings
    for settings in 'OMPI_MCA_btl=self,vader,tcp OMPI_MCA_mtl=absent OMPI_MCA_osc=^absent' \
        'OMPI_MCA_pml=ucx OMPI_MCA_pml_ucx_tls=any' OMPI_MCA_pml=^ucx; do
        # shellcheck disable=SC2086  # several words
        launch $settings srun --mpi=pmix -n1 "$PROGRAMS/spawner-openmpi" fail
        [[ $status = 1 && $output = 'has run' ]]
        is_silent
    done
}

@test "Open MPI 5's linked-in components count, under each of their names" {
    use_build 'conda openmpi-5'
    launch OMPI_MCA_btl=self,sm,vader,tcp OMPI_MCA_osc=sm,rdma \
        srun --mpi=pmix --hpccheck=report -N1 -n2 "$hello"
    is_one_world_of 2
    [[ $stderr =~ fabric-absent\ +passed ]]
}

@test "a launch that a task prolog or the program itself saves gets no message" {
    printf '#!/bin/sh\necho unset OMPI_MCA_btl\n' >prolog
    chmod +x prolog
    launch OMPI_MCA_btl=absent srun --mpi=pmix "--task-prolog=$PWD/prolog" -n1 "$hello"
    is_one_world_of 1
    is_silent
    launch OMPI_MCA_btl=absent srun --mpi=pmix -n1 /usr/bin/python3 -c \
        'import os; del os.environ["OMPI_MCA_btl"]; from mpi4py import MPI'
    succeeded
    is_silent
}
