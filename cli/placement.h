/* Where a step that has not been submitted will run, as far as the site's rules ask. */
#ifndef HPCCHECK_PLACEMENT_H
#define HPCCHECK_PLACEMENT_H

#include "policy/settings.h"
#include "slurm/cluster.h"

struct placement {
    /* NULL if unknown. */
    const char *partition;
    /* NULL if unknown, or if the job has none. */
    const char *account;
    bool account_known;
    /* The step will run on some of these; empty if unknown. */
    struct strings nodes;
};

/* `partition` and `account` are srun's options, or NULL. Inside an allocation the job's own count
 * instead, unless srun joins `other_job`. No daemon is asked. */
struct placement placement_predict(struct arena *arena, const struct cluster *cluster,
                                   const char *partition, const char *account, bool other_job);

/* Whether a rule that forbids fixes may apply, through what is not known of the placement or
 * through one of its nodes. */
bool placement_may_weaken(const struct settings *settings, const struct placement *placement);

#endif
