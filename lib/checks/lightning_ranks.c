#include "rules/check.h"

const struct check lightning_ranks_check = {
    .id = "lightning-ranks",
    .summary = "Lightning waited for ranks that were never started.",
    .when =
        "In a job with a task count, Lightning expects srun to start every rank. In a job named "
        "bash or interactive, which salloc and srun bash -c choose by themselves, it ignores "
        "Slurm, and every task takes itself for rank 0. Either way it waits for 30 minutes.",
    .action = "It explains this after the time-out, from what the job has printed. Before that, "
              "nothing outside Python tells such a job from one that works.",
    .cure = "Start Python with srun, with one task for each device and another --job-name.",
    .evidence = "This was tested with real Lightning on CPUs, over Gloo.",
};
