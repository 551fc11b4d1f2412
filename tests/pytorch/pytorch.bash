# shellcheck shell=bash
# shellcheck disable=SC2016,SC2034  # the tasks expand their own variables; the tests read the rest
# What the tests of PyTorch share.

export LAB_NETWORKS=separate LAB_CPUS=32 LAB_TIMEOUT=200
load ../slurm/helpers
load ../slurm/watcher

BIN=PATH=$PYTORCH/bin:$HPCCHECK_PREFIX/bin:/usr/bin:/bin
STATIC='--nnodes 2 --master_addr n1'
C10D='--nnodes 2 --rdzv_backend c10d --rdzv_endpoint n1'
# A worker that needs no Python, for where only the rendezvous matters.
QUICK='--no_python ./rank'
ACCELERATE='accelerate launch --multi_gpu --num_processes 2 --num_machines 2 --main_process_ip n1'

setup() {
    fresh_start
    install -o labuser "$BATS_TEST_DIRNAME"/{train,lightning_job}.py .
    executable rank 'echo "rank $RANK of $WORLD_SIZE"'
}

teardown() {
    scancel --quiet --user labuser
    cluster_is_clean
}

executable() {
    printf '%s\n' '#!/bin/bash' "${@:2}" >"$1"
    chmod +x "$1"
}

# on_two [SRUN-OPTION...] COMMAND...
on_two() {
    launch "$BIN" srun -N2 "$@"
}

# job LINE...: a batch script on two nodes.
job() {
    executable job "$@"
    rm -f out err
    launch "$BIN" sbatch --quiet --wait -N2 -n4 -t 3 -o out -e err job
    output=$(<out) stderr=$(<err)
    printf 'stdout: %s\nstderr: %s\n' "$output" "$stderr"
}

trains_silently() {
    is_one_world_of "$1" && is_silent
}
