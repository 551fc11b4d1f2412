#include "rules/survivors.h"

#include "base/env.h"
#include "base/number.h"
#include "rules/cure.h"
#include "slurm/cluster.h"
#include "slurm/dead_task.h"
#include "slurm/step.h"

/* A user who turns --kill-on-bad-exit off wants the other tasks to go on. */
static bool exit_policy_is_set(const struct facts *facts)
{
    const struct step *step = facts->step;
    const char *wait = srunline_value(&step->line, "--wait");

    if (!wait)
        wait = env_value(step->env, "SLURM_WAIT");
    return srunline_value(&step->line, "--kill-on-bad-exit") ||
           env_get(step->env, "SLURM_KILL_BAD_EXIT") ||
           number_or(facts->cluster->kill_on_bad_exit, 0) > 0 ||
           number_or(wait ? wait : facts->cluster->wait_time, 0) > 0;
}

bool survivors_may_wait(const struct facts *facts)
{
    return facts->step->tasks > 1 && step_asked_for_none(facts->step) == TRI_NO &&
           !exit_policy_is_set(facts);
}

const char *survivors_scancel(const struct facts *facts, const struct findings *out)
{
    return say(out, "scancel %" PRIu32 ".%" PRIu32, facts->step->job, facts->step->id);
}

struct finding *survivors_finding_add(const struct facts *facts, struct findings *out,
                                      const char *what_happened)
{
    const struct survivors *survivors = facts->survivors;

    out->wants |= WANT_SURVIVORS;
    if (!survivors || (survivors->tasks == 0 && !survivors->other_node))
        return NULL;

    struct finding *finding =
        finding_add(out, ACTION_WARN, "%s, and the step goes on without it", what_happened);
    finding->found = survivors->tasks > 0
                         ? say(out, "%" PRIu32 " other task%s on %s did not end", survivors->tasks,
                               text_plural(survivors->tasks), facts_node_name(facts))
                         : say(out, "the tasks on %s did not end", survivors->other_node);
    finding->result = result_is(out, "ranks that need it wait until the time limit");
    finding_cure(out, finding, survivors_scancel(facts, out));
    finding_cure_if(out, finding, "to have Slurm end such a step next time",
                    cure_srun_option(out, &facts->step->line, "--kill-on-bad-exit", NULL));
    return finding;
}
