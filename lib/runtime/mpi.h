/* Which MPI a program would load, by the evidence in its files. */
#ifndef HPCCHECK_MPI_H
#define HPCCHECK_MPI_H

#include "elf/loader.h"
#include "runtime/marks.h"

/* Fills in program->mpi. `own` holds the executable's marks, for a static MPI. */
void mpi_identify(struct arena *arena, struct closure closure, const struct marks *own,
                  struct program *program);

#endif
