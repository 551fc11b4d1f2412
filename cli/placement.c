#include "placement.h"

#include <string.h>
#include <unistd.h>

#include "base/env.h"
#include "slurm/hostlist.h"

struct placement placement_predict(struct arena *arena, const struct cluster *cluster,
                                   const char *partition, const char *account, bool other_job)
{
    const struct strings env = env_view(environ);

    if (other_job)
        return (struct placement){0};
    if (env_value(env, "SLURM_JOB_ID"))
        return (struct placement){
            .partition = env_value(env, "SLURM_JOB_PARTITION"),
            .account = env_value(env, "SLURM_JOB_ACCOUNT"),
            .account_known = true,
            .nodes = hostlist_expand(arena, env_value(env, "SLURM_JOB_NODELIST")),
        };
    /* From a list of partitions, Slurm takes the one that can start the job first. */
    if (partition && strchr(partition, ','))
        partition = NULL;
    else if (!partition)
        partition = cluster->default_partition;
    /* Only the accounting database knows a user's default account. */
    return (struct placement){partition, account, .account_known = account != NULL};
}

static bool matches_any_node(const struct rule *rule, struct strings nodes)
{
    for (size_t i = 0; i < rule->patterns.count; i++)
        for (size_t j = 0; j < nodes.count; j++)
            if (hostlist_matches(rule->patterns.items[i], nodes.items[j]))
                return true;
    return false;
}

static bool may_apply_unseen(const struct rule *rule, const struct placement *placement)
{
    switch (rule->selector) {
    case SELECT_PARTITIONS:
        return !placement->partition;
    case SELECT_ACCOUNTS:
        return !placement->account_known;
    case SELECT_NODES:
        return placement->nodes.count == 0 || matches_any_node(rule, placement->nodes);
    default:
        return false;
    }
}

bool placement_may_weaken(const struct settings *settings, const struct placement *placement)
{
    for (size_t i = 0; i < settings->rule_count; i++) {
        const struct rule *rule = &settings->rules[i];
        if (rule->mode < MODE_FIX && rule->patterns.count > 0 && may_apply_unseen(rule, placement))
            return true;
    }
    return false;
}
