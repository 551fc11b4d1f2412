/* Requests to the plugin in srun. Each takes at most half of the settings' timeout. */
#ifndef HPCCHECK_INSPECTOR_COORDINATOR_H
#define HPCCHECK_INSPECTOR_COORDINATOR_H

#include "base/tri.h"
#include "inspector.h"
#include "slurm/election.h"

/* Whether this node is the one to print a finding. Unknown if srun does not answer. */
enum tri coordinator_ask_election(struct arena *arena, const struct work *work,
                                  enum election_topic topic);

/* Has srun write the lines to the standard error of the mpirun that has started it. */
void coordinator_relay(struct arena *arena, const struct work *work, const char *lines,
                       bool harms_only_mpi);

#endif
