/* How settings are written down: the file, as people really save it, and the plugstack line. */
#include "policy/settings_file.h"

#include <errno.h>
#include <string.h>

#include "base/file.h"
#include "base/number.h"
#include "policy/trust.h"

static const char byte_order_mark[] = "\ufeff";

/* Word processors and web pages turn plain quotes into the last two pairs. */
static const struct {
    const char *open;
    const char *close;
} quotes[] = {{"\"", "\""}, {"'", "'"}, {"\u201c", "\u201d"}, {"\u2018", "\u2019"}};

static const char *closing_quote(const char *value, size_t *opening_length)
{
    for (size_t i = 0; i < COUNT_OF(quotes); i++) {
        if (text_starts(value, quotes[i].open)) {
            *opening_length = strlen(quotes[i].open);
            return quotes[i].close;
        }
    }
    return NULL;
}

/* A comment starts at a "#" that follows a blank, so that "#hpc-help" can be part of an address. */
static const char *without_comment(struct arena *arena, const char *text)
{
    size_t length = 0;

    while (text[length] && !(text[length] == '#' && length > 0 && strchr(" \t", text[length - 1])))
        length++;
    return text_trim(arena, text_slice(arena, text, length));
}

/* NULL if a quote is not closed. */
static const char *read_value(struct arena *arena, const char *raw)
{
    const char *value = text_trim(arena, raw);
    size_t opening = 0;
    const char *close = closing_quote(value, &opening);

    if (!close)
        return without_comment(arena, raw);

    const char *end = strstr(value + opening, close);
    if (!end)
        return NULL;
    const char *inside = text_slice(arena, value + opening, (size_t)(end - value) - opening);
    const char *rest = text_trim(arena, end + strlen(close));
    /* More follows in `contact="HPC desk" <hpc@example.org>`, so the quotes are part of it. */
    return *rest == '\0' || *rest == '#' ? inside : without_comment(arena, raw);
}

static void apply_line(struct arena *arena, struct settings *settings, const char *line,
                       const char *source, bool in_file)
{
    const size_t length = strcspn(line, "=");
    const char *key =
        text_trim(arena, text_slice(arena, line, line[length] ? length : strcspn(line, " \t:")));
    const char *value = line[length] ? read_value(arena, line + length + 1) : NULL;

    if (line[length] && !value) {
        settings_error(arena, settings, source, "the quote after %s= is not closed", key);
        settings_note_lost_key(arena, settings, key);
    } else if (in_file && text_is_name(key, "config")) {
        settings_error(arena, settings, source, "config works only on the plugstack line");
        settings_note_lost_key(arena, settings, key);
    } else {
        settings_assign(arena, settings, key, value, source);
    }
}

static const char *with_plain_spaces(struct arena *arena, const char *line)
{
    static const char no_break_space[] = "\u00a0";
    struct text text = {.arena = arena};

    for (const char *at = strstr(line, no_break_space); at; at = strstr(line, no_break_space)) {
        text_add_bytes(&text, line, (size_t)(at - line));
        text_add(&text, " ");
        line = at + strlen(no_break_space);
    }
    text_add(&text, line);
    return text_trim(arena, text_string(&text));
}

void settings_parse(struct arena *arena, struct settings *settings, const char *path,
                    const char *text, size_t size)
{
    if (memchr(text, '\0', size)) {
        settings_error(arena, settings, path,
                       "it holds NUL bytes, as UTF-16 does; save it as UTF-8");
        settings->mode_unknown = true;
        return;
    }
    text = text_slice(arena, text, size);
    if (text_starts(text, byte_order_mark))
        text += strlen(byte_order_mark);
    for (size_t number = 1; *text; number++) {
        const size_t length = strcspn(text, "\r\n");
        const char *line = with_plain_spaces(arena, text_slice(arena, text, length));
        text += length + (text_starts(text + length, "\r\n") ? 2 : text[length] != '\0');
        if (*line == '\0' || *line == '#' || *line == ';')
            continue;

        const char *source = text_format(arena, "%s:%zu", path, number);
        if (length > SETTINGS_MAX_LINE_BYTES)
            settings_error(arena, settings, source, "the line is past the limit of %d bytes",
                           SETTINGS_MAX_LINE_BYTES);
        else
            apply_line(arena, settings, line, source, true);
    }
}

struct config_file config_file_read(struct arena *arena, const char *path, uid_t slurm_user)
{
    /* Before the read, since a user could swap the file for a harmless one afterwards. */
    const char *flaw =
        slurm_user == SETTINGS_ANY_OWNER ? NULL : trust_find_flaw(arena, path, slurm_user);
    struct file file;

