/* srun, and the launcher that may have started it, as /proc shows them. */
#ifndef HPCCHECK_INSPECTOR_SRUN_PROCESS_H
#define HPCCHECK_INSPECTOR_SRUN_PROCESS_H

#include "base/text.h"

/* "cmdline" or "environ"; empty if it cannot be read. */
struct strings srun_process_list(struct arena *arena, uint32_t pid, const char *name);

/* Where "exe" or the like points, or NULL. */
const char *srun_process_link(struct arena *arena, uint32_t pid, const char *name);

/* Whether one process has started both. */
bool srun_is_sibling(struct arena *arena, uint32_t srun, uint32_t other);

/* Open MPI's mpirun gives its srun /dev/null to print to. Returns such a parent's id, or 0. */
uint32_t srun_silencing_launcher(struct arena *arena, uint32_t srun);

/* A descriptor that leads to where the user reads that launcher's errors, or -1. */
int srun_open_standard_error(struct arena *arena, uint32_t launcher);

#endif
