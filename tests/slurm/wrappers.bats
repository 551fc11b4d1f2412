#!/usr/bin/env bats
# Finding the real program: behind wrappers, in --multi-prog files and heterogeneous steps.
# shellcheck disable=SC2154  # bats sets them

load helpers
load pmi

setup_file() {
    cluster_start
}

# sees_through WORD...: the program behind them is refused, and the cure, run with the real
# wrappers, gives one world.
sees_through() {
    is_refused_for pmi2 srun -N1 -n2 "$@" "$NEEDS_PMI2" && says "$NEEDS_PMI2 needs" &&
        follow_cure && is_one_world_of 2 && is_silent
}

@test "each wrapper, with its options" {
    local line cpu
    cpu=$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)
    for line in env 'env A=1 B=' 'env -u HOME --unset=A -C / --' nice 'nice -n 5' 'nice -5' \
        'nice --adjustment=3' 'ionice -c3' nohup "taskset -c $cpu" 'taskset ffffffff' \
        "numactl --physcpubind=$cpu" "numactl -C $cpu" 'time -p' 'time -f %e -o /dev/null' \
        'timeout 20' 'timeout -k 1 -s TERM 20s' 'stdbuf -oL -e 0' 'chrt -o 0' 'chrt --batch 0' \
        'hwloc-bind all --' 'hwloc-bind --single core:0' 'hwloc-bind --whole-system core:0 --' \
        'valgrind -q --tool=none' \
        'strace -f -o /dev/null -e trace=write'; do
        # shellcheck disable=SC2086  # a command line
        sees_through $line
    done
}

@test "a chain of wrappers" {
    sees_through env A=1 nice -n1 timeout 20 stdbuf -oL /usr/bin/time -p env B=2
}

@test "profilers, by their command lines" {
    local line
    # Stand-ins that are never started: most of these cannot be had from Debian.
    mkdir bin
    for line in 'perf stat -e cycles' 'perf record -g -o out --' 'nsys profile -t mpi --stats=true' \
        'hpcrun -e CPUTIME' 'vtune -collect hotspots --'; do
        cp /bin/false "bin/${line%% *}"
        # shellcheck disable=SC2086  # a command line
        is_refused_for pmi2 srun -N1 -n2 ./bin/$line "$NEEDS_PMI2"
    done
    is_unknown 'is not understood' ./bin/perf report "$NEEDS_PMI2"
}

@test "env's assignments, -u and -C decide what is loaded" {
    local any=$PMI/mvapich2-pmi1
    runs_quietly 2 srun -N1 -n2 env "LD_LIBRARY_PATH=$any" "$NEEDS_PMI2"
    is_refused_for pmi2 "LD_LIBRARY_PATH=$any" srun -N1 -n2 env -u LD_LIBRARY_PATH "$NEEDS_PMI2"
    is_refused_for pmi2 srun -N1 -n2 env -C "${NEEDS_PMI2%/*}" ./hello
    is_refused_for pmi2 srun -N1 -n2 env "PATH=${NEEDS_PMI2%/*}" hello
    cd "${NEEDS_PMI2%/*}"
    runs_quietly 2 srun -N1 -n2 env -C "$any" ./hello
}

@test "env -i hides the server even under the right type" {
    launch srun --mpi=pmi2 -N1 -n2 env -i "$NEEDS_PMI2"
    was_warned pmi-mismatch
    says 'env -i hides the PMI server'
    run ! is_one_world_of 2
    launch srun --mpi=pmi2 -N1 -n2 env -i /bin/true
    succeeded
    is_silent
}

@test "an MPI program that is only an argument is not the program" {
    local line
    for line in 'ls' 'nice ls' 'timeout 5 ls' "time -o /dev/null test -x" 'env -u' 'taskset --help'; do
        # shellcheck disable=SC2086  # a command line
        launch srun -N1 -n2 $line "$NEEDS_PMI2"
        succeeded
        is_silent
    done
}

@test "a -- that belongs to the wrapped command is not the wrapper's" {
    local line how
    for line in 'hwloc-bind --whole-system core:0 echo --' 'hwloc-bind --taskset core:0 echo --' \
        'hwloc-bind core:0 --taskset echo --' 'hwloc-bind core:0 -- echo --' 'hwloc-bind --help --' \
        'valgrind --version' 'valgrind -q --help' 'valgrind -q --tool=none echo --'; do
        for how in launch_without_plugin launch; do
            # shellcheck disable=SC2086  # a command line
            $how srun -N1 -n2 $line "$NEEDS_PMI2"
            succeeded
            is_silent
        done
    done
}

