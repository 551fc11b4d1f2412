/* glibc's ld.so.cache. */
#ifndef HPCCHECK_LDCACHE_H
#define HPCCHECK_LDCACHE_H

#include "elf/object.h"

/* The paths that the cache lists for a library, best first: those in the glibc-hwcaps directories
 * named by `hwcaps`, then the plain ones. They may be for any architecture. A damaged cache lists
 * fewer or none. */
struct strings ldcache_lookup(struct arena *arena, struct span cache, struct strings hwcaps,
                              const char *name);

#endif
