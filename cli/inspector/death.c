/* Explains a "Bus error" that a full /dev/shm has caused. */
#include <string.h>

#include "inspector.h"
#include "node/node.h"
#include "output/message.h"
#include "output/record.h"
#include "slurm/step.h"

bool death_plan(struct arena *arena, struct work *work)
{
    const struct death_facts *facts = &work->request.death;
    struct step *step = &work->step;
    struct text text = {.arena = arena};

    /* Slurm gives these two only to the tasks' own copies of the environment. */
    step->node_name = facts->node_name ? facts->node_name : step->node_name;
    step->node_index = work->request.step.node_index;

    struct inspection inspection = {
        .step = step,
        .policy = policy_for(arena, &work->request.settings, &work->job_options, step,
                             (struct strings){0}),
        .findings.arena = arena,
    };
    plan_start(work->plan);
    check_shm_space_after_sigbus(step->node_name ? step->node_name : "this node",
                                 (struct shm){facts->shm_size, facts->shm_used},
                                 &inspection.findings);
    if (inspection.findings.count == 0)
        return true;

    struct finding *finding = inspection.findings.items[0];
    if (facts->prints)
        message_add(&text, &inspection.policy, NULL, finding);
    else
        finding->action = ACTION_OFF;
    /* Any node may be the only one, so each prints; but past the first few, only one line. */
    const char *message = text_string(&text);
    const size_t length = step->node_index < REPORTING_NODES ? text.length : strcspn(message, "\n");
    return plan_put(work->plan, PLAN_MESSAGES, message, length) &&
           plan_put_string(work->plan, PLAN_RECORD,
                           record_make(arena, &inspection, RECORD_NODE, 0));
}
