/* Ending a refused step. Nodes have no channel between them but Slurm's signals. */
#ifndef HPCCHECK_REFUSE_H
#define HPCCHECK_REFUSE_H

#include <signal.h>

#include "slurm/step.h"

/* Unlike SIGTERM, it does not make Slurm add "STEP CANCELLED". Tasks block it until they know
 * that they will run. */
#define REFUSAL_SIGNAL SIGUSR2

/* For the task that speaks for a refusing node. False if another node has ended the step first,
 * and so has explained it. */
bool refuse_await_turn(const struct step *step);

/* For that task, once it has explained: ends the step's tasks on every node.
 * `started_us` is when the task began, in clock_us()'s terms. */
void refuse_end_step(const struct step *step, int64_t started_us);

/* For the node's other tasks. If they left now, --kill-on-bad-exit could lose the message. */
void refuse_await_end(void);

#endif
