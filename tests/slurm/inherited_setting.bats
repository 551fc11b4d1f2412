#!/usr/bin/env bats
# What Slurm exported for one job or step, and srun reads in another.
# shellcheck disable=SC2154,SC2016,SC2119  # bats sets stderr; jobs have their own $

load helpers

export LAB_CPUS=2 LAB_NODE_SETTINGS=Gres=gpu:2 LAB_TIMEOUT=30
LOAD=$PROGRAMS/load

setup_file() {
    # Any two devices will do for GPUs.
    printf 'Name=gpu File=/dev/%s\n' full zero >"$LAB/gres.conf"
    cluster_start TaskPlugin=task/affinity SelectTypeParameters=CR_Core_Memory DefMemPerCPU=100 \
        GresTypes=gpu
}

teardown() {
    cluster_is_clean
}

# batch SUBMITTER OPTIONS SCRIPT: the command SUBMITTER runs sbatch with the options. Sets status,
# output and stderr as the script left them. sbatch --wait would take seconds longer.
batch() {
    rm -f job.* first
    printf '#!/bin/sh\n(%s)\necho $? >job.status\n' "$3" >job.sh
    echo "[ \${SLURM_PROCID:-0} != 0 ] || sbatch --parsable -H -t1 -o job.out -e job.err $2 job.sh >job.id" >submit
    # shellcheck disable=SC2086  # it is several words
    as_user $1 sh submit
    # The job is held until then, or which CPUs it gets would be a matter of chance.
    eventually 15 cluster_is_idle
    as_user scontrol release "$(<job.id)"
    eventually 30 test -s job.status
    status=$(<job.status) output=$(<job.out) stderr=$(<job.err)
    printf 'job: %s\nstatus: %s\nstdout: %s\nstderr: %s\n' "$3" "$status" "$output" "$stderr"
}

# is_explained SUBMITTER OPTIONS SETUP LAUNCH ERROR: without the plugin the job fails with Slurm's
# ERROR. With it there is one message, which is left in stderr, and its cure works.
is_explained() {
    local message
    plugin_off
    batch "$1" "$2" "$3; $4"
    failed
    says "$5"
    plugin_on
    batch "$1" "$2" "$3; $4 2>>first && exit 9; eval \"\$(/bin/sed -n 's/^  do this: //p' first)\"; $4"
    succeeded
    is_silent
    stderr=$(<first)
    echo "message: $stderr"
    message=$(grep 'hpccheck:' <<<"$stderr")
    [[ $message = *'[inherited-setting]'* && $message != *$'\n'* ]]
}

@test "sbatch --export=NONE, and the script sets the library path" {
    is_explained '' '-n2 --export=NONE' "export LD_LIBRARY_PATH=$LOAD/new" "srun $LOAD/serial" \
        'libsolver.so: cannot open shared object file'
    says 'srun inherits SLURM_EXPORT_ENV=NONE' "$LOAD/new/libsolver.so"
    batch '' '-n2 --export=NONE' "export LD_LIBRARY_PATH=$LOAD/new; $(edited "srun $LOAD/serial" 'or, for this step alone')"
    succeeded
    batch '' --export=NONE "export LD_LIBRARY_PATH=$LOAD/new; srun /bin/true; srun /bin/false"
    is_silent
}

@test "sbatch --export=NONE, and the script sets PATH" {
    is_explained '' '-N2 --export=NONE' "PATH=$PROGRAMS:\$PATH" 'srun --mpi=pmi2 hello-mpich' \
        'execve(): hello-mpich: No such file'
    says "the PATH that leads to $PROGRAMS/hello-mpich"
    batch '' --export=NONE 'srun no-such-program'
    failed
    is_silent
}

