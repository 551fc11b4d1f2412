#include "rules/check.h"

const struct check mpi_start_check = {
    .id = "mpi-start",
    .summary = "MPI_Init failed, for a reason that hpccheck does not know.",
    .when = "The output has an MPI's general message about a failed start, and none of the texts "
            "that name a cause.",
    .action = "Only hpccheck diagnose reports this.",
    .cure = "Try \"srun --hpccheck=dry-run\" with the same options, and read the lines above the "
            "message.",
    .evidence = "This was tested with real Open MPI and MPICH.",
};
