/* Refusing a step of several nodes: one node tells the user, and Slurm's signals end the step on
 * all of them. docs/refusal.md has the reasons. */
#ifndef HPCCHECK_REFUSE_H
#define HPCCHECK_REFUSE_H

#include "launch.h"

/* Blocks the signal by which a node tells the others that it has spoken, so that none is lost
 * during the inspection. The caller restores the mask. */
void refuse_listen(void);

/* For the first task of a refusing node, with SIGTERM blocked and after refuse_listen(). When
 * this returns, the node's tasks may exit. `env` is the task's, and `started_us` is its start. */
void refuse_step(const struct launch *launch, const struct step_identity *step, struct strings env,
                 int64_t started_us);

/* For slurmstepd, once that task has ended: prints and logs what SIGKILL kept it from saying. */
void refuse_for_killed_task(const struct launch *launch, spank_t spank);

#endif
