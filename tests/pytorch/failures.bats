#!/usr/bin/env bats
# What the real PyTorch and Lightning print when they fail is explained, and the cures work.
# shellcheck disable=SC2154,SC2016,SC2086  # bats sets status; tasks expand; several words

export LAB_NODE_SETTINGS=Gres=gpu:2
load pytorch

setup_file() {
    # Any two devices will do for GPUs.
    printf 'Name=gpu File=/dev/%s\n' full zero >"$LAB/gres.conf"
    cluster_start DefMemPerCPU=100 GresTypes=gpu
}

# batch SBATCH-OPTIONS LINE...
batch() {
    in_batch "$1" "export $BIN" "${@:2}"
}

@test "a rendezvous that times out" {
    batch -N2 "torchrun $C10D --rdzv_conf join_timeout=2 train.py"
    was_warned torchrun-wait
    recognised 'api.RendezvousTimeoutError'
}

# bats test_tags=slow
@test "a store that times out" {
    batch -N2 "srun --hpccheck=off torchrun $STATIC --rdzv_conf timeout=15 train.py"
    was_warned torchrun-wait
    recognised '/torchelastic/role_info/'
    batch -N2 "srun torchrun $C10D --rdzv_endpoint login --rdzv_conf read_timeout=2 train.py"
    was_warned torchrun-wait
    recognised 'Error: The client socket has timed out'
    batch -N2 "torchrun $STATIC --rdzv_conf timeout=2 train.py"
    is_silent
    recognised 'seconds waiting for clients'
}

# bats test_tags=slow
@test "a port that is taken" {
    local squatter='socat TCP6-LISTEN:3000,fork,reuseaddr /dev/null & trap "kill $!" EXIT'
    batch -N1 "$squatter" 'torchrun --master_port 3000 train.py'
    was_warned torch-port
    recognised 'Error: The server socket has failed to listen'
    batch -N1 "$squatter" 'torchrun --master_port $((20000 + SLURM_JOB_ID % 10000)) train.py'
    trains_silently 1
}

# bats test_tags=slow
@test "Gloo's interface" {
    batch -N2 "GLOO_SOCKET_IFNAME=ib0 srun torchrun $C10D train.py"
    was_warned fabric-absent
    recognised 'Unable to find address for: '
    batch -N2 "GLOO_SOCKET_IFNAME=lo srun --kill-on-bad-exit torchrun $C10D train.py"
    was_warned fabric-open
    recognised 'Gloo connectFullMesh failed'
    batch -N2 "GLOO_SOCKET_IFNAME=eth0 srun torchrun $C10D train.py"
    trains_silently 2
}

# bats test_tags=slow
@test "Lightning without srun" {
    batch '-N2 --ntasks-per-node=1' 'python lightning_job.py 2 1 2'
    was_warned lightning-ranks
    recognised 'init_dist_connection'
    batch '-N2 --ntasks-per-node=1' 'srun python lightning_job.py 2 1'
    trains_silently 2
}

# bats test_tags=slow
@test "Lightning in a job named bash or interactive" {
    local name
    for name in bash interactive; do
        batch "-N2 --ntasks-per-node=1 -J $name" 'srun python lightning_job.py 2 1 2'
        was_warned lightning-ranks
        recognised 'command is available on your system but is not used'
    done
    batch '-N2 --ntasks-per-node=1 -J interactive' \
        'srun --job-name=train --ntasks-per-node=1 python lightning_job.py 2 1'
    trains_silently 2
}

# bats test_tags=slow
@test "Lightning that starts its own ranks, or only is imported, is left alone" {
    # It prints a line that a time-out would bear out.
    batch -N1 'python lightning_job.py 1 2' 'exit 1'
    says 'but is not used'
    status=0 trains_silently 2
    batch '-N2 --ntasks-per-node=1' 'python -c "import lightning; exit(1)"'
    is_silent
    batch '-N2 --ntasks-per-node=1 -J bash' "srun torchrun $C10D lightning_job.py 2 1"
    trains_silently 2
}

@test "a device that Slurm does not show to the task" {
    # It stands in for CUDA, with the devices that Slurm really gives.
    executable use-device 'IFS=, read -ra devices <<<"$CUDA_VISIBLE_DEVICES"' \
        '((${1:-$SLURM_LOCALID} < ${#devices[@]})) && exit' \
        'echo "RuntimeError: CUDA error: invalid device ordinal" >&2' 'exit 1'
    batch '-N1 -n2 --gpus-per-task=1' 'srun ./use-device'
    was_warned gpu-choice
    says 'shows each task only device 0'
    batch '-N1 -n2 --gpus-per-node=2' 'srun ./use-device'
    succeeded
    is_silent
    batch '-N1 -n2 --gpus-per-task=1' 'srun ./use-device 0'
    succeeded
    is_silent
    batch '-N1 -n3 --gpus-per-node=2' 'srun ./use-device'
    was_warned gpu-choice
    never_says 'only device 0'
}
