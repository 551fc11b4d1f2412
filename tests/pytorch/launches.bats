#!/usr/bin/env bats
# Real torchrun and accelerate over Gloo, on two nodes with networks of their own.
# shellcheck disable=SC2154,SC2016,SC2086  # bats sets status; tasks expand; several words

load pytorch

setup_file() {
    cluster_start DefMemPerCPU=100
}

@test "the options are read as torchrun's own parser reads them" {
    "$PYTORCH/bin/python" -B "$BATS_TEST_DIRNAME/options.py" "$PROGRAMS/torchrun-options" \
        "$([ -n "${BRIEF-}" ] && echo 2000 || echo 20000)" >result || { cat result && false; }
    echo "# $(<result)" >&3
}

@test "a rank that the batch script has expanded is refused, and the cure trains" {
    job "srun -n2 torchrun $STATIC --node_rank \$SLURM_NODEID train.py"
    was_refused torchrun-rank
    says "--node_rank 0; a batch script's own" "bash -c '... torchrun --node_rank=\$SLURM_PROCID"
    job "srun -n2 bash -c 'torchrun $STATIC --node_rank=\$SLURM_PROCID train.py'"
    trains_silently 2
}

@test "a missing rank is fixed, and the job trains" {
    on_two -n3 torchrun --nnodes 3 --master_addr n1 train.py
    was_fixed torchrun-rank
    says "set PET_NODE_RANK to each task's number"
    is_one_world_of 3
}

@test "the default endpoint is refused, whatever MASTER_ADDR says, and the cure trains" {
    launch "$BIN" MASTER_ADDR=n1 srun -N2 torchrun --nnodes 2 --rdzv_backend c10d train.py
    was_refused torchrun-endpoint
    says 'does not read MASTER_ADDR' '--rdzv_endpoint=n1:29400'
    follow_cure
    trains_silently 2
}

@test "every form of the launcher is refused before Python starts" {
    local form
    # Python reads this module first.
    echo 'open("started", "w")' >sitecustomize.py
    printf '%s\n' "#!$PYTORCH/bin/python" 'import sys' 'from torch.distributed.run import main' \
        'sys.exit(main())' >torchrun
    chmod +x torchrun
    executable wrapper 'export OMP_NUM_THREADS=1' 'exec torchrun "$@"'
    for form in "$PYTORCH/bin/torchrun" ./torchrun ./wrapper 'python -u -m torch.distributed.run' \
        'env A=1 python -m torch.distributed.launch --use-env'; do
        launch "$BIN" PYTHONPATH=. srun -N2 $form $STATIC --node-rank=0 train.py
        was_refused torchrun-rank
    done
    launch "$BIN" PET_NNODES=2 PET_RDZV_BACKEND=c10d srun -N2 torchrun train.py
    was_refused torchrun-endpoint
    [ ! -e started ]
    launch "$BIN" hpccheck check -N2 -n2 torchrun $STATIC --node_rank 0 train.py
    [[ $status = 78 && $output = *torchrun-rank* ]]
}

@test "the scripts that pip and setuptools write are known" {
    local prefix
    mkdir package
    echo 'import setuptools; setuptools.setup(name="launcher", version="1",
        entry_points={"console_scripts": ["torchrun = torch.distributed.run:main"]})' >package/setup.py
    "$PYTORCH/bin/python" -B -m pip install -q --no-index --no-build-isolation --prefix=pip ./package
    (cd package && "$PYTORCH/bin/python" -B setup.py -q install_scripts -d ../setuptools/bin)
    grep EASY-INSTALL setuptools/bin/torchrun
    for prefix in pip setuptools; do
        on_two $prefix/bin/torchrun $STATIC --node_rank 0 train.py
        was_refused torchrun-rank
    done
}

@test "tasks that train alone get both readings" {
    on_two torchrun $QUICK
    was_warned torchrun-tasks
    asks
    is_singletons 2
}

@test "a script hides nothing from the watcher" {
    script hidden "torchrun --no_python bash -c 'sleep 3; ./rank'"
    on_two ./hidden
    was_warned torchrun-tasks
    says 'only the first task was seen'
    is_singletons 2
}

