/* The part of a request that follows a task's death. */
#ifndef HPCCHECK_DEATH_H
#define HPCCHECK_DEATH_H

#include <stdbool.h>
#include <stdint.h>

#include "inspect/plan.h"

struct stream;

enum {
    /* How long the other tasks must outlive a dead one before they count as waiting for it. */
    DEATH_SETTLE_MS = 2000,
    /* How many of a node's tasks are looked at for that. */
    DEATH_MAX_TASKS = 1024,
};

/* What slurmstepd saw just after the task died. */
struct death_facts {
    uint32_t signal;
    /* The task exited with 128 plus the signal, as a shell does whose command has died of it. */
    bool reported_by_shell;
    /* 0 unless the signal is SIGBUS. */
    uint64_t shm_size;
    uint64_t shm_used;
    /* What to do about shm-space, and about task-signal. */
    enum response shm_response;
    enum response signal_response;
    /* The process ids of the node's tasks. A task that Slurm has seen end has 0. */
    uint32_t *pids;
    size_t pid_count;
};

void death_transfer(struct stream *stream, struct death_facts *death);

#endif
