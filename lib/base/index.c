#include "base/index.h"

#include <search.h>
#include <string.h>

struct index {
    struct arena *arena;
    void *root;
};

struct pair {
    const char *key;
    void *value;
};

static int by_key(const void *a, const void *b)
{
    return strcmp(((const struct pair *)a)->key, ((const struct pair *)b)->key);
}

static void leave_to_arena(void *entry)
{
    (void)entry;
}

static void release_index(void *data)
{
    tdestroy(((struct index *)data)->root, leave_to_arena);
}

struct index *index_new(struct arena *arena)
{
    struct index *index = arena_guard(arena, sizeof *index, release_index);

    index->arena = arena;
    return index;
}

void index_put(struct index *index, const char *key, void *value)
{
    struct pair *entry = arena_alloc(index->arena, sizeof *entry);

    *entry = (struct pair){key, value};
    if (!tsearch(entry, &index->root, by_key))
        arena_exhausted(index->arena);
}

void *index_get(const struct index *index, const char *key)
{
    const struct pair wanted = {.key = key};
    struct pair *const *found = tfind(&wanted, &index->root, by_key);

    return found ? (*found)->value : NULL;
}