# bats test_tags=slow
@test "without the plugin, those launches time out" {
    local options
    for options in "$STATIC --node_rank 0" "$STATIC" '--nnodes 2 --rdzv_backend c10d' \
        '--nnodes 2 --standalone'; do
        launch_without_plugin "$BIN" srun -N2 torchrun $options \
            --rdzv_conf timeout=5,join_timeout=5 $QUICK
        failed
        [[ -z $output && ${stderr,,} = *time*out* ]]
    done
}

# bats test_tags=slow
@test "the other cures of a refusal work" {
    on_two torchrun $STATIC --node_rank 0 $QUICK
    follow_cure or
    trains_silently 2
    on_two -n4 torchrun $STATIC $QUICK
    was_refused torchrun-rank
    follow_cure or
    trains_silently 2
    on_two torchrun --nnodes 2 --standalone $QUICK
    was_refused torchrun-endpoint
    follow_cure
    trains_silently 2
    on_two torchrun --nnodes 2 $QUICK
    was_refused torchrun-endpoint
    follow_cure
    is_one_world_of 2
    on_two torchrun --nnodes 2 --rdzv_backend c10d --master_addr n1 $QUICK
    says 'c10d ignores --master_addr n1'
    job "srun -n2 torchrun $C10D --rdzv_endpoint=\$(scontrol show hostnames | head -n1) $QUICK"
    trains_silently 2
}

# bats test_tags=slow
@test "both readings of tasks that train alone work" {
    on_two torchrun train.py
    follow_cure "$ONE_JOB"
    trains_silently 2
    follow_cure "$SEPARATE_RUNS"
    is_singletons 2
    is_silent
}

# bats test_tags=slow
@test "both readings of several launchers on one node work" {
    launch "$BIN" srun -N1 -n2 torchrun --nproc_per_node 2 train.py
    was_warned torchrun-tasks
    follow_cure "$ONE_JOB"
    trains_silently 2
    follow_cure "$SEPARATE_RUNS"
    [[ $status = 0 && $(grep -c '^rank . of 2$' <<<"$output") = 4 ]]
    is_silent
}

# bats test_tags=slow
@test "a container hides nothing from the watcher" {
    [ -n "${APPTAINER_ROOT-}" ] || skip "conda-forge's apptainer; --full adds it"
    mkdir -p image/{dev,etc,proc,sys,tmp,var/tmp,usr,conda}
    ln -s usr/{bin,lib,lib64} image/
    touch image/etc/{passwd,group,hosts,resolv.conf,localtime}
    # Only the container has this script.
    cp "$PYTORCH/bin/torchrun" image/
    launch "$BIN:$APPTAINER_ROOT/bin" srun -N2 apptainer exec -B "/usr,$PYTORCH:/conda" image \
        /conda/bin/python /torchrun train.py
    was_warned torchrun-tasks
    is_singletons 2
}

# bats test_tags=slow
@test "more tasks than --nnodes get a warning, and the cure trains" {
    on_two -n4 torchrun $C10D --rdzv_conf join_timeout=40 train.py
    was_warned torchrun-tasks
    failed
    follow_cure
    trains_silently 2
}

@test "accelerate with one rank for all tasks is refused" {
    on_two $ACCELERATE --machine_rank 0 train.py
    was_refused torchrun-rank
    printf '%s\n' 'compute_environment: LOCAL_MACHINE' 'distributed_type: MULTI_GPU' \
        'num_machines: 2' 'num_processes: 2' "main_process_ip: 'n1'" >two.yaml
    on_two accelerate launch --config_file two.yaml --machine_rank 0 train.py
    was_refused torchrun-rank
    says 'num_machines: 2 in two.yaml'
}

# bats test_tags=slow
@test "accelerate's cures train" {
    on_two $ACCELERATE --machine_rank 0 train.py
    follow_cure or
    trains_silently 2
    on_two bash -c "$ACCELERATE --machine_rank=\$SLURM_PROCID train.py"
    trains_silently 2
}

