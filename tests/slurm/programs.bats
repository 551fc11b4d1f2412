#!/usr/bin/env bats
# Which runtime a program has. Those in directories of their own are stand-ins: see pmi.mk.
# shellcheck disable=SC2154  # bats and use_build set them

load helpers
load pmi

setup_file() {
    cluster_start
}

# The type that Debian's build needs; MPICH's differs between releases.
type_of() {
    if [ "$1" = openmpi ] || ldd "$PROGRAMS/hello-mpich" | grep -q libpmix; then
        echo pmix
    else
        echo pmi2
    fi
}

# needs TYPE PROGRAM: with no type it fails, and is refused; with that one it runs.
needs() {
    launch_without_plugin srun -N1 -n2 "$2"
    if is_one_world_of 2 >/dev/null; then
        fail "a failure without the plugin" || return
    fi
    is_refused_for "$1" srun -N1 -n2 "$2" || return
    ! has_type "$1" || runs_quietly 2 srun "--mpi=$1" -N1 -n2 "$2"
}

@test "C++, Fortran with mpif.h and mpi_f08, stripped, and behind a profiler" {
    local kind mpi
    for mpi in openmpi mpich; do
        for kind in cxx mpif f08 stripped profiled; do
            needs "$(type_of $mpi)" "$PMI/$kind-$mpi"
        done
    done
}

@test "a preloaded profiler hides nothing" {
    is_refused_for pmix srun -N1 -n2 env "LD_PRELOAD=$PMI/libprofiler-openmpi.so" "$PROGRAMS/hello-openmpi"
}

@test "a static program is refused; stripped, it is only warned of" {
    needs "$(type_of mpich)" "$PMI/static"
    launch LINGER=1 srun -N1 -n2 "$PMI/static-stripped"
    succeeded
    was_warned pmi-mismatch
    launch srun -N1 -n2 --hpccheck=dry-run "$PMI/static-stripped"
    was_warned pmi-mismatch
    says 'static and stripped'
}

@test "linking MPI is not calling it" {
    local program
    for program in never-openmpi never-mpich static-never; do
        launch srun -N1 -n2 "$PMI/$program"
        succeeded
        [ "$output" = $'started 0\nstarted 0' ]
        is_silent
    done
}

@test "if only a library calls MPI_Init, it is a warning" {
    launch srun -N1 -n2 --hpccheck=dry-run "$PMI/indirect-mpich"
    was_warned pmi-mismatch
    says 'only its library' libsolver-mpich.so
    launch LINGER=1 srun -N1 -n2 "$PMI/indirect-mpich"
    was_warned pmi-mismatch
    has_type "$(type_of mpich)" || return 0
    follow_cure
    is_one_world_of 2
    is_silent
}

@test "MVAPICH2 needs what its PMI library needs" {
    local type
    needs pmi2 "$PMI/mvapich2-pmi2/hello"
    needs pmix "$PMI/mvapich2-pmix/hello"
    for type in none pmi2 pmix; do
        ! has_type $type || runs_quietly 2 srun --mpi=$type -N1 -n2 "$PMI/mvapich2-pmi1/hello"
    done
}

@test "Open MPI 6 has its marks in a second library" {
    needs pmix "$PMI/openmpi-6/hello"
}

@test "Open MPI's s1 component fits any type, s2 needs pmi2, and with none found it is unknown" {
    runs_quietly 2 srun -N1 -n2 "$PMI/openmpi-s1/hello"
    needs pmi2 "$PMI/openmpi-s2/hello"
    launch srun -N1 -n2 "$PMI/openmpi-bare/hello"
    is_silent
}

@test "Cray's and Flux's libpmi are not taken for Slurm's" {
    runs_quietly 2 srun -N1 -n2 "$PMI/mpich-cray/hello"
    runs_quietly 2 srun -N1 -n2 "$PMI/mpich-flux/hello"
}

@test "a serial stub is no MPI, even in front of a real one" {
    launch srun -N1 -n2 "$PMI/stub/hello"
    is_singletons 2
    is_silent
    launch srun -N1 -n2 env "LD_PRELOAD=$PMI/stub/libmpi.so.12" "$PROGRAMS/hello-mpich"
    is_singletons 2
    is_silent
}

@test "a library is known by what it holds, not by its name" {
    cp "$(gcc -print-file-name=libmpich.so)" libnumerics.so
    # The program's own library is a stub, which the renamed one comes before.
    is_refused_for "$(type_of mpich)" srun -N1 -n2 env "LD_PRELOAD=$PWD/libnumerics.so" "$PMI/stub/hello"
    says MPICH libnumerics.so
}

