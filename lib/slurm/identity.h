/* Which step this is, whose it is, and this node's place in it: all that the plugin must know. */
#ifndef HPCCHECK_IDENTITY_H
#define HPCCHECK_IDENTITY_H

#include "base/text.h"

/* SLURM_MAX_NORMAL_STEP_ID. The ids above it are for batch, extern and interactive steps. */
#define LAST_ORDINARY_STEP UINT32_C(0xfffffff0)
/* SLURM_BATCH_SCRIPT, and SLURM_PENDING_STEP for a step that has no id yet. */
#define BATCH_STEP UINT32_C(0xfffffffb)
#define PENDING_STEP UINT32_C(0xfffffffd)

struct step_identity {
    uint32_t job;
    uint32_t id;
    uint32_t uid;
    uint32_t tasks;
    uint32_t nodes;
    uint32_t node_index;
    /* These may be NULL. */
    const char *user;
    const char *account;
    const char *partition;
    const char *node_name;
};

/* Adds the names from the task's environment. SPANK's job id and counts are for one component of
 * a heterogeneous step, so they give way to the environment's, which are for all components. */
struct step_identity step_identity_complete(struct step_identity from_spank, struct strings env);

enum {
    BATCH_OUTPUTS = 2
};

/* A batch script's standard output or error, and its size as the script started. The path is NULL
 * if there is no such file to read. */
struct batch_output {
    const char *path;
    uint64_t start;
};

#endif
