/* A job's steps, as `scontrol --oneliner show step JOB` lists them. */
#ifndef HPCCHECK_STEP_LIST_H
#define HPCCHECK_STEP_LIST_H

#include "base/text.h"

/* Whether that srun is waiting, and no step runs that could end and make room for it, but the one
 * that encloses it. `list` may be NULL. */
bool step_list_shows_deadlock(struct arena *arena, const char *list, uint32_t enclosing_step,
                              uint32_t srun_pid);

struct listed_step {
    uint32_t number;
    uint32_t srun_pid;
};

/* The first step that holds CPUs; false if there is none. `list` may be NULL. */
bool step_list_first_running(struct arena *arena, const char *list, struct listed_step *step);

#endif
