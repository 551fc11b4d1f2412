/* A job's files and shape, from scontrol. */
#ifndef HPCCHECK_JOB_H
#define HPCCHECK_JOB_H

#include "base/text.h"

struct job {
    /* Why it is unknown, or NULL. */
    const char *error;
    struct strings files;
    /* Its shape, as the variables that its script had. */
    struct strings env;
};

struct job job_ask_slurm(struct arena *arena, const char *id);

#endif
