/* When a refusing node may speak, if no other has yet. */
#ifndef HPCCHECK_TURN_H
#define HPCCHECK_TURN_H

#include <stdint.h>

enum {
    /* By then the first node, if it refuses, has ended the step. */
    TURN_EARLIEST_MS = 2000,
    TURN_LATEST_MS = 4000,
};

/* 0 for the first node. Each later slot holds twice as many nodes as the one before, spread over
 * the whole step, so that however many neighbours refuse, very few share the earliest slot. */
uint32_t turn_delay_ms(uint32_t node_index, uint32_t nodes);

#endif
