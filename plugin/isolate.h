/* Runs a function in a detached copy of the task, for calls into Slurm that may hang or crash. */
#ifndef HPCCHECK_ISOLATE_H
#define HPCCHECK_ISOLATE_H

#include <stdint.h>

#include "base/arena.h"

/* Whether `work` returned true in time. The copy holds none of the caller's descriptors, and must
 * read no file of the user's. The caller must have one thread. */
bool isolate(bool (*work)(struct arena *, void *), void *context, uint32_t timeout_ms);

#endif
