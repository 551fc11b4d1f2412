/* In srun: hears from the nodes that refuse, picks the one that tells the user, and ends the step.
 * srun is the one process that every node can reach, and that knows when they have all started. */
#ifndef HPCCHECK_COORDINATOR_H
#define HPCCHECK_COORDINATOR_H

#include <stdint.h>

/* Opens a port, and names it in the step's environment. On failure the nodes manage without it.
 * Call this on srun's main thread. */
void coordinator_open(void);

/* Just before the launch: starts to answer on the port, or gives it back if the step has one node.
 * The counts are those of the step's first component. */
void coordinator_start(uint32_t nodes, uint32_t tasks);

#endif
