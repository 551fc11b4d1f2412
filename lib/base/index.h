/* A map from strings to pointers, which lasts as long as its arena. */
#ifndef HPCCHECK_INDEX_H
#define HPCCHECK_INDEX_H

#include "base/arena.h"

struct index;

struct index *index_new(struct arena *arena);
/* Keeps the first value given for a key. The key must outlive the index. */
void index_put(struct index *index, const char *key, void *value);
/* NULL if absent. */
void *index_get(const struct index *index, const char *key);

#endif
