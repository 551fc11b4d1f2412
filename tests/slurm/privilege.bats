#!/usr/bin/env bats
# What the plugin is made of, and what it asks of the kernel and with whose rights.
# shellcheck disable=SC2154,SC2016  # bats sets status, output and stderr; the task has its own $

load helpers
load trace

export LAB_NODES=1 LAB_CPUS=128

setup_file() {
    cluster_start
}

# The user's own program and MPI library, the library in the last of three directories.
setup() {
    fresh_start
    mkdir -p user/{a,b,lib}
    cp "$PROGRAMS/fault-victim" user/victim
    cp "$(ldd user/victim | awk '$1 ~ /^libmpich?\.so/ { print $3 }')" user/lib/
    USER_FILES=$PWD/user
    USER_PATH=LD_LIBRARY_PATH=$USER_FILES/a:$USER_FILES/b:$USER_FILES/lib
    cd user || return
    bracket_plugin
}

# The calls that name a path, or a descriptor of something that has one.
file_system_calls() {
    grep -E '^[a-z_]+ [a-z]+ [a-z0-9_]+\(.*["<][./]' "$CALLS"
}

# As root we may name only absolute paths outside the user's home, and never change our uid.
# The one exception gives root up for good, to have a task's death explained.
root_left_user_alone() {
    grep -q '^init root ' "$CALLS" || grep -q '^init_post_opt root ' "$CALLS" ||
        fail "root's calls in the trace" || return
    ! sed -E 's/AT_FDCWD<[^>]*>/AT_FDCWD/' "$CALLS" | grep -E '^[a-z_]+ root ' |
        grep -vE '^[a-z_]+ root (read|write|writev|sendmsg|sendto|memfd_create)\(' |
        grep -E "$LAB/home|\((AT_FDCWD, )?\"[^/]" || fail "none of those calls as root" || return
    ! grep -E ' set(re|res|fs)?uid\(' "$CALLS" |
        grep -vE '^task_exit root setresuid\(([1-9][0-9]*), \1, \1\)' || fail "no change of uid"
}

made_no_lookup() {
    ! grep -E ' (socket|connect|sendto|sendmsg)\(|/etc/(passwd|group|hosts|nsswitch|resolv)|libnss' "$1" ||
        fail "no socket and no name service"
}

@test "the plugin exports only SPANK's symbols" {
    run nm -D --defined-only --format=just-symbols "$PLUGIN"
    succeeded
    [[ $output == *slurm_spank_task_init* && $output == *plugin_name* ]]
    run -1 grep -vxE 'slurm_spank_[a-z_]+|plugin_(name|type|version)|spank_plugin_version' <<<"$output"
}

@test "srun and slurmstepd load no library for the plugin beyond the C library's" {
    run readelf --dynamic "$PLUGIN"
    [[ $output == *NEEDED*libc.so* ]]
    run -1 grep -vE 'lib(c|dl)\.so|ld-linux' < <(grep NEEDED <<<"$output")
}

@test "neither the plugin nor the programs need a fabric library" {
    local file
    for file in "$PLUGIN" "$HPCCHECK_PREFIX"/{bin/hpccheck,libexec/hpccheck/hpccheck-{inspector,probe}}; do
        run ldd "$file"
        [[ $output == *libc.so* ]]
        run -1 grep -E 'libibverbs|libpsm2|libfabric|libhwloc' <<<"$output"
    done
}

@test "the plugin and the programs are hardened" {
    local file
    for file in "$PLUGIN" "$HPCCHECK_PREFIX"/{bin/hpccheck,libexec/hpccheck/hpccheck-{inspector,probe}}; do
        echo "$file"
        run readelf --wide --program-headers --dynamic --dyn-syms "$file"
        [[ $output == *GNU_RELRO* ]]
        [[ $output == *BIND_NOW* ]]
        [[ $output == *__stack_chk_fail* ]]
        [[ $output != *TEXTREL* ]]
        [ "$(awk '$1 == "GNU_STACK" { print $7 }' <<<"$output")" = RW ]
        [[ ! -u $file && ! -g $file ]]
    done
}

@test "the user's files are read only with no root uid left, real or saved" {
    bracket_plugin "log=$LAB/hpccheck.log" memlock_raise_hard=yes
    echo '0-1 ./victim' >tasks.conf

    traced "$USER_PATH" srun -n2 ./victim
    was_refused pmi-mismatch
    grep -q "^task_init user open.*$USER_FILES/victim" "$CALLS"
    grep -q "^task_init user open.*$USER_FILES/lib/libmpi" "$CALLS"
    grep -q "^task_exit root open.*$LAB/hpccheck.log" "$CALLS"
    root_left_user_alone

    traced "$USER_PATH" srun -n2 --mpi=pmi2 --hpccheck --multi-prog tasks.conf
    succeeded
    grep -q '^task_init user execve.*hpccheck-probe' "$CALLS"
    root_left_user_alone

    traced srun -n1 --hpccheck=program=./victim sh -c 'kill -BUS $$'
    grep -q '^task_exit root .*/dev/shm' "$CALLS"
    root_left_user_alone
}

@test "128 tasks cost no more file-system calls than one" {
    local one many
    node_machine mlx5 n1
    traced "$USER_PATH" srun -n1 --mpi=pmi2 ./victim
    succeeded
    one=$(file_system_calls | wc -l)
    traced "$USER_PATH" srun -n128 --mpi=pmi2 ./victim
    succeeded
    [ "$(grep -c '^ran$' <<<"$output")" = 128 ]
    many=$(file_system_calls | wc -l)
    echo "# file-system calls: $one for one task, $many for 128" >&3
    [[ $one -gt 10 && $many -le $one ]]
}

@test "on the user's files we make under twice the calls of one task's loader" {
    local ours loader
    # A call counts by the path that it names, not by the directory that it is made from.
    on_user_files() {
        sed -E 's/AT_FDCWD<[^>]*>//' | grep -cE "[\"<]($USER_FILES|\./)"
    }
    env "$USER_PATH" "${STRACE[@]}" -o "$BATS_TEST_TMPDIR/loader" ./victim
    loader=$(cat "$BATS_TEST_TMPDIR"/loader.* | on_user_files)
    traced "$USER_PATH" srun -n8 --mpi=pmi2 ./victim
    succeeded
    ours=$(on_user_files <"$CALLS")
    echo "# calls on the user's files: $ours of ours, $loader of the loader's" >&3
    [[ $ours -gt 0 && $ours -lt $((2 * loader)) ]]
}

@test "a healthy launch makes no request and no name lookup, on the node or in srun" {
    install -d -o labuser ../srun
    traced "$USER_PATH" "${STRACE[@]}" -o "$PWD/../srun/trace" srun -n2 --mpi=pmi2 ./victim
    succeeded
    is_silent
    grep -q victim "$CALLS"
    made_no_lookup "$CALLS"
    our_calls "$PWD/../srun/trace" >../srun/ours
    grep -q cmdline ../srun/ours
    made_no_lookup ../srun/ours

    # The trace would have shown one: a refusal goes to syslog.
    traced srun -n2 ./victim
    run ! made_no_lookup "$CALLS"
}
