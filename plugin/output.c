#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <slurm/spank.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <syslog.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"
#include "pause.h"
#include "site_file.h"

enum {
    /* Long enough to outlast a burst of steps, and short enough not to be noticed. */
    SYSLOG_PATIENCE_US = 50000,
    /* A full pipe or a stopped terminal holds up a write to standard error for this long. */
    PRINT_PATIENCE_MS = 1000,
    /* srun hears of a task's end when our hook returns. Under --kill-on-bad-exit it then stops the
     * step, and can drop output that is still on its way. */
    HEAD_START_MS = 200,
    /* A node has at most three records for a step, but a task can forge more. */
    MAX_PENDING_RECORDS = 8,
    /* slurmstepd copies what it prints to slurmd's log. */
    MAX_LINES_AS_ROOT = 32,
    /* slurm_spank_log() cuts its text at 4 KiB. */
    SPANK_LOG_BYTES = 4000,
};

static void interrupt(int number)
{
    (void)number;
}

/* O_NONBLOCK would change the descriptor for the program too, so a timer interrupts the write. It
 * repeats, in case it first expires just before the write begins. */
void output_print(const char *text)
{
    const struct timeval patience = {.tv_sec = PRINT_PATIENCE_MS / 1000};
    const struct sigaction action = {.sa_handler = interrupt};
    const int64_t deadline = clock_after_ms(PRINT_PATIENCE_MS);
    struct sigaction previous;

    if (!*text)
        return;
    sigaction(SIGALRM, &action, &previous);
    setitimer(ITIMER_REAL, &(struct itimerval){patience, patience}, NULL);
    do {
        const ssize_t written = write(STDERR_FILENO, text, strlen(text));
        if (written > 0)
            text += written;
        else if (written == 0 || errno != EINTR)
            break;
    } while (*text && clock_us() < deadline);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    sigaction(SIGALRM, &previous, NULL);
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

/* In the child. close() is where a network file system reports that it has lost the data. */
static void append_lines(const struct site_file_work *work)
{
    const char *lines = work->context;
    const int fd = open(work->path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK,
                        S_IRUSR | S_IWUSR | S_IRGRP);

    if (fd >= 0 && write(fd, lines, strlen(lines)) == (ssize_t)strlen(lines) && close(fd) == 0)
        _exit(write(STDOUT_FILENO, "", 1) == 1 ? EXIT_SUCCESS : EXIT_FAILURE);
}

static bool append_to_file(struct arena *arena, const struct settings *settings,
                           struct strings records)
{
    const struct site_file_work work = {
        settings->log_file, settings->timeout_ms / 4, append_lines,
        text_format(arena, "%s\n", strings_join(arena, records, "\n"))};
    char done = 0;

    return site_file_run(&work, &done, 1) == 1;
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

/* Without a control character, it cannot pass for several lines of a log. */
static bool is_plain_line(const char *line)
{
    for (const char *at = line; *at; at++)
        if ((unsigned char)*at < ' ')
            return false;
    return true;
}

/* Slurm waits up to 5 s for each call if the user's standard error is full. Lines go together as
 * far as they fit, so that those of several nodes do not mingle. */
void output_print_as_root(struct arena *arena, const char *text)
{
    const int64_t deadline = clock_after_ms(PRINT_PATIENCE_MS);
    const struct strings lines = strings_split(arena, text, "\n");
    const size_t count = number_min(lines.count, MAX_LINES_AS_ROOT);
    struct text part = {.arena = arena};

    for (size_t i = 0; i < count && clock_us() < deadline; i++) {
        if (is_plain_line(lines.items[i]))
            text_addf(&part, "%s%s", part.length > 0 ? "\n" : "", lines.items[i]);
        if (part.length > 0 &&
            (i + 1 == count || part.length + strlen(lines.items[i + 1]) >= SPANK_LOG_BYTES)) {
            slurm_spank_log("%s", part.data);
            part = (struct text){.arena = arena};
        }
    }
    if (count > 0)
        pause_ms(HEAD_START_MS);
}

static bool looks_like_record(const char *line)
{
    return is_plain_line(line) && text_starts(line, "{\"hpccheck\":");
}

struct pending {
    const struct settings *settings;
    /* One record to a line. A task may still be writing here. */
    const char *text;
    size_t size;
};

/* A user could forge these, as they could any syslog line; but only as whole, plain lines. What
 * cannot go to the file goes to syslog, so that it is not lost. */
static void log_as_root(struct arena *arena, void *context)
{
    const struct pending *pending = context;
    const struct strings lines =
        strings_split(arena, text_slice(arena, pending->text, pending->size), "\n");
    struct strings records = {0};

    for (size_t i = 0; i < lines.count && records.count < MAX_PENDING_RECORDS; i++)
        if (looks_like_record(lines.items[i]))
            strings_add(arena, &records, lines.items[i]);
    if (records.count == 0 ||
        (pending->settings->log_file && append_to_file(arena, pending->settings, records)))
        return;
    for (size_t i = 0; i < records.count; i++)
        send_to_syslog(records.items[i]);
}

void output_record_as_root(const struct settings *settings, const char *record)
{
    struct pending pending = {settings, record, strlen(record)};

    if (settings->logs && *record)
        arena_run(log_as_root, &pending);
}

void output_pending_records(const struct settings *settings, struct shared_page *page)
{
    struct pending pending = {settings, page->pending_records, PENDING_RECORDS_BYTES};

    if (settings->log_file && page->pending_records[0])
        arena_run(log_as_root, &pending);
}
