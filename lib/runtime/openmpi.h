/* Open MPI's components, and the PMI that they give it. */
#ifndef HPCCHECK_OPENMPI_H
#define HPCCHECK_OPENMPI_H

#include "elf/loader.h"
#include "runtime/program.h"

void openmpi_describe(struct arena *arena, struct closure closure, struct program *program);

/* Whether the object is one of Open MPI's own libraries. */
bool openmpi_owns(const struct object *object);

#endif
