#!/usr/bin/env bats
# The plugin explains a failure from what it printed, and the cure works.
# shellcheck disable=SC2154,SC2016  # bats sets them; the jobs expand their own variables

load helpers
load pmi
load watcher

MPIRUN='mpirun.openmpi --bind-to none'
OPEN=$PROGRAMS/hello-openmpi
MPICH=$PROGRAMS/hello-mpich
LOAD=$PROGRAMS/load

setup_file() {
    cluster_start TaskPlugin=task/affinity
}

# explained ID SBATCH-OPTIONS LINE...: once, below the error. REPEAT=20 tries that 20 times.
explained() {
    local _
    for _ in $(seq "${REPEAT:-1}"); do
        in_batch "${@:2}" && was_warned "$1" && [ "$(grep -c '^hpccheck:' <<<"$stderr")" = 1 ] || return
    done
}

# works RANKS SBATCH-OPTIONS LINE...
works() {
    in_batch "${@:2}" && is_one_world_of "$1" && is_silent
}

@test "mpirun has too few slots" {
    explained launcher-slots '-n1 -c2' "$MPIRUN -np 2 $OPEN" 'echo done'
    [[ $status = 0 && ${stderr%%hpccheck:*} = *'not enough slots'* ]]
    recognised 'not enough slots available'
    says 'asked for 2 ranks, but the job has 1 task' --ntasks=2
    eventually 5 grep -q '"id":"launcher-slots"' "$LAB/syslog"
    run ! grep -i 'enough' "$LAB/syslog"
    works 2 --ntasks=2 "$MPIRUN -np 2 $OPEN"
}

@test "a library is missing under either mpirun" {
    local mpirun
    for mpirun in "$MPIRUN" mpirun.mpich; do
        explained program-load -n2 "$mpirun $LOAD/mpi"
        recognised 'error while loading shared libraries'
        says 'libsolver.so was not found' 'load the module that has libsolver.so'
    done
    works 2 -n2 "export LD_LIBRARY_PATH=$LOAD/new" "mpirun.mpich $LOAD/mpi"
}

@test "a library is too old under either mpirun" {
    local mpirun
    for mpirun in "$MPIRUN" mpirun.mpich; do
        explained program-load -n2 "export LD_LIBRARY_PATH=$LOAD/old:$LOAD/new" "$mpirun $LOAD/serial"
        recognised "' not found (required by"
        says "take $LOAD/old out of LD_LIBRARY_PATH"
    done
    in_batch -n1 "export LD_LIBRARY_PATH=$LOAD/new" "mpirun.mpich $LOAD/serial"
    [ "$output" = 42 ]
}

@test "each task runs two MPI programs" {
    need_pmix
    need_openmpi_4
    explained pmi-server -n2 "srun --mpi=pmix bash -c '$OPEN; $OPEN'"
    recognised 'An error occurred in MPI_Init'
    says 'an srun of its own'
    in_batch -n2 "srun --mpi=pmix $OPEN" "srun --mpi=pmix $OPEN"
    [ "$(grep -c ' of 2$' <<<"$output")" = 4 ]
    is_silent
}

@test "Python's subprocess closes PMI_FD" {
    explained pmi-server -n2 "srun --mpi=pmi2 python3 -c 'import subprocess; subprocess.run(\"$MPICH\", check=True)'"
    recognised 'Unable to write to PMI_fd'
    says close_fds=False
    eventually 5 grep -q '"step":0,.*"id":"pmi-server"' "$LAB/syslog"
    works 2 -n2 "srun --mpi=pmi2 python3 -c 'import subprocess; subprocess.run(\"$MPICH\", close_fds=False)'"
}

@test "btl_tcp_if_include names no interface" {
    need_openmpi_4
    local run="$MPIRUN --mca btl self,tcp $PROGRAMS/exchange-openmpi" _
    for _ in $(seq "${REPEAT:-1}"); do
        in_batch -n2 'export OMPI_MCA_btl_tcp_if_include=ib0' "$run"
        failed
        # This mpirun loses some of its ranks' messages, and now and then all that show a failure.
        [[ $stderr = *'occurred in MPI_Init'* ]] || continue
        was_warned tcp-interface
        says 'n1 has ' lab0
    done
    explained tcp-interface -n2 'export OMPI_MCA_btl_tcp_if_include=ib0' \
        "OMPI_MCA_btl=self,tcp srun --mpi=pmix $PROGRAMS/exchange-openmpi"
    says 'n1 has ' lab0
    recognised 'invalid value was given for btl_tcp_if_include'
    in_batch -n2 'export OMPI_MCA_btl_tcp_if_include=lab0' "$run"
    succeeded
    is_silent
}

@test "eight ranks over TCP run out of open files" {
    local run="$MPIRUN --mca btl self,tcp $OPEN"
    explained open-files -n8 'ulimit -Sn 24' "$run"
    says 'ulimit -Sn hard'
    works 8 -n8 'ulimit -Sn 24' 'ulimit -Sn hard' "$run"
}

@test "an inherited SLURM_CPU_BIND misfits only the second node" {
    local busy
    busy=$(as_user sbatch --parsable -w n2 -n1 -t 2 -o /dev/null --wrap 'sleep 120')
    explained inherited-setting '-N2 -n2' 'export SLURM_CPU_BIND=map_cpu:0' 'srun true'
    recognised 'CPU binding outside of job step allocation'
    [ "$(cure)" = 'unset SLURM_CPU_BIND' ]
    works 2 '-N2 -n2' 'export SLURM_CPU_BIND=map_cpu:0' "$(cure)" "srun --mpi=pmi2 $MPICH"
    scancel "$busy"
}

