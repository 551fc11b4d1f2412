#include "installation.h"

#include <stdlib.h>

#include "base/file.h"
#include "policy/settings_file.h"
#include "slurm/cluster.h"

/* Returns the last line's arguments. */
static struct strings find_line(struct arena *arena, struct installation *installation)
{
    const struct cluster *cluster = installation->cluster;
    struct strings arguments = {0};

    for (size_t i = 0; i < cluster->plugstack.count; i++) {
        const struct spank_plugin *plugin = &cluster->plugstack.items[i];
        if (!plugin->is_ours)
            continue;
        installation->source = plugin->source;
        installation->plugin = plugin->path;
        installation->required = plugin->is_required;
        arguments = plugin->arguments;
        strings_add(
            arena, &installation->listings,
            text_format(arena, "%s (%s)", installation->source,
                        arguments.count > 0 ? strings_join(arena, arguments, " ") : "no settings"));
    }

    const char *unread = cluster->plugstack.unread ? cluster->plugstack.unread : cluster->unread;
    if (!installation->source && (unread || !cluster->plugstack.path))
        installation->why_unknown = unread
                                        ? text_format(arena, "%s cannot be read", unread)
                                        : "this host has no slurm.conf, as with configless Slurm";
    return arguments;
}

struct installation installation_find(const struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    struct installation installation = {
        cluster_read(arena, getenv("SLURM_CONF"), SLURM_PLUGIN_DIRECTORY)};
    struct strings arguments = find_line(arena, &installation);
    const char *installed = settings_of_line(arena, arguments, "")->config;
    /* A draft may belong to anyone. */
    const bool is_installed =
        installed && (!invocation->config ||
                      text_is(path_real(arena, invocation->config), path_real(arena, installed)));

    if (invocation->config) {
        arguments = (struct strings){0};
        strings_add(arena, &arguments,
                    text_format(arena, "config=\"%s\"",
                                path_from(arena, path_real(arena, "."), invocation->config)));
    }
    installation.settings =
        settings_load(arena, arguments, invocation->config ? "--config" : installation.source,
                      is_installed ? cluster_slurm_uid(installation.cluster) : SETTINGS_ANY_OWNER);
    return installation;
}
