#!/usr/bin/env bats
# The installed manuals, example settings and completion, against what the product itself lists.
# shellcheck disable=SC2154  # bats sets status, output and stderr

bats_require_minimum_version 1.5.0

PATH=$HPCCHECK_PREFIX/bin:$PATH
SHARE=$HPCCHECK_PREFIX/share
EXAMPLE=$SHARE/hpccheck/hpccheck.conf

# page NAME.SECTION: as plain text, with no line broken.
page() {
    mandoc -Tascii -Owidth=1000 "$SHARE/man/man${1##*.}/$1" | sed 's/.\x08//g'
}

# has_each TEXT FORMAT LIST: for each word of LIST, which must have some, a line of TEXT matches
# the regular expression that FORMAT makes of it.
has_each() {
    local word missing=
    [ -n "$3" ] || { echo 'the list is empty' && return 1; }
    for word in $3; do
        # shellcheck disable=SC2059  # the caller's format
        grep -qE -- "$(printf -- "$2" "$word")" <<<"$1" || missing+=" $word"
    done
    [ -z "$missing" ] || { echo "missing:$missing" && return 1; }
}

# completions WORD...: what bash offers for the last one.
completions() {
    # shellcheck source=/dev/null
    . "$SHARE/bash-completion/completions/hpccheck"
    COMP_WORDS=(hpccheck "$@")
    COMP_CWORD=$#
    _hpccheck hpccheck
    printf '%s\n' "${COMPREPLY[@]}"
}

commands() {
    hpccheck --help | sed -nE '/^Commands:/,/^$/s/^  ([a-z-]+) .*/\1/p'
}

long_options() {
    hpccheck "$1" --help | sed 1d | grep '^  ' | grep -oE -- '--[a-z][a-z-]+' | sort -u
}

findings() {
    hpccheck explain | cut -d' ' -f1
    echo settings internal
}

# A bad word makes it list the good ones.
job_words() {
    hpccheck check --hpccheck=nonsense -- true 2>&1 | sed -n 's/.*the words are //p' |
        sed -E 's/,| and / /g; s/=[A-Z]+//g'
}

# Every key that has a default.
plain_keys() {
    hpccheck config --json /dev/null | jq -r '.settings[].key'
}

@test "the four pages are installed, filled in and clean" {
    local pages=("$SHARE"/man/man*/*)
    [ "${pages[*]##*/}" = 'hpccheck.1 hpccheck.conf.5 hpccheck-findings.7 spank_hpccheck.8' ]
    mandoc -Tlint -Wwarning "${pages[@]}"
    run -1 grep -E '@[a-z]+@' "${pages[@]}"
}

@test "each installed file that a page names is there" {
    local paths
    mapfile -t paths < <(sed 's/\\-/-/g' "$SHARE"/man/man*/* | grep -oE "$HPCCHECK_PREFIX/[a-z_./-]+")
    [ ${#paths[@]} != 0 ]
    ls -d "${paths[@]}"
}

@test "each command and option is in hpccheck(1), and is completed" {
    local command
    has_each "$(page hpccheck.1)" '^   %s$' "$(commands)"
    has_each "$(completions '')" '^%s$' "$(commands)"
    # choose-pmi takes srun's options, and has none of its own.
    for command in $(commands | grep -vx choose-pmi); do
        has_each "$(page hpccheck.1)" '%s([^a-z-]|$)' "$(long_options "$command")"
        has_each "$(completions "$command" --)" '^%s=?$' "$(long_options "$command")"
    done
}

@test "each finding is in hpccheck-findings(7) in explain's words, and is completed" {
    local id text
    text=$(page hpccheck-findings.7 | tr -s ' ')
    has_each "$text" '^ %s$' "$(findings)"
    has_each "$(completions explain '')" '^%s$' "$(findings)"
    text=$(tr -s ' \n' ' ' <<<"$text")
    for id in $(findings); do
        hpccheck explain --json "$id" | jq -er '.. | objects | .summary, .when, .action, .cure | strings' \
            >"$BATS_TEST_TMPDIR/sentences"
        while read -r sentence; do
            grep -qF -- "$sentence" <<<"$text" || { echo "missing: $sentence" && return 1; }
        done <"$BATS_TEST_TMPDIR/sentences"
    done
}

@test "each job option is in spank_hpccheck(8), and is completed" {
    has_each "$(page spank_hpccheck.8 | sed -n '/^JOB OPTIONS/,/^MESSAGES/p')" \
        '^ {5,7}([a-z]+, )*%s(,|=| |$)' "$(job_words)"
    has_each "$(completions check --hpccheck =)" '^%s=?$' "$(job_words)"
}

@test "each setting is in hpccheck.conf(5) and the example" {
    has_each "$(page hpccheck.conf.5)" '^ +%s = ' "$(plain_keys) action.ID"
    has_each "$(cat "$EXAMPLE")" '(^#?|[.]so )%s ?=' "$(plain_keys)"
}

@test "the rules of hpccheck.conf(5) are accepted, and the example has one for each selector" {
    local rules selectors modes mode selector file=$BATS_TEST_TMPDIR/rules.conf
    rules=$(sed -n '/^.SH RULES/,/^.SH FILES/p' "$SHARE/man/man5/hpccheck.conf.5")
    modes=$(sed -nE '/^.I MODE/,/^.I SELECTOR/s/^.BR? ([a-z]+).*/\1/p' <<<"$rules")
    selectors=$(sed -nE '/^.TP/{n;s/^.B //p}' <<<"$rules")
    for mode in $modes; do
        for selector in $selectors; do
            echo "${mode}_$selector = a"
        done
    done >"$file"
    [ "$(wc -l <"$file")" = 25 ]
    hpccheck config "$file"
    has_each "$(cat "$EXAMPLE")" '^#[a-z]+_%s =' "$selectors"
}

@test "the examples are valid settings, with every line enabled too" {
    local file=$BATS_TEST_TMPDIR/example.conf
    sed -E 's/^#([a-z])/\1/' "$EXAMPLE" >"$file"
    hpccheck config "$file"
    page hpccheck.conf.5 | sed -n '/^EXAMPLES/,/^SEE ALSO/p' | grep ' = ' >"$file"
    hpccheck config "$file"
}
