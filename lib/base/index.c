/* An open hash table. Not tsearch(), which would take each entry from malloc: see arena.c. */
#include "base/index.h"

#include <stdint.h>
#include <string.h>

enum {
    FIRST_SLOTS = 16
};

struct pair {
    const char *key;
    void *value;
};

struct index {
    struct arena *arena;
    /* A power of two of them, at most half in use. */
    struct pair *slots;
    size_t slot_count;
    size_t used;
};

/* FNV-1a, folded so that the low bits depend on all others. */
static size_t hash_key(const char *key)
{
    uint64_t hash = 0xcbf29ce484222325;

    for (; *key; key++)
        hash = (hash ^ (unsigned char)*key) * 0x100000001b3;
    return (size_t)(hash ^ hash >> 32);
}

/* The key's slot, or the empty one where it belongs. */
static struct pair *slot_for(const struct index *index, const char *key)
{
    for (size_t i = hash_key(key);; i++) {
        struct pair *slot = &index->slots[i & (index->slot_count - 1)];
        if (!slot->key || strcmp(slot->key, key) == 0)
            return slot;
    }
}

static void resize(struct index *index, size_t slot_count)
{
    const struct index old = *index;

    index->slots = arena_array(index->arena, slot_count, sizeof *index->slots);
    index->slot_count = slot_count;
    for (size_t i = 0; i < old.slot_count; i++)
        if (old.slots[i].key)
            *slot_for(index, old.slots[i].key) = old.slots[i];
}

struct index *index_new(struct arena *arena)
{
    struct index *index = arena_alloc(arena, sizeof *index);

    index->arena = arena;
    resize(index, FIRST_SLOTS);
    return index;
}

void index_put(struct index *index, const char *key, void *value)
{
    struct pair *slot = slot_for(index, key);

    if (slot->key)
        return;
    *slot = (struct pair){key, value};
    if (++index->used > index->slot_count / 2)
        resize(index, 2 * index->slot_count);
}

void *index_get(const struct index *index, const char *key)
{
    return slot_for(index, key)->value;
}
