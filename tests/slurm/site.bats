#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154  # scripts for the job to expand; bats sets status and stderr
# A cluster as sites have it: munge, modules, task/affinity, a TaskProlog, SrunPortRange and another
# plugin, all at once.

load helpers
load pmi

UNPACKED=$HPCCHECK_CACHE/unpacked
LOAD=$PROGRAMS/load
export LAB_CPUS=2

write_security_settings() {
    printf '%s\n' AuthType=auth/munge CredType=cred/munge "AuthInfo=socket=$LAB/munge.socket"
    echo "CgroupPlugin=$([ "$(slurm_release)" -ge 2405 ] && echo disabled || echo cgroup/v1)" >"$LAB/cgroup.conf"
}

setup_file() {
    mount -t overlay -o "lowerdir=$UNPACKED/usr:/usr" modules /usr
    (umask 077 && head -c 64 /dev/urandom >"$LAB/munge.key")
    # The nodes share this daemon. Under Slurm 26.05 both decode the same credential,
    # which munged rejects as a replay unless it has --benchmark.
    munged --force --benchmark "--socket=$LAB/munge.socket" "--key-file=$LAB/munge.key" "--pid-file=$LAB/munge.pid" \
        "--log-file=$LAB/munge.log" "--seed-file=$LAB/munge.seed" 3>&- 4>&-
    printf '#!/bin/sh\necho export SCRATCH=/tmp\n' >"$LAB/task-prolog"
    chmod 755 "$LAB/task-prolog"
    echo "TaskProlog=$LAB/task-prolog" >"$LAB/prolog.conf"
    cluster_start TaskPlugin=task/affinity SrunPortRange=61000-61019 "Include $LAB/prolog.conf"
}

setup() {
    fresh_start
    echo "optional $PROGRAMS/site-HARMLESS.so" >>"$LAB/plugstack.conf"
    printf '#!/bin/bash\nexport CUDA_VISIBLE_DEVICES=$SLURM_LOCALID\nexec "$@"\n' >gpu.sh
    chmod 755 gpu.sh
    mkdir modules
}

# logged_in lmod|modules LINE: in a shell that has read that system's profile.
logged_in() {
    launch MODULES_SET_SHELL_STARTUP=1 bash -c \
        ". $UNPACKED/etc/profile.d/$1.sh; module use $PWD/modules; [ -f \"\$BASH_ENV\" ] && $2"
}

@test "healthy launches run in silence, and the main faults are refused, fixed or explained" {
    logged_in lmod "srun --mpi=pmi2 -N2 -n4 ./gpu.sh $PROGRAMS/hello-mpich"
    is_one_world_of 4
    is_silent
    logged_in lmod "srun -N2 -n4 $NEEDS_PMI2"
    was_refused pmi-mismatch
    node_machine mlx5 n1 n2
    logged_in lmod 'ulimit -Sl 64; srun -N2 bash -c "ulimit -Sl"'
    [[ $status = 0 && $output != *64* ]]
    logged_in lmod "srun -N1 $LOAD/serial || exit 1"
    was_warned program-load
    says TaskProlog
    cluster_is_clean
}

@test "a wrapper is followed under Lmod and Environment Modules, but not under another BASH_ENV" {
    local system
    for system in lmod modules; do
        logged_in "$system" "srun -N2 ./gpu.sh $NEEDS_PMI2"
        was_refused pmi-mismatch
        logged_in "$system" "BASH_ENV=/dev/null srun --hpccheck=dry-run -N2 ./gpu.sh $NEEDS_PMI2"
        succeeded
        says 'the file that BASH_ENV names'
    done
}

@test "a script that loads a module is left to run" {
    echo "prepend_path('LD_LIBRARY_PATH', '$LOAD/new')" >modules/solver.lua
    printf '#!/bin/bash\nmodule load solver\nexec "$@"\n' >job.sh
    chmod 755 job.sh
    logged_in lmod "srun -N1 ./job.sh $LOAD/serial"
    [ "$output" = 42 ]
    is_silent
}

@test "the module that has a missing library is named, in Lua or Tcl, and loading it cures the launch" {
    local system check="hpccheck check srun $LOAD/serial"
    mkdir -p modules/{solver,other,tools/numerics}
    echo "prepend_path('LD_LIBRARY_PATH', '$LOAD')" >modules/other/1.lua
    grep -v Include "$SLURM_CONF" >slurm.conf
    for system in lmod modules; do
        if [ "$system" = lmod ]; then
            printf 'local root = "%s"\nprepend_path("LD_LIBRARY_PATH", pathJoin(root, "new"))\n' \
                "$LOAD" >modules/solver/2.0.lua
        else
            rm modules/solver/2.0.lua
            printf '#%%Module\nset root %s\nprepend-path LD_LIBRARY_PATH ${root}/new\n' \
                "$LOAD" >modules/tools/numerics/2.0
        fi
        logged_in "$system" "SLURM_CONF=$PWD/slurm.conf $check >&2"
        says 'do this: module load ' /2.0
        logged_in "$system" "$(cure) && srun -N1 $LOAD/serial"
        [ "$output" = 42 ]
        is_silent
    done
}
