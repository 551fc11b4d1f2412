/* In each task, as the user. The first on the node makes the plan, and all follow it. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "inspect/probe.h"
#include "isolate.h"
#include "launch.h"
#include "output.h"
#include "output/message.h"
#include "output/record.h"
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
    /* Only the first task describes the step. */
    struct step step;
    /* NULL if there is none. */
    const struct plan *plan;
};

/* Slurm's own plugins lie beside the library that gives us SPANK. */
static const char *slurm_plugin_directory(struct arena *arena)
{
    Dl_info library;

    if (!dladdr(__extension__(void *) spank_context, &library) ||
        !text_ends(library.dli_fname, ".so"))
        return NULL;
    return path_directory(arena, library.dli_fname);
}

static uint64_t elapsed_us(const struct task *task)
{
    return (uint64_t)(clock_us() - task->started_us);
}

static bool inspect_and_plan(struct arena *arena, void *context)
{
    const struct task *task = context;
    const struct launch *launch = task->launch;
    const struct request request = {launch->settings, &launch->job_options, &task->step,
                                    getenv("SLURM_CONF"), slurm_plugin_directory(arena)};
    const struct inspection *inspection = inspect(arena, &request);
    const struct policy *policy = &inspection->policy;

    if (policy->mode != MODE_OFF && !policy_drops(policy, CHECK_SHM_SPACE))
        launch->board->on_sigbus =
            policy_prints(policy) && !policy->job_options.skipped[CHECK_SHM_SPACE] ? SIGBUS_PRINT
                                                                                   : SIGBUS_LOG;
    return plan_make(arena, inspection, elapsed_us(task), &launch->board->plan);
}

static struct rlimit planned_memlock(const struct task *task)
{
    struct rlimit limit = task->launch->inherited;

    if (task->plan && task->plan->raises_hard_memlock)
        limit.rlim_max = RLIM_INFINITY;
    if (task->plan && task->plan->raises_soft_memlock)
        limit.rlim_cur = limit.rlim_max;
    return limit;
}

static bool run_probes(struct arena *arena, void *context)
{
    const struct task *task = context;
    const struct probe_request request = {plan_entries(arena, task->plan, PLAN_PROBE_ENV),
                                          task->step.memory, task->plan->probe_endpoints};
    struct rlimit limit = planned_memlock(task);
    struct text text = {.arena = arena};

    /* Slurm would apply the propagated limit only after us. */
    if (!task->plan->raises_soft_memlock && task->step.memlock.soft != UNLIMITED)
        limit.rlim_cur = task->step.memlock.soft;
    else
        limit.rlim_cur = limit.rlim_max;
    if (setrlimit(RLIMIT_MEMLOCK, &limit) != 0)
        return false;

    const struct probe_results results = probe_run(arena, &request);
    probe_report(&text, &results);
    return snprintf(task->launch->board->probe_report, BOARD_NOTE_BYTES, "%s", text_string(&text)) <
           BOARD_NOTE_BYTES;
}

static void print_plan(struct arena *arena, struct task *task)
{
    const struct plan *plan = task->plan;
    const char *probes = "";

    if (plan->probe_endpoints > 0)
        probes = isolate(run_probes, task, 2 * PROBE_TIMEOUT_MS + PATIENCE_MS) == ISOLATION_DONE
                     ? task->launch->board->probe_report
                     : "  probes:   could not be run\n";
    /* In one write, so that nodes' reports do not mingle. */
    output_print(*probes ? text_format(arena, "%s%s", plan_part(plan, PLAN_MESSAGES), probes)
                         : plan_part(plan, PLAN_MESSAGES));
    output_record(task->launch->settings, task->launch->board, plan_part(plan, PLAN_RECORD));
    if (plan->refuses && !plan->dry_run && task->step.nodes == 1)
        output_print(plan_part(plan, PLAN_REFUSAL));
}

