#!/usr/bin/env bats
# Whatever goes wrong inside hpccheck, the step goes on. ./victim is an MPICH program on a cluster
# whose PMI type is none, so two tasks of it are refused unless the fault keeps us from knowing.
# shellcheck disable=SC2154  # bats sets status, output and stderr

load helpers
load dead_fs

export FAULT_FILE=$LAB/fault FAULT_FIRED=$LAB/home/fired
# The plugin's own deadline is 1 s in these tests. The rest is room for a busy machine.
export LAB_TIMEOUT=10

# The inspector gets no environment from the plugin, so a script in its place preloads the shim.
preload_into_inspector() {
    local inspector=$HPCCHECK_PREFIX/libexec/hpccheck/hpccheck-inspector
    cp "$inspector" "$LAB/hpccheck-inspector"
    printf '#!/bin/sh\nexport %s %s %s\nexec %s "$@"\n' "LD_PRELOAD=$PROGRAMS/fault-shim.so" \
        "FAULT_FILE=$FAULT_FILE" "FAULT_FIRED=$FAULT_FIRED" "$LAB/hpccheck-inspector" >"$LAB/preload"
    chmod 755 "$LAB/preload" "$LAB/hpccheck-inspector"
    mount --bind "$LAB/preload" "$inspector"
}

setup_file() {
    preload_into_inspector
    LD_PRELOAD=$PROGRAMS/fault-shim.so cluster_start
}

setup() {
    fresh_start
    plugin_on timeout=1s
    : >"$FAULT_FILE"
    install -o labuser "$PROGRAMS/fault-victim" victim
}

teardown() {
    end_dead_file_system
    cluster_is_clean
}

# inject POINT ACTION: see tests/programs/faults/shim.c.
inject() {
    echo "fault: $*"
    echo "$*" >"$FAULT_FILE"
    rm -rf "$FAULT_FIRED"
}

fired() {
    [ -d "$FAULT_FIRED" ] || fail "the fault to fire"
}

# ran COUNT: that many tasks did.
ran() {
    [ "$(grep -cx ran <<<"$output")" = "$1" ] || fail "$1 tasks to run"
}

said_at_most_one_line() {
    [ "$(grep -cE '^(hpccheck:|  )' <<<"$stderr")" -le 1 ] || fail "at most one line from us"
}

# went_on_unchecked COUNT CAUSE
went_on_unchecked() {
    succeeded && ran "$1" && said 1 warning internal && says "$2" && said_at_most_one_line
}

# Sets BARE to the slurm.conf of a submit host without the plugin, where nothing resets srun's
# variables.
write_bare_submit_host() {
    BARE=$PWD/slurm.conf
    sed 's|^PlugStackConfig=.*|PlugStackConfig=/dev/null|' "$SLURM_CONF" >"$BARE"
    [ ! -f "$LAB/slurm.key" ] || ln -s "$LAB/slurm.key" .
}

@test "without a fault the victim is refused" {
    launch srun -N1 -n2 ./victim
    was_refused pmi-mismatch
}

@test "the inspection crashes" {
    local action
    for action in segv abort kill; do
        inject victim "$action"
        launch srun -N2 -n4 ./victim
        went_on_unchecked 4 crashed
        [ "$(echo *)" = victim ] || fail "no core file"
    done
    log_records | grep -q crashed
}

@test "the inspection hangs" {
    inject victim hang
    launch srun -N2 -n4 ./victim
    went_on_unchecked 4 'timed out after 1000 ms'
}

@test "the inspection is stuck, past SIGKILL, on a file system that never answers" {
    start_dead_file_system unkillable
    launch srun -w n1 -n2 "--hpccheck=program=$DEAD/solver" ./victim
    went_on_unchecked 2 'timed out'
    # The node takes more work while that process is still stuck.
    eventually 5 cluster_is_idle
    pgrep -u labuser --runstates D
    launch srun -w n1 -n2 ./victim
    was_refused pmi-mismatch
}

