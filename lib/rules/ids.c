#include "rules/ids.h"

#include "base/text.h"

#define CHECK_NAME(NAME, name) #name,
static const char *const names[CHECK_COUNT] = {FOR_EACH_CHECK(CHECK_NAME)};

enum check_id check_find(const char *id)
{
    enum check_id found = 0;

    while (found < CHECK_COUNT && !text_is_name(id, names[found]))
        found++;
    return found;
}

const char *check_id_text(struct arena *arena, enum check_id id)
{
    return strings_join(arena, strings_split(arena, names[id], "_"), "-");
}

const char *check_ids(struct arena *arena)
{
    struct strings ids = {0};

    for (enum check_id id = 0; id < CHECK_COUNT; id++)
        strings_add(arena, &ids, check_id_text(arena, id));
    return strings_join(arena, ids, ", ");
}
