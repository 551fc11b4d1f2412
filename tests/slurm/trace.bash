# shellcheck shell=bash
# shellcheck disable=SC2016  # awk has its own $
# Tells the plugin's system calls from those of Slurm and the tasks. Load it after helpers.

PLUGIN=$HPCCHECK_PREFIX/lib/slurm/spank_hpccheck.so
STRACE=(strace -ff -y -s 256 -e 'trace=%file,%desc,%network,%process,%creds')

# bracket_plugin [KEY=VALUE...]: see tests/programs/faults/bracket.c.
bracket_plugin() {
    printf 'optional %s\n' "$PROGRAMS/bracket-open.so open" "$PLUGIN $*" \
        "$PROGRAMS/bracket-close.so close" >"$LAB/plugstack.conf"
}

# our_calls TRACE_PREFIX: "HOOK root|user CALL" for each call between the brackets, and for each
# call of a process that was started there.
our_calls() {
    awk -v prefix="$1" '
        function scan(file, inherited,    line, context, part) {
            context = inherited
            while ((getline line <file) > 0) {
                if (line ~ /"\/bracket\//) {
                    split(substr(line, index(line, "/bracket/")), part, "/")
                    context = part[3] == "open" ? part[4] " " part[5] : ""
                } else if (context != "") {
                    print context, line
                    if (line ~ /^(clone3?|v?fork)\(.* = [0-9]+/) {
                        sub(/.* = /, "", line)
                        scan(prefix "." (line + 0), context)
                    }
                }
            }
            close(file)
        }
        BEGIN { for (i = 1; i < ARGC; i++) scan(ARGV[i], "") }' "$1".*
}

# traced COMMAND...: launches it with slurmd under strace. Our calls on the node go to $CALLS, and
# everyone's to the files $CALLS.all.*
traced() {
    local directory tracer
    directory=$(mktemp -d "$BATS_TEST_TMPDIR/trace.XXXXXX")
    CALLS=$directory/ours
    "${STRACE[@]}" -o "$CALLS.all" -p "$(<"$LAB/n1/slurmd.pid")" 2>"$directory/log" 3>&- 4>&- &
    tracer=$!
    eventually 10 grep -qsE 'attached|not permitted' "$directory/log"
    grep -q attached "$directory/log" || skip "strace cannot attach here"
    launch "$@"
    cluster_is_clean
    kill "$tracer"
    wait "$tracer" || true
    our_calls "$CALLS.all" >"$CALLS"
}
