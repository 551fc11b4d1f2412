/* libfabric, and its choice of providers. */
#ifndef HPCCHECK_LIBFABRIC_H
#define HPCCHECK_LIBFABRIC_H

#include "program/transport.h"

/* The job's variable that restricts the providers; NULL if none does. */
const char *libfabric_provider_variable(const struct program *program);

/* The list of providers in effect, from that variable or from libfabric.conf; or NULL. */
const char *libfabric_providers(const struct program *program);

/* Whether that list leaves a provider that runs on UCX. */
bool libfabric_allows_ucx(struct arena *arena, const struct program *program);

/* For an MPI that runs on libfabric as surely as `use` says. `sure` is how certain it is that
 * libfabric has a provider for the adapter, and prefers it. */
void libfabric_use(struct transport_choice *choice, enum reliance use, enum reliance sure);

#endif
