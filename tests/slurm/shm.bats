#!/usr/bin/env bats
# Real MPICH on a 64 MiB /dev/shm.

load helpers
load fabric

setup_file() {
    LAB_SHM=64M cluster_start
}

# leave_behind MIB NODE
leave_behind() {
    launch_without_plugin srun -w "$2" fallocate -l "$1M" /dev/shm/crashed-job
    succeeded
}

needs_shared_windows() {
    launch_without_plugin "${ONE_NODE[@]}" -K "$PROGRAMS/shared-window" 1
    never_says 'not in the same shared memory domain' || skip "this MPICH makes no shared windows"
}

teardown() {
    launch_without_plugin srun -N2 find /dev/shm -mindepth 1 -delete
}

@test "a shared window larger than /dev/shm ends with one explanation" {
    needs_shared_windows
    launch_without_plugin "${ONE_NODE[@]}" -K "$PROGRAMS/shared-window" 48
    failed
    [[ $output = *allocated* && $output != *filled* ]]
    says 'Bus error'

    launch "${ONE_NODE[@]}" -w n1 -n4 -K "$PROGRAMS/shared-window" 24
    failed
    was_warned shm-space
    says 'a task on n1 died of SIGBUS' '/dev/shm holds 64 MiB' 'were still used' \
        'no allocation failed' 'no OOM kill' 'spread the tasks over more nodes' \
        'use smaller shared windows'
    cluster_is_clean
    launch_without_plugin srun -N2 find /dev/shm -mindepth 1 -delete
    launch "${ONE_NODE[@]}" -w n1 -n4 -K "$PROGRAMS/shared-window" 8
    [[ $output = *filled* ]]
    is_silent
    launch "${TWO_NODES[@]}" --ntasks-per-node=2 -K "$PROGRAMS/shared-window" 24
    [[ $output = *filled* ]]
    is_silent
}

@test "a window that fits draws nothing" {
    needs_shared_windows
    launch "${ONE_NODE[@]}" "$PROGRAMS/shared-window" 8
    succeeded
    [[ $output = *filled* ]]
    is_silent
}

@test "a SIGBUS from another cause is not blamed on /dev/shm" {
    launch srun python3 -c 'import mmap, os
file = os.open("short", os.O_RDWR | os.O_CREAT)
os.ftruncate(file, 4096)
pages = mmap.mmap(file, 4096)
os.ftruncate(file, 0)
pages[0]'
    failed
    says 'Bus error'
    is_silent
}

@test "another signal with /dev/shm full is not blamed on it" {
    leave_behind 62 n1
    # shellcheck disable=SC2016  # the task's shell expands it
    launch srun -w n1 sh -c 'kill -SEGV $$'
    failed
    is_silent
}

@test "a crashed job's segments are warned of and never deleted (GlobalArrays/ga 160)" {
    leave_behind 62 n2
    launch "${TWO_NODES[@]}" --ntasks-per-node=2 "$STAND_INS/mpich-ucx"
    all_printed started
    was_warned shm-space
    says '/dev/shm on n2 is nearly full' '62 MiB of 64 MiB' 'Bus error'
    says 'remove your leftover files'
    launch srun -w n2 stat -c %s /dev/shm/crashed-job
    all_printed $((62 << 20))
    is_silent
    launch srun -w n2 rm /dev/shm/crashed-job
    launch "${TWO_NODES[@]}" --ntasks-per-node=2 "$STAND_INS/mpich-ucx"
    is_silent
}

@test "a half-full /dev/shm draws nothing" {
    leave_behind 32 n1
    launch "${ONE_NODE[@]}" -w n1 "$PROGRAMS/hello-mpich"
    is_one_world_of 2
    is_silent
}
