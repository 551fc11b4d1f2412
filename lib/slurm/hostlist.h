/* Slurm's host lists, such as "n[01-16,20],gpu*". */
#ifndef HPCCHECK_HOSTLIST_H
#define HPCCHECK_HOSTLIST_H

#include "base/text.h"

enum {
    HOSTLIST_MAX_HOSTS = 1 << 16
};

/* Splits at commas and blanks outside brackets. */
struct strings hostlist_split(struct arena *arena, const char *list);

/* Every host of the list; none if it is NULL, malformed, or has over HOSTLIST_MAX_HOSTS. */
struct strings hostlist_expand(struct arena *arena, const char *list);

bool hostlist_is_valid(const char *pattern);

/* `pattern` is one valid item. A "*" may end it. */
bool hostlist_matches(const char *pattern, const char *host);

#endif
