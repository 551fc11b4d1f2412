/* What PyTorch, its Gloo back end, accelerate and Lightning print when the ranks do not meet. */
#include "runtime/failures.h"

#define ONE_LAUNCHER_EACH                                                                          \
    "start one launcher on each node with srun, all with the same --nnodes and --rdzv_id, and "    \
    "with the first node as their endpoint"

/* PyTorch also logs a store's errors when it goes on to recover, but not after "Error: ". */
const struct failure_text torch_failures[] = {
    {TEXT_CAUSE,
     "torchrun-wait",
     {"api.RendezvousTimeoutError"},
     "torchrun gave up waiting for a place in a group of --nnodes launchers",
     ONE_LAUNCHER_EACH},
    {TEXT_CAUSE,
     "torchrun-wait",
     {"/torchelastic/role_info/"},
     "torchrun's launchers reached the store, but one of the node ranks never reported",
     "give each launcher a rank of its own, as srun bash -c '... --node_rank=$SLURM_PROCID ...' "
     "does",
     .with = "wait timeout after"},
    {TEXT_CAUSE,
     "torchrun-wait",
     {"Error: The client socket has timed out"},
     "PyTorch reached no store at that address",
     "name the step's first node in the endpoint or in MASTER_ADDR; if you do, look for an error "
     "on that node"},
    {TEXT_HINT,
     "torchrun-wait",
     {"seconds waiting for clients"},
     "PyTorch's rank 0 gave up waiting for the other ranks",
     "start all of them with srun, and give them the first node's address"},
    {TEXT_CAUSE,
     "torch-port",
     {"Error: The server socket has failed to listen"},
     "the port for PyTorch's store is taken, by another job or by another rank 0 of this one",
     "start one launcher on each node, and take the port from the job's number, as "
     "$((20000 + SLURM_JOB_ID % 10000)) does",
     .with = "ddress already in use"},
    {TEXT_NOTICE,
     "lightning-ranks",
     {"command is available on your system but is not used"},
     "Lightning did not take Slurm's tasks for its ranks, and waited in vain for the others",
     "start Python with `srun --job-name=train --ntasks-per-node=DEVICES`; Lightning ignores "
     "Slurm without srun, and in a job named bash or interactive",
     .needs = "seconds waiting for clients"},
    /* A frame of the traceback, which comes long after any task has printed the text above. */
    {TEXT_NOTICE,
     "lightning-ranks",
     {"init_dist_connection"},
     "Lightning waited for ranks that never came",
     "start Python with srun, since Lightning starts no ranks in a job that has a task count; if "
     "you do, look for the other ranks' errors",
     .with = "lightning",
     .needs = "seconds waiting for clients"},
    {TEXT_CAUSE,
     "fabric-absent",
     {"Unable to find address for: "},
     "Gloo was told to use an interface that this node lacks, or that has no address",
     "unset GLOO_SOCKET_IFNAME, or set it to an interface that `srun ip -brief address` shows",
     .with = "gloo"},
    {TEXT_CAUSE,
     "fabric-open",
     {"Gloo connectFullMesh failed"},
     "Gloo's ranks gave each other a loopback address, which does not lead to another node",
     "set GLOO_SOCKET_IFNAME to the interface that joins the nodes",
     .with = "remote=[127."},
    {0},
};
