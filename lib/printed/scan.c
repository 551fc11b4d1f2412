#include "printed/scan.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/number.h"

enum {
    BUFFER_BYTES = 64 << 10,
    /* How much of a line counts on either side of a phrase. No phrase is longer. */
    CONTEXT_BYTES = 256,
    MAX_SPOKEN = 64,
    MAX_ID_BYTES = 32,
    ESCAPE = 27,
};

/* hpccheck's own messages quote the runtimes. */
static const char *const own_labels[] = {
    "hpccheck: ", "  found:   ", "  result:  ", "  note:    ", "  do this: ", "  or: "};

struct scan *scan_new(struct arena *arena)
{
    struct scan *scan = arena_alloc(arena, sizeof *scan);

    scan->arena = arena;
    scan->catalogue = catalogue_new(arena);
    scan->found = arena_array(arena, scan->catalogue->count, sizeof *scan->found);
    scan->marks = marks_new(arena, scan->catalogue->set);
    scan->buffer = arena_alloc(arena, BUFFER_BYTES);
    return scan;
}

static uint64_t count_lines(const char *at, const char *end)
{
    uint64_t count = 0;

    for (; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        count++;
    return count;
}

/* A progress bar ends its lines with a carriage return. */
static bool ends_line(char byte)
{
    return byte == '\n' || byte == '\r' || byte == '\0';
}

static struct span line_around(struct span bytes, const char *at, size_t length)
{
    const char *start = at;
    const char *end = at + length;

    while (start > bytes.bytes && at - start < CONTEXT_BYTES && !ends_line(start[-1]))
        start--;
    while (end < bytes.bytes + bytes.size && end - (at + length) < CONTEXT_BYTES &&
           !ends_line(*end))
        end++;
    return (struct span){start, (size_t)(end - start)};
}

static bool holds(struct span line, const char *text)
{
    return memmem(line.bytes, line.size, text, strlen(text));
}

static bool line_fits(struct span line, const struct failure_text *text)
{
    if ((text->with && !holds(line, text->with)) || (text->without && holds(line, text->without)))
        return false;
    for (size_t i = 0; i < COUNT_OF(own_labels); i++)
        if (holds(line, own_labels[i]))
            return false;
    return true;
}

static void find_phrase(struct scan *scan, struct span bytes, size_t row, const char *at)
{
    const char *phrase = scan->catalogue->phrases.items[row];
    const char *end = bytes.bytes + bytes.size;

    while (at) {
        const struct span line = line_around(bytes, at, strlen(phrase));
        if (line_fits(line, scan->catalogue->texts[row])) {
            scan->found[row] = (struct printed_line){
                scan->catalogue->texts[row],
                scan->catalogue->runtimes[row],
                phrase,
                text_slice(scan->arena, line.bytes, line.size),
                scan->file,
                scan->file ? scan->lines + count_lines(bytes.bytes, at) + 1 : 0,
                scan->position + (uint64_t)(at - bytes.bytes)};
            return;
        }
        at = line.bytes + line.size;
        at = memmem(at, (size_t)(end - at), phrase, strlen(phrase));
    }
}

static void find_own_messages(struct scan *scan, struct span bytes, const char *start)
{
    const char *end = bytes.bytes + bytes.size;

    for (const char *at = bytes.bytes;
         (at = memmem(at, (size_t)(end - at), start, strlen(start)));) {
        char id[MAX_ID_BYTES + 1] = "";
        at += strlen(start);
        memcpy(id, at, number_min(MAX_ID_BYTES, (size_t)(end - at)));
        id[strcspn(id, "]")] = '\0';
        /* That one tells only who has failed. */
        if (!text_is(id, "task-exit"))
            scan->last_spoken =
                number_max(scan->last_spoken, scan->position + (uint64_t)(at - bytes.bytes));
        if (scan->spoken_of.count < MAX_SPOKEN && !strings_has(scan->spoken_of, id))
            strings_add(scan->arena, &scan->spoken_of, text_copy(scan->arena, id));
    }
}

static void search(struct scan *scan, struct span bytes)
{
    marks_scan(&scan->marks, bytes);
    for (size_t row = 0; row < scan->catalogue->count; row++) {
        struct span *mark = &scan->marks.found[row];
        if (mark->bytes && !scan->found[row].text)
            find_phrase(scan, bytes, row, mark->bytes);
        if (!scan->found[row].text)
            *mark = (struct span){0};
    }
    /* Only the plugin, which has no file's name, must not repeat itself. */
    if (!scan->file) {
        find_own_messages(scan, bytes, "hpccheck: warning [");
        find_own_messages(scan, bytes, "hpccheck: refused [");
    }
}

/* Removes each ESC [ ... LETTER, but for one that may go on past the end. Returns the new size. */
static size_t drop_colours(char *bytes, size_t size)
{
    char *to = memchr(bytes, ESCAPE, size);
    const char *end = bytes + size;

    if (!to)
        return size;
    for (const char *at = to; at < end;) {
        const char *last = at + 2;
        if (*at == ESCAPE && last < end && at[1] == '[') {
            while (last < end && *last >= '0' && *last <= '?')
                last++;
            if (last < end && (*last == 'm' || *last == 'K')) {
                at = last + 1;
                continue;
            }
        }
        *to++ = *at++;
    }
    return (size_t)(to - bytes);
}

/* Searches the whole lines that are held, and keeps the rest. Of an endless line it keeps the end.
 */
static void take_lines(struct scan *scan, bool is_last)
{
    scan->held = drop_colours(scan->buffer, scan->held);

    const char *newline = memrchr(scan->buffer, '\n', scan->held);
    size_t done = newline ? (size_t)(newline + 1 - scan->buffer) : 0;
    const bool is_endless = scan->held - done > BUFFER_BYTES / 2;
    search(scan, (struct span){scan->buffer, is_last || is_endless ? scan->held : done});
    if (is_last || is_endless)
        done = is_last ? scan->held : scan->held - (size_t)2 * CONTEXT_BYTES;
    scan->lines += scan->file ? count_lines(scan->buffer, scan->buffer + done) : 0;
    scan->position += done;
    scan->held -= done;
    memmove(scan->buffer, scan->buffer + done, scan->held);
}

static bool read_up_to(struct scan *scan, int fd, uint64_t limit)
{
    ssize_t got = 0;

    do {
        got = TEMP_FAILURE_RETRY(
            read(fd, scan->buffer + scan->held, number_min(limit, BUFFER_BYTES - scan->held)));
        scan->held += got > 0 ? (size_t)got : 0;
        limit -= got > 0 ? (uint64_t)got : 0;
        take_lines(scan, got <= 0);
    } while (got > 0);
    return got == 0;
}

bool scan_stream(struct scan *scan, const char *name, int fd, struct span start)
{
    scan->file = name;
    scan->lines = 0;
    scan->held = number_min(start.size, BUFFER_BYTES / 2);
    memcpy(scan->buffer, start.bytes, scan->held);
    return read_up_to(scan, fd, UNLIMITED);
}

void scan_edges(struct scan *scan, const char *path, uint64_t from)
{
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || (uint64_t)status.st_size <= from)
        return;

    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    const uint64_t size = (uint64_t)status.st_size - from;
    const bool has_middle = size > (uint64_t)2 * SCAN_EDGE_BYTES;
    if (fd < 0)
        return;
    if (lseek(fd, (off_t)from, SEEK_SET) >= 0)
        read_up_to(scan, fd, has_middle ? SCAN_EDGE_BYTES : size);
    if (has_middle && lseek(fd, status.st_size - SCAN_EDGE_BYTES, SEEK_SET) >= 0)
        read_up_to(scan, fd, SCAN_EDGE_BYTES);
    close(fd);
}

const struct printed_line *scan_find(const struct scan *scan, const char *phrase)
{
    for (size_t row = 0; row < scan->catalogue->count; row++)
        if (scan->found[row].text && text_is(scan->found[row].phrase, phrase))
            return &scan->found[row];
    return NULL;
}
