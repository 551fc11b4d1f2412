#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats sets stderr
# The site's settings, on the plugstack line and in its file.

load helpers

setup_file() {
    cluster_start
}

# site LINE...: the settings file, named on the plugstack line.
site() {
    printf '%s\n' "$@" >"$LAB/hpccheck.conf"
    chmod 644 "$LAB/hpccheck.conf"
    plugin_on "config=$LAB/hpccheck.conf"
}

mismatch() {
    launch srun -N1 -n2 "$@" "$PROGRAMS/hello-mpich"
}

runs_silently() {
    mismatch "$@"
    is_singletons 2 && is_silent
}

is_refused() {
    mismatch "$@"
    was_refused pmi-mismatch
}

# acts_as_audit CAUSE: a launch that would be fixed, and one that would be refused, are left alone.
acts_as_audit() {
    : >"$LAB/syslog"
    node_machine mlx5 n1 n2
    launch prlimit --memlock=65536: srun sh -c 'ulimit -Sl'
    [ "$output" = 64 ] && is_silent && runs_silently || return
    eventually 5 grep -q pmi-mismatch "$LAB/syslog" || return
    launch_records | jq -e --arg cause "$1" 'select(.tasks == 2) | .mode == "audit" and (.error | contains($cause))' ||
        return
    launch hpccheck config
    [[ $status == 78 && $output == *"$1"* && $output == *'mode = audit '* ]]
}

@test "a change takes effect with the next step, and the line wins over the file" {
    site 'mode = audit'
    runs_silently
    site 'mode = enforce'
    is_refused
    plugin_on mode=warn "config=$LAB/hpccheck.conf"
    mismatch
    was_warned pmi-mismatch
}

@test "mode=off overrides every rule and word, and the option still parses" {
    site 'mode = off' 'enforce_partitions = main'
    runs_silently --hpccheck=enforce
    launch HPCCHECK=nonsense srun true
    succeeded
    [ -z "$(log_records)" ]
}

@test "an action for each finding: off, warn, fix, refuse" {
    plugin_on action.pmi-mismatch=off
    runs_silently
    plugin_on skip=shm-space,pmi-mismatch
    runs_silently
    plugin_on action.pmi-mismatch=warn
    mismatch
    is_singletons 2
    was_warned pmi-mismatch
    plugin_on action.nested-launcher=refuse
    launch srun -N1 -n2 mpirun.mpich -info
    was_refused nested-launcher

    node_machine mlx5 n1 n2
    plugin_on action.memlock-soft=refuse
    launch prlimit --memlock=65536: srun --mpi=pmi2 "$PROGRAMS/hello-mpich"
    was_refused memlock-soft
    plugin_on action.memlock-soft=fix
    launch prlimit --memlock=65536: srun --mpi=pmi2 "$PROGRAMS/hello-mpich"
    was_fixed memlock-soft
}

@test "action=refuse does not refuse on doubt, nor a serial program" {
    node_machine mlx5 n1 n2
    plugin_on action.pmi-mismatch=refuse action.memlock-soft=refuse
    launch LINGER=1 srun -N1 -n2 "$PROGRAMS/pmi/indirect-mpich"
    is_singletons 2
    was_warned pmi-mismatch
    launch prlimit --memlock=65536: srun true
    succeeded
}

@test "exemptions by partition, node, user, account and program" {
    site 'exempt_partitions = debug'
    runs_silently -p debug
    is_refused -p main
    site 'exempt_nodes = gpu*, n[2-4,7]'
    runs_silently -w n2
    is_refused -w n1
    site 'exempt_users = root, labuser'
    runs_silently
    site 'exempt_users = 42420'
    runs_silently
    site 'exempt_users = lab'
    is_refused
    site 'exempt_accounts = physics'
    runs_silently -A physics
    is_refused -A chemistry
    site 'exempt_programs = hello-mp*'
    runs_silently
    launch srun -N1 -n2 nice "$PROGRAMS/hello-mpich"
    is_singletons 2
    site 'exempt_programs = /opt/*'
    is_refused
}

@test "a rule gives its steps another mode, and the weakest rule wins" {
    site 'mode = audit' 'enforce_partitions = debug' 'warn_nodes = n2'
    runs_silently -w n1
    is_refused -p debug -w n1
    mismatch -p debug -w n2
    was_warned pmi-mismatch
    site 'mode = audit' 'enforce_programs = hello-mpich'
    is_refused
}

@test "allow_override=no forbids weakening, and allows the rest" {
    plugin_on allow_override=no
    for words in off warn skip=pmi-mismatch program=/bin/true; do
        is_refused "--hpccheck=$words"
        says 'allow_override=no'
        never_says 'to launch as typed'
    done
    plugin_on allow_override=no mode=warn
    is_refused --hpccheck=enforce
    never_says 'allow_override'
}

