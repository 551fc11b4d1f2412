#include "rules/check.h"

const struct check torch_port_check = {
    .id = "torch-port",
    .summary = "The port for PyTorch's store was taken.",
    .when = "Rank 0 listens on port 29500, unless it is given another. A job that shares the node "
            "may have that port, as may a second launcher that also takes itself for rank 0.",
    .action = "It explains this after the failure, from what the job has printed.",
    .cure = "Start one launcher on each node, and give each job a port of its own.",
    .evidence = "This was tested with real PyTorch on CPUs.",
};
