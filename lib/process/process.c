#include "process/process.h"

#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/number.h"
#include "process/kernel.h"

enum {
    MAX_STAT_BYTES = 2048,
    MAX_TEXT_BYTES = 65536,
    /* An id has at most seven digits, and a space follows it. */
    BYTES_PER_CHILD = 8,
};

/* The fields of /proc/PID/stat, numbered as in proc(5). */
enum stat_field {
    FIELD_STATE = 3,
    FIELD_CHILD_FAULTS = 11,
    FIELD_USER_TIME = 14,
    FIELD_THREADS = 20,
    FIELD_START_TIME = 22,
    FIELD_MAPPED_BYTES = 23,
    FIELD_EXIT_CODE = 52,
};

const char *process_path(struct arena *arena, pid_t pid, const char *name)
{
    return text_format(arena, "/proc/%jd/%s", (intmax_t)pid, name);
}

bool process_parse_stat(const char *text, struct process *process)
{
    /* The second field is the command's name in parentheses, and may hold any character. */
    const char *at = strrchr(text, ')');
    uint64_t numbers[FIELD_EXIT_CODE + 1] = {0};
    char state = '\0';

    for (size_t field = FIELD_STATE; field < COUNT_OF(numbers); field++) {
        at = at ? strchr(at, ' ') : NULL;
        if (!at)
            return false;
        at++;
        if (field == FIELD_STATE)
            state = *at;
        else
            number_take(&at, &numbers[field]);
    }
    process->child_faults = numbers[FIELD_CHILD_FAULTS];
    process->threads = numbers[FIELD_THREADS];
    process->user_time = numbers[FIELD_USER_TIME];
    process->start_time = numbers[FIELD_START_TIME];
    process->mapped_bytes = numbers[FIELD_MAPPED_BYTES];
    /* The main thread of a live process may be a zombie too. */
    process->is_zombie = state == 'Z' && process->threads <= 1;
    process->wait_status = (int)number_min(numbers[FIELD_EXIT_CODE], INT_MAX);
    return true;
}

bool process_read(struct arena *arena, pid_t pid, struct process *process)
{
    const char *text = file_text(arena, process_path(arena, pid, "stat"), MAX_STAT_BYTES);

    process->pid = pid;
    return text && process_parse_stat(text, process);
}

static size_t children_of_thread(struct arena *arena, pid_t pid, const char *thread,
                                 pid_t *children, size_t room)
{
    const char *path = process_path(arena, pid, text_format(arena, "task/%s/children", thread));
    struct file file;
    size_t count = 0;
    uint64_t id = 0;

    if (!file_read_start(arena, path, room * BYTES_PER_CHILD, &file))
        return 0;
    /* An id with no space after it was cut short. */
    for (const char *at = file.bytes; count < room && number_take(&at, &id) && *at++ == ' ';)
        children[count++] = (pid_t)id;
    return count;
}

size_t process_children(struct arena *arena, const struct process *process, pid_t *children,
                        size_t room)
{
    struct strings threads = {0};
    size_t count = 0;

    if (process->threads == 1 || process->threads > MAX_THREADS ||
        !file_list(arena, process_path(arena, process->pid, "task"), &threads))
        strings_add(arena, &threads, text_format(arena, "%jd", (intmax_t)process->pid));
    for (size_t i = 0; i < threads.count && i < MAX_THREADS && count < room; i++)
        count += children_of_thread(arena, process->pid, threads.items[i], children + count,
                                    room - count);
    return count;
}

struct strings process_list(struct arena *arena, pid_t pid, const char *name, size_t limit)
{
    struct strings list = {0};
    struct file file;

    if (file_read(arena, process_path(arena, pid, name), limit, &file))
        for (const char *at = file.bytes; at < file.bytes + file.size; at += strlen(at) + 1)
            strings_add(arena, &list, at);
    return list;
}

const char *process_text(struct arena *arena, pid_t pid, const char *name)
{
    return file_text(arena, process_path(arena, pid, name), MAX_TEXT_BYTES);
}

uint64_t process_field(const char *text, const char *label, int base)
{
    const char *line = text ? strstr(text, label) : NULL;

    return line ? strtoull(line + strlen(label), NULL, base) : 0;
}

pid_t process_parent(struct arena *arena, pid_t pid)
{
    return (pid_t)process_field(process_text(arena, pid, "status"), "\nPPid:", 10);
}

int process_open(pid_t pid)
{
    return (int)syscall(KERNEL_PIDFD_OPEN, pid, 0);
}

bool process_has_ended(int pidfd)
{
    struct pollfd ended = {.fd = pidfd, .events = POLLIN};

    return poll(&ended, 1, 0) > 0;
}

bool process_wait_status(struct arena *arena, const struct process *process, int pidfd, int *status)
{
    struct kernel_pidfd_info info = {.mask = KERNEL_PIDFD_INFO_EXIT};
    struct process now;

    /* /proc shows 0 to a reader that may no longer look into the process. */
    if (process_read(arena, process->pid, &now) && now.start_time == process->start_time &&
        now.is_zombie && now.wait_status != 0) {
        *status = now.wait_status;
        return true;
    }
    if (ioctl(pidfd, KERNEL_PIDFD_GET_INFO, &info) != 0 || !(info.mask & KERNEL_PIDFD_INFO_EXIT))
        return false;
    *status = info.wait_status;
    return true;
}
