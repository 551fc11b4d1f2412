/* Which transports a program will really use on a node. Pure: it reads only the facts given. */
#ifndef HPCCHECK_TRANSPORT_H
#define HPCCHECK_TRANSPORT_H

#include "base/tri.h"
#include "program/parameters.h"

struct node;
struct program;

/* How surely a program uses a transport. */
enum reliance {
    USE_NO,
    USE_MAYBE,
    /* It will, left to itself. */
    USE_DEFAULT,
    /* It has no other way. */
    USE_FORCED,
};

/* DAPL, OFA or TMI, if the job asks for one and the MPI may still have it. */
struct legacy_fabric {
    /* As the job spells it; NULL if it asks for none. */
    const char *name;
    struct parameter setting;
    /* Whether the job lets the MPI fall back to TCP. */
    enum tri falls_back;
};

struct transport {
    /* Between nodes, by any runtime in the process. USE_FORCED only by the job's own setting. */
    enum reliance verbs;
    /* By the MPI. */
    enum reliance psm2;
    /* The MPI reaches PSM2 through libfabric, which turns multi-endpoint on if it is unset. */
    bool psm2_through_ofi;
    /* If the MPI only may use PSM2, then it may also open an endpoint and send nothing through it.
     */
    bool psm2_may_be_idle;
    /* The MPI's settings allow its runtime's psm2_escape. */
    bool can_leave_psm2;
    /* Open MPI's ofi BTL takes a second PSM2 context for each rank, unless it gets this setting. */
    bool ofi_btl;
    struct parameter without_ofi_btl;
    /* The layers below the MPI, whatever they run on. */
    enum reliance ucx;
    enum reliance ofi;
    struct legacy_fabric legacy_fabric;
    /* If the MPI will send over every TCP interface that is up: the setting that lists those to
     * leave out, and what that list must always hold. Otherwise the name is NULL. */
    struct parameter tcp_exclusion;
    /* It will then use TCP between the ranks of one node too, in place of shared memory. */
    bool tcp_within_node;

    /* What uses verbs, such as "UCX"; and the setting that forces it. Either may be NULL. */
    const char *verbs_user;
    const char *forced_by;
    bool on_demand_paging;
    /* If it cannot create its queues on the adapter, it goes on over TCP. */
    bool falls_back_to_tcp;
    /* Why it may register less as it starts than UCX does by default; else NULL. */
    const char *smaller_pool;
    /* MPI_Init succeeds with no way to the other nodes. The first message to one of them fails. */
    bool connects_lazily;
};

const struct transport *transport_choose(struct arena *arena, const struct program *program,
                                         const struct node *node);

/* The NAME=VALUE settings that put the MPI on "psm2" or "opx"; none if this build has no way there.
 */
struct strings transport_omnipath_settings(struct arena *arena, const struct program *program,
                                           const char *provider);

/* The rest is for the runtimes' choose_transport(), which fill in one struct transport together. */
struct transport_choice {
    struct arena *arena;
    const struct program *program;
    const struct node *node;
    struct transport transport;
};

/* One way in which the process may come to use verbs. The fields are as in struct transport. */
struct verbs_use {
    enum reliance use;
    const char *user;
    /* For USE_FORCED. */
    struct parameter forced_by;
    bool falls_back_to_tcp;
    const char *smaller_pool;
};

#define VERBS_UNMEASURED "its needs have not been measured, so this may be enough"

static inline enum reliance reliance_min(enum reliance a, enum reliance b)
{
    return a < b ? a : b;
}

/* The surest use is the one that counts. */
void transport_use_verbs(struct transport_choice *choice, struct verbs_use verbs);

/* Likewise, for a user that has no fallback, and whose need for memory is not known. */
void transport_use_unmeasured_verbs(struct transport_choice *choice, enum reliance use,
                                    const char *user);

#endif