# Launches that only look broken. Each line has the number of ranks, and then the launch.
TRAPS="2 PET_NNODES=2 PET_RDZV_BACKEND=c10d PET_RDZV_ENDPOINT=n1 srun -N2 torchrun $QUICK
2 srun -N2 torchrun --nnode 2 --rdzv-b c10d --rdzv_e n1 $QUICK --nnodes 1 --standalone
2 RANK=7 WORLD_SIZE=9 MASTER_ADDR=localhost NCCL_SOCKET_IFNAME=none srun -N2 torchrun $C10D $QUICK
2 srun -N2 torchrun $C10D --node_rank 0 $QUICK
4 srun -N2 -n4 torchrun $C10D --nnodes 4 $QUICK
2 srun -N2 torchrun $C10D --nnodes 2:4 --rdzv_conf last_call_timeout=1 $QUICK
2 srun -N1 -n2 torchrun --nnodes 2 --rdzv_backend c10d $QUICK
2 srun -N1 torchrun --nproc_per_node 2 $QUICK"

@test "launches that only look broken pass a dry run in silence" {
    local line
    while read -r _ line; do
        launch "$BIN" HPCCHECK=dry-run $line </dev/null
        succeeded
        never_says '[torchrun-'
    done <<<"$TRAPS
        - srun -N2 torchrun --nnodes 2 --option-of-a-later-release x train.py
        - srun -N2 torchrun --nnodes 2 --rdzv_backend etcd train.py
        - srun -N2 torchrun --nnodes 2 --rdzv_backend c10d --rdzv_conf is_host=0 train.py
        - srun -N2 torchrun $C10D --rdzv_endpoint login train.py
        - srun -N2 -n4 torchrun $C10D --nnodes 1:2 train.py
        - srun -N2 $ACCELERATE --machine_rank 0 --cpu train.py
        - srun -N2 ${ACCELERATE/multi_gpu/use_deepspeed} --machine_rank 0 train.py
        - srun -N2 python train.py"
}

# bats test_tags=slow
@test "launches that only look broken work in silence" {
    local ranks line
    while read -r ranks line; do
        launch "$BIN" $line </dev/null
        trains_silently "$ranks"
    done <<<"$TRAPS"
}

# bats test_tags=slow
@test "groups that span steps, and steps that hold several groups, work in silence" {
    # Rank 0 may listen on the loopback address's name.
    job "srun -N1 -n1 -w n2 torchrun $STATIC --node_rank 1 $QUICK &" \
        "srun -N1 -n1 -w n1 torchrun --nnodes 2 --node_rank 0 $QUICK" wait
    trains_silently 2
    job 'id=$RANDOM' "srun -N1 -n1 -w n2 torchrun $C10D --rdzv_id \$id $QUICK &" \
        "torchrun $C10D --rdzv_id \$id $QUICK" wait
    trains_silently 2
    on_two --ntasks-per-node=2 torchrun --nnodes 2 --rdzv_backend c10d $QUICK
    [[ $status = 0 && $(grep -c 'of 2$' <<<"$output") = 4 ]]
    is_silent
}

# bats test_tags=slow
@test "a group that spans jobs works in silence" {
    executable other "torchrun $C10D $QUICK"
    as_user "$BIN" sbatch --quiet -w n1 -t 3 -o other.out other
    launch "$BIN" srun -w n2 torchrun $C10D $QUICK
    eventually 30 no_job_is_left
    output+=$'\n'$(<other.out) stderr+=$(<other.out)
    trains_silently 2
}

# bats test_tags=slow
@test "a second address of the first node works for a static rendezvous" {
    ip -n n1 address add 192.0.2.99/24 dev eth0
    on_two bash -c "PET_NODE_RANK=\$SLURM_PROCID torchrun $STATIC --master_addr 192.0.2.99 $QUICK"
    ip -n n1 address delete 192.0.2.99/24 dev eth0
    trains_silently 2
}

# bats test_tags=slow
@test "Python that overwrites wrong variables trains in silence" {
    printf '%s\n' 'from os import environ as env' \
        'env.update(RANK=env["SLURM_PROCID"], WORLD_SIZE="2", MASTER_ADDR="n1")' \
        'env.update(MASTER_PORT="3000", GLOO_SOCKET_IFNAME="eth0")' 'import train' >own.py
    launch "$BIN" RANK=0 MASTER_ADDR=localhost {GLOO,NCCL}_SOCKET_IFNAME=none srun -N2 python own.py
    trains_silently 2
}

