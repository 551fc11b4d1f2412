/* Runs one of our own programs, or one of Slurm's, for what it prints. */
#ifndef HPCCHECK_CAPTURE_H
#define HPCCHECK_CAPTURE_H

#include <stdint.h>

#include "base/text.h"

struct capture {
    /* Its standard output, up to 1 MiB. */
    const char *text;
    /* The errno if it could not be started. */
    int error;
    /* It has ended in time, with this status. Otherwise it has been killed. */
    bool is_whole;
    int wait_status;
};

/* `argv` ends with NULL. A name without a slash is sought on the caller's PATH. */
struct capture capture_output(struct arena *arena, const char *const argv[], struct strings env,
                              uint32_t timeout_ms);

#endif
