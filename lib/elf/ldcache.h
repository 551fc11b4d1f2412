/* glibc's ld.so.cache. */
#ifndef HPCCHECK_LDCACHE_H
#define HPCCHECK_LDCACHE_H

#include "elf/object.h"

#define LDCACHE_PATH "/etc/ld.so.cache"

/* The paths that the cache lists for a library, best first: those in the glibc-hwcaps directories
 * named by `hwcaps`, then the plain ones. They may be for any architecture. A damaged cache lists
 * fewer or none. */
struct strings ldcache_lookup(struct arena *arena, struct span cache, struct strings hwcaps,
                              const char *name);

/* Whether the cache is understood, and has no entry of that name for particular processors. */
bool ldcache_is_plain(struct span cache, const char *name);

#endif
