# shellcheck shell=bash
# A file system that never answers. See tests/programs/faults/dead_fs.c.

# start_dead_file_system killable|unkillable: sets DEAD to such a directory on n1.
start_dead_file_system() {
    DEAD=$PWD/dead
    mkdir -p "$DEAD"
    rm -f dead.out
    [ -c /dev/fuse ] || skip "there is no FUSE"
    (: <>/dev/fuse) || skip "FUSE cannot be opened"
    nsenter --target "$(<"$LAB/n1/slurmd.pid")" --mount "$PROGRAMS/fault-dead-fs" "$DEAD" 9 "$1" \
        9<>/dev/fuse >dead.out 2>&1 3>&- 4>&- &
    dead_server=$!
    eventually 20 grep -qs mount dead.out
    grep -qx mounted dead.out || skip "FUSE cannot be mounted: $(<dead.out)"
}

end_dead_file_system() {
    [ -n "${dead_server-}" ] || return 0
    kill "$dead_server" 2>/dev/null || true
    dead_server=
    nsenter --target "$(<"$LAB/n1/slurmd.pid")" --mount umount --lazy "$DEAD" || true
}
