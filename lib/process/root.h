/* Reading files as another process sees them, in a container or not. */
#ifndef HPCCHECK_PROCESS_ROOT_H
#define HPCCHECK_PROCESS_ROOT_H

#include <sys/types.h>

#include "base/arena.h"

/* From now on the arena's file reads start at the process's root directory. False if that cannot be
 * opened. */
bool root_enter(struct arena *arena, pid_t pid);

/* For an arena that has entered a root: a path that /proc has shown us, as the process would
 * write it. The two differ after a bare chroot(). */
const char *root_own_path(struct arena *arena, const char *shown);

#endif
