#include "policy/policy.h"

#include <fnmatch.h>
#include <string.h>

#include "base/file.h"
#include "slurm/hostlist.h"

static bool glob_matches(const char *pattern, const char *name)
{
    return name && fnmatch(pattern, name, 0) == 0;
}

static bool selects(struct arena *arena, enum selector selector, const char *pattern,
                    const struct step *step, struct strings programs)
{
    switch (selector) {
    case SELECT_PARTITIONS:
        return glob_matches(pattern, step->partition);
    case SELECT_NODES:
        return step->node_name && hostlist_matches(pattern, step->node_name);
    case SELECT_USERS:
        return glob_matches(pattern, step->user) ||
               text_is(pattern, text_format(arena, "%" PRIu32, step->uid));
    case SELECT_ACCOUNTS:
        return step->account && fnmatch(pattern, step->account, FNM_CASEFOLD) == 0;
    default:
        for (size_t i = 0; i < programs.count; i++)
            if (glob_matches(pattern, strchr(pattern, '/') ? programs.items[i]
                                                           : path_base(programs.items[i])))
                return true;
        return false;
    }
}

/* Of the rules that match, the weakest wins, so that their order cannot cause a refusal. */
static enum mode site_mode(struct arena *arena, const struct settings *settings,
                           const struct step *step, struct strings programs)
{
    enum mode mode = MODE_COUNT;

    if (settings->mode == MODE_OFF)
        return MODE_OFF;
    for (size_t i = 0; i < settings->rule_count; i++) {
        const struct rule *rule = &settings->rules[i];
        for (size_t j = 0; j < rule->patterns.count && rule->mode < mode; j++)
            if (selects(arena, rule->selector, rule->patterns.items[j], step, programs))
                mode = rule->mode;
    }
    return mode == MODE_COUNT ? settings->mode : mode;
}

static void forbid_weakening(struct policy *policy)
{
    struct job_options *job_options = &policy->job_options;

    if (job_options->has_mode && job_options->mode < policy->mode) {
        job_options->has_mode = false;
        policy->job_options_ignored = true;
    }
    for (enum check_id id = 0; id < CHECK_COUNT; id++) {
        policy->job_options_ignored |= job_options->skipped[id];
        job_options->skipped[id] = false;
    }
    /* Naming a harmless program would skip every check. */
    policy->job_options_ignored |= job_options->real_program != NULL;
    job_options->real_program = NULL;
}

struct policy policy_for(struct arena *arena, const struct settings *settings,
                         const struct job_options *job_options, const struct step *step,
                         struct strings programs)
{
    struct policy policy = {settings, *job_options,
                            .mode = site_mode(arena, settings, step, programs)};

    if (!settings->allow_override)
        forbid_weakening(&policy);
    if (policy.job_options.has_mode && settings->mode != MODE_OFF)
        policy.mode = policy.job_options.mode;
    /* The setting that was lost may be the one that would have let this step run. */
    if (settings->errors.count > 0 && policy.mode > MODE_FIX)
        policy.mode = MODE_FIX;
    return policy;
}

bool policy_needs_inspection(const struct policy *policy)
{
    return policy->mode != MODE_OFF ||
           (policy->job_options.report && policy->settings->mode != MODE_OFF);
}

bool policy_prints(const struct policy *policy)
{
    return policy->mode >= MODE_WARN || policy->job_options.report;
}

bool policy_drops(const struct policy *policy, enum check_id id)
{
    const struct settings *settings = policy->settings;

    return settings->skipped[id] ||
           (settings->has_action[id] && settings->action[id] == ACTION_OFF);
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
        if (program->env_cleared || strings_has(program->overridden, finding->edits[i].name))
            finding_doubt(finding, text_format(arena,
                                               "env in the command decides %s, so it cannot "
                                               "be fixed from outside",
                                               finding->edits[i].name));
}

/* A site may ask for more than the check proposes, but never on doubt. */
static enum action site_action(const struct settings *settings, const struct finding *finding)
{
    if (!settings->has_action[finding->id])
        return finding->proposed;

    const enum action wanted = settings->action[finding->id];
    if (wanted > finding->proposed && (finding->doubt || finding->quiet))
        return finding->proposed;
    return wanted == ACTION_FIX && !has_fix(finding) ? ACTION_WARN : wanted;
}

void policy_decide(struct arena *arena, const struct policy *policy, const struct step *step,
                   const struct program *program, struct finding *finding)
{
    doubt_what_may_be_undone(arena, step, program, finding);
    finding->proposed = site_action(policy->settings, finding);

    enum action action = finding->proposed;
    if (action == ACTION_REFUSE && policy->mode < MODE_ENFORCE)
        action = has_fix(finding) ? ACTION_FIX : ACTION_WARN;
    if (action == ACTION_FIX && policy->mode < MODE_FIX)
        action = ACTION_WARN;
    if (policy->job_options.skipped[finding->id] ||
        (action == ACTION_WARN && !policy->job_options.report &&
         (finding->quiet || !policy_prints(policy))))
        action = ACTION_OFF;
    finding->action = action;
}
