/* Asks srun whether this node is the one to explain a death. slurm/election.h has the protocol. */
#ifndef HPCCHECK_INSPECTOR_ELECTION_H
#define HPCCHECK_INSPECTOR_ELECTION_H

#include "base/arena.h"
#include "base/tri.h"
#include "slurm/election.h"
#include "slurm/step.h"

/* `coordinator` is srun's PORT:TOKEN, or NULL. Unknown if srun does not answer in a second or two.
 */
enum tri election_ask(struct arena *arena, const struct step *step, const char *coordinator,
                      enum election_topic topic);

#endif
