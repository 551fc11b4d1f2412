/* What UCX's settings let it use on a node. Pure: it reads only the facts given. */
#ifndef HPCCHECK_UCX_PARAMETERS_H
#define HPCCHECK_UCX_PARAMETERS_H

#include "node/node.h"
#include "runtime/parameters.h"

/* The spelling in effect of a setting such as "UCX_TLS". */
struct parameter ucx_parameter(struct arena *arena, const struct program *program,
                               const char *name);

/* Whether removing that variable from the environment leaves the setting at UCX's default. */
bool ucx_is_only_source(const struct program *program, struct parameter parameter);

/* Whether a UCX_NET_DEVICES list allows an active port; and whether one of these devices. */
bool ucx_lists_port(struct arena *arena, const char *list, const struct node *node);
bool ucx_lists_any(struct arena *arena, const char *list, struct strings devices);
/* Whether it names only adapters' ports, and so no interface for TCP. */
bool ucx_lists_only_ports(struct arena *arena, const char *list);

/* Whether a UCX_TLS list leaves nothing but verbs between nodes. */
bool ucx_allows_only_verbs(struct arena *arena, const char *tls);

/* Whether the settings leave a verbs transport, and an active port that it runs on. */
bool ucx_allows_verbs(struct arena *arena, const struct program *program, const struct node *node);

/* Why UCX may do without the pool that RC registers by default; NULL if nothing suggests it. */
const char *ucx_smaller_pool(struct arena *arena, const struct program *program);

#endif
