#include "rules/site.h"

#include "base/file.h"
#include "slurm/cluster.h"

static bool lists_us(const struct plugstack *stack)
{
    for (size_t i = 0; i < stack->count; i++)
        if (stack->items[i].is_ours)
            return true;
    return false;
}

const char *site_may_change_command(const struct facts *facts, struct findings *out)
{
    out->wants |= WANT_CLUSTER;
    if (!facts->cluster)
        return NULL;

    const struct plugstack *stack = &facts->cluster->plugstack;
    /* The unread part of slurm.conf may name another list. */
    const char *unread = stack->unread || lists_us(stack) ? stack->unread : facts->cluster->unread;
    for (size_t i = 0; i < stack->count; i++)
        if (stack->items[i].may_change_command &&
            !plugin_is_among(&stack->items[i], facts->trusted_plugins))
            return say(out, "the plugin %s may run another program than this node's file",
                       path_base(stack->items[i].path));
    return unread ? say(out, "%s cannot be read, and may list a plugin that runs another program",
                        unread)
                  : NULL;
}

const char *site_may_change_variables(const struct facts *facts, struct findings *out)
{
    const struct cluster *cluster = facts->cluster;

    out->wants |= WANT_CLUSTER;
    if (!cluster)
        return NULL;
    if (cluster->task_prolog)
        return "the site's TaskProlog runs after this check";
    if (cluster->unread)
        return say(out, "%s cannot be read, so a TaskProlog may run after this check",
                   cluster->unread);
    for (size_t i = 0; i < cluster->plugstack.count; i++) {
        const struct spank_plugin *plugin = &cluster->plugstack.items[i];
        if (plugin->may_change_variables && !plugin_is_among(plugin, facts->trusted_plugins))
            return say(out, "the plugin %s runs after this check", path_base(plugin->path));
    }
    return NULL;
}
