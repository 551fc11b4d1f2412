/* How long the nodes that refuse a step wait, so that as a rule only one of them speaks. */
#ifndef HPCCHECK_BACKOFF_H
#define HPCCHECK_BACKOFF_H

#include <stdint.h>

/* How long after its own start the first node waits for all others to start. Slurm launches along a
 * tree, so this grows with the logarithm: 1 s for 2 nodes, and about 7 s for 10,000. */
uint32_t backoff_launch_ms(uint32_t nodes);

/* How long a node waits for another to speak. The first does not wait, and the rest wait until that
 * would have spoken. From then on, the number whose turn has come doubles every 600 ms. They are
 * scattered over the step, so that the earliest of any group that refuses is seldom close to a
 * second. */
uint32_t backoff_ms(uint32_t node_index, uint32_t nodes);

#endif
