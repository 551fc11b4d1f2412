/* Which transports a program will really use on a node. Pure: it reads only the facts given. */
#ifndef HPCCHECK_TRANSPORT_H
#define HPCCHECK_TRANSPORT_H

#include "node/node.h"
#include "runtime/program.h"

enum reliance {
    USE_NO,
    USE_MAYBE,
    /* It will, left to itself. */
    USE_DEFAULT,
    /* It has no other way. */
    USE_FORCED,
};

struct transport {
    /* Between nodes, by any runtime in the process. USE_FORCED only by the job's own setting. */
    enum reliance verbs;
    /* By the MPI. */
    enum reliance psm2;
    /* The MPI reaches PSM2 through libfabric, which turns multi-endpoint on if it is unset. */
    bool psm2_through_ofi;
    /* Open MPI's ofi BTL takes a second PSM2 context for each rank. */
    bool ofi_btl;
    /* The layers below the MPI, whatever they run on. */
    enum reliance ucx;
    enum reliance ofi;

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

struct transport transport_choose(struct arena *arena, const struct program *program,
                                  const struct node *node);

/* Whether Open MPI has the component, and its parameters let it be used. */
bool transport_openmpi_allows(struct arena *arena, const struct program *program,
                              const char *framework, const char *component);

/* The job's variable that restricts libfabric's providers, or NULL. */
const char *transport_provider_variable(const struct program *program);
/* Whether that choice leaves libfabric a provider that runs on UCX. */
bool transport_ofi_allows_ucx(struct arena *arena, const struct program *program);

/* False if PSM2_DEVICES keeps PSM2 off the adapter. */
bool transport_psm2_uses_adapter(const struct program *program);

/* Intel MPI's fabric between nodes from I_MPI_FABRICS, such as "dapl"; NULL if it is unset. */
const char *transport_intel_fabric(const struct program *program);

/* Whether I_MPI_FALLBACK is set, and on or off. */
enum tri transport_intel_fallback(const struct program *program);

/* The NAME=VALUE settings that put the MPI on PSM2; none if this build has no way there. */
struct strings transport_psm2_settings(struct arena *arena, const struct program *program);

#endif
