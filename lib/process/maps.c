#include "process/maps.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/bounds.h"
#include "base/number.h"
#include "process/process.h"

enum {
    /* The fields before the path, and a path. A longer line names a file that cannot be opened. */
    LINE_BYTES = 128 + PATH_MAX
};

/* One line: "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
struct mapping {
    uint64_t start;
    uint64_t end;
    bool is_executable;
    uint64_t offset;
    /* These point into the line. */
    const char *identity;
    const char *path;
};

/* False for a line that maps no file that can still be opened. It cuts the line into strings. */
static bool parse_line(char *line, struct mapping *mapping)
{
    char *path = strstr(line, " /");
    char *at = line;

    if (!path || !text_ends(path, "\n") || text_ends(path, " (deleted)\n"))
        return false;
    *path++ = '\0';
    path[strlen(path) - 1] = '\0';
    mapping->path = path;
    mapping->start = strtoull(at, &at, 16);
    if (*at++ != '-')
        return false;
    mapping->end = strtoull(at, &at, 16);
    if (strlen(at) < strlen(" r-xp ") || mapping->end < mapping->start)
        return false;
    mapping->is_executable = at[strlen(" r-")] == 'x';
    mapping->offset = strtoull(at + strlen(" r-xp "), &at, 16);
    /* The padding before the path varies with the width of the addresses. */
    for (char *end = at + strlen(at); end > at && end[-1] == ' '; end--)
        end[-1] = '\0';
    mapping->identity = at;
    return true;
}

/* A file's mappings follow one another, and the first is of its start. `current` is that file. */
static void add_mapping(struct arena *arena, const struct mapping *mapping,
                        struct code_file *current, struct code_files *files)
{
    if (!text_is(current->identity, mapping->identity)) {
        if (mapping->offset != 0)
            return;
        *current = (struct code_file){.identity = text_copy(arena, mapping->identity),
                                      .base = mapping->start};
    }
    if (!mapping->is_executable)
        return;
    if (!current->path) {
        current->path = text_copy(arena, mapping->path);
        files->items = arena_grow(arena, files->items, files->count++, sizeof *files->items);
    }
    current->code_bytes = number_plus(current->code_bytes, mapping->end - mapping->start);
    files->items[files->count - 1] = *current;
}

enum maps_status maps_parse(struct arena *arena, FILE *stream, struct code_files *files)
{
    struct code_file current = {0};
    char line[LINE_BYTES];
    size_t lines = 0;

    *files = (struct code_files){0};
    while (fgets(line, sizeof line, stream)) {
        struct mapping mapping;
        if (++lines > MAX_MAPPINGS)
            return MAPS_TOO_MANY;
        if (parse_line(line, &mapping))
            add_mapping(arena, &mapping, &current, files);
    }
    /* A process that is ending has no mappings left. */
    return lines == 0 || ferror(stream) ? MAPS_UNREADABLE : MAPS_READ;
}

static void close_stream(void *data)
{
    FILE **stream = data;

    if (*stream)
        (void)fclose(*stream);
    *stream = NULL;
}

enum maps_status maps_read(struct arena *arena, pid_t pid, struct code_files *files)
{
    FILE **stream = arena_guard(arena, sizeof(FILE *), close_stream);

    *stream = fopen(process_path(arena, pid, "maps"), "re");
    if (!*stream)
        return MAPS_UNREADABLE;
    /* By default it would take a system call for each kilobyte. */
    (void)setvbuf(*stream, arena_alloc(arena, BUFSIZ), _IOFBF, BUFSIZ);

    const enum maps_status status = maps_parse(arena, *stream, files);
    close_stream(stream);
    return status;
}
