#include "task_end.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"
#include "inspector.h"
#include "output.h"
#include "slurm/srun_trouble.h"

enum {
    /* A watcher needs well under a millisecond to finish, unless it has just found the program. */
    WATCHER_PATIENCE_MS = 250,
    /* Slurm's PMI-2 server answers MPI_Finalize first, and then shuts the socket down. */
    SHUTDOWN_MS = 20,
};

/* The node's tasks so far. */
static struct {
    /* By local task; 0 once it has ended. */
    uint32_t pids[DEATH_MAX_TASKS];
    uint32_t ended;
    bool first_has_ended;
    /* The first status that was not 0. The later ones are often its effects. */
    int wait_status;
    bool has_concluded;
    /* A bit for each signal that one has died of. */
    uint32_t signals;
    bool has_judged_exit;
    /* A task's end has been logged as a finding, so the log is owed the step's outcome. */
    bool has_logged_death;
    int64_t started_us;
} tasks;

struct report {
    const struct launch *launch;
    spank_t spank;
    struct task_end end;
};

/* Sealed, so that the user cannot shrink the memory under us. */
void task_end_prepare(struct launch *launch)
{
    const int fd = memfd_create("hpccheck-observations", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    void *memory = MAP_FAILED;

    tasks.started_us = clock_us();
    if (fd < 0)
        return;
    if (ftruncate(fd, sizeof(struct observations)) == 0 &&
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0 &&
        fstat(fd, &launch->observations_file) == 0)
        memory = mmap(NULL, sizeof(struct observations), PROT_READ, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED) {
        close(fd);
        return;
    }
    launch->observations = memory;
    launch->observations_fd = fd;
}

void task_end_note_pid(spank_t spank)
{
    unsigned task = DEATH_MAX_TASKS;

    spank_get_item(spank, S_TASK_ID, &task);
    if (task < DEATH_MAX_TASKS)
        spank_get_item(spank, S_TASK_PID, &tasks.pids[task]);
}

/* The watcher ends with the first task. Waiting for that also keeps Slurm from finding it in the
 * step's cgroup, which would cost a second. But what has killed the task may have killed it too. */
static void await_watcher(const struct observations *observations)
{
    const int64_t deadline = clock_after_ms(WATCHER_PATIENCE_MS);

    if (status_is_cancellation(tasks.wait_status))
        return;
    while (observations->is_watched == 1 && clock_us() < deadline) {
        const struct timespec left = clock_left(deadline);
        syscall(SYS_futex, &observations->is_watched, FUTEX_WAIT, 1, &left, NULL, 0);
    }
}

/* A failure settles the watcher's notes at once, since the other tasks may hang because of it. With
 * no notes, the outcome waits for the last task, and so shows how long that hang was. */
static bool concludes(const struct launch *launch, spank_t spank)
{
    uint32_t local_tasks = 0;

    spank_get_item(spank, S_JOB_LOCAL_TASK_COUNT, &local_tasks);

    const bool is_last = tasks.ended >= local_tasks;
    if (tasks.has_concluded || !launch->observations || !tasks.first_has_ended ||
        (!is_last && tasks.wait_status == 0))
        return false;
    await_watcher(launch->observations);
    tasks.has_concluded = launch->observations->pending != 0 || (is_last && tasks.has_logged_death);
    return tasks.has_concluded;
}

/* The first death on a node shows the most, and the later ones are often its effects. But Slurm
 * collects the dead in any order, so the first SIGILL and the first SIGBUS count too. */
static bool is_first_of_its_kind(int signal)
{
    const uint32_t earlier = tasks.signals;

    tasks.signals |= 1U << signal;
    return signal == SIGILL || signal == SIGBUS ? earlier != tasks.signals : earlier == 0;
}

/* Its signal is 0 if there is nothing to explain. */
static struct dead_task describe_death(const struct launch *launch, spank_t spank, int status)
{
    const struct plan *plan = &launch->page->plan;
    struct dead_task dead = {.signal = WIFSIGNALED(status)
                                           ? WTERMSIG(status)
                                           : WEXITSTATUS(status) - SHELL_SIGNAL_STATUS,
                             .reported_by_shell = !WIFSIGNALED(status),
                             .is_parallel = plan->is_parallel || (launch->observations &&
                                                                  launch->observations->saw_start)};
    struct statvfs shm;

    if (launch->is_batch || plan->refuses || plan->mode == MODE_OFF || dead.signal < SIGHUP ||
        dead.signal > SIGSYS || (dead.reported_by_shell && !plan->has_wrapper) ||
        !is_first_of_its_kind(dead.signal))
        return (struct dead_task){0};
    spank_get_item(spank, S_TASK_GLOBAL_ID, &dead.rank);
    /* Now, since the other tasks may free theirs at any moment. */
    if (dead.signal == SIGBUS && statvfs("/dev/shm", &shm) == 0 && shm.f_bfree < shm.f_blocks / 2)
        dead.shm = (struct shm){number_times(shm.f_blocks, shm.f_frsize),
                                number_times(shm.f_blocks - shm.f_bfree, shm.f_frsize)};
    return dead.is_parallel || dead.shm.size > 0 ? dead : (struct dead_task){0};
}

/* slurmstepd has made the task's socket, and keeps the task's end of it under the same number. */
static bool has_left_mpi_open(const struct launch *launch, unsigned task)
{
    struct pollfd socket = {task < DEATH_MAX_TASKS ? launch->page->pmi_sockets[task] : 0};

    return socket.fd > STDERR_FILENO && poll(&socket, 1, SHUTDOWN_MS) == 0;
}

/* The tasks can still write to the plan, so this is a copy, and its bounds are not trusted. */
static const char *missing_command(const struct plan *plan)
{
    static char name[PATH_MAX];
    const uint32_t start = plan->start[PLAN_MISSING_COMMAND];

    if (plan->size[PLAN_MISSING_COMMAND] > 0 && start < PLAN_POOL_BYTES - sizeof name)
        memcpy(name, plan->pool + start, sizeof name - 1);
    return *name ? name : NULL;
}

/* All zeros if there is nothing to explain. Only a node's first such exit counts. */
static struct dead_task describe_exit(const struct launch *launch, spank_t spank, unsigned task,
                                      int status)
{
    const struct plan *plan = &launch->page->plan;
    struct dead_task dead = {.exit_status = WIFEXITED(status) ? (uint8_t)WEXITSTATUS(status) : 0};
    uint32_t step_tasks = 0;

    spank_get_item(spank, S_JOB_TOTAL_TASK_COUNT, &step_tasks);
    if (dead.exit_status == 0 || launch->is_batch || step_tasks < 2 || plan->refuses ||
        plan->dry_run || plan->mode == MODE_OFF || tasks.signals || tasks.has_judged_exit)
        return (struct dead_task){0};
    spank_get_item(spank, S_TASK_GLOBAL_ID, &dead.rank);
    dead.left_mpi_open = has_left_mpi_open(launch, task);
    if (dead.exit_status == STATUS_NO_FILE || dead.exit_status == STATUS_NOT_FOUND)
        dead.missing_command = missing_command(plan);
    tasks.has_judged_exit =
        dead.left_mpi_open || dead.missing_command || dead.exit_status == STATUS_NOT_FOUND;
    return tasks.has_judged_exit ? dead : (struct dead_task){0};
}

static void ask_inspector(struct arena *arena, void *context)
{
    const struct report *report = context;
    const struct launch *launch = report->launch;
    struct inspector_request request = launch_request(arena, launch, report->spank);
    struct inspector inspector = {&request, .drops_root = true, .gid = (gid_t)-1,
                                  .observations_fd = launch->observations_fd};
    struct plan *plan = arena_alloc(arena, sizeof *plan);

    request.kind = REQUEST_TASK_END;
    request.settings.timeout_ms += DEATH_SETTLE_MS;
    request.has_observations = report->end.concludes;
    request.end = report->end;
    spank_get_item(report->spank, S_JOB_GID, &inspector.gid);
    spank_get_item(report->spank, S_JOB_SUPPLEMENTARY_GIDS, &inspector.groups,
                   &inspector.group_count);
    request.end.pid_count = number_min(request.local_tasks, DEATH_MAX_TASKS);

    const enum inspector_result result = inspector_ask(arena, &inspector, plan);
    inspector_finish(&inspector);
    if (result != INSPECTOR_PLANNED)
        return;
    tasks.has_logged_death |= strchr(plan_part(plan, PLAN_RECORD), '{') != NULL;
    output_record_as_root(launch->settings, plan_part(plan, PLAN_RECORD));
    output_print_as_root(arena, plan_part(plan, PLAN_MESSAGES));
}

void task_end_report(const struct launch *launch, spank_t spank)
{
    struct report report = {launch, spank, {launch->page->plan.mode, .pids = tasks.pids}};
    unsigned task = DEATH_MAX_TASKS;
    int status = 0;

    spank_get_item(spank, S_TASK_ID, &task);
    spank_get_item(spank, S_TASK_EXIT_STATUS, &status);
    if (task < DEATH_MAX_TASKS)
        tasks.pids[task] = 0;
    tasks.ended++;
    tasks.first_has_ended |= task == 0;
    if (tasks.wait_status == 0)
        tasks.wait_status = status;
    report.end.dead_task = describe_death(launch, spank, status);
    if (report.end.dead_task.signal == 0)
        report.end.dead_task = describe_exit(launch, spank, task, status);
    report.end.concludes = concludes(launch, spank);
    report.end.wait_status = (uint32_t)tasks.wait_status;
    report.end.run_seconds = (uint32_t)((clock_us() - tasks.started_us + 500000) / 1000000);
    if (dead_task_exists(&report.end.dead_task) || report.end.concludes ||
        (launch->is_batch && report.end.launch_mode != MODE_OFF &&
         (launch->page->outputs[0].path[0] || launch->page->outputs[1].path[0])))
        arena_run(ask_inspector, &report);
}
