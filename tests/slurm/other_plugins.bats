#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154  # scripts for the job to expand; bats sets status and stderr
# Launches that work because of something that hpccheck cannot see.

load helpers
load pmi

LOAD=$PROGRAMS/load

setup_file() {
    cluster_start
}

# list_plugin before|after KIND ARGUMENT...: one of tests/programs/site_plugin.c, beside ours.
list_plugin() {
    local line="optional $PROGRAMS/site-$2.so ${*:3}" ours
    ours=$(grep hpccheck.so "$LAB/plugstack.conf")
    [ "$1" = before ] && printf '%s\n' "$line" "$ours" >"$LAB/plugstack.conf" ||
        printf '%s\n' "$ours" "$line" >"$LAB/plugstack.conf"
}

gets_its_library() {
    launch srun -N1 "$LOAD/serial"
    [ "$output" = 42 ] && is_silent
}

@test "a plugin that runs the task in an image of its own: the host's file is not judged" {
    printf '#!/bin/sh\necho in the image\n' >enter
    chmod 755 enter
    list_plugin after EXEC "$PWD/enter"
    launch srun -N2 "$NEEDS_PMI2"
    [ "$output" = $'in the image\nin the image' ]
    is_silent
    launch hpccheck config
    [[ $output = *'doubts:'*'site-EXEC.so: it calls execve'* ]]
}

@test "behind such a plugin, the watcher still tells of singletons" {
    list_plugin after EXEC /usr/bin/env
    launch srun -N2 "$PROGRAMS/watch/app-mpich"
    is_singletons 2
    was_warned pmi-mismatch
}

@test "a plugin that the site vouches for, or that can do no such thing, casts no doubt" {
    list_plugin after HARMLESS
    launch srun -N1 "$LOAD/serial"
    was_refused program-load
    plugin_on trusted_plugins=site-EXEC.so
    list_plugin after EXEC /usr/bin/env
    launch srun -N2 "$NEEDS_PMI2"
    was_refused pmi-mismatch
    launch hpccheck config --json
    jq -e '.other_plugins | length == 1 and .[0].trusted' <<<"$output"
}

@test "a later plugin may set the library path" {
    list_plugin after SETENV LD_LIBRARY_PATH "$LOAD/new"
    gets_its_library
    launch srun -N2 "$NEEDS_PMI2"
    was_refused pmi-mismatch
}

@test "an earlier plugin may prepend a wrapper" {
    [ "$(slurm_release)" -ge 2311 ] || skip 'before Slurm 23.11, a plugin cannot'
    list_plugin before PREPEND /usr/bin/env "LD_LIBRARY_PATH=$LOAD/new"
    gets_its_library
}

@test "so may one in a list that the user cannot read" {
    echo "optional $PROGRAMS/site-EXEC.so /usr/bin/env LD_LIBRARY_PATH=$LOAD/new" >"$LAB/secret.conf"
    chmod 600 "$LAB/secret.conf"
    # The submit host has a list of its own.
    cp "$LAB/plugstack.conf" plugstack.conf
    sed "s,^PlugStackConfig=.*,PlugStackConfig=$PWD/plugstack.conf," "$SLURM_CONF" >slurm.conf
    [ ! -f "$LAB/slurm.key" ] || ln -s "$LAB/slurm.key" .
    echo "include $LAB/secret.conf" >>"$LAB/plugstack.conf"
    SLURM_CONF=$PWD/slurm.conf gets_its_library
}

@test "a program with CAP_IPC_LOCK, or one that needs the vDSO, is not refused" {
    cp "$PROGRAMS/hello-openmpi" capable
    cp -r "$BATS_TEST_DIRNAME/../machines/mlx5" low
    printf 'memlock_soft=65536\nmemlock_hard=65536\n' >>low/hpccheck-machine
    local check=(OMPI_MCA_pml=ucx hpccheck check --sysroot=low -N2 --mpi=pmix ./capable)
    launch "${check[@]}"
    [[ $output = *'refused [memlock-hard]'* ]]
    setcap cap_ipc_lock+ep capable
    launch "${check[@]}"
    [[ $status = 0 && $output = *'has capabilities'* ]]

    launch srun -N1 "$LOAD/needs-vdso"
    [ "$output" = 42 ]
    is_silent
}

@test "a plugin that is listed twice acts once" {
    sed -i p "$LAB/plugstack.conf"
    launch srun --mpi=pmi2 -N2 -n4 "$NEEDS_PMI2"
    is_one_world_of 4
    is_silent
    launch srun -N2 -n4 "$NEEDS_PMI2"
    was_refused pmi-mismatch
}

@test "on a host with no slurm.conf, config says that it does not know" {
    launch SLURM_CONF=/none/slurm.conf hpccheck config
    [[ $status = 0 && $output = *'enabled:  unknown'* && $output != *enforce* ]]
}

@test "a fault that only a later node has is logged" {
    plugin_on mode=warn
    ln -sfn /bin/true "$LAB/n1/root/dev/app"
    ln -sfn "$PROGRAMS/hello-mpich" "$LAB/n2/root/dev/app"
    launch srun -N2 /dev/app
    [ "$(launch_records | jq -r '[.node, .findings[0].id] | join(" ")')" = 'n2 pmi-mismatch' ]
}

@test "a TaskProlog in a file that the user cannot read may set the library path" {
    printf '#!/bin/sh\necho export LD_LIBRARY_PATH=%s\n' "$LOAD/new" >"$LAB/task-prolog"
    chmod 755 "$LAB/task-prolog"
    echo "TaskProlog=$LAB/task-prolog" >"$LAB/secret.conf"
    chmod 600 "$LAB/secret.conf"
    restart_with "Include $LAB/secret.conf"
    # The submit host has a slurm.conf of its own.
    grep -v Include "$SLURM_CONF" >slurm.conf
    [ ! -f "$LAB/slurm.key" ] || ln -s "$LAB/slurm.key" .
    launch "SLURM_CONF=$PWD/slurm.conf" srun -N1 "$LOAD/serial"
    [ "$output" = 42 ]
    is_silent
}