# bats test_tags=slow
@test "farms work in silence" {
    local line
    script by-task 'torchrun --no_python bash -c "sleep 2; ./rank" $SLURM_PROCID'
    script by-node 'torchrun --no_python bash -c "sleep 2; ./rank" $SLURM_NODEID'
    for line in "torchrun --standalone $QUICK" "torchrun --nnodes 1 $QUICK" \
        "--mpi=none torchrun $QUICK" ./by-task ./by-node; do
        on_two $line
        is_singletons 2
        is_silent
    done
}

no_job_is_left() {
    [ -z "$(squeue -h)" ]
}

# submit NAME LINE: a job that does not hold up the test, with its output in NAME.out and NAME.err.
submit() {
    executable "$1" "$2"
    as_user "$BIN" sbatch --quiet -N2 -n2 -t 4 -o "$1.out" -e "$1.err" "$1"
}

# waited NAME TEXT...: that job gets one warning, which holds each text.
waited() {
    eventually 200 grep -qs 'torchrun-wait' "$1.err" || { cat "$1.err" && return 1; }
    stderr=$(<"$1.err")
    grep -A6 '^hpccheck:' <<<"$stderr"
    [ "$(grep -c '^hpccheck:' <<<"$stderr")" = 1 ] && was_warned torchrun-wait && says "${@:2}"
}

# bats test_tags=slow
@test "a launcher that has waited a minute is explained" {
    submit no-srun "torchrun $C10D:3001 train.py"
    submit few "srun torchrun $C10D:3002 --nnodes 3 train.py"
    submit ids "srun bash -c 'torchrun $C10D:3003 --rdzv_id \$SLURM_PROCID train.py'"
    submit login "srun torchrun $C10D --rdzv_endpoint login --rdzv_conf read_timeout=200 train.py"
    script rank-0 "torchrun $STATIC --master_port 3005 train.py"
    submit ranks 'srun ./rank-0'
    submit loopback "srun bash -c 'torchrun --nnodes 2 --node_rank \$SLURM_NODEID train.py'"
    submit accelerate "srun bash -c '$ACCELERATE --main_process_port 3006 --machine_rank 0 train.py; :'"
    waited no-srun '1 of 2 launchers has reached' 'without srun'
    waited few '2 of 3 launchers have' 'this node and 192.0.2.12' 'only 2 tasks for --nnodes 3' \
        'replace --nnodes 3 with --nnodes=2'
    waited ids '2 of 2' 'IDs probably differ'
    waited login 'reached no store' 'login is where the job was submitted' '--rdzv_endpoint=n1:'
    waited ranks '2 of 2' 'share a rank'
    waited accelerate '2 of 2' 'accelerate launch --machine_rank=$SLURM_PROCID'
    waited loopback 'the endpoint is 127.0.0.1' '--master_addr=n1'
}

# bats test_tags=slow
@test "the cures for those waits train" {
    job "srun --ntasks=2 --ntasks-per-node=1 torchrun $C10D --rdzv_id \$SLURM_JOB_ID train.py"
    trains_silently 2
    on_two bash -c "torchrun $STATIC --node_rank \$SLURM_NODEID train.py"
    trains_silently 2
}

# bats test_tags=slow
@test "a late node, a slow start and a long training are no wait" {
    local name
    submit late "srun bash -c 'sleep \$((SLURM_NODEID * 20)); torchrun $C10D:3001 $QUICK'"
    submit long "srun torchrun $C10D:3002 --no_python bash -c 'sleep 70; ./rank'"
    # The first node's worker ends between two looks, and its launcher then waits for the other's.
    submit uneven "srun torchrun $C10D:3004 --no_python sh -c 'sleep \$((SLURM_NODEID * 70)); ./rank'"
    mkdir hook
    echo 'import time; time.sleep(70)' >hook/sitecustomize.py
    submit slow "PYTHONPATH=hook srun torchrun $C10D:3003 $QUICK"
    eventually 200 no_job_is_left
    for name in late long uneven slow; do
        status=0 output=$(<"$name.out") stderr=$(<"$name.err")
        trains_silently 2
    done
}
