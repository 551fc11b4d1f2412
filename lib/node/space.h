/* What an ordinary user may still create below a directory. Quotas are not seen. */
#ifndef HPCCHECK_SPACE_H
#define HPCCHECK_SPACE_H

#include <stdint.h>

#include "base/text.h"

/* Each is UNLIMITED if it is unknown, or the file system has no such limit. */
struct free_space {
    uint64_t bytes;
    uint64_t inodes;
};

/* For a directory that does not exist yet, that of the nearest one above it. */
struct free_space free_space_read(struct arena *arena, const char *directory);

#endif