@test "sbatch --export=NONE loses mpirun's daemon" {
    command -v orted || skip "Debian's Open MPI 5 cannot start its daemons with Debian's Slurm"
    is_explained '' '-N2 --export=NONE' : \
        "mpirun.openmpi --noprefix --mca btl self,tcp $PROGRAMS/hello-openmpi" 'daemon'
    says "orted is on srun's PATH"
    batch '' '-N2 --export=NONE' "mpirun.openmpi --noprefix true 2>own; cat own"
    was_warned inherited-setting
    [[ $output = '-----'*'An ORTE daemon'* ]]
}

@test "sbatch --export=NONE, and a script loses a command" {
    printf '#!/bin/sh\ndate >/dev/null\nhello-mpich || exit\n' >script
    chmod 755 script
    is_explained '' --export=NONE "PATH=$PROGRAMS:\$PATH" 'srun ./script' 'hello-mpich: not found'
    says 'does not pass on PATH'
}

@test "a job that is submitted from a bound step" {
    local setup=:
    # There the step's two counts of CPUs would fail srun first.
    [ "$(slurm_release)" -lt 2605 ] || setup='unset SLURM_TRES_PER_TASK'
    is_explained 'srun -c2 --cpu-bind=cores' '' "$setup" 'srun true' 'CPU binding outside of job step allocation'
    [[ $stderr =~ 'SLURM_CPU_BIND, which it inherited from step '[0-9]+'.0' ]]
}

@test "a step inside a bound step" {
    local outer=(salloc -Q -n2 -N1 srun -n1 -c2 --cpu-bind=cores)
    launch "${outer[@]}" srun --overlap --exact -c1 true
    says 'CPU binding outside' 'this srun runs inside that step'
    was_warned inherited-setting
    launch "${outer[@]}" sh -c "$(cure); srun --overlap --exact -c1 true"
    succeeded
    is_silent
}

@test "a job keeps the task count of the one that submits it" {
    is_explained 'salloc -N1 --ntasks-per-node=2' '' : 'srun true' 'More processors requested than permitted'
    says 'srun asked for 2 tasks, and this job has 1 CPU' 'inherited from job'
}

@test "a step asks for more CPUs than its job has (astroautomata/PySR 891)" {
    launch_without_plugin salloc -Q -n1 srun -n4 true
    says 'More processors requested than permitted'
    launch salloc -Q -n1 srun -n4 true
    was_warned inherited-setting
    says 'the step asks for 4 CPUs, and the job has 1'
    launch salloc -Q "$(cure | grep -o -e '--.*')" srun -n4 true
    succeeded
    is_silent
    launch salloc -Q -n1 srun --overcommit -n4 true
    succeeded
    is_silent
}

@test "a job keeps the memory of the one that submits it" {
    is_explained 'salloc --mem=500' '' : 'srun true' 'are mutually exclusive'
    [ "$(cure)" = 'unset SLURM_MEM_PER_NODE' ]
    batch 'salloc --mem=500' -N2 'mpirun.openmpi true'
    failed
    was_warned inherited-setting
}

@test "a job keeps the CPUs for each task of the one that submits it" {
    [ "$(slurm_release)" -ge 2311 ] || skip 'before Slurm 23.11, srun reads neither variable'
    local nested=(salloc -Q -n1 -c2 salloc -Q -n1 sh -c)
    launch "${nested[@]}" 'srun true'
    says 'More processors requested' 'srun asked for 2 CPUs for each task'
    was_warned inherited-setting
    launch "${nested[@]}" "$(cure); srun true"
    succeeded
    is_silent
}

@test "a job's own two counts of CPUs for each task disagree" {
    [ "$(slurm_release)" -ge 2311 ] || skip 'before Slurm 23.11, srun reads neither variable'
    local job=(salloc -Q -n1 -c2 env SLURM_CPUS_PER_TASK=1 sh -c)
    launch_without_plugin "${job[@]}" 'srun true'
    failed
    says 'two different environment variables'
    launch "${job[@]}" 'srun true'
    was_warned inherited-setting
    launch "${job[@]}" "$(edited 'srun true')"
    succeeded
    is_silent
    launch salloc -Q -n1 -c2 srun --no-such-option true
    failed
    is_silent
}

