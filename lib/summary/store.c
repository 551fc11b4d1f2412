#include "summary/store.h"

#include <stdlib.h>

#include "base/text.h"

static void release_store(void *store)
{
    store_drop_records(store);
}

struct store *store_new(struct arena *arena)
{
    struct store *store = arena_guard(arena, sizeof *store, release_store);

    store->arena = arena;
    store->id_of_name = index_new(arena);
    store_name(store, "(unknown)");
    return store;
}

static bool has_room(struct store *store, size_t count, size_t most, const char *what)
{
    if (count == most && !store->overflow)
        store->overflow = text_format(store->arena, "%zu %s", most, what);
    return count < most;
}

name_id store_name(struct store *store, const char *name)
{
    name_id *id = index_get(store->id_of_name, name);

    if (id)
        return *id;
    if (!has_room(store, store->name_count, STORE_MAX_NAMES,
                  "different names of programs, users and nodes"))
        return NO_NAME;
    id = arena_alloc(store->arena, sizeof *id);
    *id = (name_id)store->name_count++;
    store->names = arena_grow(store->arena, (void *)store->names, *id, sizeof *store->names);
    store->names[*id] = text_copy(store->arena, name);
    index_put(store->id_of_name, store->names[*id], id);
    return *id;
}

/* Not arena_grow(), which keeps every smaller copy and so doubles the memory. */
static void *with_room(struct arena *arena, void *items, size_t count, size_t size)
{
    if ((count & (count - 1)) != 0)
        return items;

    void *grown = reallocarray(items, count > 0 ? 2 * count : 1, size);
    if (!grown)
        arena_exhausted(arena);
    return grown;
}

void store_add_finding(struct store *store, struct stored_finding finding)
{
    if (!has_room(store, store->finding_count, STORE_MAX_FINDINGS, "findings"))
        return;
    store->findings =
        with_room(store->arena, store->findings, store->finding_count, sizeof finding);
    store->findings[store->finding_count++] = finding;
}

void store_add_record(struct store *store, const struct stored_record *record)
{
    if (!has_room(store, store->record_count, STORE_MAX_RECORDS, "records") || store->overflow)
        return;
    store->records = with_room(store->arena, store->records, store->record_count, sizeof *record);
    store->records[store->record_count++] = *record;
}

void store_drop_records(struct store *store)
{
    free(store->records);
    free(store->findings);
    store->records = NULL;
    store->findings = NULL;
    store->record_count = store->finding_count = 0;
}
