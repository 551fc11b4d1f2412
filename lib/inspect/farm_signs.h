/* What a step's command shows of how its tasks differ from one another. */
#ifndef HPCCHECK_FARM_SIGNS_H
#define HPCCHECK_FARM_SIGNS_H

#include "program/program.h"
#include "slurm/multiprog.h"
#include "slurm/step.h"

/* Why the step's tasks may be doing separate work, as a clause; NULL if nothing shows it.
 * `multi_prog` is the step's --multi-prog file, or NULL. Every node comes to the same answer, since
 * this looks at every rank's command and not only at the node's own. */
const char *farm_sign_find(struct arena *arena, const struct step *step,
                           const struct multiprog *multi_prog);

/* Another rank's program that starts another MPI than `program` does; NULL if there is none. */
const struct program *other_mpi_find(struct arena *arena, const struct step *step,
                                     const struct multiprog *multi_prog,
                                     const struct program *program);

/* Which of the command line, the text files that it names, and the executable holds the name of
 * the variable; NULL if none does. */
const char *variable_user_find(struct arena *arena, const struct step *step,
                               const struct program *program, const char *variable);

/* Likewise for SLURM_NODEID, in the step's own command. */
const char *node_id_user_find(struct arena *arena, const struct step *step);

#endif