@test "a job's own CPUs for each task and tasks for each GPU exclude each other" {
    [ "$(slurm_release)" -ge 2311 ] || skip 'before Slurm 23.11, srun reads neither variable'
    [ "$(slurm_release)" -lt 2505 ] || skip 'this srun may take both'
    is_explained '' '-c1 --gpus=1 --ntasks-per-gpu=1' : 'srun true' 'mutually exclusive'
    batch '' '--gpus=1 --ntasks-per-gpu=1' 'srun true && ! srun --no-such-option true'
    succeeded
    is_silent
}

@test "a job keeps the GPUs of the one that submits it" {
    is_explained 'salloc --gpus-per-node=1' '' : 'srun true' 'Invalid generic resource'
    says SLURM_GPUS_PER_NODE=1
}

@test "a job keeps the distribution of the step that submits it" {
    is_explained 'srun -m arbitrary -w n1' '' : 'srun true' 'srun: error'
    says SLURM_DISTRIBUTION=arbitrary
}

@test "a job that inherits and works, or fails for a reason of its own, hears nothing" {
    batch 'srun -n2 -N1 --cpu-bind=cores' '-n2 -N1' 'srun env | grep HPCCHECK; srun false; srun --bogus true
        srun -N2 true; srun --gpus=1 true; srun sh -c "exit 192"; srun true'
    succeeded
    says 'Only allocated 1 nodes' 'Invalid generic resource'
    is_silent
    [ -z "$output" ]
}

@test "a typed --cpu-bind that fails is not blamed on the variable" {
    batch 'srun -n2 -N1 --cpu-bind=cores' '-n2 -N1' 'srun --cpu-bind=map_cpu:5 true'
    says 'CPU binding outside' 'replace --cpu-bind=map_cpu:5 with --cpu-bind=cores'
    never_says SLURM_CPU_BIND
}

@test "the site and the job can silence what srun says" {
    local stale='SLURM_MEM_PER_NODE=5 SLURM_INHERITED_HPCCHECK="SLURM_JOB_ID=1 SLURM_MEM_PER_NODE=5"' setting
    launch salloc -Q --mem-per-cpu=5 sh -c "$stale srun true; $stale srun --hpccheck=skip=inherited-setting true
        $stale HPCCHECK=off srun true; $stale srun --help >/dev/null"
    was_warned inherited-setting
    batch 'salloc --mem=500' --hpccheck=off 'srun true'
    says 'mutually exclusive'
    is_silent
    for setting in mode=off mode=audit skip=inherited-setting; do
        plugin_on "$setting"
        launch salloc -Q --mem-per-cpu=5 sh -c "$stale srun true"
        says 'mutually exclusive'
        is_silent
    done
}

@test "srun inside a step that holds the CPUs" {
    launch_without_plugin srun -N1 -n2 timeout 2 srun -n1 echo started
    [[ $status = 124 && -z $output ]]
    launch srun -N1 -n2 timeout 3 srun -n1 echo started
    was_warned inherited-setting
    says 'export SLURM_OVERLAP=1'
    launch srun -N1 -n2 sh -c "$(edited 'srun -n1 echo started') && SLURM_OVERLAP=1 srun -n1 echo started"
    [[ $status = 0 && $(grep -c started <<<"$output") = 4 ]]
    is_silent
}

@test "srun inside a step is silent while it waits for another step, and then starts" {
    launch salloc -Q -N1 -n2 srun -n1 --exact sh -c 'unset SLURM_CPU_BIND
        srun --exact sh -c ": >running; sleep 2.5" & until [ -e running ]; do sleep 0.05; done
        srun --exact echo started; wait'
    [[ $status = 0 && $output = started ]]
    is_silent
}

@test "a batch script's srun is not inside the step that submitted the job" {
    batch 'srun --cpu-bind=none' '' 'srun sh -c ": >running; sleep 2" & until [ -e running ]; do sleep 0.05; done
        srun echo started'
    [[ $status = 0 && $output = started ]]
    is_silent
}
