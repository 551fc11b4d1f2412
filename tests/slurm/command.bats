#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154  # a script for bash to expand; bats sets stderr
# The hpccheck command. No Slurm is running.

load helpers

setup() {
    MACHINES=$BATS_TEST_DIRNAME/../machines
    install -d -o labuser -g labuser "$LAB/home/$BATS_TEST_NUMBER"
    cd "$LAB/home/$BATS_TEST_NUMBER" || return
    umask 022
    write_slurm_conf MpiDefault=pmi2 >"$SLURM_CONF"
    plugin_on
}

holds() {
    jq -e "$1" <<<"$output"
}

# is_not_seen WHY WORD...
is_not_seen() {
    launch hpccheck check --json "${@:2}"
    succeeded && holds ".verdict == \"unknown\" and (.why_unknown | contains(\"$1\"))" || return
    launch hpccheck check "${@:2}"
    [[ $output == *"not seen: "*"$1"*$'\n  verdict:  unknown' ]] || fail "the reason and the verdict"
}

@test "--help and --version, and each command's help" {
    launch hpccheck --version
    [[ $output == "hpccheck "[0-9]*"built for Slurm"* ]]
    launch hpccheck --help
    for command in check node explain config summary gather; do
        [[ $output == *"  $command "* ]]
        [[ $(as_user hpccheck "$command" --help) == "Usage: hpccheck $command"* ]]
    done
}

