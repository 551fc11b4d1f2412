#include "ending.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "output.h"

/* A watcher needs well under a millisecond to finish, unless it has just found the program. */
enum {
    WATCHER_PATIENCE_MS = 250
};

/* How the node's tasks have ended so far. */
static struct {
    uint32_t count;
    bool first_has_ended;
    /* The first status that was not 0. The later ones are often its effects. */
    int wait_status;
    bool is_reported;
} tasks;

/* Sealed, so that the user cannot shrink the memory under us. */
void ending_prepare(struct launch *launch)
{
    const int fd = memfd_create("hpccheck-exit-report", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    void *report = MAP_FAILED;

    if (fd < 0)
        return;
    if (ftruncate(fd, sizeof(struct exit_report)) == 0 &&
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0 &&
        fstat(fd, &launch->exit_report_file) == 0)
        report = mmap(NULL, sizeof(struct exit_report), PROT_READ, MAP_SHARED, fd, 0);
    if (report == MAP_FAILED) {
        close(fd);
        return;
    }
    launch->exit_report = report;
    launch->exit_report_fd = fd;
}

static enum ending ending_of(int wait_status)
{
    const int signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;

    if (signal == SIGTERM || signal == SIGKILL || signal == SIGINT)
        return ENDING_CANCELLED;
    return wait_status == 0 ? ENDING_SUCCESS : ENDING_FAILURE;
}

/* The watcher ends with the first task. Waiting for that also keeps Slurm from finding it in the
 * step's cgroup, which would cost a second. */
static void await_watcher(const struct exit_report *report)
{
    const int64_t deadline = clock_after_ms(WATCHER_PATIENCE_MS);

    while (report->is_watched == 1 && clock_us() < deadline) {
        const struct timespec left = clock_left(deadline);
        syscall(SYS_futex, &report->is_watched, FUTEX_WAIT, 1, &left, NULL, 0);
    }
}

static void report_ending(struct arena *arena, void *context)
{
    const struct launch *launch = context;
    const struct exit_report *report = launch->exit_report;
    const uint32_t count = report->case_count;
    const int status = WIFEXITED(tasks.wait_status) ? WEXITSTATUS(tasks.wait_status) : 0;

    for (uint32_t i = 0; i < count && i < EXIT_CASES; i++) {
        const struct exit_case *fit = &report->cases[i];
        if (fit->ending != ending_of(tasks.wait_status) || (fit->status && fit->status != status))
            continue;
        output_print_as_root(arena, text_slice(arena, fit->message, sizeof fit->message));
        output_record_as_root(launch->settings, text_slice(arena, fit->record, sizeof fit->record));
        return;
    }
}

/* A failure is reported without waiting for the other tasks, which may hang because of it. */
void ending_note_task(const struct launch *launch, spank_t spank)
{
    struct launch copy = *launch;
    uint32_t local_tasks = 0;
    int task = -1;
    int wait_status = 0;

    if (!launch->exit_report || tasks.is_reported)
        return;
    spank_get_item(spank, S_JOB_LOCAL_TASK_COUNT, &local_tasks);
    spank_get_item(spank, S_TASK_ID, &task);
    spank_get_item(spank, S_TASK_EXIT_STATUS, &wait_status);
    tasks.count++;
    tasks.first_has_ended |= task == 0;
    if (tasks.wait_status == 0)
        tasks.wait_status = wait_status;
    if (!tasks.first_has_ended || (tasks.count < local_tasks && tasks.wait_status == 0))
        return;
    tasks.is_reported = true;
    /* What has killed the task may have killed the watcher too. */
    if (ending_of(tasks.wait_status) != ENDING_CANCELLED)
        await_watcher(launch->exit_report);
    if (launch->exit_report->case_count > 0)
        arena_run(report_ending, &copy);
}
