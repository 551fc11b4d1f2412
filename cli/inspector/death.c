/* After a task has died of a signal: finds what explains it, and whether this node prints that. */
#include <signal.h>

#include "base/env.h"
#include "base/number.h"
#include "checks/task_signal.h"
#include "coordinator.h"
#include "inspector.h"
#include "node/node.h"
#include "output/message.h"
#include "output/record.h"
#include "slurm/cluster.h"
#include "survivors.h"

struct inquiry {
    struct arena *arena;
    const struct work *work;
    struct dead_task task;
    struct findings *findings;
};

/* If srun cannot be asked, the step's first `nodes_without_srun` nodes all count as elected. */
static bool is_elected(const struct inquiry *inquiry, enum election_topic topic,
                       uint32_t nodes_without_srun)
{
    const struct step *step = inquiry->task.step;
    const enum tri won = coordinator_ask_election(inquiry->arena, inquiry->work, topic);

    return won == TRI_UNKNOWN ? step->node_index < nodes_without_srun : won == TRI_YES;
}

/* With no task left on this node, a signal from outside has probably reached the whole step. A
 * node's only task may still have run out of memory alone. */
static bool other_nodes_are_worth_asking(const struct inquiry *inquiry)
{
    const struct step *step = inquiry->task.step;
    const uint32_t signal = inquiry->work->request.death.signal;

    return step->nodes > 1 &&
           (signal_is_fault(signal) || (signal == SIGKILL && step->local_tasks == 1));
}

/* This and the next function return whether this node prints what they have found. */
static bool explain_waiting(const struct inquiry *inquiry)
{
    if (!task_signal_may_leave_ranks_waiting(&inquiry->task))
        return false;

    struct survivors survivors =
        survivors_on_this_node(inquiry->arena, &inquiry->work->request.death);
    if (survivors.tasks > 0) {
        task_signal_explain_waiting(&inquiry->task, &survivors, inquiry->findings);
        return is_elected(inquiry, TOPIC_WAITING_RANKS, REPORTING_NODES);
    }
    if (!other_nodes_are_worth_asking(inquiry) || !is_elected(inquiry, TOPIC_WAITING_RANKS, 1))
        return false;
    survivors =
        survivors_on_other_nodes(inquiry->arena, &inquiry->work->request, inquiry->task.step);
    task_signal_explain_waiting(&inquiry->task, &survivors, inquiry->findings);
    return true;
}

static bool explain(struct inquiry *inquiry)
{
    struct arena *arena = inquiry->arena;
    const struct inspector_request *request = &inquiry->work->request;
    const struct death_facts *death = &request->death;
    const char *node_name = inquiry->task.step->node_name;

    if (death->shm_response != RESPONSE_IGNORE)
        check_shm_space_after_sigbus(node_name ? node_name : "this node",
                                     (struct shm){death->shm_size, death->shm_used},
                                     inquiry->findings);
    if (inquiry->findings->count > 0)
        return is_elected(inquiry, TOPIC_FULL_SHM, REPORTING_NODES);
    if (death->signal_response == RESPONSE_IGNORE)
        return false;
    inquiry->task.cluster = cluster_read(arena, request->slurm_conf, NULL);
    if (death->signal != SIGILL)
        return explain_waiting(inquiry);
    task_signal_explain_sigill(&inquiry->task,
                               processor_read(arena, node_new(arena, request->settings.sysroot)),
                               inquiry->findings);
    return is_elected(inquiry, TOPIC_ILLEGAL_INSTRUCTION, REPORTING_NODES);
}

bool death_plan(struct arena *arena, struct work *work)
{
    const struct death_facts *death = &work->request.death;
    struct step *step = &work->step;
    struct text text = {.arena = arena};

    /* Slurm gives the true SLURM_NODEID only to the tasks' own copies of the environment. It has
     * just set SLURM_PROCID to the dead task's, for the task epilog. */
    step->node_index = work->request.step.node_index;

    struct inspection inspection = {
        .step = step,
        .policy = policy_for(arena, &work->request.settings, &work->job_options, step,
                             (struct strings){0}),
        .findings.arena = arena,
    };
    struct inquiry inquiry = {
        .arena = arena,
        .work = work,
        .task = {.step = step,
                 .rank = number32_or(env_get(step->env, "SLURM_PROCID"), 0),
                 .signal = (int)death->signal,
                 .reported_by_shell = death->reported_by_shell},
        .findings = &inspection.findings,
    };
    const bool prints = explain(&inquiry);

    plan_start(work->plan);
    if (inspection.findings.count == 0)
        return true;

    struct finding *finding = inspection.findings.items[0];
    if ((finding->id == CHECK_SHM_SPACE ? death->shm_response : death->signal_response) !=
        RESPONSE_PRINT)
        finding->action = ACTION_OFF;
    else if (prints)
        message_add(&text, &inspection.policy, NULL, finding);
    return plan_put_string(work->plan, PLAN_MESSAGES, text_string(&text)) &&
           plan_put_string(work->plan, PLAN_RECORD,
                           record_make(arena, &inspection, RECORD_NODE, 0));
}
