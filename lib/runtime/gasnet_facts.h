/* What is known of a program's GASNet, and what follows from it. Nothing here reads a file. */
#ifndef HPCCHECK_GASNET_FACTS_H
#define HPCCHECK_GASNET_FACTS_H

#include <stdbool.h>

#include "runtime/pmi_client.h"

struct program;

enum gasnet_spawner {
    SPAWNER_MPI,
    SPAWNER_PMI,
    SPAWNER_SSH,
    SPAWNER_KINDS,
};

struct gasnet {
    /* As GASNet spells it ("PSM"); NULL if the program has no GASNet. */
    const char *conduit;
    bool spawners[SPAWNER_KINDS];
    /* The PMI spawner's. */
    struct pmi_client client;
    const char *doubt;
};

/* The spawner that GASNet will try. *variable is the one that chose it, or NULL. Returns
 * SPAWNER_KINDS if the conduit has none, or the value names none. */
enum gasnet_spawner gasnet_spawner_in_use(const struct program *program, const char **variable);

/* Whether MPI is started at all: not if GASNet's PMI or SSH spawner takes its place. */
bool program_starts_mpi(const struct program *program);

#endif
