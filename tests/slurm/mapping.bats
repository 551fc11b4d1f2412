#!/usr/bin/env bats
# pmi-mapping. The MVAPICH2 here is a stand-in, but it gets its map from Slurm's real libpmi2.
# shellcheck disable=SC2154  # bats sets them

load helpers
load pmi

setup_file() {
    export LAB_NODES=3 LAB_CPUS=128
    cluster_start
}

# is_predicted fits|overflows SRUN-OPTION...: the map that we predict, for the layout that Slurm
# chose, is the one that srun made; the client library returns just that, or fails if it is too long.
is_predicted() {
    local made layout options=() option
    launch_without_plugin STANDIN_SHOW_MAP=1 srun -vv --mpi=pmi2 "${@:2}" \
        sh -c "[ \$SLURM_PROCID != 0 ] || echo layout \$SLURM_STEP_TASKS_PER_NODE; exec $NEEDS_PMI2" >/dev/null
    made=$(sed -n 's/.*processor mapping: //p' <<<"$stderr")
    layout=$(sed -n 's/^layout //p' <<<"$output")
    echo "${*:2}: $layout, ${#made} bytes: $made; $(grep '^map' <<<"$output" | cut -c-20)"
    if [ "$1" = fits ]; then
        grep -qxF "map 0 $made" <<<"$output" && [ ${#made} -le 1023 ] || fail "a map that fits" || return
    else
        [ ${#made} -gt 1023 ] || fail "a map past the limit" || return
        # One byte over, the call succeeds, and writes past the caller's buffer.
        [ ${#made} = 1024 ] || grep -q '^map 14 ' <<<"$output" || fail "error 14" || return
    fi
    for option in "${@:2}"; do
        [[ $option != --distribution=* && $option != --nodelist=* ]] || options+=("$option")
    done
    [[ $* == *arbitrary* ]] || options+=("--layout=$layout")
    launch hpccheck check --json --mpi=pmi2 "${options[@]}" -- "$NEEDS_PMI2" >/dev/null
    [ "$(jq -r .step.process_map <<<"$output")" = "$made" ] || fail "the same map"
}

@test "block, even and uneven" {
    is_predicted fits -N1 -n3 --distribution=block
    is_predicted fits -N3 -n6 --ntasks-per-node=2 --distribution=block
    is_predicted fits -N3 -n7 --distribution=block
    is_predicted fits -N3 -n8 --ntasks-per-node=3 --distribution=block
}

@test "cyclic, on both sides of the limit" {
    is_predicted fits -N3 -n7 --distribution=cyclic
    is_predicted fits -N2 -n252 --ntasks-per-node=126 --distribution=cyclic
    is_predicted overflows -N2 -n254 --ntasks-per-node=127 --distribution=cyclic
}

@test "cyclic and uneven overflows with fewer tasks" {
    # Slurm fills the first node: 126+1, then 128+2.
    is_predicted fits -N2 -n127 --distribution=cyclic
    is_predicted overflows -N2 -n130 --distribution=cyclic
}

@test "plane, on both sides of the limit" {
    is_predicted fits -N3 -n11 --distribution=plane=2
    is_predicted fits -N2 -n7 --distribution=plane=3
    is_predicted fits -N2 -n9 --distribution=plane=8
    is_predicted overflows -N2 -n256 --distribution=plane=1
}

@test "arbitrary" {
    is_predicted fits -n5 --distribution=arbitrary --nodelist=n1,n2,n1,n1,n3
    is_predicted fits -n4 --distribution=arbitrary --nodelist=n2,n2,n1,n1
}

@test "MVAPICH2 is refused at 128 cyclic tasks a node, and runs as a block" {
    local options=(--mpi=pmi2 -N2 --ntasks-per-node=128 -m cyclic)
    launch_without_plugin srun "${options[@]}" "$NEEDS_PMI2" >/dev/null
    failed
    launch srun "${options[@]}" "$NEEDS_PMI2"
    was_refused pmi-mapping
    says 'a map of 1032 bytes, and 1023 fit' 'Job step aborted'
    follow_cure
    is_one_world_of 256
    is_silent
}

@test "126 cyclic tasks a node are left alone, and so is a program that reads no map" {
    runs_quietly 252 srun --mpi=pmi2 -N2 --ntasks-per-node=126 -m cyclic "$NEEDS_PMI2"
    launch hpccheck check --mpi=pmi2 -N2 -n256 -m cyclic -- "$PMI/mvapich2-pmi1/hello"
    succeeded
    [[ $output != *'[pmi-mapping]'* ]]
}

@test "an arbitrary layout is warned of where Slurm maps it wrongly" {
    launch STANDIN_SHOW_MAP=1 srun --mpi=pmi2 -n3 -m arbitrary -w n1,n2,n1 "$NEEDS_PMI2"
    is_one_world_of 3
    if [[ $output == *'map 0 (vector,(0,3,1))'* ]]; then
        was_warned pmi-mapping
        says 'Bus error'
        follow_cure
        is_one_world_of 3
        is_silent
    else
        is_silent
    fi
    runs_quietly 2 srun --mpi=pmi2 -n2 -m arbitrary -w n2,n1 "$NEEDS_PMI2"
}
