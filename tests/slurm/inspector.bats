#!/usr/bin/env bats
# The inspector as a program of its own: how it is started, and what happens when it cannot be.
# shellcheck disable=SC2154,SC2016,SC2119  # bats sets status, output and stderr; tasks have their own $

load helpers
load trace

export LAB_NODES=1 LAB_SHM=64M
INSPECTOR=$HPCCHECK_PREFIX/libexec/hpccheck/hpccheck-inspector
MISMATCH=(srun -n2 "$PROGRAMS/hello-mpich")

setup_file() {
    cluster_start
}

on_node() {
    nsenter --target "$(<"$LAB/n1/slurmd.pid")" --mount "$@"
}

# cover PATH REPLACEMENT: on the submit host and on the node, until the test ends.
cover() {
    covered=$1
    mount --bind "$2" "$1" && on_node mount --bind "$2" "$1"
}

uncover() {
    [ -n "${covered-}" ] || return 0
    umount "$covered" && on_node umount "$covered"
    covered=
}

teardown() {
    uncover
    on_node find /dev/shm -mindepth 1 -delete
    cluster_is_clean
}

has_record() {
    launch_records | jq -es "any($1)" >/dev/null
}

# logged JQ-FILTER: it is true of some record.
logged() {
    eventually 5 has_record "$1" || { launch_records && fail "a record with $1"; }
}

# runs_unchecked_because TEXT: in silence, but the log, a dry run and hpccheck config say why.
runs_unchecked_because() {
    launch "${MISMATCH[@]}"
    is_singletons 2
    is_silent
    logged ".error | contains(\"$INSPECTOR $1\")"
    launch srun --hpccheck=dry-run true
    succeeded
    said 1 warning internal
    says "$INSPECTOR $1"
    launch hpccheck config
    [[ $status = 78 && $output = *"error: the inspector $INSPECTOR $1"* ]]
    launch hpccheck config --json
    jq -e --arg cause "$1" '.errors | length == 1 and (.[0] | contains($cause))' <<<"$output"
}

@test "the plugin has at most 80 KiB of code, and no check and no parser of a user's file" {
    local text
    text=$(size "$PLUGIN" | awk 'NR == 2 { print $1 }')
    echo "# the plugin's text: $text bytes" >&3
    [ "$text" -le $((80 << 10)) ]

    # The debugging information names every source file that was linked.
    readelf --debug-dump=info --dwarf-depth=1 "$PLUGIN" |
        sed -nE 's/.*DW_AT_name.*[ /]((lib|plugin|cli)\/[a-z_/0-9]+\.c)$/\1/p' >sources
    grep -qx plugin/spank.c sources
    grep -qx lib/policy/settings.c sources
    run -1 grep -vE '^(plugin|lib/(base|policy|wire))/|^lib/(rules/ids|slurm/(backoff|hostlist|identity|variables))\.c' sources
    run -1 grep -E ' (file_map|file_list|dlopen|glob)(@|$)' < <(nm "$PLUGIN")
}

@test "slurmstepd's child for the settings file has memory of its own, and a pidfd" {
    echo '# The defaults.' >"$LAB/site.conf"
    bracket_plugin "config=$LAB/site.conf"
    traced srun true
    run -0 grep -E '^init root clone\(.*SIGCHLD' "$CALLS"
    [[ $output == *CLONE_PIDFD* && $output != *CLONE_VM* ]]
}

@test "the user's files are opened only after an exec, and nothing copies slurmstepd's memory" {
    bracket_plugin
    traced srun -n2 --mpi=pmi2 "$PROGRAMS/fault-victim"
    succeeded
    is_silent
    [ "$(grep -c ' execve(' "$CALLS")" = 1 ]
    grep -q "^task_init user execve(\"$INSPECTOR\", .* 0 vars \*/) = 0" "$CALLS"
    run -0 grep -E ' (clone3?|v?fork)\(' "$CALLS"
    run -1 grep -v CLONE_VM <<<"$output"

    # One process's calls are together in $CALLS, and the inspector's end with its exit.
    sed -n '/ execve(/,/ exit_group(/p' "$CALLS" >inspector.calls
    grep -q 'open.*fault-victim' inspector.calls
    [ "$(grep -cE 'open.*(victim|libmpi)' "$CALLS")" = "$(grep -cE 'open.*(victim|libmpi)' inspector.calls)" ]
}

