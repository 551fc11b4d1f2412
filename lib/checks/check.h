/* A check: facts in, findings out, no I/O. */
#ifndef HPCCHECK_CHECK_H
#define HPCCHECK_CHECK_H

#include <inttypes.h>

#include "base/env.h"
#include "base/number.h"
#include "node/node.h"
#include "program/transport.h"
#include "site/cluster.h"
#include "step/step.h"

/* In the order of the table in table.c. */
enum check_id {
    CHECK_PMI_MISMATCH,
    CHECK_PMI_LIBRARY,
    CHECK_PMI_ENVIRONMENT,
    CHECK_PMI_MAPPING,
    CHECK_MEMLOCK_SOFT,
    CHECK_MEMLOCK_HARD,
    CHECK_REGISTRATION_HEADROOM,
    CHECK_PSM2_MULTI_EP,
    CHECK_PSM2_CONTEXTS,
    CHECK_PSM2_TRANSPORT_KEY,
    CHECK_VERBS_ON_OMNIPATH,
    CHECK_GASNET_SPAWNER,
    CHECK_FABRIC_ABSENT,
    CHECK_SHM_SPACE,
    CHECK_BINDING_CONFLICT,
    CHECK_STALE_VARIABLE,
    CHECK_NESTED_LAUNCHER,
    CHECK_COUNT,
};

struct facts {
    const struct step *step;
    const struct node *node;
    const struct program *program;
    struct transport transport;
    /* The step's tasks on this node that run this program. */
    uint32_t local_tasks;
    /* In a --multi-prog step, another rank's program that never starts MPI; else NULL. */
    const struct program *serial_peer;
    /* NULL until a check has asked for it. */
    const struct cluster *cluster;
    uint64_t memlock_min;
};

/* Facts that cost too much to gather for every launch. A check that asks for one is run again. */
enum want {
    WANT_CLUSTER = 1 << 0,
    WANT_PMI_LIBRARIES = 1 << 1,
    WANT_RAM = 1 << 2,
    WANT_TOPOLOGY = 1 << 3,
    WANT_NETWORK = 1 << 4,
};

/* From the weakest to the strongest. */
enum action {
    ACTION_OFF,
    ACTION_WARN,
    ACTION_FIX,
    ACTION_REFUSE,
};

struct edit {
    const char *name;
    /* NULL to unset it. */
    const char *value;
};

struct finding {
    enum check_id id;
    /* What the check proposes, and then what policy decides. */
    enum action proposed;
    enum action action;
    /* Why this is likely rather than proven; NULL if it is proven. */
    const char *doubt;
    /* It is about this node's own state, so other nodes may not share it. */
    bool about_node;
    /* Not worth a message, since the program may have no use for the fix. */
    bool quiet;

    const char *title;
    const char *found;
    const char *result;
    const char *cure;

    struct edit *edits;
    size_t edit_count;
    bool raises_soft_memlock;
    bool raises_hard_memlock;
    /* Which of the step's programs it is about. */
    size_t program;
};

struct findings {
    struct arena *arena;
    struct finding **items;
    size_t count;
    /* The check that is running. */
    enum check_id current;
    unsigned wants;
};

struct check {
    const char *id;
    void (*run)(const struct facts *facts, struct findings *out);
    /* It has something to say even of an unknown program. */
    bool any_program;
    /* For `hpccheck explain` and hpccheck-findings(7). */
    const char *summary;
    const char *when;
    const char *action;
    const char *cure;
    const char *evidence;
};

extern const struct check checks[CHECK_COUNT];

/* In any letter case, with "_" for "-". CHECK_COUNT if there is no such check. */
enum check_id check_find(const char *id);
/* All the IDs, separated by commas. */
const char *check_ids(struct arena *arena);

/* Runs every check that applies. */
void checks_run(const struct facts *facts, struct findings *out);

struct finding *finding_add(struct findings *out, enum action proposed, const char *title, ...)
    PRINTF_LIKE(3, 4);
void finding_edit(struct findings *out, struct finding *finding, const char *name,
                  const char *value);
/* Likely means warn: with a reason for doubt, a refusal or a fix becomes a warning. */
void finding_doubt(struct finding *finding, const char *doubt);
/* Text for a finding's fields. */
const char *say(const struct findings *out, const char *format, ...) PRINTF_LIKE(2, 3);

/* The node's name, for a message. */
const char *facts_node_name(const struct facts *facts);

void check_pmi_mismatch(const struct facts *facts, struct findings *out);
void check_pmi_library(const struct facts *facts, struct findings *out);
void check_pmi_environment(const struct facts *facts, struct findings *out);
void check_pmi_mapping(const struct facts *facts, struct findings *out);
void check_memlock_soft(const struct facts *facts, struct findings *out);
void check_memlock_hard(const struct facts *facts, struct findings *out);
void check_registration_headroom(const struct facts *facts, struct findings *out);
void check_psm2_multi_ep(const struct facts *facts, struct findings *out);
void check_psm2_contexts(const struct facts *facts, struct findings *out);
void check_psm2_transport_key(const struct facts *facts, struct findings *out);
void check_verbs_on_omnipath(const struct facts *facts, struct findings *out);
void check_gasnet_spawner(const struct facts *facts, struct findings *out);
void check_fabric_absent(const struct facts *facts, struct findings *out);
void check_shm_space(const struct facts *facts, struct findings *out);
void check_binding_conflict(const struct facts *facts, struct findings *out);
void check_stale_variable(const struct facts *facts, struct findings *out);
void check_nested_launcher(const struct facts *facts, struct findings *out);

/* After a task has died of SIGBUS: explains it, if /dev/shm was the cause. */
void check_shm_space_after_sigbus(const char *node_name, struct shm shm, struct findings *out);

#endif
