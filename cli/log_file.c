#include "log_file.h"
#include "file_format.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 2 * READER_MAX_LINE_BYTES
};

/* Not getline(), which would hold a line of any length. Returns NULL, or what went wrong. */
static const char *read_lines(struct reader *reader, int fd, char buffer[BUFFER_BYTES])
{
    size_t held = 0;
    bool overlong = false;

    for (bool is_first = true; !reader->store->overflow; is_first = false) {
        const ssize_t got = TEMP_FAILURE_RETRY(read(fd, buffer + held, BUFFER_BYTES - held));
        if (got <= 0) {
            const char *error = got < 0 ? strerror(errno) : NULL;
            if (held > 0 && !overlong)
                reader_add_line(reader, buffer, held);
            return error;
        }
        if (is_first && file_format_advice(buffer, (size_t)got))
            return file_format_advice(buffer, (size_t)got);

        const char *line = buffer;
        const char *end = buffer + held + got;
        for (const char *stop = NULL; (stop = memchr(line, '\n', (size_t)(end - line)));
             line = stop + 1) {
            if (!overlong)
                reader_add_line(reader, line, (size_t)(stop - line));
            overlong = false;
        }
        held = (size_t)(end - line);
        if (held == BUFFER_BYTES) {
            reader->counts.other_lines += !overlong;
            overlong = true;
            held = 0;
        }
        memmove(buffer, line, held);
    }
    return NULL;
}

static const char *read_file(struct reader *reader, const char *path, char buffer[BUFFER_BYTES])
{
    if (text_is(path, "-"))
        return read_lines(reader, STDIN_FILENO, buffer);

    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return strerror(errno);
    const char *error = read_lines(reader, fd, buffer);
    close(fd);
    return error;
}

int log_files_read(const struct invocation *invocation, struct strings paths, struct reader *reader)
{
    char *buffer = arena_alloc(invocation->arena, BUFFER_BYTES);
    int status = EX_OK;

    for (size_t i = 0; i < paths.count && !reader->store->overflow; i++) {
        const char *path = paths.items[i];
        const char *error = read_file(reader, path, buffer);
        reader_end_file(reader);
        if (error)
            status = command_fail(invocation, EX_NOINPUT, "cannot read %s: %s",
                                  text_is(path, "-") ? "standard input" : path, error);
    }
    return status;
}
