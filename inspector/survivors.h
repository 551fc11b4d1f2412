/* Whether other tasks outlive a dead one. Both functions return as soon as none is left, and
 * otherwise after DEATH_SETTLE_MS. */
#ifndef HPCCHECK_SURVIVORS_H
#define HPCCHECK_SURVIVORS_H

#include "slurm/step.h"
#include "wire/request.h"

struct survivors survivors_on_this_node(struct arena *arena, const struct task_end *end);

/* Asks slurmctld once, and each of the step's nodes. Finds none if the job is ending. */
struct survivors survivors_on_other_nodes(struct arena *arena,
                                          const struct inspector_request *request,
                                          const struct step *step);

/* Whether the signal comes from the task's own code, and not from another process. 0 stands for an
 * exit. */
bool ended_by_itself(int signal);

#endif
