/* Live probes. They run in a helper program: libpsm2 must never be loaded into a Slurm process. */
#ifndef HPCCHECK_INSPECT_PROBE_H
#define HPCCHECK_INSPECT_PROBE_H

#include "inspect/inspect.h"

/* For each of the two probes. */
enum {
    PROBE_TIMEOUT_MS = 10000
};

struct probe_request {
    struct strings env;
    /* The step's memory on this node; 0 if it has no limit. */
    uint64_t memory;
    uint32_t endpoints;
};

struct probe_results {
    struct strings verbs;
    struct strings psm2;
};

/* What the step's first local program needs, in the environment that it will get. */
struct probe_request probe_request_for(struct arena *arena, const struct inspection *inspection);

/* Under the caller's limits. A failure is one more line. */
struct probe_results probe_run(struct arena *arena, const struct probe_request *request);

#endif
