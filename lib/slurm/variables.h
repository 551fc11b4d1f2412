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
/* Likewise LD_LIBRARY_PATH, but only if --export may drop it; and SRUN_EXPORT_ENV, which stands for
 * that. */
#define SRUN_VARIABLE_LIBRARY_PATH SRUN_VARIABLE_PREFIX "LIBRARY_PATH"
#define SRUN_VARIABLE_EXPORT SRUN_VARIABLE_PREFIX "EXPORT"
/* Set for a dry run. plugin/dry_run.c explains its value. */
#define SRUN_VARIABLE_DRY_RUN SRUN_VARIABLE_PREFIX "DRY_RUN"

/* By this, sbatch and salloc hand their option down to the job's sruns. */
#define INHERITED_OPTION_VARIABLE "SLURM_SPANK__SLURM_SPANK_OPTION_hpccheck_hpccheck"

/* Slurm passes on only the last value of an option. So where --hpccheck is repeated, this holds the
 * words of all. It lacks the prefix above, since a batch script must keep it for its sruns. */
#define REPEATED_OPTIONS_VARIABLE "SLURM_REPEATED_HPCCHECK"

/* Inside a job, sbatch and salloc set this to those of the INHERITED_VARIABLES that they find, as
 * NAME=VALUE with spaces between. So srun can tell the new job's values from the old one's. It
 * lacks the prefix above, since the batch script must keep it. */
#define SUBMITTER_VARIABLE "SLURM_INHERITED_HPCCHECK"
#define GPU_VARIABLES                                                                              \
    "SLURM_GPUS SLURM_GPUS_PER_NODE SLURM_GPUS_PER_SOCKET SLURM_GPUS_PER_TASK SLURM_CPUS_PER_GPU " \
    "SLURM_NTASKS_PER_GPU SLURM_TRES_PER_TASK"
#define INHERITED_VARIABLES                                                                        \
    "SLURM_JOB_ID SLURM_STEP_ID SLURM_CPU_BIND SLURM_DISTRIBUTION SLURM_NTASKS SLURM_NPROCS "      \
    "SLURM_NTASKS_PER_NODE SLURM_CPUS_PER_TASK SLURM_MEM_PER_CPU SLURM_MEM_PER_NODE "              \
    "SLURM_MEM_PER_GPU " GPU_VARIABLES

/* The variable travels to every node, so a longer line is left out. */
enum {
    SRUN_COMMAND_MAX_BYTES = 32768
};

/* srun's words as the value of SRUN_VARIABLE_COMMAND: LENGTH:BYTES for each. "" if they do not fit.
 */
const char *srun_command_encode(struct arena *arena, struct strings words);

/* Empty if the value is NULL or malformed. */
struct strings srun_command_decode(struct arena *arena, const char *encoded);

/* Whether these are the variables of a task in a step that holds CPUs. Those of a batch script or
 * of salloc's shell are not, even if the job was submitted from such a step. */
bool step_encloses(struct strings env);

/* Whether the variables show that a container plugin was given an option. */
bool step_names_container(struct strings env);

#endif
