#!/usr/bin/env bats
# The real runtimes print the catalogue's texts. Other files make those that need more to set up.
# shellcheck disable=SC2154,SC2016  # bats sets them; the jobs expand their own variables

load helpers
load pmi

OPEN=$PROGRAMS/hello-openmpi
MPICH=$PROGRAMS/hello-mpich

setup_file() {
    cluster_start
}

# in_job LINE: in an allocation of two nodes, without the plugin.
in_job() {
    launch_without_plugin salloc -Q -N2 -n2 bash -c "$1 || exit 1"
}

catalogue() {
    "$HPCCHECK_PREFIX/bin/hpccheck" diagnose --list --json | jq "$@"
}

@test "Open MPI's mpirun" {
    need_openmpi_4
    in_job "mpirun.openmpi -H login $OPEN"
    recognised 'allocated for this job are already filled'
    in_job "mpirun.openmpi -genv A=1 $OPEN"
    recognised 'unknown option "-genv'
    in_job "TMPDIR=/proc/none mpirun.openmpi $OPEN"
    recognised 'A call to mkdir was unable to create'
    in_job "mpirun.openmpi --launch-agent false $OPEN"
    recognised 'daemon has unexpectedly failed after launch'
    launch_without_plugin bash -c "ulimit -Sn 40; mpirun.openmpi --oversubscribe -np 16 true"
    recognised 'system limit on number of pipes'
}

@test "Open MPI's library" {
    need_openmpi_4
    in_job "mpirun.openmpi --mca btl self,none $OPEN"
    recognised 'A requested component was not found'
    in_job "mpirun.openmpi --mca pml ucx $OPEN"
    recognised 'No components were able to be opened in the pml'
    in_job "mpirun.openmpi --mca btl self $PROGRAMS/exchange-openmpi"
    recognised 'unable to reach each other for'
}

@test "Open MPI 5" {
    use_build openmpi-5
    in_job "srun --mpi=pmi2 $hello"
    recognised 'singletons will be started'
}

@test "MPICH, Hydra and UCX" {
    in_job "mpirun.mpich -x PATH $MPICH"
    recognised 'unrecognized argument x'
    in_job "UCX_TLS=rc mpirun.mpich $MPICH"
    recognised 'no usable transports/devices'
    in_job "MPIR_CVAR_BCAST_INTRA_ALGORITHM=none $MPICH"
    recognised 'Fatal error in internal_Init'
    in_job "srun --mpi=pmi2 bash -c '$MPICH; exec $MPICH'"
    recognised ': Broken pipe'
}

@test "Slurm" {
    # Later releases say plainly that the type is invalid.
    if [ "$(slurm_release)" -le 2411 ]; then
        in_job 'srun --mpi=pmi3 true'
        recognised 'cannot find mpi plugin for'
    fi
    in_job 'SLURM_MEM_PER_CPU=1 SLURM_MEM_PER_NODE=1 srun true'
    recognised 'SLURM_MEM_PER_NODE are mutually exclusive'
    in_job 'srun -n64 true'
    recognised 'More processors requested than permitted'
    in_job 'srun --gres=gpu:1 true'
    recognised 'Invalid generic resource (gres) specification'
    in_job 'srun no-such-program'
    recognised 'execve(): '
    in_job 'srun sh -c "kill -KILL \$\$"'
    recognised ': Killed'
}

@test "the loader and the C library" {
    printf '#!/usr/bin/env sh\r\n' >script
    chmod 755 script
    in_job 'srun ./script'
    recognised "\\r': No such file or directory"
    gcc -shared -o libsolver.so -xc /dev/null -Wl,--version-script="$PROGRAMS/load/new/libsolver.so.map"
    in_job "LD_LIBRARY_PATH=. srun $PROGRAMS/load/serial"
    recognised 'symbol lookup error'
    in_job 'srun sh -c "kill -ILL \$\$"'
    recognised 'Illegal instruction'
    in_job 'srun sh -c "kill -BUS \$\$"'
    recognised 'Bus error'
}

@test "each entry is made by some test, or names the source that it rests on" {
    local made
    made=$(sed -n 's/^ *recognised /printf "%s\\n" /p' "$BATS_TEST_DIRNAME"/../*/*.bats | bash)
    run catalogue -r --arg made "$made" '($made / "\n") as $made | .texts | map(select(.rests_on == null)) |
        group_by(.cause)[] | map(.phrase) | select(. - $made == .)[0]'
    [[ $status = 0 && -z $output ]] || fail "a test of: $output"
}

# The texts in the headings and tables of docs/troubleshooting.md, but for hpccheck's own.
documented_texts() {
    sed -nE '/^## hpccheck has/q; s/^(###|\|) "(.*)"[^"]*$/\2/p' "$HPCCHECK_SOURCE/docs/troubleshooting.md" |
        sed -E 's/",? (or )?"/\n/g; s/\\`/`/g'
}

explains_first() {
    diagnosis --json | jq -e --arg text "$1" '.findings[0].text == $text' >/dev/null
}

@test "each text in docs/troubleshooting.md is recognised, and each ID of the catalogue is there" {
    local text id missing=
    [ "$(documented_texts | wc -l)" -gt 40 ]
    while IFS= read -r text; do
        # Some texts count only beside a failure.
        output=$text explains_first "$text" ||
            output=$text$'\nAn error occurred in MPI_Init\nCANCELLED AT' explains_first "$text" ||
            missing+=$'\n'$text
    done < <(documented_texts)
    for id in $(catalogue -r '[.texts[].id] | unique[]'); do
        grep -qF "\`$id\`" "$HPCCHECK_SOURCE/docs/troubleshooting.md" || missing+=$'\n'$id
    done
    [ -z "$missing" ] || fail "in both:$missing"
}
