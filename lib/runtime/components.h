/* Settings that demand a transport component, without which the MPI will not start. */
#ifndef HPCCHECK_COMPONENTS_H
#define HPCCHECK_COMPONENTS_H

#include "program/parameters.h"

struct program;

struct component_demand {
    struct parameter setting;
    const char *component;
    /* A value for the setting that leaves the choice to the MPI. */
    const char *any_other;
    /* How MPI_Init exits if the demand is not met. */
    uint8_t status;
    /* Why the program may start all the same; NULL if it cannot. */
    const char *doubt;
};

/* Sets program->mpi->unbuilt_component, once the parameters and components have been read. */
void component_find_unbuilt(struct arena *arena, struct program *program);

/* A component that is the only one allowed, and that declines a node with no adapter or GPU;
 * NULL if there is none. */
const struct component_demand *component_needing_device(struct arena *arena,
                                                        const struct program *program);

#endif
