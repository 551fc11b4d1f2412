/* Whether MPI may start where the files show none. */
#ifndef HPCCHECK_HIDDEN_MPI_H
#define HPCCHECK_HIDDEN_MPI_H

#include "runtime/program.h"

/* It is unknown, or has no MPI but could run other code. */
bool program_may_hide_mpi(const struct program *program);

/* For mpirun's command line, whose relative paths start in the working directory. False only if
 * what it runs is known, and can start no MPI. */
bool mpirun_may_start_mpi(struct arena *arena, struct strings argv, struct strings env);

#endif
