#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <syslog.h>
#include <unistd.h>

/* Long enough to outlast a burst of steps, and short enough not to be noticed. */
enum {
    SYSLOG_PATIENCE_US = 50000
};

void output_print(const char *text)
{
    for (size_t left = strlen(text); left > 0;) {
        const ssize_t written = TEMP_FAILURE_RETRY(write(STDERR_FILENO, text, left));
        if (written <= 0)
            return;
        text += written;
        left -= (size_t)written;
    }
}

static struct iovec piece(const char *text, size_t length)
{
    return (struct iovec){(char *)text, length};
}

/* Not syslog(): it waits for ever on a stuck daemon, and shares its state with Slurm's own log. */
static void send_to_syslog(const char *record)
{
    static const char header[] = "<13>hpccheck: ";
    _Static_assert((LOG_USER | LOG_NOTICE) == 13, "the header's priority");
    const struct timeval patience = {.tv_usec = SYSLOG_PATIENCE_US};
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "/dev/log"};
    struct iovec pieces[] = {piece(header, strlen(header)), piece(record, strlen(record)),
                             piece("\n", 1)};
    const struct msghdr message = {&address, sizeof address, pieces, COUNT_OF(pieces)};
    const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    if (fd < 0)
        return;
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    sendmsg(fd, &message, MSG_NOSIGNAL);
    close(fd);
}

/* Falls back on syslog, so that a record is not lost. */
static void append_to_file(const char *path, const char *record)
{
    const struct iovec pieces[] = {piece(record, strlen(record)), piece("\n", 1)};
    const int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
                        S_IRUSR | S_IWUSR | S_IRGRP);

    if (fd < 0 || writev(fd, pieces, COUNT_OF(pieces)) < 0)
        send_to_syslog(record);
    if (fd >= 0)
        close(fd);
}

void output_record(const struct settings *settings, struct shared_page *page, const char *record)
{
    if (!record || !*record)
        return;

    const size_t used =
        settings->log_file ? strnlen(page->pending_records, PENDING_RECORDS_BYTES) : 0;
    if (settings->log_file && used + strlen(record) + 1 < PENDING_RECORDS_BYTES)
        (void)snprintf(page->pending_records + used, PENDING_RECORDS_BYTES - used, "%s\n", record);
    else
        send_to_syslog(record);
}

static bool looks_like_record(const char *line)
{
    for (const char *at = line; *at; at++)
        if ((unsigned char)*at < ' ')
            return false;
    return text_starts(line, "{\"hpccheck\":");
}

void output_record_as_root(const struct settings *settings, const char *record)
{
    if (!looks_like_record(record))
        return;
    if (settings->log_file)
        append_to_file(settings->log_file, record);
    else
        send_to_syslog(record);
}

struct pending {
    const struct settings *settings;
    struct shared_page *page;
};

/* A user could forge these, as they could any syslog line; but only as whole, plain lines. */
static void write_pending(struct arena *arena, void *context)
{
    const struct pending *pending = context;
    const char *copy = text_slice(arena, pending->page->pending_records, PENDING_RECORDS_BYTES);
    const struct strings lines = strings_split(arena, copy, "\n");

    pending->page->pending_records[0] = '\0';
    for (size_t i = 0; i < lines.count; i++)
        if (looks_like_record(lines.items[i]))
            append_to_file(pending->settings->log_file, lines.items[i]);
}

void output_pending_records(const struct settings *settings, struct shared_page *page)
{
    struct pending pending = {settings, page};

    if (settings->log_file && page->pending_records[0])
        arena_run(write_pending, &pending);
}
