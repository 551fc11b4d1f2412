/* What to say after a task of a parallel program has died of a signal. */
#ifndef HPCCHECK_TASK_SIGNAL_H
#define HPCCHECK_TASK_SIGNAL_H

#include "checks/check.h"
#include "node/processor.h"

struct dead_task {
    const struct step *step;
    const struct cluster *cluster;
    uint32_t rank;
    int signal;
    /* All that was seen is an exit status of 128 plus the signal. */
    bool reported_by_shell;
};

/* The tasks that have outlived a dead one. */
struct survivors {
    /* On its own node. */
    uint32_t tasks;
    /* If there are none of those: another node that still runs tasks, or NULL. */
    const char *other_node;
    /* The deepest stack among those tasks, and its limits; 0 if unknown. */
    uint64_t stack_used;
    uint64_t stack_soft;
    uint64_t stack_hard;
};

/* Whether other tasks may need the dead one, and no setting has srun end the step. */
bool task_signal_may_leave_ranks_waiting(const struct dead_task *task);

void task_signal_explain_sigill(const struct dead_task *task, struct processor processor,
                                struct findings *out);

/* Adds nothing if there are no survivors. */
void task_signal_explain_waiting(const struct dead_task *task, const struct survivors *survivors,
                                 struct findings *out);

#endif