@test "a dead file system that the task would not touch is not touched" {
    start_dead_file_system unkillable
    launch "PATH=$PWD:/usr/bin:$DEAD" srun -w n1 -n2 --mpi=pmi2 victim "$DEAD/input"
    succeeded
    is_silent
    launch srun -w n1 -n2 "--export=ALL,LD_LIBRARY_PATH=$DEAD" "$PROGRAMS/fault-static"
    succeeded
    is_silent
    # Open MPI and UCX have settings in the home directory, but read them only in MPI_Init.
    launch srun -w n1 -n2 "--export=ALL,HOME=$DEAD" "$PROGRAMS/pmi/never-openmpi"
    succeeded
    is_silent
}

@test "the inspection runs out of memory" {
    inject victim no-memory
    launch srun -N2 -n4 ./victim
    went_on_unchecked 4 'out of memory'
}

@test "the inspection runs out of descriptors" {
    inject victim no-descriptors
    launch srun -N2 -n4 ./victim
    fired
    succeeded
    ran 4
    said_at_most_one_line
}

@test "no single failed open turns a healthy launch into a refusal" {
    local library number=0
    # Open MPI under MPICH's name, later in the path, is what a careless search would find next.
    library=$(ldd victim | awk '$1 ~ /^libmpich?\.so/ { print $3 }')
    mkdir first second
    ln -s "$library" first/
    ln -s "$(ldd "$PROGRAMS/hello-openmpi" | awk '$1 ~ /^libmpi\.so/ { print $3 }')" \
        "second/${library##*/}"
    launch "LD_LIBRARY_PATH=$PWD/second" srun -N1 -n2 --mpi=pmi2 ./victim
    was_refused pmi-mismatch

    while [ $((++number)) -le 30 ]; do
        inject "$number" eio
        launch "LD_LIBRARY_PATH=$PWD/first:$PWD/second" srun -N1 -n2 --mpi=pmi2 ./victim
        succeeded
        ran 2
        said_at_most_one_line
        [ -d "$FAULT_FIRED" ] || break
    done
    [ "$number" -gt 4 ]
}

@test "the inspection cannot be started" {
    local fault
    for fault in 'memfd enfile' 'pipe enfile' 'pipe no-processes' 'clone no-processes'; do
        inject "$fault"
        launch srun -N2 -n4 ./victim
        went_on_unchecked 4 'could not be started'
    done
}

@test "the first task is killed while the others wait" {
    local fault
    for fault in 'pipe kill' 'victim kill-first-task'; do
        inject "$fault"
        launch srun -N1 -n4 ./victim
        fired
        [ "$status" = 137 ]
        ran 3
        said_at_most_one_line
    done
}

@test "the program is truncated while it is read" {
    cp -p victim victim.whole
    inject mapped truncate
    launch srun -N1 -n2 ./victim
    fired
    went_on_unchecked 2 crashed
}

@test "a FIFO, a device or a symlink loop as the program fails just as without us" {
    local program expected
    mkfifo -m 777 fifo
    ln -s loop loop
    for program in ./fifo /dev/zero ./loop; do
        launch_without_plugin srun -N1 -n2 "$program"
        failed
        expected=$status
        launch srun -N1 -n2 "$program"
        [ "$status" = "$expected" ]
        is_silent
    done
}

@test "a FIFO, a device or a symlink loop as a library does not hold the inspection up" {
    local name target
    name=$(ldd victim | awk '$1 ~ /^libmpich?\.so/ { print $1 }')
    mkfifo -m 777 fifo
    for target in fifo /dev/zero "$name"; do
        ln -sfn "$target" "$name"
        # The task itself would wait on the FIFO for ever.
        launch srun -N1 -n2 --mpi=pmi2 "--export=ALL,LD_LIBRARY_PATH=$PWD" --hpccheck=dry-run ./victim
        succeeded
        says runtime:
        never_says '[internal]'
    done
}

@test "libraries that need each other are no obstacle" {
    readelf -d "$PROGRAMS/libcycle-a.so" | grep -q 'NEEDED.*libcycle-b'
    readelf -d "$PROGRAMS/libcycle-b.so" | grep -q 'NEEDED.*libcycle-a'
    launch srun -N1 -n2 --mpi=pmi2 "$PROGRAMS/fault-cycle"
    ran 2
    is_silent
    launch srun -N1 -n2 "$PROGRAMS/fault-cycle"
    was_refused pmi-mismatch
}

