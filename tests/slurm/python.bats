#!/usr/bin/env bats
# mpi4py, through each interpreter's own copy. Debian's is built for Open MPI.
# shellcheck disable=SC2154  # bats sets them

load helpers
load pmi

setup_file() {
    cluster_start
}

setup() {
    fresh_start
    cp "$PMI/python-hello" hello.py
    system=$(/usr/bin/python3 -c 'import mpi4py; print(mpi4py.__path__[0])')
    version=$(/usr/bin/python3 -c 'import sys; print("%d.%d" % sys.version_info[:2])')
}

# warns_for TYPE SRUN-ARGUMENT...
warns_for() {
    launch srun --hpccheck=dry-run -N1 -n2 "${@:2}" && succeeded && was_warned pmi-mismatch &&
        says "needs --mpi=$1"
}

# other_mpi4py DIRECTORY: a stand-in package there, whose extension links the MVAPICH2 stand-in.
other_mpi4py() {
    mkdir -p "$1/mpi4py"
    : >"$1/mpi4py/__init__.py"
    cp "$PMI/mpi4py-extension.so" "$1/mpi4py/MPI.cpython-${version/./}-$(gcc -dumpmachine).so"
}

# imports_from DIRECTORY [NAME=VALUE...] PYTHON...: the interpreter agrees about which is its own.
imports_from() {
    [ "$(as_user "${@:2}" -c 'import mpi4py; print(mpi4py.__path__[0])')" = "$1/mpi4py" ]
}

@test "a script that imports mpi4py is warned of, and the cure gives one world" {
    launch "$SLOW_ABORT" srun -N1 -n2 python3 hello.py
    was_warned pmi-mismatch
    says 'mpi4py needs --mpi=pmix' 'Open MPI'
    [[ $output != *'of 2'* ]]
    need_pmix
    follow_cure
    is_one_world_of 2
    is_silent
    warns_for pmix python3 hello.py
    says 'need not start MPI'
}

@test "by #!, through env, with options, and by -m and -c" {
    sed '1c#!/usr/bin/env python3' hello.py >by-env
    sed '1c#!/usr/bin/env -S python3 -u' hello.py >by-env-split
    chmod +x by-env by-env-split
    mkdir package
    cp hello.py package/__main__.py
    local line
    for line in ./hello.py ./by-env ./by-env-split 'nice python3 -u -W ignore hello.py' \
        'python3 -m hello' 'python3 -m package' 'python3 -m mpi4py hello.py'; do
        # shellcheck disable=SC2086  # a command line
        warns_for pmix $line
    done
    warns_for pmix python3 -c 'import os, mpi4py.MPI'
}

@test "Python that does not import mpi4py at top level is left alone" {
    printf '"""\nimport mpi4py\n"""\n# import mpi4py\ndef f():\n    import mpi4py\n' >serial.py
    launch srun -N1 -n2 python3 serial.py
    succeeded
    is_silent
    is_unknown 'does not import mpi4py at top level' python3 serial.py
}

@test "a virtual environment sees its own mpi4py, and the system's only if it says so" {
    /usr/bin/python3 -m venv --without-pip closed
    /usr/bin/python3 -m venv --without-pip --system-site-packages open
    is_unknown 'was not found' ./closed/bin/python hello.py
    imports_from "${system%/*}" open/bin/python
    warns_for pmix ./open/bin/python hello.py
    other_mpi4py "open/lib/python$version/site-packages"
    imports_from "$PWD/open/lib/python$version/site-packages" open/bin/python
    warns_for pmi2 env "PATH=$PWD/open/bin" python hello.py
}

@test "PYTHONPATH comes first, unless Python is told to ignore it" {
    other_mpi4py modules
    imports_from "$PWD/modules" "PYTHONPATH=$PWD/modules" python3
    warns_for pmi2 env "PYTHONPATH=$PWD/modules" python3 hello.py
    warns_for pmix env "PYTHONPATH=$PWD/modules" python3 -E hello.py
}

@test "an interpreter in a prefix of its own, as conda lays it out" {
    install -D "/usr/bin/python$version" "prefix/bin/python$version"
    ln -s "python$version" prefix/bin/python
    is_unknown 'was not found' ./prefix/bin/python hello.py
    other_mpi4py "prefix/lib/python$version/site-packages"
    warns_for pmi2 ./prefix/bin/python hello.py
}
