/* The part of a request that follows a task's death. */
#ifndef HPCCHECK_DEATH_H
#define HPCCHECK_DEATH_H

#include <stdbool.h>
#include <stdint.h>

struct stream;

/* What slurmstepd saw just after the task died. */
struct death_facts {
    const char *node_name;
    uint64_t shm_size;
    uint64_t shm_used;
    /* The launch's plan asked for a message as well as a record. */
    bool prints;
};

void death_transfer(struct stream *stream, struct death_facts *death);

#endif
