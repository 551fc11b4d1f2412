#!/usr/bin/env bats
# Many steps of every kind, eight at a time: each ends as it should, and nothing is left over.
# 200 of them, or 2,000 under scripts/test --full without --brief.

load helpers

export LAB_CPUS=32
WORKERS=8
STEPS=200
[[ -z ${CONDA_BUILDS-} || -n ${BRIEF-} ]] || STEPS=2000
# One round. The slow kinds are the rare ones.
KINDS=(serial healthy fixed refused warned serial healthy fixed refused warned real-mpi
    serial healthy fixed refused warned serial healthy fixed refused warned serial healthy fixed
    refused-twice)

setup_file() {
    cluster_start
}

# step KIND: launches one, and prints "KIND STATUS TASKS_THAT_RAN MESSAGES".
step() {
    local victim=$PROGRAMS/fault-victim command text status=0
    case $1 in
    serial) command=(srun -N2 -n4 echo ran) ;;
    healthy) command=(srun -w n2 -n2 --mpi=pmi2 "$victim") ;;
    real-mpi) command=(srun -w n2 -n2 --mpi=pmi2 "$victim" init) ;;
    fixed) command=(prlimit --memlock=32768: srun -w n1 -n2 --mpi=pmi2 "$victim") ;;
    warned) command=(srun -w n2 -n2 --hpccheck=warn "$victim") ;;
    refused) command=(srun -w n2 -n2 "$victim") ;;
    refused-twice) command=(srun -N2 -n2 "--hpccheck=skip=memlock-hard,skip=registration-headroom" "$victim") ;;
    esac
    text=$(as_user "${command[@]}" 2>&1 </dev/null) || status=$?
    awk -v start="$1 $status" '
        $0 == "ran" { tasks++ }
        $1 == "hpccheck:" { messages = messages " " $2 $3 }
        END { print start, tasks + 0 messages }' <<<"$text"
}

expected() {
    case $1 in
    serial) echo "$1 0 4" ;;
    healthy | real-mpi) echo "$1 0 2" ;;
    fixed) echo "$1 0 2 fixed[memlock-soft]:" ;;
    warned) echo "$1 0 2 warning[pmi-mismatch]:" ;;
    refused*) echo "$1 78 0 refused[pmi-mismatch]:" ;;
    esac
}

# for_steps FUNCTION FIRST STRIDE
for_steps() {
    local number
    # Tracing each command would make bats the slowest part.
    trap - DEBUG
    for ((number = $2; number < STEPS; number += $3)); do
        "$1" "${KINDS[number % ${#KINDS[@]}]}"
    done
}

# What a step could leave on the nodes: files, and slurmd's descriptors.
node_contents() {
    local node pid
    for node in $(cluster_nodes); do
        pid=$(<"$LAB/$node/slurmd.pid")
        find "/proc/$pid/root/dev/shm" "$LAB/$node/spool" -mindepth 1 ! -name 'cred_state*' \
            ! -name 'hwloc_topo*' | sort
        echo "$node: $(find "/proc/$pid/fd" -mindepth 1 | wc -l) descriptors"
    done
}

nodes_are_as_before() {
    node_contents | diff before -
}

@test "mixed steps, eight at a time, all end as they should and leave nothing" {
    local worker workers=()
    node_machine mlx5 n1
    # A step that is starved of CPU here must not count as a time-out.
    plugin_on timeout=30s
    step serial
    cluster_is_clean
    node_contents >before

    for ((worker = 0; worker < WORKERS; worker++)); do
        for_steps step "$worker" "$WORKERS" >"outcomes.$worker" 3>&- 4>&- &
        workers+=($!)
    done
    wait "${workers[@]}"

    diff <(for_steps expected 0 1 | sort | uniq -c) <(sort outcomes.* | uniq -c)
    echo "# $(cat outcomes.* | wc -l) steps" >&3
    cluster_is_clean
    eventually 5 nodes_are_as_before
    [ "$(launch_records | grep -c pmi-mismatch)" = "$(cat outcomes.* | grep -c pmi-mismatch)" ]
}
