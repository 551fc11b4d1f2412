#!/usr/bin/env bats
# A script that exists, and that the kernel will not start.

load helpers

setup_file() {
    cluster_start
}

# script NAME MODE TEXT: TEXT is a format for printf.
script() {
    # shellcheck disable=SC2059
    printf "$3" >"$1"
    chown labuser "$1"
    chmod "$2" "$1"
}

# is_explained NAME STATUS SLURM'S-WORDS OUR-WORDS: and then cured.
is_explained() {
    # Through a shell, since bats complains of status 127.
    # shellcheck disable=SC2016  # for that shell to expand
    local task=(sh -c 'srun -N2 -n4 "$0"; echo $?' "./$1")
    launch_without_plugin "${task[@]}"
    [ "$output" = "$2" ]
    says "$3"
    launch "${task[@]}"
    [ "$output" = "$2" ]
    was_warned program-load
    says "$4"
    as_user bash -c "$(cure)"
    launch "${task[@]}"
    [ "$(xargs <<<"$output")" = 'ran ran ran ran 0' ]
    is_silent
}

@test "a script that is not executable" {
    script "it's mine.sh" 644 '#!/bin/sh\necho ran\n'
    is_explained "it's mine.sh" 13 'Permission denied' 'is not executable'
}

@test "a script with no #! line, which a shell would run" {
    script job 755 'echo ran\n'
    [ "$(as_user bash -c ./job)" = ran ]
    is_explained job 8 'Exec format error' 'has no #! line'
}

@test "a script with Windows line ends" {
    script job.py 755 '#!/usr/bin/env python3\r\nprint("ran")\r\n'
    is_explained job.py 127 'No such file or directory' 'has Windows line ends'
}

@test "one cure mends every flaw" {
    script job.sh 644 '\xef\xbb\xbf\r\n#!/bin/bash\r\necho ran\r\n'
    is_explained job.sh 13 'Permission denied' 'byte order mark'
}

@test "a script in another language is not handed to a shell" {
    script job.pl 755 'print "ran";\n'
    launch srun ./job.pl
    was_warned program-load
    says 'put its interpreter before it'
    launch srun perl ./job.pl
    [[ $status = 0 && $output = ran ]]
    is_silent
}

@test "a missing script is left to Slurm" {
    launch srun ./absent.sh
    says 'No such file or directory'
    is_silent
}

@test "a script's own failure gets no message, whatever its status" {
    script good.sh 755 '#!/bin/sh\nexit 8\n'
    script bare.sh 644 'exit 13\n'
    launch srun ./good.sh
    [ "$status" = 8 ]
    is_silent
    launch srun sh bare.sh
    [ "$status" = 13 ]
    is_silent
}

@test "a script with no #! line runs behind env, and gets no message" {
    script job 755 'echo ran\n'
    launch srun env ./job
    succeeded
    is_silent
}
