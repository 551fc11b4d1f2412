/* Asks srun whether this node is the one to print a finding. slurm/election.h has the protocol. */
#ifndef HPCCHECK_INSPECTOR_ELECTION_H
#define HPCCHECK_INSPECTOR_ELECTION_H

#include "base/tri.h"
#include "inspector.h"
#include "slurm/election.h"

/* Unknown if srun does not answer. That takes at most a third of the settings' timeout. */
enum tri election_ask(struct arena *arena, const struct work *work, enum election_topic topic);

#endif
