# shellcheck shell=bash
# Minimal Debian roots below $HPCCHECK_CACHE/roots. Source this after setup.sh. Needs root.

ROOTS=$HPCCHECK_CACHE/roots
# Where a root sees the clone.
CLONE_IN_ROOT=/usr/src/hpccheck

# The Debian mirror that apt uses here. With none, debootstrap takes its default.
debian_mirror() {
    # shellcheck disable=SC2016  # apt expands it
    apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Identifier: Packages' |
        grep -m1 -E '^https?:' || true
}

# need_root SUITE: makes $ROOTS/SUITE, unless it is there. A root is complete once it has its name.
need_root() {
    local root=$ROOTS/$1 mirror
    [ ! -d "$root" ] || return 0
    need_packages debootstrap debian-archive-keyring || return
    say "making a minimal Debian $1"
    mirror=$(debian_mirror)
    mkdir -p "$ROOTS"
    rm -rf --one-file-system "$root.partial"
    quietly "debootstrap-$1" unshare --mount --pid --fork --kill-child --mount-proc \
        debootstrap --variant=minbase "$1" "$root.partial" ${mirror:+"$mirror"} || return
    echo force-unsafe-io >"$root.partial/etc/dpkg/dpkg.cfg.d/unsafe-io"
    apt-config dump --no-empty Acquire::http Acquire::https Acquire::Languages Acquire::Check-Date \
        Acquire::Check-Valid-Until >"$root.partial/etc/apt/apt.conf.d/90host"
    rm -f "$root.partial"/var/cache/apt/archives/*.deb
    mv "$root.partial" "$root"
}

# copy_root FROM TO: replaces the root TO.
copy_root() {
    remove_root "$2"
    cp -a --reflink=auto "$ROOTS/$1" "$ROOTS/$2"
}

remove_root() {
    rm -rf --one-file-system "${ROOTS:?}/${1:?}"
}

# The first process of in_root's namespaces.
enter_root() {
    local root=$1 tree=$2 place=$3
    shift 3
    mount --bind "$root" "$root"
    mount -t proc proc "$root/proc"
    mount -t sysfs -o ro sysfs "$root/sys"
    mount -t tmpfs -o mode=1777 shm "$root/dev/shm"
    mount -t devpts -o newinstance,ptmxmode=666 devpts "$root/dev/pts"
    # The tests of dead file systems use FUSE.
    [ ! -c /dev/fuse ] || [ -e "$root/dev/fuse" ] || cp -a /dev/fuse "$root/dev/"
    mkdir -p "$root$place"
    mount --bind -o ro "$tree" "$root$place"
    # conda-forge's programs hold the path at which they were installed.
    if [ -d "$HPCCHECK_CACHE/conda" ]; then
        mkdir -p "$root$HPCCHECK_CACHE/conda"
        mount --bind -o ro "$HPCCHECK_CACHE/conda" "$root$HPCCHECK_CACHE/conda"
    fi
    # In place: a new file would undo the mount over it in a lab that is running in this root.
    cat /etc/hosts >"$root/etc/hosts"
    cat /etc/resolv.conf >"$root/etc/resolv.conf"
    # Not chroot, which a job would leave as soon as Slurm gave it a mount namespace.
    cd "$root" || exit
    pivot_root . mnt
    hash -r
    umount --lazy /mnt
    # Not exec: this shell must reap the namespace's orphans.
    env -i -C "$place" HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin \
        ${CI:+"CI=$CI"} ${http_proxy:+"http_proxy=$http_proxy"} "$@"
    exit
}

# in_root NAME [NAME=VALUE...] COMMAND...: runs it in that root, in a read-only view of the clone.
# Its mounts are private, and whatever it leaves running ends with it.
in_root() {
    local root=$ROOTS/$1
    shift
    unshare --mount --pid --fork --kill-child bash -euc "$(declare -f enter_root); enter_root \"\$@\"" \
        enter_root "$root" "$CLONE" "$CLONE_IN_ROOT" "$@"
}
