#include "command/outline.h"

#include <string.h>

#include "base/bounds.h"
#include "base/file.h"
#include "command/script.h"

static const char *source_of(struct arena *arena, struct strings argv)
{
    if (argv.count == 0)
        return NULL;
    if (!script_knows_shell(path_base(argv.items[0]))) {
        const char *text = file_text(arena, argv.items[0], MAX_SHELL_BYTES);
        return text_starts(text, "#!") ? text : NULL;
    }
    for (size_t i = 1; i < argv.count; i++) {
        if (argv.items[i][0] != '-')
            return text_ends(argv.items[i - 1], "c") && i > 1
                       ? argv.items[i]
                       : file_text(arena, argv.items[i], MAX_SHELL_BYTES);
    }
    return NULL;
}

static void add_command(struct arena *arena, struct outline *outline, const char *text,
                        bool is_redirected)
{
    struct strings words = strings_split(arena, text, " \t\r\n\\\"'");

    for (; words.count > 0; words = strings_from(words, 1)) {
        outline->has_loop |= text_among(words.items[0], "for while until");
        if (!text_among(words.items[0], "if then else elif do while until ! { time exec") &&
            !strchr(words.items[0], '='))
            break;
    }
    if (words.count == 0)
        return;
    outline->items = arena_grow(arena, outline->items, outline->count, sizeof *outline->items);
    outline->items[outline->count++] = (struct outline_command){words, is_redirected};
}

/* The length of the command at the start of the text. */
static size_t command_length(const char *text)
{
    const char *at = text;

    for (; *at && !strchr("\n;&|()`", *at); at++) {
        if (*at == '#' && (at == text || at[-1] == ' '))
            break;
        at += (*at == '\\' && at[1]) || (*at == '>' && at[1] == '&');
    }
    return (size_t)(at - text);
}

struct outline outline_of(struct arena *arena, struct strings argv)
{
    struct outline outline = {0};
    bool is_fed = false;

    for (const char *at = source_of(arena, argv); at && *at;) {
        const char *text = text_slice(arena, at, command_length(at));
        at += strlen(text);

        const bool is_pipe = at[0] == '|' && at[1] != '|';
        add_command(arena, &outline, text, is_fed || is_pipe || strpbrk(text, "<>"));
        is_fed = is_pipe || at[0] == '`' || (at[0] == '(' && text_ends(text, "$"));
        at += *at == '#' ? strcspn(at, "\n") : (size_t)(*at != '\0') + text_starts(at, "||");
    }
    return outline;
}
