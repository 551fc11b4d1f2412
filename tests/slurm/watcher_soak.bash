# shellcheck shell=bash
# shellcheck disable=SC2154  # watcher.bash sets APP
# Watched steps that are ended at random moments. Load it after watcher.

# disturb JOB-NAME HOW
disturb() {
    local job watcher
    job=$(squeue -h -n "$1" -o %i)
    [ -n "$job" ] || return 0
    case $2 in
    cancel) scancel "$job" ;;
    KILL | TERM | INT) scancel --full --signal="$2" "$job" ;;
    watcher)
        watcher=$(watchers | shuf -n 1)
        [ -z "$watcher" ] || kill -KILL "$watcher"
        ;;
    esac 2>/dev/null || true
}

# watched_step NAME LATEST-MS: prints "STATUS MESSAGES". It is disturbed within that time.
watched_step() {
    local hows=(cancel KILL TERM INT watcher none) status=0 step command
    case $((RANDOM % 4)) in
    0) command=(srun ./hidden "$APP" init sleep 300) ;;
    1) command=(srun --mpi=pmi2 ./hidden "$APP" init sleep 300) ;;
    2) command=(srun "$WATCH/library-mpich" sleep 300) ;;
    3) command=(srun ./hidden sleep 0.3) ;;
    esac
    as_user "${command[0]}" -J "$1" -N1 -n2 "${command[@]:1}" >"$1.log" 2>&1 </dev/null &
    step=$!
    sleep "$((RANDOM % $2))e-3"
    disturb "$1" "${hows[RANDOM % ${#hows[@]}]}"
    wait "$step" || status=$?
    echo "$status $(grep -c hpccheck: "$1.log")"
}

# watched_soak WORKERS STEPS-EACH LATEST-MS: every step ends, with at most one message.
watched_soak() {
    local worker number workers=()
    # shellcheck disable=SC2016  # for the script to expand
    script hidden '"$@"'
    for ((worker = 0; worker < $1; worker++)); do
        (
            # Tracing each command would make bats the slowest part.
            trap - DEBUG
            RANDOM=$((${SOAK_SEED:-1} * 100 + worker))
            for ((number = 0; number < $2; number++)); do
                watched_step "soak-$worker-$number" "$3"
            done
        ) >"ends.$worker" 3>&- 4>&- &
        workers+=($!)
    done
    wait "${workers[@]}"
    sort ends.* | uniq -c
    [ "$(cat ends.* | grep -v '^124 ' | grep -c ' [01]$')" = $(($1 * $2)) ]
    cluster_is_clean
}

# step_ms SETTING...: how long a short step takes that is watched, unless a setting says not.
step_ms() {
    local start
    plugin_on "$@"
    start=$(date +%s%3N)
    as_user srun -n1 ./brief
    echo $(($(date +%s%3N) - start))
}

# watching_adds_no_stall ROUNDS PLACE [SETTING...]: Slurm takes a second if it finds a process left
# over. This compares the times at that place in order, where 1 is the fastest.
watching_adds_no_stall() {
    local round with without
    script brief 'sleep 0.05'
    for ((round = 0; round < $1; round++)); do
        step_ms watch=no "${@:3}" >>unwatched.ms
        step_ms "${@:3}" >>watched.ms
    done
    without=$(sort -n unwatched.ms | sed -n "$2p")
    with=$(sort -n watched.ms | sed -n "$2p")
    echo "a short step takes $with ms watched, and $without ms not"
    [ "$with" -lt $((without + 700)) ]
}
