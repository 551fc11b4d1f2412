/* Which step this is, whose it is, and this node's place in it: all that the plugin must know. */
#ifndef HPCCHECK_IDENTITY_H
#define HPCCHECK_IDENTITY_H

#include "base/text.h"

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

#endif