# bats test_tags=slow
@test "Open MPI 5's mpirun starts the daemon of another installation" {
    use_build openmpi-5
    local _
    for _ in $(seq "${REPEAT:-1}"); do
        hangs launcher-mismatch '-N2 -n2' "$root/bin/mpirun --prefix $OTHER_OPEN_MPI --bind-to none $hello"
    done
    recognised 'mismatch in versions'
    works 2 '-N2 -n2' "$root/bin/mpirun --bind-to none $hello"
}

@test "Rmpi without a PMI type" {
    need_openmpi_4
    need_pmix
    printf '%s\n' 'library(Rmpi); cat(sprintf("rank %d of %d\n", mpi.comm.rank(0), mpi.comm.size(0))); mpi.quit()' >r.R
    explained pmi-mismatch -n2 'srun Rscript r.R'
    recognised 'direct launched using "srun"'
    works 2 -n2 "$(edited 'srun Rscript r.R')"
}

@test "an abort after forty short commands" {
    need_openmpi_4
    script late 'for i in $(seq 40); do /bin/true; done' "$OPEN"
    explained pmi-mismatch -n2 'srun ./late'
    asks
}

@test "srun's files are read, whichever way they are named" {
    need_openmpi_4
    script run "$OPEN"
    local way
    for way in '-e step.err' '-e step.%t.err' '-l -o step.%j.%s'; do
        rm -f step.*
        in_batch -n2 "srun $way ./run"
        # The watcher may have seen it first, and its message goes with the tasks' own.
        [ "$(cat err step.* | grep -c 'hpccheck: warning .pmi-mismatch')" = 1 ]
    done
    in_batch -n2 'srun ./run >log 2>&1'
    is_silent
    [ "$(grep -c 'hpccheck: warning .pmi-mismatch' log)" = 1 ]
}

@test "a job that ends at its time limit is explained too" {
    printf '#!/bin/bash\n%s\nsleep 100\n' "$MPIRUN -np 2 $OPEN" >job
    job=$(as_user sbatch --parsable -t 2 -o out job)
    eventually 30 grep -qs slots out
    scontrol update "jobid=$job" TimeLimit=0:01
    scontrol update "jobid=$job" EndTime=now+1 || scancel "$job"
    eventually 90 job_has_ended "$job"
    stderr=$(<out)
    says CANCELLED
    was_warned launcher-slots
}

@test "a program's own failure is its own affair" {
    in_batch -n2 'srun python3 -c "import nosuchmodule, mpi4py.MPI"'
    says ModuleNotFoundError
    is_silent
    script run 'app-openmpi sleep 300 exit 2 '
    in_batch -n2 'srun ./run'
    [ "$status" = 2 ]
    is_silent
}

@test "a job that recovers, prints an old log or appends to one hears nothing" {
    local tries
    for tries in "$MPIRUN -np 2 $OPEN || $MPIRUN -np 1 $OPEN" \
        "for n in 2 1; do $MPIRUN -np \$n $OPEN && break; done"; do
        in_batch -n1 "$tries"
        is_singletons 1
        is_silent
    done
    cp err old.log
    in_batch -n1 'cat old.log >&2' 'srun false'
    is_silent
    install -o labuser old.log appended
    job=$(as_user sbatch --parsable -t 1 --open-mode=append -o appended --wrap 'srun false')
    eventually 30 job_has_ended "$job"
    run ! grep hpccheck: appended
}

@test "a notice says nothing in a run that works" {
    need_openmpi_4
    works 2 -n2 'export OMPI_MCA_btl_tcp_if_include=ib0' "$MPIRUN $OPEN" 'exit 0'
}

@test "modes, skip=, action.ID and read_output apply" {
    local setting
    for setting in mode=off skip=launcher-slots action.launcher-slots=off read_output=no; do
        plugin_on "$setting"
        in_batch -n1 "$MPIRUN -np 2 $OPEN"
        [ "$status" = 1 ]
        is_silent
    done
    [ -z "$(log_records)" ]
    plugin_on mode=audit
    in_batch -n1 "$MPIRUN -np 2 $OPEN"
    is_silent
    eventually 5 grep -q '"id":"launcher-slots","action":"none","withheld":"warn"' "$LAB/syslog"
    plugin_on read_output=no
    in_batch -n2 "srun --mpi=pmi2 python3 -c 'import subprocess; subprocess.run(\"$MPICH\", check=True)'"
    failed
    is_silent
}

@test "of a 100 GB log only the ends are read, and a FIFO is not opened" {
    printf '#!/bin/bash\ntruncate -s 100G huge\n%s\n' "$MPIRUN -np 2 $OPEN" >job
    job=$(as_user sbatch --parsable -t 1 --open-mode=append -o huge job)
    eventually 15 job_has_ended "$job"
    stderr=$(tail -c 4000 huge | tr -d '\0')
    rm huge
    was_warned launcher-slots
    in_batch -n1 'mkfifo pipe' 'cat <pipe >copy &' "srun $MPIRUN -np 2 $OPEN 2>pipe"
    [ "$status" = 1 ]
    is_silent
    cluster_is_clean
}
