/* An environment, as a list of NAME=VALUE strings. */
#ifndef HPCCHECK_ENV_H
#define HPCCHECK_ENV_H

#include "base/text.h"

/* A view of a NULL-terminated array such as environ. Do not add to it. */
struct strings env_view(char *const *entries);

/* NULL if unset. */
const char *env_get(struct strings env, const char *name);
/* NULL if unset or empty. */
const char *env_value(struct strings env, const char *name);

struct strings env_names_starting(struct arena *arena, struct strings env, const char *prefix);

/* A copy in which `name` has `value`, or is unset if that is NULL. */
struct strings env_with(struct arena *arena, struct strings env, const char *name,
                        const char *value);

#endif
