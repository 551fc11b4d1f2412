#!/usr/bin/env bats
# shellcheck disable=SC2154  # read_job sets status, stderr, job and took
# Random steps on 16 nodes, side by side. Every step ends, every refusal is told and recorded,
# and nothing is left. SOAK_STEPS, SOAK_SEED and SOAK_WORKERS override the defaults:
#   SOAK_STEPS=500 SOAK_WORKERS=16 scripts/test refusal_soak

load helpers
load refusal

export LAB_NODES=16 LAB_CPUS=64 LAB_KILL_WAIT=5 LAB_TIMEOUT=120
STEPS=${SOAK_STEPS:-12}
SEED=${SOAK_SEED:-1}
WORKERS=${SOAK_WORKERS:-12}

setup_file() {
    cluster_start "$LAB_PROLOG" MessageTimeout=30
}

# draw LIMIT: sets `drawn` to a number below it. Bash's RANDOM differs between its versions.
draw() {
    random=$(((random * 1103515245 + 12345) % 2147483648))
    drawn=$((random / 65536 % $1))
}

# Sets `programs`, and `first`: the lowest node that refuses, if any.
draw_nodes() {
    local node share late program
    draw 6
    # Of 16: none, all, one, or about a quarter or three quarters.
    share=$(cut -d' ' -f$((drawn + 1)) <<<'0 16 16 one 4 12')
    draw "$LAB_NODES"
    local only=$((drawn + 1))
    draw 4
    late=$((drawn * 5))
    programs=() first='' refusing=0
    for ((node = 1; node <= LAB_NODES; node++)); do
        draw 16
        if [ "$share" = one ]; then
            [ "$node" = "$only" ] && program=$misfit || program=deaf
        else
            [ "$drawn" -lt "$share" ] && program=$misfit || program=deaf
        fi
        [ "$program" = deaf ] || : "${first:=n$node}" $((refusing++))
        draw 16
        if [ "$drawn" -lt "$late" ]; then
            draw 61
            program+=@$((drawn / 10)).$((drawn % 10))
        fi
        programs+=("$program")
    done
    # With no refusal, the ranks must end by themselves. Otherwise one of them is a real MPI rank.
    if [ -z "$first" ]; then
        programs=("${programs[@]/#deaf//bin/true}")
    else
        programs[only - 1]=${programs[only - 1]/#deaf/$(fitting "$type")}
    fi
}

# Sets `allocation` and `command`.
draw_command() {
    local options=--mpi=$type
    draw 3
    [ "$drawn" != 0 ] || options+=' -K1'
    draw 6
    [[ $type = pmi2 || -n $HETEROGENEOUS_PMIX ]] || drawn=2
    [ "$drawn" != 0 ] || refuses_in_heterogeneous_jobs || drawn=1
    case $drawn in
    0) allocation='-w n[1-8] : -w n[9-16]' command="srun $options --het-group=0,1 ./app" ;;
    1) allocation=-N16 command="srun $options -N6 -n6 ./app : -N10 -n10 ./app" ;;
    *) allocation=-N16 command="srun $options ./app" ;;
    esac
}

# cancel_step NAME SECONDS: scancel, that long after the step's first node has started.
cancel_step() {
    eventually 100 compgen -G "$1/started.*" >/dev/null
    sleep "$2"
    as_user scancel --quiet "$(<"$1/job").0" 2>/dev/null || true
}

# run_step NUMBER: draws that step of the seed, runs it, and leaves what was drawn in its directory.
run_step() {
    local random=$(((SEED * 7919 + $1 * 104729) % 2147483648)) drawn
    local type misfit programs first refusing allocation command cancel=''
    draw 2
    draw "${#TYPES[@]}"
    type=${TYPES[drawn]}
    misfit=$(misfit "$type")
    draw_nodes
    draw_command
    draw 400
    [ "$drawn" -ge 80 ] || cancel=$((drawn / 10)).$((drawn % 10))

    new_job "$1" "${programs[@]}"
    declare -p programs first refusing command cancel >"$1/drawn"
    [ -z "$cancel" ] || cancel_step "$1" "$cancel" &
    run_job "$1" "$allocation" "$command"
    wait
}

