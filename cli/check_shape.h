/* Where the tasks would run, as far as srun's options settle that. */
#ifndef HPCCHECK_CLI_CHECK_SHAPE_H
#define HPCCHECK_CLI_CHECK_SHAPE_H

#include "check_line.h"
#include "slurm/layout.h"

struct shape {
    struct layout layout;
    struct distribution distribution;
    /* 0 if not given. */
    uint32_t cpus_per_task;
    /* On the first node, in bytes; 0 for all of it. */
    uint64_t memory;
};

/* Returns NULL, or what is wrong. */
const char *check_shape_read(struct arena *arena, const struct component *component,
                             struct shape *shape);

#endif
