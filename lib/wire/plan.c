#include "wire/plan.h"

#include <string.h>

struct reply_header reply_header_make(enum reply_status status)
{
    struct reply_header header = {.status = status};

    memcpy(header.version, protocol_version, sizeof header.version);
    return header;
}

void plan_start(struct plan *plan)
{
    /* An empty part has start 0, so the pool's first byte must stay a NUL. */
    plan->used = 1;
}

bool plan_put(struct plan *plan, enum plan_part part, const char *bytes, size_t size)
{
    if (size >= PLAN_POOL_BYTES - plan->used)
        return false;
    memcpy(plan->pool + plan->used, bytes, size);
    plan->start[part] = plan->used;
    plan->size[part] = (uint32_t)size;
    plan->used += (uint32_t)size + 1;
    return true;
}

bool plan_put_string(struct plan *plan, enum plan_part part, const char *string)
{
    return !string || plan_put(plan, part, string, strlen(string));
}

uint32_t plan_bytes(const struct plan *plan)
{
    return (uint32_t)offsetof(struct plan, pool) + plan->used;
}

bool plan_is_whole(const struct plan *plan, size_t bytes)
{
    if (plan->used > PLAN_POOL_BYTES || bytes != plan_bytes(plan))
        return false;
    for (enum plan_part part = 0; part < PLAN_PARTS; part++) {
        const uint64_t end = (uint64_t)plan->start[part] + plan->size[part];
        if (end >= plan->used || plan->pool[end] != '\0')
            return false;
    }
    return true;
}

const char *plan_part(const struct plan *plan, enum plan_part part)
{
    return plan->pool + plan->start[part];
}

static void add_edit(struct arena *arena, struct strings *edits, const char *edit, uint32_t task)
{
    if (edit[0] != '=') {
        strings_add(arena, edits, edit);
        return;
    }

    const struct strings parts = strings_split(arena, edit, "=,");
    if ((size_t)task + 1 < parts.count)
        strings_add(arena, edits,
                    text_format(arena, "%s=%s", parts.items[0], parts.items[task + 1]));
}

struct strings plan_edits(struct arena *arena, const struct plan *plan, uint32_t task)
{
    const char *first = plan_part(plan, PLAN_EDITS);
    struct strings edits = {0};

    if (task >= plan->size[PLAN_PROGRAM_OF])
        return edits;
    for (const char *at = first; at < first + plan->size[PLAN_EDITS]; at += strlen(at) + 1)
        if (at[0] && at[0] == plan_part(plan, PLAN_PROGRAM_OF)[task] + 1)
            add_edit(arena, &edits, at + 1, task);
    return edits;
}
