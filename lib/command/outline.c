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
                        struct outline_command command)
{
    struct strings words = strings_split(arena, text, " \t\r\n\\\"'");

    for (size_t i = 0; i < words.count; i++)
        strings_add(arena, &outline->words, words.items[i]);
    for (; words.count > 0; words = strings_from(words, 1)) {
        outline->has_loop |= text_among(words.items[0], "for while until");
        outline->has_branch |= text_among(words.items[0], "if case");
        if (!text_among(words.items[0], "if then else elif do while until ! { time exec") &&
            !strchr(words.items[0], '='))
            break;
    }
    if (words.count == 0)
        return;
    outline->items = arena_grow(arena, outline->items, outline->count, sizeof *outline->items);
    command.words = words;
    outline->items[outline->count++] = command;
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

static bool writes_to_file(const char *command)
{
    const char *at = strchr(command, '>');

    return at && at[1] != '&' && (at == command || at[-1] != '2');
}

struct outline outline_of(struct arena *arena, struct strings argv)
{
    struct outline outline = {0};
    bool is_fed = false;
    bool is_substituted = false;
    bool continues = false;

    for (const char *at = source_of(arena, argv); at && *at;) {
        const char *text = text_slice(arena, at, command_length(at));
        at += strlen(text);

        const bool is_pipe = at[0] == '|' && at[1] != '|';
        add_command(arena, &outline, text,
                    (struct outline_command){.is_redirected = is_fed || strstr(text, "<<") ||
                                                              writes_to_file(text),
                                             .continues = continues});
        const bool is_chain = text_starts(at, "||") || text_starts(at, "&&");
        outline.has_branch |= is_chain;
        outline.has_background |= at[0] == '&' && !is_chain && at[1] != '>';
        const bool opens =
            !is_substituted && (at[0] == '`' || (at[0] == '(' && text_ends(text, "$")));
        continues = is_substituted && (at[0] == '`' || at[0] == ')');
        is_substituted = opens || (is_substituted && !continues);
        is_fed = is_pipe || is_substituted;
        at += *at == '#' ? strcspn(at, "\n") : (size_t)(*at != '\0') + is_chain;
    }
    return outline;
}

const char *outline_setting(const struct outline *outline, const char *name)
{
    const struct strings words = outline->words;

    for (size_t i = words.count; i-- > 0;) {
        const char *at = strstr(words.items[i], name);
        const char *rest = at ? at + strlen(name) : "?";
        /* A quotation mark has split the value off. */
        if (text_is(rest, "") || text_is(rest, "="))
            return i + 1 < words.count ? words.items[i + 1] : NULL;
        if (rest[0] == '=')
            return rest + 1;
    }
    return NULL;
}