static void report_failure(struct arena *arena, const struct task *task,
                           const struct policy *policy, enum isolation how)
{
    static const char *const causes[] = {
        [ISOLATION_DONE] = "its first task came too late for the others",
        [ISOLATION_FAILED] = "the result was too large",
        [ISOLATION_NO_MEMORY] = "the inspection ran out of memory",
        [ISOLATION_NO_CHILD] = "the inspection could not be started",
        [ISOLATION_CRASHED] = "the inspection crashed",
    };
    const struct inspection inspection = {.step = &task->step, .policy = *policy};
    const char *cause = how == ISOLATION_LATE
                            ? text_format(arena, "the inspection timed out after %" PRIu32 " ms",
                                          policy->settings->timeout_ms)
                            : causes[how];

    /* A dead file system fails every node at once, and one line is enough. */
    if (policy_prints(policy) && task->step.node_index == 0)
        output_print(text_format(arena, "hpccheck: warning [internal]: %s; the step %s unchecked\n",
                                 cause, policy->job_options.dry_run ? "is" : "runs"));
    output_record(policy->settings, task->launch->board,
                  record_make(arena, &inspection, task->step.leads ? RECORD_STEP : RECORD_NODE,
                              elapsed_us(task), cause));
}

static void make_plan(struct arena *arena, void *context)
{
    struct task *task = context;
    struct launch *launch = task->launch;

    task->step = launch_step(arena, launch, task->spank);

    const struct strings command = {task->step.argv.items, task->step.argv.count > 0};
    const struct policy policy =
        policy_for(arena, launch->settings, &launch->job_options, &task->step, command);
    const bool speaks = task->step.node_index == 0;
    if (speaks && launch->job_options_error && policy_prints(&policy))
        output_print(text_format(arena, "hpccheck: warning [settings]: HPCCHECK is ignored: %s\n",
                                 launch->job_options_error));
    if (!policy_needs_inspection(&policy)) {
        if (speaks && policy.job_options.report)
            output_print("hpccheck: this site has turned the checks off, so there is no report\n");
        return;
    }

    const enum isolation how = board_advance(launch->board, BOARD_EMPTY, BOARD_PLANNING)
                                   ? isolate(inspect_and_plan, task, launch->settings->timeout_ms)
                                   : ISOLATION_DONE;
    if (how != ISOLATION_DONE || !board_advance(launch->board, BOARD_PLANNING, BOARD_DECIDED)) {
        report_failure(arena, task, &policy, how);
        return;
    }
    task->plan = &launch->board->plan;
    print_plan(arena, task);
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
    const struct rlimit limit = planned_memlock(task);
    const bool raises_soft = task->plan && task->plan->raises_soft_memlock;

    if (raises_soft || task->launch->hard_limit_lifted)
        setrlimit(RLIMIT_MEMLOCK, &limit);
    /* Slurm sets the limit from this variable after every hook, which would undo setrlimit(). */
    if (raises_soft) {
        char value[sizeof "18446744073709551615"];
        (void)snprintf(value, sizeof value, "%ju", (uintmax_t)limit.rlim_cur);
        spank_setenv(task->spank, "SLURM_RLIMIT_MEMLOCK", value, 1);
    }
}

/* An error from the hook would end the task with 1, and only if the plugin were "required". */
static _Noreturn void refuse(const struct task *task)
{
    const struct plan *plan = task->plan;

    if (plan->spans_nodes && task->index != 0) {
        refuse_await_end();
    } else if (plan->spans_nodes && refuse_await_turn(&task->step)) {
        output_print(plan_part(plan, PLAN_REFUSAL));
        output_record(task->launch->settings, task->launch->board,
                      plan_part(plan, PLAN_ANNOUNCERS_RECORD));
        refuse_end_step(&task->step, task->started_us);
    }
    _exit(EX_CONFIG);
}

void task_run(struct launch *launch, spank_t spank)
{
    struct task task = {launch, spank, .index = -1, .started_us = clock_us()};
    sigset_t refusal;
    sigset_t original;

    sigemptyset(&refusal);
    sigaddset(&refusal, REFUSAL_SIGNAL);
    sigprocmask(SIG_BLOCK, &refusal, &original);

    /* Always the first task, since under --pty no other has the user's terminal. */
    spank_get_item(spank, S_TASK_ID, &task.index);
    if (task.index == 0) {
        arena_try(launch->arena, make_plan, &task);
        board_release(launch->board);
    } else if (board_wait(launch->board, launch->settings->timeout_ms + PATIENCE_MS)) {
        task.plan = &launch->board->plan;
    }

    if (launch->job_options.dry_run)
        _exit(task.plan && task.plan->refuses ? EX_CONFIG : EX_OK);
    if (task.plan && task.plan->refuses)
        refuse(&task);
    apply_memlock(&task);
    if (task.plan)
        arena_try(launch->arena, apply_edits, &task);
    sigprocmask(SIG_SETMASK, &original, NULL);
}
