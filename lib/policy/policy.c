#include "policy/policy.h"

#include "command/command.h"
#include "command/variables.h"
#include "program/mpi.h"
#include "program/program.h"
#include "slurm/step.h"

struct policy policy_for(struct arena *arena, const struct settings *settings,
                         const struct job_options *job_options, const struct step *step,
                         struct strings programs)
{
    const struct step_identity identity = step_identity_of(step);

    return policy_select(arena, settings, job_options, &identity, programs);
}

bool policy_drops(const struct policy *policy, enum check_id id)
{
    const struct settings *settings = policy->settings;

    return settings->skipped[id] ||
           (settings->has_action[id] && settings->action[id] == ACTION_OFF);
}

bool policy_fixes(const struct policy *policy, enum check_id id)
{
    const struct settings *settings = policy->settings;

    return policy->mode >= MODE_FIX && !settings->skipped[id] && !policy->job_options.skipped[id] &&
           !(settings->has_action[id] && settings->action[id] < ACTION_FIX);
}

static bool has_fix(const struct finding *finding)
{
    return finding->edit_count > 0 || finding->raises_soft_memlock || finding->raises_hard_memlock;
}

static void doubt_what_may_be_undone(struct arena *arena, const struct step *step,
                                     const struct program *program, struct finding *finding)
{
    if (step->task_prolog && (finding->edit_count > 0 || finding->proposed != ACTION_FIX))
        finding_doubt(finding,
                      "your --task-prolog runs after this check, and may change variables");
    for (size_t i = 0; i < finding->edit_count; i++)
        if (command_overrides(program->command, finding->edits[i].name))
            finding_doubt(finding, text_format(arena,
                                               "a wrapper in the command decides %s, so it cannot "
                                               "be fixed from outside",
                                               finding->edits[i].name));
}

/* Such a variable may choose the adapter or the transport. A script that does so to one that MPI's
 * start depends on leaves the program unknown. */
static void doubt_what_a_script_decides(struct arena *arena, const struct program *program,
                                        struct finding *finding)
{
    const char *variable = variable_first_beyond_gpu(program->command->uncertain);
    const bool raises_limit = finding->raises_soft_memlock || finding->raises_hard_memlock;

    if (!variable || raises_limit || checks[finding->id]->depends_on_pmi_type)
        return;
    finding_doubt(finding,
                  text_format(arena, "a script gives %s a value that cannot be told before it runs",
                              variable));
    if (finding->speaks != SPEAKS_NEVER)
        finding->speaks = SPEAKS_ON_EVIDENCE;
}

/* A site may ask for a stronger action than the check proposes, unless the finding is in doubt. */
static enum action site_action(const struct settings *settings, const struct finding *finding)
{
    if (!settings->has_action[finding->id])
        return finding->proposed;

    const enum action wanted = settings->action[finding->id];
    if (wanted > finding->proposed && (finding->doubt || finding->speaks == SPEAKS_NEVER))
        return finding->proposed;
    return wanted == ACTION_FIX && !has_fix(finding) ? ACTION_WARN : wanted;
}

static void doubt_what_is_yet_to_run(struct arena *arena, const struct facts *facts,
                                     struct finding *finding)
{
    const struct program *program = facts->program;

    if (!program->unknown && command_only_asks(program->command) && finding->speaks != SPEAKS_NEVER)
        finding_doubt(finding, program->mpi->doubt);
    doubt_what_may_be_undone(arena, facts->step, program, finding);
    doubt_what_a_script_decides(arena, program, finding);
}

void policy_decide(struct arena *arena, const struct policy *policy, const struct facts *facts,
                   struct finding *finding)
{
    const bool is_too_late = facts->moment != MOMENT_BEFORE_LAUNCH;

    if (!is_too_late)
        doubt_what_is_yet_to_run(arena, facts, finding);
    finding->proposed = is_too_late ? ACTION_WARN : site_action(policy->settings, finding);
    if (finding->proposed == ACTION_REFUSE && step_refusal_cancels_job(facts->step))
        finding_doubt(finding, "this Slurm would cancel the whole heterogeneous job with the step");

    enum action action = finding->proposed;
    if (action == ACTION_REFUSE && policy->mode < MODE_ENFORCE)
        action = has_fix(finding) ? ACTION_FIX : ACTION_WARN;
    if (action == ACTION_FIX && policy->mode < MODE_FIX)
        action = ACTION_WARN;
    if (policy->job_options.skipped[finding->id] ||
        (action == ACTION_WARN && !policy->job_options.report &&
         (finding->speaks == SPEAKS_NEVER || !policy_prints(policy))))
        action = ACTION_OFF;
    finding->action = action;
}
