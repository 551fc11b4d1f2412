/* What is known of the GASNet that is linked into a program or a library, and what follows from it.
 */
#ifndef HPCCHECK_GASNET_H
#define HPCCHECK_GASNET_H

#include <stdbool.h>

#include "base/tri.h"
#include "program/pmi_client.h"

struct program;

/* In the order in which GASNet tries them when no variable names one. */
enum gasnet_spawner {
    SPAWNER_MPI,
    SPAWNER_PMI,
    SPAWNER_SSH,
    /* The smp conduit's own: one process forks GASNET_PSHM_NODES ranks. */
    SPAWNER_FORK,
    SPAWNER_KINDS,
};

/* How a conduit finds its ranks. */
enum gasnet_startup {
    /* No GASNet, the mpi conduit, or a conduit that we do not know. */
    STARTUP_OTHER,
    /* Through the MPI, PMI or ssh spawner. */
    STARTUP_SPAWNER,
    /* By forking, or from 2025.8 through a spawner. Either way, on one node. */
    STARTUP_ONE_NODE,
    /* The process that the user starts is a master, which starts the ranks. */
    STARTUP_MASTER,
};

struct gasnet {
    /* As GASNet spells it ("PSM"); NULL if the program has no GASNet. */
    const char *conduit;
    /* Those that are compiled in. Ask gasnet_has_spawner() about SPAWNER_FORK. */
    bool spawners[SPAWNER_KINDS];
    /* From 2023.9 the library reads GASNET_<CONDUIT>_SPAWNER. Before, only gasnetrun did. */
    bool reads_conduit_variable;
    /* It was configured to start the smp conduit through a spawner, or the udp conduit through a
     * command of the site's. */
    bool smp_defaults_to_spawner;
    bool udp_has_spawn_command;
    /* The ofi conduit was built for another provider alone. */
    bool lacks_psm2_provider;
    /* The program may use MPI for more than GASNet's MPI spawner does. */
    enum tri shares_mpi;
    /* The PMI spawner's. */
    struct pmi_client client;
    const char *doubt;
};

enum gasnet_startup gasnet_startup(const struct gasnet *gasnet);

/* As the variables spell it, such as "pmi". */
const char *gasnet_spawner_name(enum gasnet_spawner spawner);

bool gasnet_has_spawner(const struct gasnet *gasnet, enum gasnet_spawner spawner);

/* The variable that has the last word on the spawner in this build. */
const char *gasnet_spawner_variable(const struct gasnet *gasnet);

/* The spawner that GASNet will try. *variable is the one that chose it, or NULL. Returns
 * SPAWNER_KINDS if the conduit has none, or the value names none. */
enum gasnet_spawner gasnet_spawner_in_use(const struct program *program, const char **variable);

/* Whether GASNet's own launcher has started this process, and passed on what it needs. */
bool gasnet_is_spawned(const struct program *program);

/* Whether the udp conduit's master has been told how to start its ranks. */
bool gasnet_master_can_spawn(const struct program *program);

/* Whether the conduit opens a PSM2 endpoint on a node with Omni-Path. */
enum tri gasnet_opens_psm2(const struct program *program);

/* Whether the program makes MPI calls of its own, beside GASNet's. */
enum tri gasnet_shares_mpi(const struct program *program);

#endif