@test "a missing, unreadable, truncated or foreign program is never refused" {
    local program before
    install -m 711 "$NEEDS_PMI2" unreadable
    install -m 644 "$NEEDS_PMI2" not-executable
    head -c 2000 "$PROGRAMS/hello-openmpi" >truncated
    head -c 20 "$PROGRAMS/hello-openmpi" >header-only
    cp "$PROGRAMS/hello-openmpi" foreign
    # e_machine: EM_S390.
    printf '\x16\x00' | dd of=foreign bs=1 seek=18 conv=notrunc status=none
    : >empty
    chmod 755 truncated header-only foreign empty
    for program in missing unreadable not-executable truncated header-only foreign empty .; do
        # Through a shell, since bats complains of status 127.
        launch_without_plugin sh -c "srun -N1 -n2 ./$program; echo \$?"
        before=$output
        launch sh -c "srun -N1 -n2 ./$program; echo \$?"
        is_silent
        [ "$output" = "$before" ]
    done
}

@test "a program that lacks a library is refused for that alone" {
    install -m 755 "$PMI/profiled-openmpi" no-library
    launch srun -N1 -n2 ./no-library
    was_refused program-load
    never_says pmi-mismatch
}

@test "--chdir decides what a relative path means" {
    mkdir mpi serial
    ln -s "$NEEDS_PMI2" mpi/app
    ln -s /bin/true serial/app
    cd mpi
    launch srun --chdir=../serial -N1 -n2 ./app
    succeeded
    is_silent
    cd ../serial
    is_refused_for pmi2 srun --chdir=../mpi -N1 -n2 ./app
}

@test "--export decides which library is loaded" {
    runs_quietly 2 srun "--export=ALL,LD_LIBRARY_PATH=$PMI/mvapich2-pmi1" -N1 -n2 "$NEEDS_PMI2"
    runs_quietly 2 "LD_LIBRARY_PATH=$PMI/mvapich2-pmi2" srun --export=NONE -N1 -n2 "$PMI/mvapich2-pmi1/hello"
    is_refused_for pmi2 srun "--export=LD_LIBRARY_PATH=$PMI/mvapich2-pmi2" -N1 -n2 "$PMI/mvapich2-pmi1/hello"
}

@test "a task prolog may change the library, so it is only a warning" {
    printf '#!/bin/sh\necho export LD_LIBRARY_PATH=%s\n' "$PMI/mvapich2-pmi1" >prolog
    chmod +x prolog
    launch srun --task-prolog="$PWD/prolog" -N1 -n2 "$NEEDS_PMI2"
    is_one_world_of 2
    was_warned pmi-mismatch
}

@test "a preloaded PMI library makes the program unknown" {
    runs_quietly 2 srun "--export=ALL,LD_PRELOAD=$PMI/mpich-flux/libpmi.so.0" -N1 -n2 "$NEEDS_PMI2"
    is_unknown 'is preloaded' "--export=ALL,LD_PRELOAD=$PMI/mpich-flux/libpmi.so.0" "$NEEDS_PMI2"
}

@test "MPICH 3.2 works with Slurm's libpmi preloaded" {
    use_build mpich-3.2
    runs_quietly 2 srun --export=ALL,LD_PRELOAD=libpmi.so.0 -N1 -n2 "$hello"
}

@test "--bcast: the copy is judged, to a file or to a directory" {
    is_refused_for pmix srun "--bcast=$PWD/copy" -N1 -n2 "$PROGRAMS/hello-openmpi"
    is_refused_for pmix srun "--bcast=$PWD/" -N1 -n2 "$PROGRAMS/hello-openmpi"
    launch srun "--bcast=$PWD/" -N1 -n2 /bin/true
    succeeded
    is_silent
}

@test "PATH is searched as Slurm does it" {
    mkdir -p first/sub second/app sub
    ln -s "$NEEDS_PMI2" first/app
    ln -s "$NEEDS_PMI2" first/sub/app
    ln -s /bin/true app
    ln -s /bin/true sub/app
    local name path=PATH=$PWD/second:$PWD/first:/usr/bin
    # PATH comes before the working directory, even for a name with a slash; a directory is passed.
    for name in app sub/app; do
        launch_without_plugin "$path" srun --mpi=pmi2 -N1 -n2 $name
        if is_one_world_of 2; then
            is_refused_for pmi2 "$path" srun -N1 -n2 $name
        else
            [ "$(slurm_release)" -gt 2205 ]
            launch "$path" srun -N1 -n2 $name
            succeeded
            is_silent
        fi
    done
    launch "$path" srun -N1 -n2 ./app
    succeeded
    is_silent
    ln -s "$NEEDS_PMI2" only-here
    is_refused_for pmi2 srun -N1 -n2 only-here
}
