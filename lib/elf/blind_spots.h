/* The ways in which the real loader can find a library that ours does not. */
#ifndef HPCCHECK_BLIND_SPOTS_H
#define HPCCHECK_BLIND_SPOTS_H

#include "elf/loader.h"

/* For a loader that has met a fault: why the real one might not; or NULL. It reads more files, but
 * only in directories that the loader searches. */
const char *loader_blind_spot(struct arena *arena, const struct loader *loader, struct strings env);

#endif