@test "the user's LD_PRELOAD, LD_AUDIT and LD_LIBRARY_PATH load nothing into the inspector" {
    local variable
    mkdir lib
    cp "$PROGRAMS/libwitness.so" lib/libc.so.6
    for variable in {LD_PRELOAD,LD_AUDIT}="$PROGRAMS/libwitness.so" "LD_LIBRARY_PATH=$PWD/lib"; do
        launch srun "--export=ALL,$variable" -n2 "$PROGRAMS/hello-mpich"
        was_refused pmi-mismatch
        [ ! -e loaded ]
    done
    logged '.findings[0].id == "pmi-mismatch"'

    # The library would have left its mark, as it does in a task.
    launch srun "--export=ALL,LD_PRELOAD=$PROGRAMS/libwitness.so" /bin/true
    [ "$(<loaded)" = true ]
}

@test "the inspector links only the C library" {
    run -1 grep -vE 'lib(c|dl)\.so|ld-linux' < <(readelf --dynamic "$INSPECTOR" | grep NEEDED)
}

@test "settings that only root can read reach the inspector" {
    printf '%s\n' 'warn_programs=hello-*' 'contact=the help desk' >"$LAB/secret.conf"
    chmod 600 "$LAB/secret.conf"
    plugin_on "config=$LAB/secret.conf"
    launch "${MISMATCH[@]}"
    is_singletons 2
    was_warned pmi-mismatch
    says 'the help desk'
}

@test "a request larger than a pipe holds reaches the inspector" {
    local large
    large=$(printf '%0100000d' 0)
    launch {A,B,C,D}="$large" "${MISMATCH[@]}"
    was_refused pmi-mismatch
}

@test "the inspector is missing" {
    launch hpccheck config
    succeeded
    mkdir empty
    cover "${INSPECTOR%/*}" "$PWD/empty"
    runs_unchecked_because 'cannot be run: No such file or directory'
}

@test "the inspector is not executable" {
    install -m 644 "$INSPECTOR" copy
    cover "$INSPECTOR" "$PWD/copy"
    runs_unchecked_because 'cannot be run'
}

@test "the inspector is of another version" {
    LC_ALL=C sed -E 's/(hpccheck protocol [0-9]+ of release )[0-9]/\1X/' "$INSPECTOR" >copy
    chmod 755 copy
    run ! cmp -s "$INSPECTOR" copy
    cover "$INSPECTOR" "$PWD/copy"
    runs_unchecked_because 'is of another version than the plugin'
}

@test "the plugin's own record has the fields of the inspector's, and summary reads it" {
    local step=(srun -n2 -A physics --hpccheck=warn $'./a"b\n')
    cp "$PROGRAMS/hello-mpich" "${step[-1]}"
    launch "${step[@]}"
    mkdir empty
    cover "${INSPECTOR%/*}" "$PWD/empty"
    launch "${step[@]}"
    logged '.error and .program == "./a\"b\\n"'
    launch_records | jq -es 'length == 2 and (map(keys_unsorted) | .[0] == .[1]) and
        (map(del(.time, .job, .program, .runtime, .seen, .unseen, .findings, .error,
            .elapsed_us)) | .[0] == .[1])'
    launch hpccheck summary "$LAB/syslog"
    [[ $output == *'3 records, 1 with an error'* ]]
}

