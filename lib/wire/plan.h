/* What the tasks on a node are to do, in one flat block that processes can share; and the reply
 * that carries it from the inspector to the plugin. */
#ifndef HPCCHECK_PLAN_H
#define HPCCHECK_PLAN_H

#include "base/text.h"
#include "policy/job_options.h"
#include "wire/version.h"

enum {
    /* Far more than a plan takes, but pages that are never touched cost nothing. */
    PLAN_POOL_BYTES = 1 << 20,
    /* How long the live probes may take together, and how much they may report. */
    PLAN_PROBES_MS = 20000,
    PLAN_PROBE_REPORT_BYTES = 32768,
};

enum plan_part {
    /* Printed at once. */
    PLAN_MESSAGES,
    /* Printed by the one node that announces the refusal. */
    PLAN_REFUSAL,
    /* Logged at once, one to a line; and later, if this node turns out to be the one that
     * announces. */
    PLAN_RECORD,
    PLAN_ANNOUNCERS_RECORD,
    /* For each edit: its program as a byte counted from one, then NAME=VALUE or NAME, then NUL.
     * =NAME=A,B,C has a value for each local task. */
    PLAN_EDITS,
    /* A byte for each local task. */
    PLAN_PROGRAM_OF,
    /* A command of this node's tasks that is not there. */
    PLAN_MISSING_COMMAND,
    PLAN_PARTS,
};

struct plan {
    bool refuses;
    bool dry_run;
    bool raises_soft_memlock;
    bool raises_hard_memlock;
    /* The live probes' report follows the plan in the reply. */
    bool probes;
    /* A program of the step is known to start MPI or GASNet. */
    bool is_parallel;
    /* Something stands between a task and its program, so 128 + N may stand for signal N. */
    bool has_wrapper;
    /* Each of this node's tasks is an MPI rank that will talk to Slurm through PMI_FD. */
    bool uses_pmi_socket;
    enum mode mode;
    uint32_t start[PLAN_PARTS];
    uint32_t size[PLAN_PARTS];
    uint32_t used;
    char pool[PLAN_POOL_BYTES];
};

enum reply_status {
    REPLY_PLAN,
    REPLY_TOO_LARGE,
    REPLY_NO_MEMORY,
    REPLY_BAD_REQUEST,
    /* These two come from the plugin's child, which could not become the inspector. */
    REPLY_EXEC_FAILED,
    REPLY_OTHER_ROOT,
};

/* A reply is this header, then the plan's first `plan_bytes`, and then, if the plan says so, the
 * probes' report and a NUL. */
struct reply_header {
    char version[PROTOCOL_VERSION_BYTES];
    enum reply_status status;
    /* The errno of REPLY_EXEC_FAILED. */
    int error;
    uint32_t plan_bytes;
};

struct reply_header reply_header_make(enum reply_status status);

/* Prepares a zeroed plan, in which every part is then empty. */
void plan_start(struct plan *plan);

/* These return false if the part does not fit. A NULL string leaves the part empty. */
bool plan_put(struct plan *plan, enum plan_part part, const char *bytes, size_t size);
bool plan_put_string(struct plan *plan, enum plan_part part, const char *string);

/* How much of the block is in use. */
uint32_t plan_bytes(const struct plan *plan);

/* Whether the first `bytes` of the block are a whole plan, with every part inside them. */
bool plan_is_whole(const struct plan *plan, size_t bytes);

/* A NUL follows every part. */
const char *plan_part(const struct plan *plan, enum plan_part part);

/* The edits for one local task, each as NAME=VALUE or NAME. */
struct strings plan_edits(struct arena *arena, const struct plan *plan, uint32_t task);

#endif
