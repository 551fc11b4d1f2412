/* Variables that the plugin sets in srun, or must read before Slurm removes them. */
#ifndef HPCCHECK_VARIABLES_H
#define HPCCHECK_VARIABLES_H

#include "base/text.h"

/* What srun tells the nodes. The nodes work without them, and no task sees them. */
#define SRUN_VARIABLE_PREFIX "SLURM_HPCCHECK_"
#define SRUN_VARIABLE_COMMAND SRUN_VARIABLE_PREFIX "COMMAND"
/* SLURM_MPI_TYPE, SLURM_STEP_ID, HPCCHECK and SLURM_TASK_PROLOG as srun found them, or empty. */
#define SRUN_VARIABLE_MPI SRUN_VARIABLE_PREFIX "MPI"
#define SRUN_VARIABLE_STEP SRUN_VARIABLE_PREFIX "STEP"
#define SRUN_VARIABLE_OPTIONS SRUN_VARIABLE_PREFIX "WORDS"
#define SRUN_VARIABLE_PROLOG SRUN_VARIABLE_PREFIX "PROLOG"
/* PORT:TOKEN, where srun takes refusals and holds elections. A change to the messages of
 * either needs a new name, since srun's plugin and a node's can differ during an upgrade. */
#define SRUN_VARIABLE_COORDINATOR SRUN_VARIABLE_PREFIX "COORDINATOR"

/* Whether the variables show that a container plugin was given an option. */
bool step_names_container(struct strings env);

#endif
