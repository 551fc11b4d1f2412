#include "rules/check.h"

const struct check launcher_start_check = {
    .id = "launcher-start",
    .summary = "mpirun could not start its daemons on the job's nodes.",
    .when = "mpirun starts a daemon on each other node, through srun or ssh. That fails if it "
            "finds no srun, as in a container; if the node lacks the MPI on its PATH; or if the "
            "daemon cannot connect back.",
    .action = "It explains this after the failure, from what the job has printed. If the text "
              "names no cause, only hpccheck diagnose speaks.",
    .cure = "Launch the program with srun, and not with mpirun. For a container that is: srun "
            "--mpi=pmix apptainer exec IMAGE PROGRAM.",
    .evidence = "The container was tested with real Apptainer and Open MPI 4.1. The rest rests on "
                "the launchers' source and on public reports.",
};
