#include "rules/check.h"

const struct check open_files_check = {
    .id = "open-files",
    .summary = "MPI ran out of open files.",
    .when = "mpirun needs several descriptors for each rank, and a rank needs one or two for each "
            "peer that it reaches over TCP. The soft limit (ulimit -n) is often 1,024.",
    .action = "It explains this after the failure, from what the job has printed.",
    .cure = "Run \"ulimit -Sn hard\" before the launch.",
    .evidence = "This was tested with real Open MPI 4.1.",
};
