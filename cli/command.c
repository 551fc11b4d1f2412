#include "command.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/quote.h"

static const struct {
    const char *word;
    const char *colour;
} colours[] = {
    {"refused", "\033[1;31m"}, {"error", "\033[1;31m"}, {"warning", "\033[1;33m"},
    {"fixed", "\033[1;36m"},   {"passed", "\033[32m"},  {"ok", "\033[32m"},
};

int command_fail(const struct invocation *invocation, int status, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const char *cause =
        quote_visible(invocation->arena, text_vformat(invocation->arena, format, arguments));
    va_end(arguments);
    (void)fprintf(stderr, "hpccheck: %s\n", cause);
    if (status == EX_USAGE && invocation->subcommand)
        (void)fprintf(stderr, "Usage: hpccheck %s %s\n", invocation->subcommand->name,
                      invocation->subcommand->synopsis);
    else if (status == EX_USAGE)
        (void)fputs("Try hpccheck --help.\n", stderr);
    return status;
}

const char *command_option_error(struct arena *arena, int code, char *const *argv)
{
    const char *word = argv[optind - 1];

    if (optopt && !text_starts(word, "--"))
        word = text_format(arena, "-%c", optopt);
    return text_format(arena, code == '?' ? "unknown option %s" : "%s needs a value", word);
}

void command_print_help(const struct subcommand *subcommand)
{
    printf("Usage: hpccheck %s %s\n\n%s", subcommand->name, subcommand->synopsis, subcommand->help);
}

static bool wants_colour(void)
{
    const char *no_colour = getenv("NO_COLOR");

    return isatty(STDOUT_FILENO) && !(no_colour && *no_colour) && !text_is(getenv("TERM"), "dumb");
}

/* A verdict follows "hpccheck: ", or ends its line after two spaces. */
static void print_coloured(struct arena *arena, const char *line)
{
    for (size_t i = 0; i < COUNT_OF(colours); i++) {
        const char *word = colours[i].word;
        size_t at = 0;
        if (text_starts(line, text_format(arena, "hpccheck: %s", word)))
            at = strlen("hpccheck: ");
        else if (text_ends(line, text_format(arena, "  %s", word)))
            at = strlen(line) - strlen(word);
        else
            continue;
        printf("%.*s%s%s\033[0m%s\n", (int)at, line, colours[i].colour, word,
               line + at + strlen(word));
        return;
    }
    puts(line);
}

void command_print(const struct invocation *invocation, const char *text)
{
    if (!wants_colour()) {
        (void)fputs(text, stdout);
        return;
    }
    const struct strings lines = strings_fields(invocation->arena, text, "\n");
    for (size_t i = 0; i + 1 < lines.count; i++)
        print_coloured(invocation->arena, lines.items[i]);
}

struct json command_json(const struct invocation *invocation)
{
    const struct json json = json_start(invocation->arena);

    json_add_number(json, "schema", JSON_SCHEMA);
    json_add_string(json, "command", invocation->subcommand->name);
    return json;
}

void command_print_json(struct json json)
{
    puts(json_text(json));
}
