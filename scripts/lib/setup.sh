# shellcheck shell=bash
# What scripts/demo and scripts/test share: packages, and a build outside the clone.

CLONE=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# Downloads and builds. Not in the clone, which the lab's ordinary user may be unable to read.
export HPCCHECK_CACHE=${HPCCHECK_CACHE:-/var/cache/hpccheck}
WORK=$HPCCHECK_CACHE/work-$(printf %s "$CLONE" | cksum | cut -d' ' -f1)
export HPCCHECK_SOURCE=$WORK/source
export HPCCHECK_PREFIX=$WORK/prefix
export PROGRAMS=$WORK/programs
PATH=$PATH:/usr/sbin:/sbin

BUILD_PACKAGES=(autoconf automake libtool pkg-config make gcc libc6-dev rsync libslurm-dev
    libhwloc-dev libibverbs-dev libjson-c-dev check)
# shellcheck disable=SC2034  # for the scripts that source this one
LAB_PACKAGES=(slurmd slurmctld slurm-client slurm-wlm-basic-plugins libpmi0-dev libpmi2-0-dev
    libpmix-dev openmpi-bin libopenmpi-dev mpich libmpich-dev iproute2 socat procps hostname)
[ "$(uname -m)" != x86_64 ] || BUILD_PACKAGES+=(libpsm2-dev)

say() {
    echo "== $*" >&2
}

# become_root ARGUMENT...: runs this script again through sudo, unless we are root.
become_root() {
    [ "$(id -u)" != 0 ] || return 0
    say "packages and namespaces need root; using sudo"
    exec sudo --preserve-env=CI,HPCCHECK_CACHE -- "$0" "$@"
}

# quietly LOG COMMAND...: shows the command's output only if it fails.
quietly() {
    local log=$WORK/$1.log
    shift
    mkdir -p "$WORK"
    "$@" >"$log" 2>&1 || {
        grep -vE '^  (CC|CCLD|GEN) ' "$log" | tail -n 60 >&2
        say "failed: $*; the whole output is in $log"
        return 1
    }
}

is_installed() {
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]
}

apt_install() (
    # Suites that run side by side take turns.
    mkdir -p "$HPCCHECK_CACHE"
    exec 9>"$HPCCHECK_CACHE/apt.lock"
    flock 9
    # Debian starts a daemon as soon as it is installed, unless this file forbids it.
    if [ ! -e /usr/sbin/policy-rc.d ]; then
        trap 'rm -f /usr/sbin/policy-rc.d' EXIT
        printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
        chmod 755 /usr/sbin/policy-rc.d
    fi
    # An unrelated source that cannot be reached need not stop us.
    apt-get update || true
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "$@"
)

need_packages() {
    local package missing=()
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    [ ${#missing[@]} != 0 ] || return 0
    say "installing ${missing[*]}"
    quietly apt apt_install "${missing[@]}"
}

# need_unpacked PACKAGE...: in $HPCCHECK_CACHE/unpacked, for those that cannot be installed together.
need_unpacked() (
    mkdir -p "$HPCCHECK_CACHE/unpacked" && cd "$HPCCHECK_CACHE/unpacked" || exit
    for package; do
        [ ! -d "usr/share/doc/$package" ] || continue
        # It fetches the lists, if nothing else had to be installed.
        quietly apt apt_install && quietly apt apt-get download "$package" && dpkg -x "$package"_*.deb . || exit
    done
)

# configure_once OPTION...: again only if the options or the build's own files have changed.
configure_once() {
    local options=("$@" ${CI:+--enable-werror}) wanted
    wanted="${options[*]} $(find . -name '*.am' -o -name configure.ac | sort | xargs cat | cksum)"
    [ "$(cat configured.log 2>/dev/null)" != "$wanted" ] || return 0
    # An object does not notice a change of flags.
    find . \( -name '*.o' -o -name '*.lo' \) -delete
    autoreconf -fi && ./configure "${options[@]}" && echo "$wanted" >configured.log
}

configure_and_install() (
    cd "$HPCCHECK_SOURCE" || exit
    configure_once "--prefix=$HPCCHECK_PREFIX" || exit
    make -j"$(nproc)" && make install
)

# copy_clone DIRECTORY: what git ignores is neither copied nor deleted, so builds stay warm.
copy_clone() {
    mkdir -p "$1"
    rsync -rlpc --chmod=a+rX,go-w --delete --exclude=.git --exclude-from="$CLONE/.gitignore" \
        "$CLONE/" "$1/"
}

# Builds a copy of the clone in $HPCCHECK_SOURCE, and installs it in $HPCCHECK_PREFIX.
build() {
    umask 022
    say "building in $WORK"
    copy_clone "$HPCCHECK_SOURCE"
    quietly build configure_and_install
}

# build_programs [TARGET...]: the test programs, in $PROGRAMS.
build_programs() {
    mkdir -p "$PROGRAMS"
    quietly programs make -j"$(nproc)" -C "$PROGRAMS" -f "$HPCCHECK_SOURCE/tests/programs/Makefile" "$@"
}
