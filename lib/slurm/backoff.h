/* How long a refusing node that cannot ask srun waits for another node to announce the refusal. */
#ifndef HPCCHECK_BACKOFF_H
#define HPCCHECK_BACKOFF_H

#include <stdint.h>

enum {
    /* By then the first node, if it refuses, has ended the step. */
    BACKOFF_MIN_MS = 2000,
    BACKOFF_MAX_MS = 4000,
};

/* 0 for the first node. Each later slot holds twice as many nodes as the one before, spread over
 * the whole step, so that however many neighbours refuse, very few share the earliest slot. */
uint32_t backoff_ms(uint32_t node_index, uint32_t nodes);

#endif