@test "nor is it a profiler's, if a word before it could be the command" {
    local line
    mkdir bin
    cp /bin/true driver
    for line in 'perf stat --no-such echo --' 'perf record --no-such -g ./driver -x --' \
        'perf record --dry-run --' 'vtune -collect hotspots driver --' 'vtune -collect hotspots -help --' \
        'rocprofv3 --hip-trace echo --' 'likwid-pin -p' 'likwid-perfctr -i'; do
        cp /bin/false "bin/${line%% *}"
        # shellcheck disable=SC2086  # a command line
        is_unknown 'is not understood' ./bin/$line "$NEEDS_PMI2"
    done
    is_refused_for pmi2 srun -N1 -n2 ./bin/perf stat --no-such value -- "$NEEDS_PMI2"
}

@test "chrt without a priority, as recent releases allow" {
    # A stand-in, since Debian 12's chrt insists on the priority.
    cp /bin/true chrt
    launch srun -N1 -n2 ./chrt --batch echo "$NEEDS_PMI2"
    succeeded
    is_silent
    is_refused_for pmi2 srun -N1 -n2 ./chrt --batch "$NEEDS_PMI2"
}

@test "an unknown option or wrapper makes the program unknown" {
    is_unknown "env's option -S is not understood" env -S "$NEEDS_PMI2"
    is_unknown "nice's option --frob is not understood" nice --frob "$NEEDS_PMI2"
    launch srun -N1 -n2 setsid -w "$NEEDS_PMI2"
    is_silent
}

@test "an MPI program with a wrapper's name is itself the program" {
    ln -s "$NEEDS_PMI2" timeout
    is_refused_for pmi2 srun -N1 -n2 ./timeout 5 /bin/true
}

@test "a script that does more than pass its command on is unknown, unless program= names what it runs" {
    printf '#!/bin/sh\ncd /\nexec %s\n' "$NEEDS_PMI2" >job.sh
    chmod +x job.sh
    launch srun -N1 -n2 ./job.sh
    is_silent
    is_unknown './job.sh is a script' ./job.sh
    is_refused_for pmi2 srun "--hpccheck=program=$NEEDS_PMI2" -N1 -n2 ./job.sh
    follow_cure
    is_one_world_of 2
    is_silent
    is_unknown 'is missing' --hpccheck=dry-run,program=/nonexistent ./job.sh
}

@test "hpc/charliecloud 197: the host's libraries say nothing of a container's" {
    local runtime
    # A stand-in whose "image" has another MPI under the same name.
    for runtime in ch-run apptainer; do
        printf '#!/bin/sh\nshift 2\nLD_LIBRARY_PATH=%s exec "$@"\n' "$PMI/mvapich2-pmi1" >$runtime
        chmod +x $runtime
        runs_quietly 2 srun -N1 -n2 ./$runtime image -- "$NEEDS_PMI2"
        is_unknown 'is a container runtime' nice ./$runtime image -- "$NEEDS_PMI2"
    done
}

@test "--multi-prog: each rank's program is judged, and told of once" {
    printf '# ranks\n0 %s\n1-2 nice %s\n' "$NEEDS_PMI2" "$NEEDS_PMI2" >ranks
    is_refused_for pmi2 srun -N1 -n3 --multi-prog ranks
    follow_cure
    is_one_world_of 3
    is_silent
}

@test "--multi-prog: a line that no rank uses does not count" {
    printf '0-1 true\n* %s\n' "$NEEDS_PMI2" >ranks
    launch srun -N1 -n2 --multi-prog ranks
    succeeded
    is_silent
}

@test "--multi-prog: a mismatch on the second node alone ends the step" {
    printf '0 %s\n1 %s\n' "$NEEDS_PMI2" "$PROGRAMS/hello-openmpi" >ranks
    launch srun --mpi=pmi2 -N2 -n2 --multi-prog ranks
    said 1 refused pmi-mismatch
    says 'hello-openmpi uses Open MPI' 'cannot mix'
    failed
    cluster_is_clean
}

@test "--multi-prog: MPI and non-MPI ranks hang, and are warned of" {
    printf '0 timeout 1 %s\n1 true\n' "$NEEDS_PMI2" >ranks
    launch srun --mpi=pmi2 -N1 -n2 --multi-prog ranks
    was_warned pmi-mismatch
    says 'true in the same step never does'
    [ "$status" = 124 ]
    says 'do this: run true in a step of its own'
    runs_quietly 1 salloc -Q -n2 sh -c "srun -n1 true && srun --mpi=pmi2 -n1 $NEEDS_PMI2"
    printf '0 %s\n1 sh -c %s\n' "$NEEDS_PMI2" "$NEEDS_PMI2" >ranks
    runs_quietly 2 srun --mpi=pmi2 -N1 -n2 --multi-prog ranks
}

@test "a heterogeneous step is judged by each component's program" {
    runs_quietly 2 srun --mpi=pmi2 -n1 "$NEEDS_PMI2" : -n1 nice "$NEEDS_PMI2"
    launch srun --mpi=pmi2 -n1 "$NEEDS_PMI2" : -n1 "$PROGRAMS/hello-openmpi"
    said 1 refused pmi-mismatch
    says 'hello-openmpi uses Open MPI' 'cannot mix'
    failed
    cluster_is_clean
}