@test "bad usage exits 64 and says what is wrong" {
    local arguments expected
    while IFS='|' read -r arguments expected; do
        # shellcheck disable=SC2086  # several words
        launch hpccheck $arguments </dev/null
        [ "$status" = 64 ]
        [ -z "$output" ]
        says "$expected"
    done <<'TABLE'
|no command given
chek|unknown command chek
check|no command to check
check --frob true|unknown option --frob
check -n|-n needs a value
check -n0 true|positive number
check -n 99999999999 true|positive number
check -N3 -n2 true|no such layout
check --mpi=pmi3 true|not "pmi3"
check -m zigzag true|block, cyclic
check --mem=lots true|--mem takes a size
check --hpccheck=loud true|"loud"
check --sysroot=/nonexistent true|there is no /nonexistent
node --sysroot=/etc/passwd|neither a directory nor a tar archive
explain pmi|the IDs are pmi-mismatch
summary --top=0|positive number
summary --since=soon|not "soon"
summary --json --prometheus|not both
check srun -n2|no command to check
check srun --ntasks-per-node=0 true|--ntasks-per-node needs a positive number
check srun -N2 -n9 --ntasks-per-node=4 true|do not fit the nodes
check srun -N4-2 true|a positive number or a range
check srun -N99999 --ntasks-per-node=99999 true|no such layout
check srun -m arbitrary true|needs --nodelist
check srun -w n[1- true|is no list
check srun -F missing true|cannot read the node list missing
check srun --multi-prog missing|cannot read missing
check srun --multi-prog /etc/passwd|gives these tasks no programs
check srun --mem-per-cpu=lots true|--mem-per-cpu takes a size
check srun --site-plugin=1 true|leave it out if a Slurm plugin adds it
check srun -n1 true : -Y|unknown option -Y
TABLE
}

@test "check gives the verdict under MpiDefault, the variable or the flag" {
    launch hpccheck check -n4 -- "$PROGRAMS/hello-mpich"
    succeeded
    [[ $output == *'--mpi=pmi2'*'verdict:  ok' ]]
    launch hpccheck check -N2 -n4 -- "$PROGRAMS/hello-openmpi" 'a b'
    [ "$status" = 78 ]
    [[ $output == *'refused [pmi-mismatch]'*'(the site default)'* ]]
    launch SLURM_MPI_TYPE=pmix hpccheck check --json -n4 -- "$PROGRAMS/hello-mpich" 'a b'
    [ "$status" = 78 ]
    holds '.schema == 1 and .verdict == "refused" and .checks["pmi-mismatch"] == "refused" and
        .findings[0].cure == "add --mpi=pmi2 to this srun"'
    launch hpccheck check --json -n4 -- "$PROGRAMS/hello-openmpi"
    holds '.findings[0] | (.cure | startswith("if the tasks are one calculation: ")) and
        .other_cure == "add --mpi=none to this srun" and (.cures | length) >= 2'
}

@test "check never says ok of what it has not seen" {
    printf '#!/bin/bash\nsource ./settings.sh\nsrun ./solver\n' >job.sh
    chmod +x job.sh
    is_not_seen 'check the srun line' sbatch job.sh
    is_not_seen 'check the srun line' nice salloc -n2 true
    is_not_seen missing -n4 ./missing
    is_not_seen script ./job.sh
    is_not_seen missing -n1 true : -n1 ./missing
    launch hpccheck check --json true
    holds '.verdict == "ok" and .why_unknown == null'
}

@test "check takes mpirun to run once, unless srun is to start several" {
    is_not_seen launcher mpirun -n 2 "$PROGRAMS/hello-openmpi"
    [[ $output != *copies* ]]
    launch hpccheck check srun -n2 mpirun "$PROGRAMS/hello-openmpi"
    [[ $output == *'srun starts 2 copies of mpirun'* ]]
}

@test "check works with no slurm.conf, and does not take itself for an MPI" {
    rm "$SLURM_CONF"
    launch hpccheck check -n2 "$PROGRAMS/hello-mpich"
    [ "$status" = 78 ]
    strip -o stripped "$HPCCHECK_PREFIX/bin/hpccheck"
    launch hpccheck check --json -n2 ./stripped
    holds '.program.runtime == null and .findings == []'
}

@test "colour only on a terminal" {
    local command="hpccheck check --mpi=pmix $PROGRAMS/hello-mpich"
    # shellcheck disable=SC2086  # several words
    launch $command
    [[ $output != *$'\033'* ]]
    launch script -qec "$command" /dev/null </dev/null
    [[ $output == *$'\033[1;31mrefused'* ]]
    launch NO_COLOR=1 script -qec "$command" /dev/null </dev/null
    [[ $output == *refused* && $output != *$'\033'* ]]
}

@test "node shows headroom, and exits 78 only where steps would be refused" {
    launch hpccheck node "--sysroot=$MACHINES/mlx4-old-ofed"
    succeeded
    [[ $output == *'log_num_mtt=25'*'headroom:'*'4 GiB for all'* ]]
    launch hpccheck node --json "--sysroot=$MACHINES/hfi1-two-units"
    holds '.verdict == "ok" and (.node.adapters | map(.contexts) == [48, 48])'

    cp -r "$MACHINES/mlx5" low
    echo memlock_hard=65536 >>low/hpccheck-machine
    launch hpccheck node --quiet --sysroot=low
    [ "$status" = 78 ]
    [[ ${lines[0]} == 'hpccheck: refused [memlock-hard]'* ]]
    launch hpccheck node --quiet "--sysroot=$MACHINES/mlx5"
    [[ $status = 0 && -z $output ]]
    launch hpccheck node --probe --json
    holds '.node.cores > 0 and .node.ram_bytes > 0 and (.probes.verbs | length > 0)'
}

@test "explain knows every finding" {
    local id
    for id in $(as_user hpccheck explain --json | jq -r '.findings[].id'); do
        launch hpccheck explain "$id"
        [[ $output == "$id: "*When*Cure*Evidence* ]]
    done
    [ "$id" = "$(as_user hpccheck explain | sed -n '$s/ .*//p')" ]
}

@test "explain knows every ID that a message can carry" {
    local ids id
    ids=$(strings "$HPCCHECK_PREFIX"/{lib/slurm/spank_hpccheck.so,libexec/hpccheck/*,bin/hpccheck} |
        grep -oE 'hpccheck: [a-z]+ \[[a-z0-9-]+\]' | cut -d' ' -f3 | sort -u)
    [[ $ids == *'[internal]'*'[settings]'* ]]
    set -f
    for id in $ids; do
        launch hpccheck explain "$id"
        [[ $output == "${id:1:-1}: "*When*Cure* ]]
    done
    launch hpccheck explain --json settings
    holds '.findings | map(.id) == ["settings"]'
}

@test "a directory or an archive that is no recording is an input error" {
    local root command
    mkdir -p empty image/{sys,proc,dev} by-hand/sys/class/infiniband
    tar -czf nested.tgz -C "$MACHINES" mlx5
    for root in empty image nested.tgz "$MACHINES"; do
        for command in check node gather; do
            launch hpccheck "$command" "--sysroot=$root"
            [[ $status = 65 && -z $output ]]
            says "$root is not a recorded machine"
        done
    done
    for root in / by-hand "$MACHINES/no-adapter"; do
        launch hpccheck check "--sysroot=$root" true
        succeeded
    done
    plugin_on "sysroot=$PWD/empty"
    launch hpccheck config
    [[ $status = 78 && $output == *'empty is not a recorded machine'* ]]
}

@test "config fails and names both lines if the plugin is listed twice" {
    plugin_on mode=off
    mv "$LAB/plugstack.conf" off.conf
    plugin_on
    echo "#$(cat off.conf)" >>"$LAB/plugstack.conf"
    launch hpccheck config
    succeeded
    echo "include $PWD/off.conf" >>"$LAB/plugstack.conf"
    launch hpccheck config
    [ "$status" = 78 ]
    [[ $output == *"listed 2 times: at $LAB/plugstack.conf:1 (no settings), and at $PWD/off.conf:1 (mode=off)"* ]]
}

@test "config shows what is in effect and which line set it" {
    printf 'mode = warn\nmemlock_min = 1gb\nmode = audit\ntimeout = 1\n' >"$LAB/site.conf"
    mkdir "$LAB/plugstack.d"
    plugin_on "config=$LAB/site.conf" timeout=500ms
    mv "$LAB/plugstack.conf" "$LAB/plugstack.d/hpccheck.conf"
    echo "include $LAB/plugstack.d/*.conf" >"$LAB/plugstack.conf"
    launch hpccheck config --json
    succeeded
    holds '.plugin.matches and (.settings | map({(.key): [.value, (.source | sub(".*/"; ""))]}) | add |
        .mode == ["audit", "site.conf:3"] and .memlock_min == ["1 GiB", "site.conf:2"] and
        .timeout == ["500 ms", "hpccheck.conf:1"] and .log == ["syslog", "default"])'
}

@test "config names errors, and accepts the example with every line switched on" {
    echo 'alow_override = no' >'bad one.conf'
    launch hpccheck config 'bad one.conf'
    [ "$status" = 78 ]
    [[ $output == *'bad one.conf:1: unknown key "alow_override"; the nearest is allow_override'* ]]
    sed -E 's/^#([a-z])/\1/' "$HPCCHECK_PREFIX/share/hpccheck/hpccheck.conf" >example.conf
    launch hpccheck config example.conf
    succeeded
    sed -i s/optional/required/ "$LAB/plugstack.conf"
    launch hpccheck config
    [[ $status = 78 && $output == *'write "optional"'* ]]
}

@test "a gathered archive gives the same facts as its machine, packed or unpacked" {
    local machine
    for machine in "$MACHINES"/*/; do
        rm -rf machine.tgz unpacked
        launch hpccheck gather "--sysroot=$machine" machine.tgz
        succeeded
        mkdir unpacked
        tar -xf machine.tgz -C unpacked
        as_user hpccheck node --json "--sysroot=$machine" >original
        as_user hpccheck node --json --sysroot=machine.tgz | diff original -
        as_user hpccheck node --json --sysroot=unpacked | diff original -
    done
}

@test "the first release's settings and gathered machines read as they did then" {
    local released=$BATS_TEST_DIRNAME/../released machine
    launch hpccheck config --json "$released/settings.conf"
    succeeded
    holds "$(cat "$released/settings.json") - (.settings | map([.key, .value])) == []"
    for machine in lab-node mlx4 hfi1; do
        launch hpccheck node --json "--sysroot=$released/$machine.tgz"
        succeeded
        # Fields may have been added since.
        holds "$(cat "$released/$machine.json") as \$old | .node as \$new |
            all(\$old | paths(type != \"object\" and type != \"array\"); . as \$path |
                (\$old | getpath(\$path)) == (\$new | getpath(\$path)))"
    done
}

@test "gather records this node, holds nothing of the user's, and overwrites nothing" {
    launch SECRET=hunter2 TMPDIR="$PWD" hpccheck gather
    succeeded
    [ "$(ls)" = hpccheck-machine.tar.gz ]
    [ "$(zcat hpccheck-machine.tar.gz | grep -acE 'hunter2|labuser|login')" = 0 ]
    diff <(as_user hpccheck node --json | jq '.node | del(.shm_used_bytes)') \
        <(as_user hpccheck node --json --sysroot=hpccheck-machine.tar.gz | jq '.node | del(.shm_used_bytes)')
    launch hpccheck gather
    [ "$status" = 73 ]
    says 'File exists'
    tar -tf hpccheck-machine.tar.gz ./hpccheck-machine
}

@test "summary says which file it cannot read, and still counts the others" {
    echo '{"hpccheck":1,"user":"u","findings":[{"id":"shm-space","action":"warn"}]}' >log
    launch hpccheck summary missing log
    [ "$status" = 66 ]
    says 'cannot read missing'
    [[ $output == *'shm-space (1 warned)'* ]]
}

@test "bash completes commands, options, types and IDs" {
    completions() {
        as_user bash -c ". $HPCCHECK_PREFIX/share/bash-completion/completions/hpccheck"'
            COMP_WORDS=(hpccheck "$@") COMP_CWORD=$#; _hpccheck hpccheck; echo "${COMPREPLY[*]}"' - "$@"
    }
    [ "$(completions ch)" = 'check choose-pmi' ]
    [ "$(completions check --sys)" = --sysroot= ]
    [ "$(completions check --mpi = pm)" = 'pmi2 pmix' ]
    [ "$(completions explain memlock)" = 'memlock-soft memlock-hard' ]
}
