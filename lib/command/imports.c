#include "command/imports.h"

#include <string.h>

static const char *skip_string(const char *at)
{
    const char quotes[] = {*at, *at, *at, '\0'};
    const size_t width = text_starts(at, quotes) ? 3 : 1;

    for (at += width; *at && (width == 3 || *at != '\n'); at++) {
        if (*at == '\\' && at[1])
            at++;
        else if (strncmp(at, quotes, width) == 0)
            return at + width;
    }
    return at;
}

/* Adds one logical line to `code`, without its strings and comments. Returns the next. */
static const char *take_line(const char *at, struct text *code)
{
    size_t depth = 0;

    while (*at && (*at != '\n' || depth > 0)) {
        if (*at == '#') {
            at += strcspn(at, "\n");
        } else if (*at == '"' || *at == '\'') {
            at = skip_string(at);
            text_add(code, "?");
        } else if (text_starts(at, "\\\n") || text_starts(at, "\\\r\n")) {
            at = strchr(at, '\n') + 1;
            text_add(code, " ");
        } else {
            depth += strchr("([{", *at) != NULL;
            depth -= depth > 0 && strchr(")]}", *at) != NULL;
            text_add_bytes(code, at++, 1);
        }
    }
    return at + (*at == '\n');
}

static bool statement_imports(struct arena *arena, const char *statement, const char *package)
{
    static const char separators[] = " \t\r\n.";
    const struct strings clauses = strings_split(arena, statement, ",");
    const struct strings first =
        strings_split(arena, clauses.count > 0 ? clauses.items[0] : NULL, " \t\r\n");

    if (first.count < 2 || !text_among(first.items[0], "import from"))
        return false;
    if (text_is(text_slice(arena, first.items[1], strcspn(first.items[1], ".")), package))
        return true;
    for (size_t i = 1; i < clauses.count && text_is(first.items[0], "import"); i++) {
        const struct strings words = strings_split(arena, clauses.items[i], separators);
        if (words.count > 0 && text_is(words.items[0], package))
            return true;
    }
    return false;
}

bool imports_package(struct arena *arena, const char *source, const char *package)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";

    if (!strstr(source, package))
        return false;
    if (text_starts(source, byte_order_mark))
        source += strlen(byte_order_mark);
    while (*source) {
        struct text code = {.arena = arena};
        source = take_line(source, &code);
        const char *line = text_string(&code);
        if (*line == ' ' || *line == '\t' || !strstr(line, package))
            continue;
        /* After a colon come the statements of a one-line block. */
        const struct strings statements =
            strings_split(arena, text_slice(arena, line, strcspn(line, ":")), ";");
        for (size_t i = 0; i < statements.count; i++)
            if (statement_imports(arena, statements.items[i], package))
                return true;
    }
    return false;
}
