/* In each task, as the user. The node's first asks the inspector for a plan, and all follow it. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"
#include "failure.h"
#include "launch.h"
#include "output.h"
#include "refuse.h"

/* How much longer than the inspection the other tasks wait for its result. */
enum {
    PATIENCE_MS = 1000
};

struct task {
    struct launch *launch;
    spank_t spank;
    int index;
    int64_t started_us;
    /* Only the first task has these three. */
    struct inspector_request request;
    struct step_identity step;
    struct inspector inspector;
    /* NULL if there is none. */
    const struct plan *plan;
};

static void print_plan(struct arena *arena, struct task *task)
{
    const struct plan *plan = task->plan;
    const char *messages = plan_part(plan, PLAN_MESSAGES);

    if (plan->probes) {
        const char *report = inspector_probe_report(arena, &task->inspector);
        /* In one write, so that nodes' reports do not mingle. */
        messages = text_format(arena, "%s%s", messages,
                               report ? report : "  probes:   could not be run\n");
    }
    output_print(messages);
    output_record(task->launch->settings, task->launch->page, plan_part(plan, PLAN_RECORD));
    if (plan->refuses && !plan->dry_run && task->step.nodes == 1)
        output_print(plan_part(plan, PLAN_REFUSAL));
}

static enum inspector_result ask_inspector(struct arena *arena, struct task *task)
{
    const struct launch *launch = task->launch;
    const int observations_fd = launch_kept_fd(launch->observations_fd, &launch->observations_file);
    struct stat output = {0};

    task->inspector =
        (struct inspector){&task->request, .in_other_root = launch_root_has_changed(launch),
                           .node_root = launch->root_fd, .observations_fd = observations_fd};
    fstat(STDERR_FILENO, &output);
    task->request.task_pid = (uint32_t)getpid();
    task->request.stderr_device = output.st_dev;
    task->request.stderr_inode = output.st_ino;
    task->request.has_observations = observations_fd >= 0;
    task->request.container |= task->inspector.in_other_root;
    return inspector_ask(arena, &task->inspector, &launch->page->plan);
}

static void get_plan(struct arena *arena, struct task *task, const struct policy *policy)
{
    struct shared_page *page = task->launch->page;
    const struct failure failure = {&task->request, &task->step, policy, page};
    const enum inspector_result result = shared_page_advance(page, PAGE_EMPTY, PAGE_PLANNING)
                                             ? ask_inspector(arena, task)
                                             : INSPECTOR_PLANNED;

    if (result != INSPECTOR_PLANNED || !shared_page_advance(page, PAGE_PLANNING, PAGE_DECIDED)) {
        inspector_finish(&task->inspector);
        failure_report(arena, &failure, result, task->inspector.error);
        return;
    }
    task->plan = &page->plan;
    print_plan(arena, task);
}

/* Fills in the task's request and step, and returns the step's policy. */
static struct policy describe_step(struct arena *arena, struct task *task)
{
    const struct launch *launch = task->launch;

    task->request = launch_request(arena, launch, task->spank);
    task->request.started_us = task->started_us;
    task->step = step_identity_complete(task->request.step, task->request.env);

    const struct strings command = {task->request.argv.items, task->request.argv.count > 0};
    return policy_select(arena, launch->settings, &launch->job_options, &task->step, command);
}

static void lead_node(struct arena *arena, void *context)
{
    struct task *task = context;
    const struct launch *launch = task->launch;
    const struct policy policy = describe_step(arena, task);
    const bool is_first_node = task->step.node_index == 0;
    if (is_first_node && launch->job_options_error && policy_prints(&policy))
        output_print(text_format(arena, "hpccheck: warning [settings]: HPCCHECK is ignored: %s\n",
                                 launch->job_options_error));
    if (policy_needs_inspection(&policy))
        get_plan(arena, task, &policy);
    else if (is_first_node && policy.job_options.report)
        output_print("hpccheck: this site has turned the checks off, so there is no report\n");
}

static void apply_edits(struct arena *arena, void *context)
{
    const struct task *task = context;
    const struct strings edits = plan_edits(arena, task->plan, (uint32_t)task->index);

    for (size_t i = 0; i < edits.count; i++) {
        const char *equals = strchr(edits.items[i], '=');
        if (equals)
            spank_setenv(task->spank,
                         text_slice(arena, edits.items[i], (size_t)(equals - edits.items[i])),
                         equals + 1, 1);
        else
            spank_unsetenv(task->spank, edits.items[i]);
    }
}

