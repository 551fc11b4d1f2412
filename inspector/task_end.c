/* After a task has ended: explains its death, and concludes from the watcher's notes. */
#include <signal.h>
#include <sys/mman.h>

#include "base/number.h"
#include "inspector.h"
#include "output/message.h"
#include "program/identify.h"
#include "survivors.h"
#include "watch/conclusion.h"
#include "wire/observations.h"

/* With no task left on this node, a signal from outside has probably reached the whole step. A
 * node's only task may still have run out of memory alone. Only a node that would print asks. */
static bool other_nodes_are_worth_asking(const struct step *step, int signal)
{
    return step->nodes > 1 && step->node_index < REPORTING_NODES &&
           (signal_is_fault(signal) || (signal == SIGKILL && step->local_tasks == 1));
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

static struct conclusion explain_death(struct arena *arena, const struct work *work)
{
    struct request request = work_request(work);

    request.moment = MOMENT_AFTER_DEATH;
    request.dead_task = &work->request.end.dead_task;
    request.launch_mode = work->request.end.launch_mode;
    request.find_survivors = find_survivors;
    request.context = work;
    if (request.dead_task->signal == SIGILL && !work->step.container)
        request.program =
            program_identify(arena, &(struct command_line){work->step.argv, work->step.env});

    const struct inspection *inspection = inspect(arena, &request);
    return (struct conclusion){messages_before_launch(arena, inspection),
                               record_make(arena, inspection, RECORD_NODE, 0)};
}

/* From a copy, since the user's processes can still change the memory. */
static bool read_notes(struct arena *arena, struct notes *notes)
{
    const struct observations *observations =
        mmap(NULL, sizeof *observations, PROT_READ, MAP_SHARED, OBSERVATIONS_FD, 0);

    if (observations == MAP_FAILED)
        return false;

    const struct encoded_notes *whole = &observations->notes[observations->pending > 1];
    const size_t size = number_min(whole->size, NOTES_BYTES);
    return notes_decode(arena, text_slice(arena, whole->bytes, size), size, notes);
}

static struct conclusion conclude(struct arena *arena, const struct work *work)
{
    struct policy policy = policy_for(arena, &work->request.settings, &work->job_options,
                                      &work->step, (struct strings){0});
    struct notes notes;

    policy.mode = work->request.end.launch_mode;
    return read_notes(arena, &notes) ? conclusion_of(arena, &work->step, &policy, notes,
                                                     (int)work->request.end.wait_status)
                                     : (struct conclusion){""};
}

bool task_end_plan(struct arena *arena, struct work *work)
{
    const struct task_end *end = &work->request.end;
    const struct conclusion none = {""};

    /* Slurm gives the true SLURM_NODEID only to the tasks' own copies of the environment. */
    work->step.node_index = work->request.step.node_index;

    const struct conclusion death = end->dead_task.signal ? explain_death(arena, work) : none;
    const struct conclusion notes = end->concludes ? conclude(arena, work) : none;
    plan_start(work->plan);
    return plan_put_string(work->plan, PLAN_MESSAGES,
                           text_format(arena, "%s%s", death.message, notes.message)) &&
           plan_put_string(work->plan, PLAN_RECORD,
                           text_format(arena, "%s\n%s", death.record ? death.record : "",
                                       notes.record ? notes.record : ""));
}
