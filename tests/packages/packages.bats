#!/usr/bin/env bats
# What an admin gets: the tarball, the deb and the RPM. Later tests use what earlier ones built.
# shellcheck disable=SC2154  # bats sets stderr

bats_require_minimum_version 1.5.0
# shellcheck source=scripts/lib/setup.sh
. "$BATS_TEST_DIRNAME/../../scripts/lib/setup.sh"
# shellcheck source=scripts/lib/roots.sh
. "$CLONE/scripts/lib/roots.sh"

OUTPUT=$WORK/packages
ROOT=packages-${WORK##*-}
SLURM=$(slurmd -V | sed -E 's/.* ([0-9]+\.[0-9]+).*/\1/')

setup_file() {
    umask 022
    rm -rf "$OUTPUT"
    mkdir -p "$OUTPUT"
    "$CLONE/scripts/package" tarball "$OUTPUT"
}

teardown_file() {
    remove_root "$ROOT"
}

# Unpacks the tarball in this test's own directory, and goes there.
unpack() {
    cd "$BATS_TEST_TMPDIR" && tar -xf "$OUTPUT"/hpccheck-*.tar.gz --strip-components=1
}

# install_in_root PACKAGE...
install_in_root() {
    in_root "$ROOT" bash -c '. scripts/lib/setup.sh && apt_install "$@"' install "$@"
}

# Two MPICH tasks with no PMI, on the root's own Slurm and its /etc/slurm/plugstack.conf.
launch_in_root() {
    run --separate-stderr in_root "$ROOT" tests/lab/enter tests/packages/launch \
        /etc/slurm/plugstack.conf srun -n2 "$@" /opt/hello-mpich
    printf 'status: %s\nstdout: %s\nstderr: %s\n' "$status" "$output" "$stderr"
}

mismatch_goes_unnoticed() {
    launch_in_root
    [[ $status = 0 && $output = $'rank 0 of 1\nrank 0 of 1' && $stderr != *hpccheck* ]]
}

mismatch_is_refused_and_cured() {
    launch_in_root
    [[ $status = 78 && -z $output && $stderr = *'refused [pmi-mismatch]'*--mpi=pmi2* ]] || return
    launch_in_root --mpi=pmi2
    [[ $status = 0 && $(sort <<<"$output") = $'rank 0 of 2\nrank 1 of 2' && $stderr != *hpccheck* ]]
}

# The shipped line, as an admin copies it and leaves the audit.
enforce_in_root() {
    local copy=$ROOTS/$ROOT/etc/slurm/plugstack.conf.d/hpccheck.conf
    cp "$ROOTS/$ROOT/usr/share/hpccheck/hpccheck.plugstack.conf" "$copy"
    launch_in_root
    [[ $status = 0 && $stderr != *hpccheck:* ]] || return
    sed -i s/mode=audit/mode=enforce/ "$copy"
}

@test "make distcheck passes" {
    unpack
    ./configure
    # One suite shows that the tarball's tests build and run.
    [ -z "${BRIEF-}" ] || export CK_RUN_SUITE=descriptors
    make -s -j"$(nproc)" distcheck VERBOSE=1 DISTCHECK_CONFIGURE_FLAGS=CFLAGS=-O0
}

# bats test_tags=slow
@test "--with-slurm and --without-psm2 take effect, and make install stays below the prefix" {
    local slurm=$BATS_TEST_TMPDIR/other-slurm stage=$BATS_TEST_TMPDIR/stage
    unpack
    run ./configure "--with-slurm=$slurm"
    [[ $status != 0 && $output = *"there is no $slurm/include/slurm/spank.h"* ]]

    # A stand-in for a second Slurm: this one's headers, with another release number.
    mkdir -p "$slurm/include"
    cp -r /usr/include/slurm "$slurm/include/"
    sed -i -E 's/(define SLURM_VERSION_NUMBER).*/\1 0x150801/' "$slurm/include/slurm/slurm_version.h"
    ./configure --prefix=/opt/hpccheck "--with-slurm=$slurm" --without-psm2 CFLAGS=-O0
    run -0 make -j"$(nproc)" install "DESTDIR=$stage"
    [[ $output = *'optional /opt/hpccheck/lib/slurm/spank_hpccheck.so mode=audit log_steps=all'* ]]
    [ -z "$(find "$stage" ! -type d ! -path "$stage/opt/hpccheck/*")" ]

    cd "$stage/opt/hpccheck"
    run -0 bin/hpccheck --version
    [[ $output = *21.08* ]]
    run -1 grep -q psm2_ep_open libexec/hpccheck/hpccheck-probe
}

@test "the RPM builds, is tied to this Slurm, and enables nothing" {
    local rpm
    # The deb is the optimised build; this one only has to work.
    rpm=$(CFLAGS=-O0 "$CLONE/scripts/package" rpm "$OUTPUT")
    [[ $rpm = *".slurm$SLURM."* ]]
    run -0 rpm -qp --requires "$rpm"
    [[ $output = *"slurm >= $SLURM"* && $output = *"slurm < $SLURM.9999"* ]]
    [[ $output != *libibverbs* && $output != *libpsm2* ]]
    run -0 rpm -qpl "$rpm"
    [[ $output = */slurm/spank_hpccheck.so* && $output = */man8/spank_hpccheck.8* ]]
    [[ $output = */hpccheck/hpccheck-inspector* ]]
    [[ $output != */etc/* ]]
    [ -z "$(rpm -qp --scripts "$rpm")" ]
}

@test "the deb builds, is tied to this Slurm, and has no lintian error" {
    local deb
    # The suite `unit` runs those tests.
    deb=$(DEB_BUILD_OPTIONS=nocheck "$CLONE/scripts/package" deb "$OUTPUT")
    [[ $deb = *"+slurm${SLURM}_"* ]]
    run -0 dpkg-deb -f "$deb" Depends
    [[ $output = *"plugins (>= $SLURM~)"* && $output = *"plugins (<< $SLURM.9999)"* ]]
    [[ $output != *libibverbs* && $output != *libpsm2* ]]
    lintian --allow-root --fail-on error "$deb"
}

@test "installed in a clean root, the deb leaves the plugin off" {
    local suite
    suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    need_root "$suite"
    copy_root "$suite" "$ROOT"
    cp "$OUTPUT"/hpccheck_*.deb "$ROOTS/$ROOT/opt/hpccheck.deb"
    mpicc.mpich -o "$ROOTS/$ROOT/opt/hello-mpich" "$CLONE/tests/programs/hello.c"
    # Alone at first, to show that it names all that it needs.
    install_in_root /opt/hpccheck.deb
    in_root "$ROOT" hpccheck explain pmi-mismatch
    install_in_root slurmd slurmctld slurm-client iproute2 socat libmpich12
    mismatch_goes_unnoticed
}

@test "once enabled, the deb audits, and can be made to refuse a real mismatch" {
    enforce_in_root
    mismatch_is_refused_and_cured
}

@test "installed with rpm, the RPM leaves the plugin off, and once enabled refuses a real mismatch" {
    local root=$ROOTS/$ROOT
    rm "$root"/etc/slurm/plugstack.conf.d/*
    in_root "$ROOT" dpkg --purge hpccheck
    # The root's Slurm and libraries are Debian's, of which RPM's database knows nothing.
    rpm --root "$root" --install --nodeps "$OUTPUT"/hpccheck-[0-9]*.rpm
    rpm --root "$root" --verify --nodeps hpccheck
    mismatch_goes_unnoticed

    enforce_in_root
    run -0 in_root "$ROOT" sh -c 'grep -o "/[^ ]*\.so" /etc/slurm/plugstack.conf.d/*'
    [ "$(rpm --root "$root" -qf --qf '%{NAME}' "$output")" = hpccheck ]
    mismatch_is_refused_and_cured

    rpm --root "$root" --erase --nodeps hpccheck
    [ -z "$(find "$root/usr" -name '*hpccheck*' ! -path "$root$CLONE_IN_ROOT")" ]
}

# bats test_tags=slow
@test "an install from the tarball needs no autotools, and refuses a real mismatch" {
    local line
    rm -f "$ROOTS/$ROOT"/etc/slurm/plugstack.conf.d/*
    install_in_root gcc make libc6-dev pkg-config libslurm-dev libhwloc-dev \
        libibverbs-dev libjson-c-dev
    mkdir "$ROOTS/$ROOT/opt/build"
    tar -xf "$OUTPUT"/hpccheck-*.tar.gz --strip-components=1 -C "$ROOTS/$ROOT/opt/build"
    run -0 in_root "$ROOT" sh -c "cd /opt/build && ./configure CFLAGS=-O0 && make -j$(nproc) install"
    line=$(grep -o 'optional /usr/local/.*' <<<"$output")
    echo "$line" >"$ROOTS/$ROOT/etc/slurm/plugstack.conf.d/hpccheck.conf"
    mismatch_goes_unnoticed

    sed -i 's/mode=audit/mode=enforce/' "$ROOTS/$ROOT/etc/slurm/plugstack.conf.d/hpccheck.conf"
    mismatch_is_refused_and_cured
}
