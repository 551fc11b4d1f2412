#include "base/assignments.h"

#include <string.h>

const char *assignment_unquote(struct arena *arena, const char *value)
{
    const size_t length = strlen(value);

    if (length >= 2 && (value[0] == '"' || value[0] == '\'') && value[length - 1] == value[0])
        return text_slice(arena, value + 1, length - 2);
    return value;
}

struct strings assignment_lines(struct arena *arena, const char *text)
{
    struct strings lines = {0};

    while (text && *text) {
        const size_t length = strcspn(text, "\n");
        const size_t before_comment = strcspn(text, "#\n");
        if (before_comment > 0)
            strings_add(arena, &lines, text_trim(arena, text_slice(arena, text, before_comment)));
        text += length + (text[length] == '\n');
    }
    return lines;
}

const char *assignment_parse(struct arena *arena, const char *prefix, const char *line,
                             const char *separators)
{
    const size_t name = strcspn(line, separators);

    if (!line[name])
        return NULL;
    return text_format(arena, "%s%s=%s", prefix, text_trim(arena, text_slice(arena, line, name)),
                       assignment_unquote(arena, text_trim(arena, line + name + 1)));
}

struct strings assignments_parse(struct arena *arena, const char *text)
{
    const struct strings lines = assignment_lines(arena, text);
    struct strings settings = {0};

    for (size_t i = lines.count; i-- > 0;)
        if (strchr(lines.items[i], '='))
            strings_add(arena, &settings, assignment_parse(arena, "", lines.items[i], "="));
    return settings;
}
