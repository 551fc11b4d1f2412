/* Which MPI a program would load, by the evidence in its files. */
#ifndef HPCCHECK_MPI_LIBRARY_H
#define HPCCHECK_MPI_LIBRARY_H

#include "program/program.h"

/* A string in the error messages of every MPI library, which its launchers and tools lack. */
#define MPI_CORE_MARK "MPI_COMM_WORLD"

struct object;

/* A quick test that every MPI library passes, as do a profiler and a serial stub. */
bool mpi_library_is_candidate(const struct object *library);

/* Fills in program->mpi and the MPI's part of program->files. */
void mpi_library_identify(struct arena *arena, struct program *program);

/* For a runtime's describe(): adds to the MPI's name the version that one of these exported strings
 * holds. `symbols` are separated by spaces. */
void mpi_library_add_version(struct arena *arena, struct program *program, const char *symbols);

#endif
