/* The inspector reads the plugin's request from standard input, and replies on standard output.
 * The plugin starts it as the user, in the task's directory, with an empty environment, and sets
 * its deadline. The task's own environment is data in the request. After its reply, the inspector
 * may stay on as the watcher. */
#include <linux/capability.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sysexits.h>
#include <unistd.h>

#include "base/number.h"
#include "inspector.h"
#include "slurm/srun_trouble.h"

struct exchange {
    struct work work;
    enum reply_status status;
};

static bool read_request(struct arena *arena, struct inspector_request *request)
{
    struct stat status;

    if (fstat(STDIN_FILENO, &status) != 0 || !S_ISREG(status.st_mode))
        return false;

    const size_t size = (size_t)status.st_size;
    const void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, STDIN_FILENO, 0);
    return bytes != MAP_FAILED && request_decode(arena, bytes, size, request);
}

static struct step describe_step(struct arena *arena, const struct inspector_request *request)
{
    struct step step = {
        .job = request->step.job,
        .id = request->step.id,
        .uid = request->step.uid,
        .tasks = request->step.tasks,
        .nodes = request->step.nodes,
        .node_index = request->step.node_index,
        .local_tasks = request->local_tasks,
        .leads = request->step.node_index == 0,
        .process_map = request->process_map,
        .argv = request->argv,
        .env = request->env,
        .container = request->container,
        .memlock = {true, request->memlock_soft, request->memlock_hard,
                    .raisable = request->hard_limit_lifted},
        .memory = request->memory,
        .cpus = request->cpus,
        .outputs = {request->outputs[0], request->outputs[1]},
    };

    step_describe(arena, &step, request->srun_env);
    /* We have inherited it from the task, and so will its program. */
    if (prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_IS_SET, CAP_IPC_LOCK, 0, 0) == 1)
        step.memlock = (struct memlock){true, UNLIMITED, UNLIMITED};
    /* Any counts in a script's environment are of a step that sbatch was run in. */
    if (step.id == BATCH_STEP) {
        step.is_batch = step.leads = true;
        step.tasks = step.local_tasks = step.nodes = 1;
        step.node_index = 0;
    }
    return step;
}

static void make_plan(struct arena *arena, void *context)
{
    static bool (*const planners[REQUEST_KINDS])(struct arena *, struct work *) = {
        [REQUEST_LAUNCH] = launch_plan,
        [REQUEST_BATCH] = batch_plan,
        [REQUEST_TASK_END] = task_end_plan};
    struct exchange *exchange = context;
    struct work *work = &exchange->work;
    const struct inspector_request *request = &work->request;

    if (!read_request(arena, &work->request) ||
        (request->job_options &&
         job_options_parse(arena, request->job_options, &work->job_options))) {
        exchange->status = REPLY_BAD_REQUEST;
        return;
    }
    work->step = describe_step(arena, request);
    work->watcher = (struct watcher){request, .task_pidfd = -1};
    exchange->status = planners[request->kind](arena, work) ? REPLY_PLAN : REPLY_TOO_LARGE;
}

/* A write to a pipe is cut short only by a signal handler, and this program has none. */
static bool send_plan(enum reply_status status, struct plan *plan)
{
    struct reply_header header = reply_header_make(status);

    header.plan_bytes = status == REPLY_PLAN ? plan_bytes(plan) : 0;

    const struct iovec pieces[] = {{&header, sizeof header}, {plan, header.plan_bytes}};
    return writev(STDOUT_FILENO, pieces, COUNT_OF(pieces)) > 0;
}

static void send_probe_report(struct arena *arena, void *context)
{
    const char *report = launch_probe(arena, context);

    if (report && write(STDOUT_FILENO, report, strlen(report) + 1) < 0)
        _exit(EX_IOERR);
}

int main(int argc, char **argv)
{
    /* Static, so that the reply can still be sent when memory has run out. */
    static struct plan plan;
    struct exchange exchange = {.work.plan = &plan, .status = REPLY_NO_MEMORY};

    if (argc > 1 && text_is(argv[1], SRUN_TROUBLE_FLAG))
        return srun_explain(argc, argv);
    if (argc == 4 && text_is(argv[1], DRY_RUN_FLAG))
        return dry_run_review(argv[2], argv[3]);
    if (argc != 1 || isatty(STDIN_FILENO)) {
        (void)fputs("hpccheck-inspector is for the Slurm plugin to run. Try hpccheck check.\n",
                    stderr);
        return EX_USAGE;
    }

    struct arena *arena = arena_new();
    if (arena)
        arena_try(arena, make_plan, &exchange);
    if (!send_plan(exchange.status, &plan))
        _exit(EX_IOERR);
    if (exchange.status == REPLY_PLAN && plan.probes)
        arena_try(arena, send_probe_report, &exchange.work);
    /* The task often wakes on this CPU, and should not wait while our memory is torn down. */
    sched_yield();
    if (exchange.status == REPLY_PLAN && exchange.work.watcher.watch) {
        arena_free(exchange.work.inspection_arena);
        watcher_run(&exchange.work.watcher);
    }
    _exit(exchange.status == REPLY_PLAN ? EX_OK : EX_SOFTWARE);
}