@test "an inspector on a file system that never answers holds the step only until the deadline" {
    load dead_fs
    start_dead_file_system killable
    plugin_on timeout=1s
    on_node mount --no-canonicalize --bind "$DEAD" "${INSPECTOR%/*}"
    launch "${MISMATCH[@]}"
    end_dead_file_system
    on_node umount --lazy "${INSPECTOR%/*}"
    is_singletons 2
    says 'timed out after 1000 ms'
}

# The image holds a static program, and a decoy where the inspector would be. It has no loader.
make_image() {
    mkdir -p "image${INSPECTOR%/*}" "image$PWD"
    cp "$PROGRAMS/in-image" image/app
    cp "$PROGRAMS/fault-static" "image$INSPECTOR"
    node_machine mlx5 n1
    IN_IMAGE=(prlimit --memlock=65536: srun -n2 "--container-image=$PWD/image")
}

@test "after a stand-in for pyxis has entered an image, the node's own inspector still runs" {
    as_user unshare --user true || skip "there are no user namespaces"
    make_image
    printf '%s\n' "required $PROGRAMS/fake-pyxis.so user-namespace" "optional $PLUGIN log=$LAB/image.log" \
        >"$LAB/plugstack.conf"
    launch "${IN_IMAGE[@]}" /app
    succeeded
    is_silent
    [ "$(sort -u <<<"$output")" = "soft limit raised, 0 directories open" ]
    jq -e '.findings == [{id: "memlock-soft", action: "fix", withheld: null}]' "$LAB/image.log"
    launch "${IN_IMAGE[@]}" --hpccheck=dry-run /app
    says 'unknown: the step runs in a container'
    never_says '[internal]'
}

@test "in a root that the task cannot leave, the step is left alone" {
    make_image
    printf '%s\n' "required $PROGRAMS/fake-pyxis.so jail" "optional $PLUGIN log=$LAB/jail.log" \
        >"$LAB/plugstack.conf"
    launch "${IN_IMAGE[@]}" /app
    succeeded
    is_silent
    [ "$(sort -u <<<"$output")" = "soft limit low, 0 directories open" ]
    [ ! -e "$LAB/jail.log" ]
    launch "${IN_IMAGE[@]}" --hpccheck=dry-run /app
    succeeded
    says 'cannot be started from inside this container'
}

@test "a SIGBUS is explained by an inspector that has the user's uid and groups, but another gid" {
    bracket_plugin
    on_node fallocate -l 60M /dev/shm/full
    traced srun sh -c 'kill -BUS $$'
    was_warned shm-space
    says 'a task on n1 died of SIGBUS' '/dev/shm holds 64 MiB'
    logged '.scope == "node" and .node == "n1" and .findings[0] == {id: "shm-space", action: "warn", withheld: null}'
    run -0 grep -oP '^task_exit root \K(setgroups|setres[ug]id|execve)\([^,]*(?=.* = 0$)' "$CALLS"
    [ "$(xargs <<<"$output")" = "setgroups(1 setresgid(65534 setresuid($(id -u labuser) execve($INSPECTOR" ]
    # The process that changed its uid had a copy of the memory, not a share in it.
    [ "$(grep -E '^task_exit root clone' "$CALLS" | grep -vc CLONE_VM)" = 1 ]
}

@test "in audit mode a SIGBUS is only logged, and below the threshold not even that" {
    plugin_on mode=audit
    on_node fallocate -l 40M /dev/shm/full
    launch srun sh -c 'kill -BUS $$'
    [ -z "$(launch_records)" ]
    on_node fallocate -l 60M /dev/shm/full
    launch srun sh -c 'kill -BUS $$'
    is_silent
    logged '.findings == [{id: "shm-space", action: "none", withheld: "warn"}]'
}

@test "run by hand, the inspector does nothing" {
    run -64 "$INSPECTOR" --help
    [[ $output = *'hpccheck check'* ]]
    "$INSPECTOR" <"$PLUGIN" >reply || status=$?
    [[ $status = 70 && $(stat -c %s reply) -lt 100 ]]
}
