#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154  # jq's variables; bats sets stderr
# What `hpccheck summary` reads, and at what cost. audit.bats checks its figures on a real workload.

load helpers

RELEASED=$BATS_TEST_DIRNAME/../released
PATH=$HPCCHECK_PREFIX/bin:$PATH

setup_file() {
    cluster_start
}

# to_journal TAG: adds each line of standard input to the journal in this directory. journald does
# not start without cgroups, which the lab hides, so systemd's other writer of journals does it.
to_journal() {
    local line
    while IFS= read -r line; do
        printf '%s\n' "__REALTIME_TIMESTAMP=${EPOCHREALTIME/./}" "__MONOTONIC_TIMESTAMP=${EPOCHREALTIME/./}" \
            "_BOOT_ID=$(printf %032d 1)" _TRANSPORT=syslog PRIORITY=5 _HOSTNAME=n1 \
            "SYSLOG_IDENTIFIER=$1" "SYSLOG_RAW=<13>$1: $line" "MESSAGE=$line" ''
    done | /lib/systemd/systemd-journal-remote --split-mode=none "--output=$PWD/lab.journal" -
}

journal() {
    journalctl --file=lab.journal --quiet "$@"
}

figures() {
    hpccheck summary --json "$@" | jq -S 'del(.other_lines)'
}

@test "the first release's logs are read whole, and their dry runs are no refusals" {
    hpccheck summary --json "$RELEASED"/log-{syslog,file} >new
    jq -e --slurpfile old "$RELEASED/summary.json" '
        def lines: [.records, .errors, .unreadable, .other_lines];
        def findings: .by_finding | map([.key, .count]);
        lines == ($old[0] | lines) and findings == ($old[0] | findings) and
        .dry_runs == 4 and (.by_finding[0] | .taken == {warn: 4, fix: 0, refuse: 6} and .withheld.refuse == 10) and
        .by_node == $old[0].by_node and
        (.by_program | map(.key) | sort) == ($old[0].by_program | map(.key) | sort) and
        .records == 24 and .steps == 22 and .by_user == [{key: "labuser", count: 22}] and
        .coverage.not_recorded == 22 and .to_review == [] and
        .would_be_refused == {steps: 10, exited_zero: 0, end_unknown: 10}' new
}

@test "a log with CRLF, a BOM or no last newline reads the same, and a packed one is named" {
    figures "$RELEASED/log-file" >plain
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' "$RELEASED/log-file" | head -c -2; } >saved
    figures saved | diff plain -
    gzip <saved >log.1
    iconv -f UTF-8 -t UTF-16 saved >wide
    launch hpccheck summary log.1 wide
    [ "$status" = 66 ]
    says 'log.1: it is compressed' 'wide: it is UTF-16'
}

@test "--since keeps the records of its window" {
    jq -c --argjson now "$(date +%s)" '.time = $now - (.job - 11) * 86400 + 60' "$RELEASED/log-file" >log
    hpccheck summary --json --since=3d log | jq -e '.records == 3 and .steps == 3 and .earlier_records == 9'
    hpccheck summary --json "--since=$(date -d '5 days ago' '+%F %T')" log | jq -e '.steps == 5'
}

@test "promtool accepts the metrics of an empty log and of a forged one, with no user or job" {
    hpccheck summary --prometheus /dev/null >empty
    promtool check metrics <empty
    grep -qx 'hpccheck_finding_steps{finding="pmi-mismatch"} 0' empty

    jq -c '.job += 100 | .seen = "unknown" | .unseen = "a\"b\n" |
        .findings += [{id: ("\"} 1\n", "\\", "pmi_mismatch", "later-id"), action: "warn"}]' \
        "$RELEASED/log-file" >forged
    hpccheck summary --prometheus "$RELEASED/log-syslog" forged >out.prom
    promtool check metrics <out.prom
    grep -qx 'hpccheck_finding_taken_steps{finding="pmi-mismatch",action="refuse"} 6' out.prom
    [ -z "$(grep -v '^#' out.prom | sed 's/ [0-9]*$//' | sort | uniq -d)" ]
    [ "$(grep -oE '[{,][a-z]+="' out.prom | tr -d '{,="' | sort -u | xargs)" = 'action finding outcome reason seen' ]
}

@test "real journalctl output gives the same figures in every format" {
    local format name=$'a"b\\c\n\xff \xc3\xa9'
    cp "$PROGRAMS/hello-mpich" "$name"
    launch srun -N2 -n2 "./$name"
    launch srun -n2 "$PROGRAMS/hello-openmpi"
    eventually 10 grep -q hello-openmpi "$LAB/syslog"
    log_records | to_journal hpccheck
    echo '{"not": "ours"}' | to_journal sshd
    # journalctl prints a message as an array of numbers if it has a control character.
    tail -n 1 "$RELEASED/log-file" | sed 's/^/\x01/' | to_journal hpccheck
    journal -o json | jq -es 'map(.MESSAGE | type) == ["string", "string", "string", "array"]'

    journal -o cat --all | figures >expected
    jq -e '.records == 3 and .unreadable == 0 and .by_finding[0].taken.refuse == 2' expected
    for format in json json-pretty json-seq json-sse 'short-iso --all'; do
        # shellcheck disable=SC2086  # several words
        journal -o $format | figures | diff expected -
    done

    head -n 1 "$RELEASED/log-file" | jq -c '.account = "a" * 5000' | to_journal hpccheck
    journal -o json >without-all
    launch hpccheck summary --json without-all
    says 'left out 1 long record; give it --all'
    journal -o json --all | figures | jq -e '.records == 4 and .unreadable == 0'
}

@test "a million records in 500 files take under 200 MiB, in any order" {
    local files
    mkdir "$BATS_TEST_TMPDIR/nodes"
    "$BATS_TEST_DIRNAME/../bench/busy_log.py" "$BATS_TEST_TMPDIR/nodes" >written
    mapfile -t files < <(shuf -e "$BATS_TEST_TMPDIR"/nodes/*)
    # This bound catches only a cost that outgrows the log.
    /usr/bin/time -f '%U + %S < 30 and %M < 200 * 1024' -o cost hpccheck summary --json "${files[@]}" >counts
    cat cost && jq -ne -f cost
    jq -e --slurpfile written written '$written[0] as $log |
        .records == 1000000 and .steps == $log.steps and
        .would_be_refused == {steps: ($log.failed + $log.singletons), exited_zero: $log.singletons, end_unknown: 0} and
        (.to_review | length == 20000 and (map(.count) | add) == $log.singletons) and
        .by_finding[0].outcomes == {failed: $log.failed, singletons: $log.singletons, succeeded: 0, unknown: 0}' counts
    rm -r "$BATS_TEST_TMPDIR/nodes"
}

@test "past two million records it stops reading and asks for a shorter window" {
    local record='{"hpccheck":1,"time":9,"findings":[]}'
    run --separate-stderr timeout 60 hpccheck summary < <(yes "$record")
    [[ $status = 65 && -z $output ]]
    says 'past the limit of 2000000 records' --since
    yes "$record" | head -n 2000001 | hpccheck summary --json --since=@10 | jq -e '.earlier_records == 2000001'
}
