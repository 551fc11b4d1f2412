/* After a task has ended: explains its death, concludes from the watcher's notes, and reads a batch
 * script's output. */
#include <signal.h>
#include <unistd.h>

#include "base/env.h"
#include "base/number.h"
#include "command/modules.h"
#include "inspect/output.h"
#include "inspect/script_signs.h"
#include "inspector.h"
#include "output/message.h"
#include "printed/causes.h"
#include "program/identify.h"
#include "rules/cure.h"
#include "survivors.h"
#include "watch/conclusion.h"
#include "wire/observations.h"

/* With no task left on this node, a signal from outside has probably reached the whole step. A
 * node's only task may still have run out of memory alone. Only a node that would print asks. */
static bool other_nodes_are_worth_asking(const struct step *step, int signal)
{
    return step->nodes > 1 && step->node_index < REPORTING_NODES &&
           (ended_by_itself(signal) || (signal == SIGKILL && step->local_tasks == 1));
}

static struct survivors find_survivors(struct arena *arena, const void *context)
{
    const struct work *work = context;
    const struct task_end *end = &work->request.end;
    const struct survivors local = survivors_on_this_node(arena, end);

    return local.tasks == 0 && other_nodes_are_worth_asking(&work->step, end->dead_task.signal)
               ? survivors_on_other_nodes(arena, &work->request, &work->step)
               : local;
}

static struct conclusion conclusion_of_inspection(struct arena *arena,
                                                  const struct inspection *inspection,
                                                  enum record_scope scope)
{
    return (struct conclusion){messages_of_findings(arena, inspection),
                               record_make(arena, inspection, scope, 0)};
}

static struct conclusion explain_death(struct arena *arena, const struct work *work)
{
    struct request request = work_request(work);

    request.moment = MOMENT_AFTER_DEATH;
    request.dead_task = &work->request.end.dead_task;
    request.launch_mode = &work->request.end.launch_mode;
    request.find_survivors = find_survivors;
    request.context = work;
    if (request.dead_task->signal == SIGILL && !work->step.container)
        request.program =
            program_identify(arena, &(struct command_line){work->step.argv, work->step.env});

    return conclusion_of_inspection(arena, inspect(arena, &request), RECORD_NODE);
}

/* From a copy, since the user's processes can still change the memory. */
static bool read_notes(struct arena *arena, struct notes *notes)
{
    struct observations *copy = arena_alloc(arena, sizeof *copy);

    if (pread(OBSERVATIONS_FD, copy, sizeof *copy, 0) != (ssize_t)sizeof *copy)
        return false;
    /* Only the outcome is wanted. */
    if (copy->pending == 0) {
        *notes = (struct notes){
            {arena}, {arena}, .logged.seen = SEEN_BEFORE_LAUNCH, .outcome_is_due = true};
        return true;
    }

    const struct encoded_notes *whole = &copy->notes[copy->pending > 1];
    return notes_decode(arena, whole->bytes, number_min(whole->size, NOTES_BYTES), notes);
}

/* The launch did not look, since it might yet have worked. */
static void name_modules(struct arena *arena, const struct work *work,
                         const struct suspicions *open)
{
    for (size_t i = 0; i < open->count && work->request.end.wait_status != 0; i++) {
        const struct finding *finding = &open->items[i].finding;
        const char *module =
            finding->missing_library && finding->cure_count > 0
                ? module_with_library(arena, work->step.env, finding->missing_library)
                : NULL;
        if (module)
            finding->cures[0].text = cure_module_load(arena, module);
    }
}

static struct conclusion conclude(struct arena *arena, const struct work *work)
{
    struct policy policy = policy_for(arena, &work->request.settings, &work->job_options,
                                      &work->step, (struct strings){0});
    struct notes notes;

    policy.mode = work->request.end.launch_mode;
    if (!read_notes(arena, &notes))
        return (struct conclusion){""};
    name_modules(arena, work, &notes.open);
    return conclusion_of(arena, &work->step, &policy, notes, (int)work->request.end.wait_status);
}

static struct conclusion explain_output(struct arena *arena, const struct work *work)
{
    const struct task_end *end = &work->request.end;
    const char *directory = env_value(work->step.env, "SLURM_SUBMIT_DIR");
    struct request request = work_request(work);
    struct scan *scan = scan_new(arena);

    for (const struct batch_output *file = work->step.outputs;
         file < work->step.outputs + BATCH_OUTPUTS; file++)
        if (file->path)
            scan_edges(scan, file->path, file->start);
    if (printed_causes(scan)->count == 0 ||
        !script_owns_failure(arena, work->step.argv, end->wait_status != 0))
        return (struct conclusion){""};
    /* The loader names a program as the script did. Its cure is checked against the library's name.
     */
    (void)!chdir(directory ? directory : "/");
    request.launch_mode = &end->launch_mode;

    const struct inspection *inspection = inspect_output(arena, request, scan);
    return inspection ? conclusion_of_inspection(arena, inspection, RECORD_AFTERWARDS)
                      : (struct conclusion){""};
}

static uint32_t held_cpus(struct arena *arena, const struct work *work)
{
    const struct step *step = &work->step;

    if (step->is_batch)
        return layout_parse(arena, env_get(step->env, "SLURM_JOB_CPUS_PER_NODE")).tasks;
    return (uint32_t)number_min(step->tasks * number_max(work->request.cpus_per_task, 1),
                                UINT32_MAX);
}

bool task_end_plan(struct arena *arena, struct work *work)
{
    const struct task_end *end = &work->request.end;
    const struct conclusion none = {""};

    /* Slurm gives the true SLURM_NODEID only to the tasks' own copies of the environment. */
    work->step.node_index = work->request.step.node_index;
    work->step.held_cpus = held_cpus(arena, work);
    work->step.run_seconds = end->run_seconds;

    const struct conclusion notes = end->concludes ? conclude(arena, work) : none;
    struct conclusion cause = none;
    if (dead_task_exists(&end->dead_task))
        cause = explain_death(arena, work);
    else if (work->step.is_batch && !*notes.message)
        cause = explain_output(arena, work);
    plan_start(work->plan);
    return plan_put_string(work->plan, PLAN_MESSAGES,
                           text_format(arena, "%s%s", cause.message, notes.message)) &&
           plan_put_string(work->plan, PLAN_RECORD,
                           text_format(arena, "%s\n%s", cause.record ? cause.record : "",
                                       notes.record ? notes.record : ""));
}
