#include "slurm/conf.h"

#include <ctype.h>
#include <errno.h>
#include <glob.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/number.h"

enum {
    MAX_INCLUDED_FILES = 256
};
#define MAX_CONF_BYTES (16 * MIB)

struct pending_file {
    const char *path;
    struct strings lines;
    size_t next;
};

static void release_glob(void *matches)
{
    globfree(matches);
}

const char *conf_line_value(struct arena *arena, const char *line, const char *key)
{
    const struct strings words =
        strings_split(arena, strcasestr(line, key) ? line : NULL, " \t=\"");

    for (size_t i = 0; i + 1 < words.count; i++)
        if (text_is_folded(words.items[i], key))
            return words.items[i + 1];
    return NULL;
}

const char *conf_value(struct arena *arena, struct conf_lines lines, const char *key)
{
    const char *value = NULL;

    for (size_t i = lines.count; i-- > 0 && !value;)
        value = conf_line_value(arena, lines.items[i].text, key);
    return value;
}

/* Slurm replaces %c in an included path with the cluster's name, in lower case. */
static const char *with_cluster_name(struct arena *arena, const char *path,
                                     struct conf_lines before)
{
    const char *given = strstr(path, "%c") ? conf_value(arena, before, "ClusterName") : NULL;
    struct text text = {.arena = arena};

    if (!given)
        return path;
    char *name = text_copy(arena, given);
    for (char *at = name; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    for (const char *at = strstr(path, "%c"); at; at = strstr(path, "%c")) {
        text_add_bytes(&text, path, (size_t)(at - path));
        text_add(&text, name);
        path = at + strlen("%c");
    }
    text_add(&text, path);
    return text_string(&text);
}

static int is_real_error(const char *directory, int error)
{
    (void)directory;
    return error != ENOENT;
}

/* The files that the last of `lines` includes. Patterns are allowed in plugstack.conf. */
static struct strings included_by(struct arena *arena, struct conf_lines lines)
{
    const char *file = lines.items[lines.count - 1].file;
    const char *line = lines.items[lines.count - 1].text;
    const size_t length = strcspn(line, " \t");

    if (length != strlen("include") || strncasecmp(line, "include", length) != 0)
        return (struct strings){0};

    glob_t *matches = arena_guard(arena, sizeof *matches, release_glob);
    const char *pattern =
        path_from(arena, path_directory(arena, file),
                  with_cluster_name(arena, text_trim(arena, line + length), lines));
    const int status = strpbrk(pattern, "*?[") ? glob(pattern, 0, is_real_error, matches) : -1;
    /* What cannot be listed then fails to be read, and so is known to be missing. */
    if (status != 0)
        return strings_of(arena, &pattern, status != GLOB_NOMATCH);
    return strings_of(arena, (const char *const *)matches->gl_pathv, matches->gl_pathc);
}

/* A backslash at the end joins the next line to this one. */
static const char *take_line(struct arena *arena, struct pending_file *file)
{
    struct text line = {.arena = arena};

    for (bool goes_on = true; goes_on && file->next < file->lines.count;) {
        const char *raw = file->lines.items[file->next++];
        const char *part = text_trim(arena, text_slice(arena, raw, strcspn(raw, "#")));
        goes_on = text_ends(part, "\\");
        text_add_bytes(&line, part, strlen(part) - goes_on);
        text_add(&line, goes_on ? " " : "");
    }
    return text_string(&line);
}

static struct pending_file open_file(struct arena *arena, const char *path,
                                     struct conf_lines *lines)
{
    const char *text = file_text(arena, path, MAX_CONF_BYTES);

    if (!text && !lines->unread)
        lines->unread = path;
    return (struct pending_file){path, strings_fields(arena, text, "\n"), 0};
}

struct conf_lines conf_read(struct arena *arena, const char *path)
{
    struct pending_file *stack = arena_array(arena, MAX_INCLUDED_FILES, sizeof *stack);
    struct conf_lines lines = {0};
    size_t depth = 1;
    size_t opened = 1;

    if (!path || (!file_exists(path) && errno == ENOENT))
        return lines;
    lines.exists = true;
    stack[0] = open_file(arena, path, &lines);
    while (depth > 0) {
        struct pending_file *file = &stack[depth - 1];
        if (file->next == file->lines.count) {
            depth--;
            continue;
        }
        const unsigned number = (unsigned)file->next + 1;
        const char *line = take_line(arena, file);
        lines.items = arena_grow(arena, lines.items, lines.count, sizeof *lines.items);
        lines.items[lines.count++] = (struct conf_line){file->path, number, line};

        const struct strings included = included_by(arena, lines);
        for (size_t i = included.count; i-- > 0; opened++) {
            if (opened < MAX_INCLUDED_FILES)
                stack[depth++] = open_file(arena, included.items[i], &lines);
            else
                lines.unread = included.items[i];
        }
    }
    return lines;
}
