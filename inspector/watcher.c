#include "watcher.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/number.h"

/* A look that takes this long is stuck on a file system, and SIGALRM ends the watcher. */
enum {
    STUCK_SECONDS = 20
};

struct round {
    struct watcher *watcher;
    bool task_has_ended;
    struct look look;
};

pid_t watcher_open_task(struct arena *arena, struct watcher *watcher)
{
    const struct inspector_request *request = watcher->request;

    /* Where /proc is of another pid namespace, its numbers name other processes. */
    if (!request->has_observations || !request->settings.watches ||
        number_or(file_link(arena, "/proc/self"), 0) != (uint64_t)getpid())
        return 0;
    watcher->task_pidfd = process_open((pid_t)request->task_pid);
    return watcher->task_pidfd >= 0 ? (pid_t)request->task_pid : 0;
}

/* scancel kills the watcher with the task, so the notes must always be up to date. */
static void leave_notes(struct arena *arena, const struct watch *watch,
                        struct observations *observations)
{
    const uint8_t other = observations->pending == 1;
    struct notes notes;
    const struct text bytes =
        watch_take_notes(arena, watch, &notes) ? notes_encode(arena, &notes) : (struct text){0};

    if (bytes.length == 0 || bytes.length > NOTES_BYTES) {
        observations->pending = 0;
        return;
    }
    memcpy(observations->notes[other].bytes, bytes.data, bytes.length);
    observations->notes[other].size = (uint32_t)bytes.length;
    observations->pending = (uint8_t)(other + 1);
}

void watcher_prepare(struct arena *arena, struct watcher *watcher, struct watch *watch)
{
    struct notes notes;

    if (!watcher->request->has_observations ||
        !(watch->follows_task || watch_take_notes(arena, watch, &notes)))
        return;

    void *memory = mmap(NULL, sizeof(struct observations), PROT_READ | PROT_WRITE, MAP_SHARED,
                        OBSERVATIONS_FD, 0);
    if (memory == MAP_FAILED)
        return;
    watcher->observations = memory;
    leave_notes(arena, watch, watcher->observations);
    if (watch->follows_task) {
        watcher->watch = watch;
        watcher->observations->is_watched = 1;
    }
}

/* Only the task's standard error as Slurm gave it: a script may since have sent that to a file of
 * results. A rank's is a pipe to its launcher. */
static bool leads_to_user(const struct watcher *watcher, const struct stat *output)
{
    if (watcher->watch->carrier)
        return S_ISFIFO(output->st_mode);
    return output->st_dev == watcher->request->stderr_device &&
           output->st_ino == watcher->request->stderr_inode;
}

/* The descriptor is open only for this one write, so srun never waits for us. */
static bool print(struct arena *arena, const struct watcher *watcher, const char *message)
{
    const struct watch *watch = watcher->watch;
    const char *path =
        process_path(arena, watch->carrier ? watch->carrier : watch->subjects.tree.root, "fd/2");
    struct stat output;

    if (stat(path, &output) != 0 || !leads_to_user(watcher, &output))
        return false;

    const int fd = open(path, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const bool is_printed = fstat(fd, &output) == 0 && leads_to_user(watcher, &output) &&
                            write(fd, message, strlen(message)) > 0;
    close(fd);
    return is_printed;
}

/* What cannot be printed now stays in the notes, and is printed when the tasks end. */
static void print_what_is_due(struct arena *arena, const struct watcher *watcher)
{
    struct watch *watch = watcher->watch;

    if (!watch->has_news || clock_us() < watch->print_after_us)
        return;

    const char *message = suspicions_message(arena, &watch->policy, &watch->confirmed);
    if (!*message || print(arena, watcher, message))
        watch_note_printed(watch);
}

static void look(struct arena *arena, void *context)
{
    struct round *round = context;
    const struct watcher *watcher = round->watcher;
    struct watch *watch = watcher->watch;

    watch_look(arena, watch, !round->task_has_ended, &round->look);
    watcher->observations->saw_start = watch->saw_start;
    if (!round->task_has_ended)
        print_what_is_due(arena, watcher);
    leave_notes(arena, watch, watcher->observations);
}

/* Returns early when the task or a subject ends, and then whether it was the
 * task. */
static bool wait_for(const struct round *round, int64_t deadline)
{
    const struct watcher *watcher = round->watcher;
    const struct subjects *subjects = &watcher->watch->subjects;
    const struct timespec left = clock_left(deadline);
    struct pollfd ends[1 + MAX_SUBJECTS] = {{watcher->task_pidfd, POLLIN}};
    nfds_t count = 1;

    for (size_t i = 0; i < subjects->count; i++)
        if (subjects->items[i]->seen.fate == FATE_RUNNING)
            ends[count++] = (struct pollfd){subjects->items[i]->pidfd, POLLIN};
    ppoll(ends, count, &left, NULL);
    return ends[0].revents != 0;
}

static int64_t cpu_time_us(void)
{
    struct timespec used;

    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (int64_t)used.tv_sec * 1000000 + used.tv_nsec / 1000;
}

static bool is_done(const struct watch *watch)
{
    return watch_has_verdict(watch) && clock_us() > watch->sampler.open_until_us &&
           (!watch->has_news || clock_us() > watch->print_after_us + 1000000);
}

static void follow_task(struct round *round)
{
    const struct watcher *watcher = round->watcher;
    struct pace pace = pace_start(clock_us());
    int64_t cpu_before = cpu_time_us();
    int64_t wait = pace_wait(&pace, &(struct look){.ended = pace.started});

    while (wait >= 0 && !is_done(watcher->watch)) {
        alarm(0);
        round->task_has_ended = wait_for(round, clock_us() + wait);
        /* Slurm is about to look for what is left of the step, so a short one ends at once. */
        if (round->task_has_ended && watcher->watch->subjects.count == 0)
            return;
        alarm(STUCK_SECONDS);
        round->look = (struct look){0};
        if (!arena_run(look, round) || round->task_has_ended)
            return;
        round->look.ended = clock_us();
        round->look.is_settled = watch_has_verdict(watcher->watch) && !watcher->watch->has_news;
        round->look.cpu_time = cpu_time_us() - cpu_before;
        cpu_before += round->look.cpu_time;
        wait = pace_wait(&pace, &round->look);
    }
}

static void give_up(struct arena *arena, void *context)
{
    const struct watcher *watcher = context;

    watch_give_up(watcher->watch);
    leave_notes(arena, watcher->watch, watcher->observations);
}

void watcher_run(struct watcher *watcher)
{
    struct round round = {watcher};

    /* The reply's pipe and the request. Their numbers stay taken, like that of standard error. */
    dup2(STDERR_FILENO, STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    close(OBSERVATIONS_FD);
    follow_task(&round);
    if (!round.task_has_ended)
        arena_run(give_up, watcher);
    watcher->observations->is_watched = 0;
    syscall(SYS_futex, &watcher->observations->is_watched, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}
