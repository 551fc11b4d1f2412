#include "command/script_flaws.h"

#include <errno.h>
#include <string.h>

#include "base/file.h"
#include "command/python.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum {
    /* The kernel reads no more to choose an interpreter. */
    START_BYTES = 256,
    STATUS_ENV_NOT_FOUND = 127,
};

/* The kernel takes a carriage return as part of the line's last word. Perl forgives that in an
 * option, and `env -S` takes it for a space. */
static bool stops_at_carriage_return(struct arena *arena, const char *line, uint8_t *status)
{
    const struct strings words = strings_split(arena, line, " \t");
    const char *interpreter = path_base(words.items[0]);

    if (words.count == 1) {
        *status = ENOENT;
        return true;
    }
    if (text_is(interpreter, "env") && words.items[1][0] != '-') {
        *status = STATUS_ENV_NOT_FOUND;
        return true;
    }
    return text_among(interpreter, "sh bash dash") || python_is_interpreter(interpreter);
}

/* slurmstepd exits with the errno of its execve(). */
static bool stops(struct arena *arena, struct script_flaws *flaws, const char *line)
{
    if (flaws->not_executable)
        flaws->status = EACCES;
    else if (flaws->byte_order_mark || flaws->leading_space || flaws->no_interpreter_line)
        flaws->status = ENOEXEC;
    return flaws->status != 0 ||
           (flaws->carriage_return && stops_at_carriage_return(arena, line + 2, &flaws->status));
}

const struct script_flaws *script_flaws_find(struct arena *arena, const char *path)
{
    struct file file;

    if (!file_read_start(arena, path, START_BYTES, &file) || file.size == 0 ||
        strlen(file.bytes) != file.size)
        return NULL;

    const bool marked = text_starts(file.bytes, BYTE_ORDER_MARK);
    const char *text = marked ? file.bytes + strlen(BYTE_ORDER_MARK) : file.bytes;
    const char *start = text + strspn(text, " \t\r\n");
    const char *line = text_slice(arena, start, strcspn(start, "\n"));
    struct script_flaws *flaws = arena_alloc(arena, sizeof *flaws);

    *flaws = (struct script_flaws){
        .path = path,
        .not_executable = !(file.status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)),
        .byte_order_mark = marked,
        .leading_space = start != text && text_starts(line, "#!"),
        .no_interpreter_line = !text_starts(line, "#!"),
        .carriage_return = text_ends(line, "\r"),
    };
    /* It may be an input file that was named in the program's place. */
    if (flaws->not_executable && flaws->no_interpreter_line && !text_ends(path, ".sh") &&
        !text_ends(path, ".py"))
        return NULL;
    return stops(arena, flaws, line) ? flaws : NULL;
}
