/* The inspector's work for each event. */
#ifndef HPCCHECK_INSPECTOR_H
#define HPCCHECK_INSPECTOR_H

#include "inspect/inspect.h"
#include "watcher.h"
#include "wire/plan.h"
#include "wire/request.h"

struct work {
    struct inspector_request request;
    /* Both are parsed from the request. */
    struct step step;
    struct job_options job_options;
    /* Zeroed at first. */
    struct plan *plan;
    /* Set by launch_plan(). The inspection has an arena of its own, which holds the user's files.
     */
    struct arena *inspection_arena;
    struct inspection *inspection;
    struct watcher watcher;
};

static inline struct request work_request(const struct work *work)
{
    const struct inspector_request *given = &work->request;

    return (struct request){&given->settings, &work->job_options, &work->step, given->slurm_conf,
                            given->slurm_plugin_directory};
}

/* These fill in the plan, and return false if it does not fit. */
bool launch_plan(struct arena *arena, struct work *work);
bool batch_plan(struct arena *arena, struct work *work);
bool task_end_plan(struct arena *arena, struct work *work);

/* After launch_plan(): runs the live probes as the tasks will run, and returns their report. NULL
 * if they cannot be run. */
const char *launch_probe(struct arena *arena, const struct work *work);

/* These run beside srun, as slurm/srun_trouble.h describes, and return the exit status. */
int srun_explain(int argc, char **argv);
int dry_run_review(const char *srun_pid, const char *asked);

#endif