# Every component logs under the id of the first.
count_records() {
    awk -v job="$job" '$1 == job { count++ } END { print count + 0 }' records
}

# check_step NUMBER
check_step() {
    local programs first refusing command cancel messages records kind
    # shellcheck source=/dev/null
    . "$1/drawn"
    cat "$1/drawn"
    read_job "$1" || return
    messages=$(grep -c 'hpccheck: refused \[' <<<"$stderr" || true)
    records=$(count_records)
    echo "$messages messages, $records records"
    case $refusing in
    0) kind='no node refuses' ;;
    "$LAB_NODES") kind='all nodes refuse' ;;
    *) kind='some nodes refuse' ;;
    esac
    echo "$kind${cancel:+, with scancel}:$took:$messages" >>outcomes
    # Many steps share the machine, so this bound is only against a hang.
    [ "$took" -lt 45000 ] || return
    if [ -z "$first" ]; then
        [[ $messages = 0 && $records = 0 && ($status = 0 || -n $cancel) ]]
    elif [ -n "$cancel" ]; then
        # It may have been killed before any node had a verdict, but never refused in silence.
        [[ $status != 0 && $messages -le $refusing && $records -ge $messages ]] &&
            [[ $stderr != *'exit code 78'* || $records -ge 1 ]]
    else
        # The first node of each command logs its refusal, and so does each node that prints.
        [[ $messages -ge 1 && $messages -le $refusing && $status != 0 ]] &&
            [[ $records -ge $messages && $records -le $((messages + 2)) ]]
    fi
}

# Prints how many steps of each kind there were, and how long after their last node they ended.
summarise() {
    sort -t: -k1,1 -k2n outcomes | awk -F: '
        { took[$1, ++count[$1]] = $2; if ($3 > most[$1]) most[$1] = $3 }
        END {
            for (kind in count)
                printf "# %s: %d steps, median %d ms, longest %d ms, most messages %d\n", kind,
                    count[kind], took[kind, int((count[kind] + 1) / 2)], took[kind, count[kind]],
                    most[kind]
        }' | sort
}

work() {
    local number
    # Tracing each command would make bats the slowest part.
    trap - DEBUG
    sleep "$(($1 / 2)).$(($1 % 2 * 5))"
    for ((number = $1; number < STEPS; number += WORKERS)); do
        run_step "$number"
    done
}

check_all() {
    local number wrong=0
    trap - DEBUG
    for ((number = 0; number < STEPS; number++)); do
        check_step "$number" >verdict 2>&1 || { cat verdict && wrong=$((wrong + 1)); }
    done
    [ "$wrong" = 0 ] || fail "every step to end as it should; $wrong did not"
}

@test "random delays, refusing nodes, PMI types, -K, components, scancel and a stopped slurmctld" {
    local worker workers=()
    mapfile -t TYPES < <(pmi_types)
    HETEROGENEOUS_PMIX=$(! srun_survives_heterogeneous_pmix || echo yes)
    # A step that is starved of CPU here must not count as a time-out.
    plugin_on timeout=30s

    for ((worker = 0; worker < WORKERS; worker++)); do
        work "$worker" 3>&- 4>&- &
        workers+=($!)
    done
    eventually 60 grep -q '"action":"refuse"' "$LAB/syslog"
    signal_controller STOP
    sleep 6
    signal_controller CONT
    wait "${workers[@]}"

    log_records | jq -r 'select(.step == 0 and any(.findings[]; .action == "refuse")) | .job' >records
    run check_all
    echo "$output"
    { echo "# seed $SEED" && summarise; } >&3
    succeeded
    [ "$(wc -l <outcomes)" = "$STEPS" ]
    cluster_is_clean_after_late_nodes
}
