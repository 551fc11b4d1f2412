/* Work on a file that the site has named, whose file system may never answer. A child does the
 * work, under a deadline. A node keeps at most one such child for each path, however many steps
 * start, and one that is stuck is moved out of its step's cgroups so that the step can end. */
#ifndef HPCCHECK_SITE_FILE_H
#define HPCCHECK_SITE_FILE_H

#include <stdint.h>
#include <sys/types.h>

struct site_file_work {
    const char *path;
    uint32_t timeout_ms;
    /* Runs in the child, and writes its answer to standard output. It shares the caller's memory,
     * and may write only to its own stack and its own arena. */
    void (*run)(const struct site_file_work *work);
    const void *context;
};

/* Returns the size of the answer, or -1 with errno set: ETIMEDOUT if the file system did not answer
 * in time, now or for an earlier step whose child is still stuck. */
ssize_t site_file_run(const struct site_file_work *work, void *answer, size_t capacity);

#endif
