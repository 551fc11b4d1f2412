#!/usr/bin/env bats
# A program inside a real Apptainer container, with an MPI that the node does not have.
# shellcheck disable=SC2154  # bats sets them

load helpers
load pmi
load watcher

# copy_with_libraries PROGRAM PLACE: its libraries go to the image's default directory.
copy_with_libraries() {
    install -D "$1" "$IMAGE$2"
    ldd "$1" | grep -o '/[^ ]*' | xargs install -D -t "$IMAGE/usr/lib"
}

# A second image, which is the machine's own /usr without Slurm's commands.
copy_open_mpi() {
    export SYSTEM_IMAGE=$LAB/system-image
    mkdir -p "$SYSTEM_IMAGE"/{dev,etc,proc,sys,tmp,var/tmp,usr/{bin,lib,lib64,share}}
    cp -P /bin /lib /lib64 "$SYSTEM_IMAGE"
    cp /bin/sh /usr/bin/{mpirun.openmpi,orted} "$PROGRAMS/hello-openmpi" "$SYSTEM_IMAGE/usr/bin"
    # mpirun insists on finding one.
    ln -s sh "$SYSTEM_IMAGE/usr/bin/ssh"
    touch "$SYSTEM_IMAGE"/etc/{passwd,group,hosts,resolv.conf,localtime}
}

setup_file() {
    # In bats 1.8, a skip here would count as a failure.
    [ -n "${CONDA_BUILDS-}" ] || return 0
    use_build mpich-3
    export IMAGE=$LAB/image
    umask 022
    mkdir -p "$IMAGE"/{dev,etc,proc,sys,tmp,var/tmp,opt/mpi}
    copy_with_libraries /bin/sh /bin/sh
    copy_with_libraries "$WATCH/conda-${root##*/}" /app/hello
    ln -s usr/lib "$IMAGE/lib"
    ln -s usr/lib "$IMAGE/lib64"
    # An absolute link, which leads nowhere unless it is followed inside the image.
    mv "$IMAGE/usr/lib/libmpi.so.12" "$IMAGE/opt/mpi/libmpi.so.12.1"
    ln -s /opt/mpi/libmpi.so.12.1 "$IMAGE/usr/lib/libmpi.so.12"
    touch "$IMAGE"/etc/{passwd,group,hosts,resolv.conf,localtime}
    copy_open_mpi
    cluster_start
}

setup() {
    need_conda apptainer
    fresh_start
    search=PATH=$APPTAINER_ROOT/bin:/usr/bin:/bin
}

@test "its singletons are explained, and the cure is silent" {
    launch "$search" srun -N2 -n2 apptainer exec "$IMAGE" /app/hello
    is_singletons 2
    was_warned pmi-mismatch
    says '/app/hello needs --mpi=pmi2' 'MPICH 3.2.1 (/opt/mpi/libmpi.so.12.1)'
    outcome_is '.program == "/app/hello" and .outcome == "singletons"'
    follow_cure
    is_one_world_of 2
    is_silent
}

@test "a container that clears the environment hides a PMI server that would fit" {
    launch "$search" srun -N2 -n2 --mpi=pmi2 apptainer exec -C "$IMAGE" /app/hello init sleep 2500
    is_singletons 2
    was_warned pmi-mismatch
    says 'a cleared environment hides the PMI server' '--cleanenv or -C'
    runs_quietly 2 "$search" srun -N2 -n2 --mpi=pmi2 apptainer exec "$IMAGE" /app/hello
}

@test "a container whose program never starts MPI is silent" {
    launch "$search" srun -N2 -n2 apptainer exec "$IMAGE" /app/hello sleep 300
    succeeded
    is_silent
}

@test "mpirun inside a container works on one node, and on two it is told to give way to srun" {
    need_pmix
    local inside="apptainer exec -B $LAB/n1/tmp,$LAB/n2/tmp,/usr/lib,/usr/lib64,/usr/share,/etc/openmpi,/etc/alternatives $SYSTEM_IMAGE"
    in_batch '-N1 -n2' "$search" "$inside mpirun.openmpi --bind-to none hello-openmpi"
    is_one_world_of 2
    is_silent
    for _ in $(seq "${REPEAT:-1}"); do
        in_batch '-N2 -n2' "$search" "$inside mpirun.openmpi --bind-to none hello-openmpi"
        was_warned launcher-start
    done
    recognised 'usable "srun" command'
    says 'srun --mpi=pmix apptainer exec IMAGE PROGRAM'
    in_batch '-N2 -n2' "$search" "srun --mpi=pmix $inside hello-openmpi"
    is_one_world_of 2
    is_silent
}
