/* Ending a refused step when srun cannot be asked, as when the submit host lacks the plugin. The
 * step always ends, but nodes that start far apart may each print the refusal. */
#ifndef HPCCHECK_FALLBACK_H
#define HPCCHECK_FALLBACK_H

#include "slurm/identity.h"

/* Blocks the signal by which a node tells the others that it has announced, so that none is lost
 * during the inspection. The caller restores the mask. */
void fallback_listen(void);

/* Waits out this node's backoff. False if another node has announced the refusal meanwhile. */
bool fallback_should_announce(const struct step_identity *step);

/* Ends the step's tasks on every node. `started_us` is when the calling task began. */
void fallback_end_step(const struct step_identity *step, int64_t started_us);

#endif
