/* Samples the task for states that last, waste its CPUs, and show in no single process. */
#ifndef HPCCHECK_SAMPLER_H
#define HPCCHECK_SAMPLER_H

#include "process/tree.h"
#include "program/lasting.h"
#include "watch/stall.h"

/* All times are in clock_us()'s terms. */
struct sampler {
    int64_t started_us;
    int64_t next_us;
    /* Until then the step is worth watching, even if all else is known about it. */
    int64_t open_until_us;
    /* Twins are sought until then. */
    int64_t twins_until_us;
    bool saw_launch;
    /* How the processes have been crowded in every sample since that time. */
    enum lasting_kind crowding;
    int64_t crowded_us;
    bool has_reported[LASTING_KINDS];

    /* For a batch script: the program that it seems to run with no launcher, or NULL; and since
     * when that process has run. */
    const char *lone_name;
    pid_t lone;
    int64_t lone_us;
    struct stall stall;
};

struct sampler sampler_start(struct arena *arena, const struct request *request, pid_t task);

/* Call it after each walk of the tree; `has_news` if that has found a launcher or an MPI. Returns
 * what there is to say, or NULL. */
const struct inspection *sampler_look(struct arena *arena, struct sampler *sampler,
                                      const struct request *request, struct tree *tree,
                                      bool has_news);

#endif
