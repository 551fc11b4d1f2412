# shellcheck shell=bash
# Bash completion for hpccheck. Commands, options and IDs come from the command itself.

_hpccheck() {
    local word=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} option='' choices='' i
    COMPREPLY=()
    for ((i = 2; i < COMP_CWORD; i++)); do
        [ "${COMP_WORDS[i]}" != -- ] || return 0
    done
    # Bash splits --mpi=pmi into three words.
    if [ "$word" = = ]; then
        option=${COMP_WORDS[COMP_CWORD - 1]} word=''
    elif [ "${COMP_WORDS[COMP_CWORD - 1]}" = = ]; then
        option=${COMP_WORDS[COMP_CWORD - 2]}
    fi

    if [ "$COMP_CWORD" = 1 ]; then
        choices=$("$1" --help | sed -nE 's/^  ([a-z-]+) .*/\1/p')
    elif [ "$option" = --mpi ]; then
        choices='none pmi2 pmix'
    elif [ "$option" = --hpccheck ]; then
        choices='off audit warn fix enforce report dry-run skip= program='
    elif [[ $word == -* ]]; then
        choices="--help $("$1" "$command" --help 2>/dev/null | grep '^  ' | grep -oE -- '--[a-z-]+=?')"
    elif [ "$command" = explain ]; then
        choices="$("$1" explain | cut -d' ' -f1) settings internal"
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
    return 0
}

complete -o default -F _hpccheck hpccheck
