#!/usr/bin/env bats
# Half-finished roll-outs, a stale plugin, and other plugins beside ours.
# shellcheck disable=SC2154  # bats sets status, output and stderr

load helpers

PLUGIN=$HPCCHECK_PREFIX/lib/slurm/spank_hpccheck.so

setup_file() {
    cluster_start MpiDefault=none
}

# submit_host_has [LINE]: sets $submit_host to the variable that gives clients a plugstack.conf of
# their own. The nodes keep theirs.
submit_host_has() {
    echo "${1-}" >submit-plugstack.conf
    sed "s|^PlugStackConfig=.*|PlugStackConfig=$PWD/submit-plugstack.conf|" "$SLURM_CONF" >submit.conf
    submit_host=SLURM_CONF=$PWD/submit.conf
}

# Every host gets a copy of the plugin whose plugin_version says Slurm 21.08.
use_stale_plugin() {
    local address
    cp "$PLUGIN" spank_hpccheck.so
    address=$(nm -D "$PLUGIN" | awk '$3 ~ /^plugin_version/ { print "0x" $1 }')
    objdump -dF -j .rodata "--start-address=$address" "--stop-address=$((address + 4))" "$PLUGIN" |
        sed -nE 's/.*File Offset: (0x[0-9a-f]+).*/\1/p' | head -n1 >offset
    python3 -c 'import struct, sys; sys.stdout.buffer.write(struct.pack("I", 0x150801))' |
        dd of=spank_hpccheck.so bs=1 "seek=$(($(cat offset)))" conv=notrunc status=none
    echo "optional $PWD/spank_hpccheck.so" >"$LAB/plugstack.conf"
}

claims_nothing() {
    never_says 'hpccheck: refused' && never_says 'hpccheck: fixed' && [ -z "$(log_records)" ]
}

# soft_memlock_is KIB [NAME=VALUE...]: in an MPI program's step, submitted with a limit of 64 KiB.
soft_memlock_is() {
    node_machine mlx5 n1 n2
    launch "${@:2}" prlimit --memlock=65536: srun "--hpccheck=program=$PROGRAMS/hello-mpich" \
        --mpi=pmi2 -n1 bash -c 'ulimit -Sl'
    succeeded && { [ "$output" = "$1" ] || fail "a soft limit of $1"; }
}

@test "on the submit host only: a mismatch runs as before, and nothing claims otherwise" {
    submit_host_has "optional $PLUGIN"
    plugin_off
    launch "$submit_host" srun -N2 -n2 "$PROGRAMS/hello-mpich"
    is_singletons 2
    claims_nothing
    launch "$submit_host" srun -N2 -n2 --mpi=pmi2 "$PROGRAMS/hello-mpich"
    is_one_world_of 2
    is_silent
}

@test "on the submit host only: no limit is raised, and nothing claims otherwise" {
    submit_host_has "optional $PLUGIN"
    plugin_off
    soft_memlock_is 64 "$submit_host"
    claims_nothing
}

@test "on the submit host only: a batch job that uses the option runs, and drains no node" {
    submit_host_has "optional $PLUGIN"
    plugin_off
    launch "$submit_host" sbatch --wait --hpccheck=warn -o out --wrap 'srun echo ran'
    succeeded
    grep -qx ran out
    cluster_is_clean
}

@test "on the nodes only: a healthy launch is silent, and a mismatch is really refused" {
    submit_host_has
    launch "$submit_host" srun -N2 -n2 --mpi=pmi2 "$PROGRAMS/hello-mpich"
    is_one_world_of 2
    is_silent
    launch "$submit_host" srun -N1 -n2 --mpi=pmi2 "$PROGRAMS/hello-openmpi"
    was_refused pmi-mismatch
    cluster_is_clean
}

@test "on the nodes only: --mpi=none may be the user's wish, so separate tasks are only warned of" {
    submit_host_has
    launch "$submit_host" srun -N1 -n2 --mpi=none "$PROGRAMS/hello-mpich"
    is_singletons 2
    was_warned pmi-mismatch
    says 'srun did not tell this node' --mpi=pmi2
}

@test "on the nodes only: a fix really happens, and HPCCHECK stands in for the option" {
    submit_host_has
    node_machine mlx5 n1 n2
    launch "$submit_host" "HPCCHECK=program=$PROGRAMS/hello-mpich" prlimit --memlock=65536: \
        srun --mpi=pmi2 -n1 bash -c 'ulimit -Sl'
    succeeded
    was_fixed memlock-soft
    [ "$output" = "$(ulimit -Hl)" ]
}

@test "built for another Slurm: jobs run as before, and nothing claims otherwise" {
    use_stale_plugin
    launch srun -N2 -n2 "$PROGRAMS/hello-mpich"
    is_singletons 2
    says 'Incompatible Slurm plugin'
    claims_nothing
    launch sbatch --wait -o out --wrap 'srun echo ran'
    succeeded
    grep -qx ran out
    cluster_is_clean
}

@test "hpccheck config tells a plugin built for another Slurm from one that fits" {
    launch hpccheck config
    succeeded
    [[ $output != *21.08* ]]
    use_stale_plugin
    launch hpccheck config
    failed
    [[ $output = *21.08* && $output = *"$(slurm_release | sed 's/../&./')"* ]]
}

@test "a missing plugin stops no job" {
    echo "optional $PWD/spank_hpccheck.so" >"$LAB/plugstack.conf"
    launch srun -N2 -n2 --mpi=pmi2 "$PROGRAMS/hello-mpich"
    is_one_world_of 2
    cluster_is_clean
}

# container_step_is_unknown PLUGSTACK_LINE...: ./app is a mismatch outside the image, and inside
# it too, so a look at either would refuse it. Only the watcher may speak of it.
container_step_is_unknown() {
    cp "$PROGRAMS/fake-pyxis.so" spank_pyxis.so
    printf '%s\n' "$@" >"$LAB/plugstack.conf"
    mkdir image
    cp "$PROGRAMS/hello-mpich" app
    cp "$PROGRAMS/watch/app-mpich" image/app
    launch srun -N1 -n2 "--container-image=$PWD/image" ./app
    is_singletons 2
    was_warned pmi-mismatch
    says "$PWD/image/" 'ran alone'
    launch srun -N1 -n1 --hpccheck=dry-run "--container-image=$PWD/image" ./app
    succeeded
    says container
    launch srun -N1 -n2 ./app
    was_refused pmi-mismatch
}

@test "a step in a stand-in for pyxis is unknown until it runs, with pyxis first" {
    container_step_is_unknown "required $PWD/spank_pyxis.so" "optional $PLUGIN"
}

@test "a step in a stand-in for pyxis is unknown until it runs, with pyxis last" {
    container_step_is_unknown "optional $PLUGIN" "required $PWD/spank_pyxis.so"
}

# Last, since it replaces the cluster.
@test "a private /tmp is no container, and a program in it is seen" {
    mkdir -p "$LAB"/private/n{1,2}
    echo "BasePath=$LAB/private" >"$LAB/job_container.conf"
    cluster_start MpiDefault=none JobContainerType=job_container/tmpfs PrologFlags=Contain
    plugin_on
    launch srun -N1 grep -c '/private/.* /tmp ' /proc/self/mountinfo
    [ "$output" = 1 ]
    launch salloc --quiet -N1 -n2 sh -c "srun -n1 cp $PROGRAMS/hello-mpich /tmp/only-in-this-job &&
        srun -n2 /tmp/only-in-this-job"
    was_refused pmi-mismatch
    cluster_is_clean
}
