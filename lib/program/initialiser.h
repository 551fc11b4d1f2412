/* Whether a program calls its MPI: linking one is not calling it. */
#ifndef HPCCHECK_INITIALISER_H
#define HPCCHECK_INITIALISER_H

#include "elf/loader.h"

struct mpi;

/* Sets mpi->initialised and mpi->doubt. `library` is the object that holds the MPI. Returns the
 * object that calls the initialiser, or NULL. */
const struct object *initialiser_find(struct arena *arena, struct closure closure,
                                      const struct object *library, struct mpi *mpi);

/* An initialiser that the object imports, in any language's spelling; NULL if there is none. */
const struct import *initialiser_import(const struct object *object);

/* Whether the object exports the C initialiser, as an MPI, a profiler or a stub does. */
bool initialiser_exported(const struct object *object);

#endif
