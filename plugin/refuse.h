/* Ending a refused step. Nodes have no channel between them but Slurm's signals. */
#ifndef HPCCHECK_REFUSE_H
#define HPCCHECK_REFUSE_H

#include <signal.h>

#include "base/text.h"

struct refused_step {
    uint32_t job;
    uint32_t id;
    uint32_t nodes;
    uint32_t node_index;
    const char *node_name;
    /* Of a heterogeneous step; 0 if unknown. */
    uint32_t components;
    struct strings env;
};

/* Unlike SIGTERM, it does not make Slurm add "STEP CANCELLED". Tasks block it until they know
 * that they will run. */
#define REFUSAL_SIGNAL SIGUSR2

/* For the task that speaks for a refusing node. False if another node has ended the step first,
 * and so has explained it. */
bool refuse_await_turn(const struct refused_step *step);

/* For that task, once it has explained: ends the step's tasks on every node.
 * `started_us` is when the task began, in clock_us()'s terms. */
void refuse_end_step(const struct refused_step *step, int64_t started_us);

/* For the node's other tasks. If they left now, --kill-on-bad-exit could lose the message. */
void refuse_await_end(void);

#endif
