/* UCX, and what its settings let it use on a node. */
#ifndef HPCCHECK_UCX_H
#define HPCCHECK_UCX_H

#include "program/transport.h"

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

/* Adds the settings in each ucx.conf that a UCX installed in `prefix` would read. */
void ucx_read_files(struct arena *arena, struct program *program, const char *prefix);

/* For an MPI that runs on UCX as surely as `use` says. */
void ucx_use(struct transport_choice *choice, enum reliance use, bool falls_back_to_tcp);

#endif
