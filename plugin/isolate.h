/* Runs work in a detached child, so that no crash, hang or leak in it can touch the task. */
#ifndef HPCCHECK_ISOLATE_H
#define HPCCHECK_ISOLATE_H

#include <stdint.h>

#include "base/arena.h"

enum isolation {
    ISOLATION_DONE,
    /* `work` returned false. */
    ISOLATION_FAILED,
    ISOLATION_NO_MEMORY,
    ISOLATION_NO_CHILD,
    ISOLATION_CRASHED,
    ISOLATION_LATE,
};

/* The child holds none of the caller's descriptors, and is never its child to wait for. Results
 * go through shared memory. The caller must have one thread. */
enum isolation isolate(bool (*work)(struct arena *, void *), void *context, uint32_t timeout_ms);

#endif
