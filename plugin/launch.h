/* What slurmstepd's root hooks gather for its tasks, which inherit it through fork(). */
#ifndef HPCCHECK_LAUNCH_H
#define HPCCHECK_LAUNCH_H

#include <slurm/spank.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "board.h"

struct launch {
    struct arena *arena;
    const struct settings *settings;
    /* srun's variables, which have been taken out of the job's environment. */
    struct strings srun_env;
    /* These two are gone from the environment by the time that a task starts. */
    const char *process_map;
    bool container_option;
    bool has_option;
    const char *option;
    struct job_options job_options;
    const char *job_options_error;
    struct stat root_directory;
    /* NULL if the tasks have nothing to do. */
    struct board *board;

    /* In each task: memlock as inherited, and whether its hard limit has been lifted since. */
    struct rlimit inherited;
    bool hard_limit_lifted;
};

/* The step as SPANK and the environment show it now. It touches no file of the user's. */
struct step launch_step(struct arena *arena, const struct launch *launch, spank_t spank);

/* In each task, as the user: makes or awaits the plan, and follows it. May end the process. */
void task_run(struct launch *launch, spank_t spank);

/* In slurmstepd, after a task has died of SIGBUS. */
void sigbus_explain(const struct launch *launch, spank_t spank);

#endif