@test "the contact line is shown, from the file or the plugstack line" {
    site 'contact = HPC desk <help@example.org>, extension 12  # day only'
    is_refused
    [[ $stderr$'\n' == *$'  contact: HPC desk <help@example.org>, extension 12\n'* ]]
    plugin_on 'contact="room 4, by the lift"' mode=warn
    mismatch
    says 'contact: room 4, by the lift'
}

@test "a file as Windows saves it works" {
    site ''
    printf '\xef\xbb\xbf# Site\r\nMEMLOCK_MIN = "64 MiB"\r\n\r\nMode = '\''Audit'\''' >"$LAB/hpccheck.conf"
    runs_silently
}

@test "a bad setting is named once, with its cause, and stops no step" {
    site '# comment' 'memlock_mn = 64M'
    launch srun -N2 -n4 "$PROGRAMS/hello-mpich"
    is_singletons 4
    said 1 warning settings
    says "$LAB/hpccheck.conf:2" memlock_mn 'nearest is memlock_min'
    plugin_on config=/nonexistent mode=enforce
    mismatch
    is_singletons 2
    says /nonexistent 'No such file' 'warning [pmi-mismatch]'
    cluster_is_clean
}

@test "when an error hides the mode, it is audit: logged, shown to the admin, and silent to users" {
    plugin_on mode=of
    acts_as_audit 'mode must be off, audit, warn, fix or enforce, not "of"'
    plugin_on config=/nonexistent enforce_users=labuser
    acts_as_audit 'No such file'
    site 'mdoe = audit'
    acts_as_audit 'the nearest is mode'
}

@test "a file that others can write is not trusted" {
    site 'mode = off'
    for mode in 664 646; do
        chmod "$mode" "$LAB/hpccheck.conf"
        acts_as_audit 'not trusted'
    done
}

@test "nor is one that a user owns or can replace, so root writes nowhere on its word" {
    local victim=$LAB/only-for-root
    site "log = $victim"
    chown labuser "$LAB/hpccheck.conf"
    acts_as_audit 'neither root nor SlurmUser'
    chown root "$LAB/hpccheck.conf"
    install -D -m 644 "$LAB/hpccheck.conf" roots/site.conf
    ln -sf "$PWD/roots" "$LAB/link"
    for file in "$PWD/roots/site.conf" "$LAB/link/site.conf"; do
        plugin_on "config=$file"
        acts_as_audit "$LAB/home belongs to user"
    done
    [ ! -e "$victim" ]
    plugin_on "config=$LAB/hpccheck.conf"
    mismatch
    eventually 5 test -s "$victim"
}

@test "an empty file does not turn an auditing site to enforce, but one with a comment does" {
    site 'mode = audit'
    runs_silently
    : >"$LAB/hpccheck.conf"
    acts_as_audit 'is empty'
    site '# The defaults.'
    mismatch
    was_refused pmi-mismatch
}

@test "a settings file that is a FIFO holds nothing up" {
    mkfifo "$LAB/fifo.conf"
    plugin_on "config=$LAB/fifo.conf"
    acts_as_audit 'Not a regular file'
}

# This one starts a cluster of its own.
@test "under a site's TaskProlog, a refusal that rests on a tuning variable is only a warning" {
    local step=(srun --mpi=pmi2 -N2 "$PROGRAMS/fault-victim" init)
    local stale=(UCX_NET_DEVICES=mlx5_9:1 MPIR_CVAR_CH4_NETMOD=ucx)
    launch "${stale[@]}" "${step[@]}"
    said 1 refused fabric-absent
    printf '#!/bin/sh\necho unset UCX_NET_DEVICES\n' >"$LAB/task-prolog"
    chmod 755 "$LAB/task-prolog"
    cluster_start "TaskProlog=$LAB/task-prolog"
    fresh_start
    launch_without_plugin "${stale[@]}" "${step[@]}"
    succeeded
    launch "${stale[@]}" "${step[@]}"
    succeeded
    was_warned fabric-absent 2
    says "the site's TaskProlog"
    launch "${stale[@]}" srun -N2 env UCX_NET_DEVICES=mlx5_9:1 "$PROGRAMS/hello-mpich"
    said 1 refused fabric-absent
    is_refused
    node_machine mlx5 n1 n2
    launch prlimit --memlock=65536: srun --mpi=pmi2 "$PROGRAMS/fault-victim"
    was_fixed memlock-soft
}

# This one starts a cluster of its own too.
@test "SlurmUser may own the settings file" {
    install -d -o daemon "$LAB/controller"
    cluster_start SlurmUser=daemon "StateSaveLocation=$LAB/controller" \
        "SlurmctldPidFile=$LAB/controller/pid"
    site 'mode = warn'
    chown daemon "$LAB/hpccheck.conf"
    mismatch
    was_warned pmi-mismatch
    never_says '[settings]'
    launch hpccheck config
    succeeded
}
