# shellcheck shell=bash
# shellcheck disable=SC2154,SC2034  # launch sets stderr, launched and advice
# Reads the cures in a message, and makes their edits as a user would. helpers.bash loads it.

shopt -s extglob

ONE_JOB='if the tasks are one calculation'
SEPARATE_RUNS='if they are separate runs'

# cure [LABEL]: what follows that label in the last message. By default it is the first cure.
cure() {
    sed -nE "s/^  (${1:-do this|to avoid this message|$ONE_JOB}): //p" <<<"$stderr"
}

# Both readings, as equals.
asks() {
    [[ -n $(cure "$ONE_JOB") && -n $(cure "$SEPARATE_RUNS") ]] || fail "both readings" || return
    never_says 'do this:'
}

# Sets `at` to the place in `words` of the first one that matches the pattern, from `at` on.
seek() {
    # shellcheck disable=SC2053  # it is a pattern
    until [[ ${words[at]} = $1 ]]; do ((++at < ${#words[@]})) || return; done
}

# splice COUNT WORD...: replaces COUNT of `words` from `at` on.
splice() {
    words=("${words[@]:0:at}" "${@:2}" "${words[@]:at+$1}")
}

# run_first COMMANDS: in the shell that then starts the launch.
run_first() {
    seek srun || { at=0 && seek '!(*=*)'; }
    # shellcheck disable=SC2016  # for that shell to expand
    splice 0 bash -ec "$1"'; exec "$@"' bash
}

# make_edit TEXT: changes the launch in `words`. Fails if the text is no edit of a command line.
make_edit() {
    local at=0 quoted=${1#*\`} old new
    quoted=${quoted%%\`*}
    # shellcheck disable=SC2086  # the quoted part is several words
    case $1 in
    unset\ * | export\ *) run_first "$1" ;;
    run\ \`*\`\ before\ srun) run_first "$quoted" ;;
    put\ \`*\`\ just\ before\ *) seek "?(*/)${1##* }" && splice 0 $quoted ;;
    put\ \`*\`\ just\ after\ *) seek "${1##* }" && ((++at)) && splice 0 $quoted ;;
    use\ --*=*\ or\ fewer)
        read -r _ new _ <<<"$1"
        seek "${new%=*}=*" && splice 1 "$new"
        ;;
    add\ --*\ to\ this\ srun*)
        read -r _ new _ <<<"$1"
        seek srun && ((++at)) && splice 0 "$new"
        ;;
    replace\ -*\ with\ --*)
        old=${1#replace } && eval "old=(${old% with --*}) new=(--${1##* with --})"
        seek srun && seek "${old[0]}" && splice "${#old[@]}" "${new[0]}"
        ;;
    remove\ --+([a-z-])) seek "${1#remove }" && splice 1 ;;
    'remove -i from env') seek env && seek -i && splice 1 ;;
    *) return 1 ;;
    esac
}

# apply_cure TEXT: makes each of the cure's edits in `words`.
apply_cure() {
    local edit edits=${1%; in a job script*}
    while IFS= read -r edit; do
        make_edit "$edit" || return
    done <<<"${edits//, and /$'\n'}"
}

# edited LINE [LABEL]: a plain shell command with that cure of the last message applied.
edited() {
    local words
    read -ra words <<<"$1"
    apply_cure "$(cure "${2-}")" && echo "${words[*]@Q}"
}

# follow_cure [LABEL [NAME=VALUE...]]: repeats the launch that drew the message, with that cure
# applied. Another of the same message's cures can be followed next.
follow_cure() {
    local text words=("${launched[@]}") launched advice=$advice
    text=$(stderr=$advice cure "${1-}")
    apply_cure "$text" || fail "an edit as the cure, not: $text" || return
    launch "${@:2}" "${words[@]}"
}

# take_launch MESSAGE [NAME=VALUE...] COMMAND...: for follow_cure, if `launch` did not draw the message.
take_launch() {
    advice=$1 launched=("${@:2}")
}

# cures_work COUNT ASSERTION [NAME=VALUE...] COMMAND...: COUNT of the last message's cures are edits.
# With each of them, the launch passes the assertion and draws no message of that ID.
cures_work() {
    local id choices choice words followed=0
    id=$(grep -om1 '\[[a-z0-9-]*\]:' <<<"$stderr")
    mapfile -t choices < <(stderr=$(awk '/^hpccheck:/ && seen++ { exit } 1' <<<"$stderr") &&
        cure 'do this|to avoid this message|or')
    for choice in "${choices[@]}"; do
        words=("${@:3}")
        apply_cure "$choice" || continue
        launch "${words[@]}"
        eval "$2" && never_says "$id" || return
        followed=$((followed + 1))
    done
    [ "$followed" = "$1" ] || fail "$1 edits among the cures, not $followed"
}
