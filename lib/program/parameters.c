#include "program/parameters.h"

#include <errno.h>

#include "base/bounds.h"
#include "base/file.h"

void parameters_add_variables(struct arena *arena, struct parameters *parameters,
                              struct strings env, const char *prefix)
{
    for (size_t i = 0; i < env.count; i++)
        if (text_starts(env.items[i], prefix))
            strings_add(arena, &parameters->entries, env.items[i]);
}

void parameters_add_last_first(struct arena *arena, struct parameters *parameters,
                               struct strings settings)
{
    for (size_t i = settings.count; i-- > 0;)
        strings_add(arena, &parameters->entries, settings.items[i]);
}

const char *parameters_read_file(struct arena *arena, struct parameters *parameters,
                                 const char *directory, const char *name)
{
    const char *text =
        directory ? file_text(arena, path_from(arena, directory, name), MAX_PARAMETER_FILE_BYTES)
                  : NULL;

    /* The task cannot open what we cannot, but it reads a file of any size. */
    parameters->unsure |= directory && !text && errno == EFBIG;
    return text;
}

bool list_allows(struct arena *arena, const char *list, const char *names)
{
    const bool negated = text_starts(list, "^");
    const struct strings items = strings_split(arena, list, "^,;: ");

    for (size_t i = 0; i < items.count; i++)
        if (text_among_folded(items.items[i], names))
            return !negated;
    return negated || items.count == 0;
}

bool list_names(struct arena *arena, const char *list, const char *names)
{
    return list && *list && *list != '^' && list_allows(arena, list, names);
}

bool list_names_only(struct arena *arena, const char *list, const char *names)
{
    const struct strings items = strings_split(arena, list, ",;");

    for (size_t i = 0; i < items.count; i++)
        if (!text_among_folded(items.items[i], names))
            return false;
    return items.count > 0;
}
