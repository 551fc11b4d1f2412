/* Open MPI's mpirun sends the output of its srun to /dev/null, so a message must go to its own. */
#ifndef HPCCHECK_LAUNCHER_OUTPUT_H
#define HPCCHECK_LAUNCHER_OUTPUT_H

#include "process/process.h"

/* The launcher that has started this srun and silenced it, or 0. */
pid_t launcher_that_silences(struct arena *arena, pid_t srun);

/* A descriptor for the launcher's standard error, or -1. */
int launcher_open_standard_error(struct arena *arena, pid_t launcher);

#endif
