#include "policy/mode.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "slurm/hostlist.h"

static bool glob_matches(const char *pattern, const char *name)
{
    return name && fnmatch(pattern, name, 0) == 0;
}

static bool selects(struct arena *arena, enum selector selector, const char *pattern,
                    const struct step_identity *step, struct strings programs)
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
                           const struct step_identity *step, struct strings programs)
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

struct policy policy_select(struct arena *arena, const struct settings *settings,
                            const struct job_options *job_options, const struct step_identity *step,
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