    if (!file_read(arena, path, SETTINGS_MAX_FILE_BYTES, &file))
        return (struct config_file){.error = errno, .bytes = ""};
    if (flaw)
        return (struct config_file){.is_untrusted = true, .bytes = flaw, .size = strlen(flaw)};
    return (struct config_file){.bytes = file.bytes, .size = file.size};
}

static bool is_blank(struct config_file file)
{
    const size_t mark = text_starts(file.bytes, byte_order_mark) ? strlen(byte_order_mark) : 0;

    return mark + strspn(file.bytes + mark, " \t\r\n") == file.size;
}

static const char *cause_of(int error)
{
    if (error == ETIMEDOUT)
        return "Its file system does not answer";
    return error == EINVAL ? "Not a regular file" : strerror(error);
}

static void apply_file(struct arena *arena, struct settings *settings, const char *path,
                       struct config_file file)
{
    if (file.error == EFBIG) {
        settings_error(arena, settings, path, "the config file is past the limit of %s",
                       size_text(arena, SETTINGS_MAX_FILE_BYTES));
    } else if (file.error) {
        settings_error(arena, settings, path, "cannot read the config file: %s",
                       cause_of(file.error));
    } else if (file.is_untrusted) {
        settings_error(arena, settings, path, "the config file is not trusted, since %s",
                       file.bytes);
    } else if (is_blank(file)) {
        settings_error(arena, settings, path,
                       "the config file is empty, as after a failed copy; for the defaults, put a "
                       "comment in it");
    } else {
        settings_parse(arena, settings, path, file.bytes, file.size);
        return;
    }
    settings->mode_unknown = true;
}

/* Slurm splits the line at every blank, inside quotes too. */
static struct strings rejoin_quoted(struct arena *arena, struct strings arguments)
{
    struct strings joined = {0};

    for (size_t i = 0; i < arguments.count; i++) {
        const char *argument = arguments.items[i];
        const char *equals = strchr(argument, '=');
        size_t last = i;
        while (equals && !read_value(arena, strchr(argument, '=') + 1) &&
               last + 1 < arguments.count)
            argument = text_format(arena, "%s %s", argument, arguments.items[++last]);
        /* A quote that is never closed must not swallow the other settings. */
        if (equals && !read_value(arena, strchr(argument, '=') + 1))
            argument = arguments.items[i];
        else
            i = last;
        strings_add(arena, &joined, argument);
    }
    return joined;
}

/* A site that chose audit must not start to change its users' launches because of a typo. */
static struct settings *fail_safe(struct arena *arena, struct settings *settings)
{
    if (!settings->mode_unknown)
        return settings;
    settings_assign(arena, settings, "mode", "audit", "an error hides the mode that was meant");
    settings->mode_unknown = true;
    for (size_t i = 0; i < settings->rule_count; i++)
        if (settings->rules[i].mode > MODE_AUDIT)
            settings->rules[i].mode = MODE_AUDIT;
    return settings;
}

static struct settings *apply_arguments(struct arena *arena, struct settings *settings,
                                        struct strings arguments, const char *source)
{
    arguments = rejoin_quoted(arena, arguments);
    for (size_t i = 0; i < arguments.count; i++)
        apply_line(arena, settings, arguments.items[i], source, false);
    return settings;
}

struct settings *settings_of_line(struct arena *arena, struct strings arguments, const char *source)
{
    return apply_arguments(arena, settings_defaults(arena), arguments, source);
}

struct settings *settings_load_with(struct arena *arena, struct strings arguments,
                                    const char *source, uid_t slurm_user, config_reader *reader)
{
    struct settings *line_alone = settings_of_line(arena, arguments, source);

    /* The off switch must work even if the file's file system does not. */
    if (line_alone->mode == MODE_OFF)
        return line_alone;
    if (!line_alone->config)
        return fail_safe(arena, line_alone);

    struct settings *settings = settings_defaults(arena);
    apply_file(arena, settings, line_alone->config, reader(arena, line_alone, slurm_user));
    return fail_safe(arena, apply_arguments(arena, settings, arguments, source));
}

static struct config_file read_directly(struct arena *arena, const struct settings *line,
                                        uid_t slurm_user)
{
    return config_file_read(arena, line->config, slurm_user);
}

struct settings *settings_load(struct arena *arena, struct strings arguments, const char *source,
                               uid_t slurm_user)
{
    return settings_load_with(arena, arguments, source, slurm_user, read_directly);
}