static void apply_memlock(const struct task *task)
{
    const bool raises_soft = task->plan && task->plan->raises_soft_memlock;
    struct rlimit limit = task->launch->inherited;

    if (task->plan && task->plan->raises_hard_memlock)
        limit.rlim_max = RLIM_INFINITY;
    if (raises_soft)
        limit.rlim_cur = limit.rlim_max;
    if (raises_soft || task->launch->hard_limit_lifted)
        setrlimit(RLIMIT_MEMLOCK, &limit);
    /* Slurm sets the limit from this variable after every hook, which would undo setrlimit(). */
    if (raises_soft) {
        char value[sizeof "18446744073709551615"];
        (void)snprintf(value, sizeof value, "%ju", (uintmax_t)limit.rlim_cur);
        spank_setenv(task->spank, "SLURM_RLIMIT_MEMLOCK", value, 1);
    }
}

static void note_pmi_socket(const struct task *task)
{
    char value[sizeof "65535"];

    if (task->plan && task->plan->uses_pmi_socket && (unsigned)task->index < DEATH_MAX_TASKS &&
        spank_getenv(task->spank, "PMI_FD", value, sizeof value) == ESPANK_SUCCESS)
        task->launch->page->pmi_sockets[task->index] = (uint16_t)number32_or(value, 0);
}

/* The node's other tasks wait until this returns, so that their exits follow the message. */
static void run_first_task(struct task *task)
{
    const struct launch *launch = task->launch;

    refuse_listen();
    arena_try(launch->arena, lead_node, task);
    inspector_finish(&task->inspector);
    if (task->plan && task->plan->refuses && !task->plan->dry_run && task->step.nodes > 1)
        refuse_step(launch, &task->step, task->request.env, task->started_us);
    shared_page_release(launch->page);
}

/* In Slurm 24.11 a task has slurmstepd's handler until its exec, and that would swallow a SIGTERM
 * that was meant to end it. */
static void restore_signals(const sigset_t *original)
{
    sigset_t pending;

    if (sigpending(&pending) == 0 && sigismember(&pending, SIGTERM) == 1)
        (void)signal(SIGTERM, SIG_DFL);
    sigprocmask(SIG_SETMASK, original, NULL);
}

void task_run(struct launch *launch, spank_t spank)
{
    struct task task = {launch, spank, .index = -1, .started_us = clock_us()};
    sigset_t sigterm;
    sigset_t original;

    /* Under --kill-on-bad-exit, SIGTERM comes as soon as any rank fails. It must not take a refusal
     * with it, so it waits until the task knows that it may run. */
    sigemptyset(&sigterm);
    sigaddset(&sigterm, SIGTERM);
    sigprocmask(SIG_BLOCK, &sigterm, &original);

    /* Always the first task, since under --pty no other has the user's terminal. */
    spank_get_item(spank, S_TASK_ID, &task.index);
    if (task.index == 0)
        run_first_task(&task);
    else if (shared_page_wait(launch->page, launch->settings->timeout_ms + PATIENCE_MS))
        task.plan = &launch->page->plan;

    if (launch->job_options.dry_run)
        _exit(task.plan && task.plan->refuses ? EX_CONFIG : EX_OK);
    /* An error from the hook would end the task with 1, and only if the plugin were "required". */
    if (task.plan && task.plan->refuses)
        _exit(EX_CONFIG);
    apply_memlock(&task);
    note_pmi_socket(&task);
    if (task.plan)
        arena_try(launch->arena, apply_edits, &task);
    restore_signals(&original);
}

static void note_output_files(struct shared_page *page)
{
    static const char *const links[] = {"/proc/self/fd/1", "/proc/self/fd/2"};
    struct stat status[COUNT_OF(links)] = {0};

    for (size_t i = 0; i < COUNT_OF(links); i++) {
        struct output_file *file = &page->outputs[i];
        if (fstat(STDOUT_FILENO + (int)i, &status[i]) == 0 && S_ISREG(status[i].st_mode) &&
            (i == 0 || status[i].st_ino != status[0].st_ino) &&
            readlink(links[i], file->path, sizeof file->path - 1) > 0)
            file->start = (uint64_t)status[i].st_size;
    }
}

/* A script loses nothing if this fails, so that is neither printed nor logged. */
static void start_batch_watcher(struct arena *arena, void *context)
{
    struct task *task = context;
    const struct launch *launch = task->launch;

    if (launch->settings->reads_output)
        note_output_files(launch->page);
    launch->page->plan.mode = describe_step(arena, task).mode;
    if (launch->page->plan.mode == MODE_OFF || !launch->settings->watches)
        return;
    task->request.kind = REQUEST_BATCH;
    ask_inspector(arena, task);
}

void task_watch_batch(struct launch *launch, spank_t spank)
{
    struct task task = {launch, spank, .started_us = clock_us()};

    arena_try(launch->arena, start_batch_watcher, &task);
    inspector_finish(&task.inspector);
}
