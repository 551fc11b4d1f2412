/* What only srun learns of. The plugin in srun runs the inspector to explain it. */
#ifndef HPCCHECK_SRUN_TROUBLE_H
#define HPCCHECK_SRUN_TROUBLE_H

/* The inspector's arguments: this word; the trouble, srun's process id, its exit status, the ids of
 * the job and the step, the time at which srun started, and the sizes that its standard output and
 * error had then, as numbers with commas between; and then the plugin's own arguments.
 */
#define SRUN_TROUBLE_FLAG "--srun"

/* Or: this word, srun's process id, and DRY_RUN_IS_ASKED or "". If the step is a dry run that would
 * empty a file, the inspector says so on standard output. */
#define DRY_RUN_FLAG "--dry-run"
#define DRY_RUN_IS_ASKED "asked"

enum {
    /* slurmstepd exits with the errno of its execve(). */
    STATUS_NO_FILE = 2,
    /* From the loader, a shell, env and their like. */
    STATUS_NOT_FOUND = 127,
};

enum srun_trouble {
    SRUN_NO_TROUBLE,
    /* It is inside a step or serves MPI_Comm_spawn, and has had no step of its own for a while. */
    SRUN_WAITS,
    /* The rest are ways to fail. It gave up while it read its options and variables. */
    SRUN_BAD_OPTIONS,
    /* slurmctld made no step, because of its generic resources, or for another reason. */
    SRUN_BAD_GRES,
    SRUN_NO_STEP,
    /* A node would not bind the tasks as asked. */
    SRUN_BAD_BINDING,
    SRUN_TASKS_FAILED,
    SRUN_TROUBLE_COUNT,
};

#endif