@test "srun overwrites forged variables" {
    launch SLURM_HPCCHECK_{COMMAND,MPI,WORDS,PROLOG}=off srun -N1 -n2 ./victim
    was_refused pmi-mismatch
    [ "$(cure)" = 'add --mpi=pmi2 to this srun' ]
}

@test "the nodes do without srun's variables" {
    write_bare_submit_host
    launch "SLURM_CONF=$BARE" srun -N1 -n2 --mpi=pmi2 ./victim
    ran 2
    is_silent
    # They cannot know whether "none" was the user's choice, so name a type that cannot be.
    launch "SLURM_CONF=$BARE" srun -N1 -n2 --mpi=pmi2 "$PROGRAMS/hello-openmpi"
    was_refused pmi-mismatch
}

@test "forged variables that reach the nodes do no harm, and do not reach the task" {
    local value
    write_bare_submit_host
    for value in '' 99999999999999999999999:x 18446744073709551615:x 4:srun1:: 1::1::1:: ... \
        '%n%n%s' $'\e[2J\n\xff' "$(printf '1:x%.0s' {1..10000})"; do
        launch "SLURM_CONF=$BARE" SLURM_HPCCHECK_{COMMAND,MPI,WORDS,PROLOG,UNHEARD_OF}="$value" \
            srun -N1 -n2 --mpi=pmi2 env ./victim
        succeeded
        ran 2
        said_at_most_one_line
        never_says '[internal]'
        never_says $'\e'
    done
    launch "SLURM_CONF=$BARE" SLURM_HPCCHECK_{COMMAND,UNHEARD_OF}=1:x srun -n1 env
    succeeded
    [[ $output != *SLURM_HPCCHECK* ]]
}

# is_past_limit TEXT SRUN_ARGUMENT...: unknown before the deadline, with the limit in the report.
is_past_limit() {
    local limit=$1
    shift
    launch srun -N1 -n2 --hpccheck=dry-run "$@"
    succeeded && says 'unknown: ' "$limit" && never_says '[internal]'
}

@test "a program past the limit of wrappers or directories is unknown, and runs" {
    local wrappers
    mapfile -t wrappers < <(yes env | head -n 17)
    launch srun -N1 -n2 "${wrappers[@]:1}" ./victim
    was_refused pmi-mismatch
    is_past_limit 'limit of 16 wrappers' "${wrappers[@]}" ./victim
    launch srun -N1 -n2 "${wrappers[@]}" ./victim
    ran 2
    is_silent

    is_past_limit 'limit of 4096 directories' env "LD_LIBRARY_PATH=$(seq -s: -f /no/%g 4097)" ./victim
}

@test "a program past the limit of libraries is unknown" {
    cc -shared -s -Wl,-z,noseparate-code -x c /dev/null -o empty.so
    seq -f 'lib%g.so' 4100 >names
    xargs -n 500 sh -c 'tee "$@" <empty.so >/dev/null' - <names
    mpicc.mpich -o crowded "$BATS_TEST_DIRNAME/../programs/faults/victim.c" \
        "-Wl,--no-as-needed,-rpath,$PWD,@names"
    is_past_limit 'limit of 4096 libraries' ./crowded
    rm lib*.so
}

@test "a program past the limit of depth or of bytes to read is unknown" {
    local flags=(-shared -s -nostdlib '-Wl,-z,noseparate-code,--no-as-needed' -x c /dev/null -x none)
    cc "${flags[@]}" -o link0000
    cc "${flags[@]}" -o model -L. -l:link0000
    # Each copy needs the one before.
    python3 -c 'model = open("model", "rb").read()
for n in range(1, 2049):
    open("link%04d" % n, "wb").write(model.replace(b"link0000", b"link%04d" % (n - 1)))'
    cc "$BATS_TEST_DIRNAME/../programs/faults/plain.c" -o deep -L. -Wl,--no-as-needed -l:link2048 \
        "-Wl,--disable-new-dtags,-rpath,$PWD"
    is_past_limit 'depth limit of 2048' ./deep
    rm link*

    cc -static -o large "$BATS_TEST_DIRNAME/../programs/faults/plain.c" \
        -x c - <<<'const char constants[65 << 20] = {1};'
    is_past_limit 'section past the limit of 64 MiB' ./large
    launch srun -N1 -n2 ./large
    succeeded
    is_silent
    rm large
}
