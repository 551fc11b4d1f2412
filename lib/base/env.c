#include "base/env.h"

#include <string.h>

struct strings env_view(char *const *entries)
{
    struct strings env = {.items = (const char **)entries};

    while (entries && entries[env.count])
        env.count++;
    return env;
}

static bool assigns(const char *entry, const char *name, size_t length)
{
    return entry[0] == name[0] && strncmp(entry, name, length) == 0 && entry[length] == '=';
}

const char *env_get(struct strings env, const char *name)
{
    const size_t length = strlen(name);

    for (size_t i = 0; i < env.count; i++)
        if (assigns(env.items[i], name, length))
            return env.items[i] + length + 1;
    return NULL;
}

const char *env_value(struct strings env, const char *name)
{
    const char *value = env_get(env, name);

    return value && *value ? value : NULL;
}

struct strings env_names_starting(struct arena *arena, struct strings env, const char *prefix)
{
    struct strings names = {0};

    for (size_t i = 0; i < env.count; i++)
        if (env.items[i][0] == prefix[0] && text_starts(env.items[i], prefix))
            strings_add(arena, &names, text_slice(arena, env.items[i], strcspn(env.items[i], "=")));
    return names;
}

struct strings env_with(struct arena *arena, struct strings env, const char *name,
                        const char *value)
{
    const size_t length = strlen(name);
    struct strings copy = {0};

    for (size_t i = 0; i < env.count; i++)
        if (!assigns(env.items[i], name, length))
            strings_add(arena, &copy, env.items[i]);
    if (value)
        strings_add(arena, &copy, text_format(arena, "%s=%s", name, value));
    return copy;
}
