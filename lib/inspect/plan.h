/* What the tasks on a node are to do, in one flat block that processes can share. */
#ifndef HPCCHECK_PLAN_H
#define HPCCHECK_PLAN_H

#include "inspect/inspect.h"

/* Far more than a plan takes, but pages that are never touched cost nothing. */
enum {
    PLAN_POOL_BYTES = 1 << 20
};

enum plan_part {
    /* Printed at once. */
    PLAN_MESSAGES,
    /* Printed by the one node that announces the refusal. */
    PLAN_REFUSAL,
    /* Logged at once; and later, if this node turns out to be the one that announces. */
    PLAN_RECORD,
    PLAN_ANNOUNCERS_RECORD,
    /* For each edit: its program as a byte counted from one, then NAME=VALUE or NAME, then NUL. */
    PLAN_EDITS,
    /* A byte for each local task. */
    PLAN_PROGRAM_OF,
    /* NAME=VALUE and NUL for each variable of the probes. */
    PLAN_PROBE_ENV,
    PLAN_PARTS,
};

struct plan {
    bool refuses;
    bool dry_run;
    bool spans_nodes;
    bool raises_soft_memlock;
    bool raises_hard_memlock;
    /* How many endpoints the probes should open; 0 for no probes. */
    uint32_t probe_endpoints;
    uint32_t start[PLAN_PARTS];
    uint32_t size[PLAN_PARTS];
    uint32_t used;
    char pool[PLAN_POOL_BYTES];
};

/* Fills in a zeroed plan. False if it does not fit. */
bool plan_make(struct arena *arena, const struct inspection *inspection, uint64_t elapsed_us,
               struct plan *plan);

/* A NUL follows every part. */
const char *plan_part(const struct plan *plan, enum plan_part part);

/* The entries of PLAN_EDITS or PLAN_PROBE_ENV. */
struct strings plan_entries(struct arena *arena, const struct plan *plan, enum plan_part part);

/* The edits for one local task, each as NAME=VALUE or NAME. */
struct strings plan_edits(struct arena *arena, const struct plan *plan, uint32_t task);

#endif
