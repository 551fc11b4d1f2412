/* Recorded machines as tar archives. tar(1) does the packing. */
#ifndef HPCCHECK_ARCHIVE_H
#define HPCCHECK_ARCHIVE_H

#include "command.h"

/* A new directory that is removed with the arena; NULL on failure. */
const char *archive_scratch(struct arena *arena);

bool archive_pack(struct arena *arena, const char *directory, int output);

/* Whether the directory holds any of a node's facts. Any other would pass for a node that has no
 * adapters and no faults. */
bool archive_is_machine(struct arena *arena, const char *directory);

/* Sets settings->sysroot from --sysroot, unpacking an archive. Returns an exit status. */
int archive_apply_sysroot(const struct invocation *invocation, struct settings *settings);

#endif
