/* PSM2's endpoints and hardware contexts, as libpsm2 counts them. */
#ifndef HPCCHECK_PSM2_H
#define HPCCHECK_PSM2_H

#include "rules/check.h"

/* Whether PSM2_MULTI_EP is on as libpsm2 reads it, or is unset and the MPI's libfabric sets it. */
bool psm2_multi_ep_is_on(const struct facts *facts);

/* Whether Open MPI's ofi BTL will set PSM2_MULTI_EP, if its libfabric has the psm2 provider. */
bool psm2_btl_sets_multi_ep(const struct facts *facts);

/* Whether the program opens an endpoint apart from its MPI's. */
bool psm2_has_own_user(const struct facts *facts);

/* Why it is not certain that every user opens its endpoint; NULL if it is. */
const char *psm2_doubt(const struct facts *facts);

/* The NAME=VALUE setting that takes the MPI off PSM2, for an MPI that has one. */
const char *psm2_escape_text(const struct facts *facts, const struct findings *out);

/* Whether such an MPI would use PSM2 without the adapter. libpsm2 then names an endpoint's shared
 * memory after the process ID, so a second endpoint opens, but hangs as it connects. */
bool psm2_second_endpoint_would_hang(const struct facts *facts);

/* Whether GASNet's conduit and such an MPI both use PSM2; and whether that keeps GASNet from
 * starting. Both are for gasnet-spawner to report. */
bool psm2_gasnet_competes_with_mpi(const struct facts *facts);
bool psm2_gasnet_clashes(const struct facts *facts);

struct psm2_budget {
    /* False if no hardware context is used, or the adapters do not say how many they have. */
    bool applies;
    uint32_t tasks;
    /* "this node", unless the count is another's. */
    const char *where;
    uint32_t endpoints;
    uint32_t rails;
    uint64_t contexts;
    uint64_t free_contexts;
    /* 1 without sharing. */
    uint32_t ranks_per_context;
    /* Why contexts are not shared, or NULL. */
    const char *unshared_because;
    /* Why the tasks may need fewer contexts after all, or NULL. */
    const char *doubt;
    /* PSM2_MAX_CONTEXTS_PER_JOB, where it lowers what can be shared; else 0. */
    uint64_t job_cap;
    uint64_t needed;
    uint64_t tasks_that_fit;
};

struct psm2_budget psm2_budget(const struct facts *facts, uint32_t endpoints, bool multi_endpoint);

static inline bool psm2_overdrawn(const struct psm2_budget *budget)
{
    return budget->applies && budget->tasks > budget->tasks_that_fit;
}

/* The arithmetic in words, and the task count that fits. */
const char *psm2_budget_text(const struct findings *out, const struct psm2_budget *budget);
const char *psm2_budget_cure(const struct findings *out, const struct psm2_budget *budget);

#endif
