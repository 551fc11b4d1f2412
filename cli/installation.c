#include "installation.h"

#include <stdlib.h>

#include "base/file.h"
#include "policy/settings_file.h"
#include "slurm/cluster.h"

/* A relative name is looked for in Slurm's plugin directories. */
static const char *locate_plugin(struct arena *arena, const struct cluster *cluster,
                                 const char *name)
{
    for (size_t i = 0; i < cluster->plugin_directories.count; i++) {
        const char *path = path_from(arena, cluster->plugin_directories.items[i], name);
        if (file_exists(path))
            return path;
    }
    return name;
}

/* Returns the line's arguments. */
static struct strings find_line(struct arena *arena, struct installation *installation)
{
    struct conf_lines lines = {0};
    struct strings arguments = {0};

    if (installation->cluster->plugstack)
        cluster_read_lines(arena, installation->cluster->plugstack, &lines);
    for (size_t i = 0; i < lines.count; i++) {
        const struct strings words = strings_split(arena, lines.items[i].text, " \t");
        if (words.count < 2 || !text_among(words.items[0], "optional required") ||
            !text_starts(path_base(words.items[1]), "spank_hpccheck"))
            continue;
        installation->source =
            text_format(arena, "%s:%u", lines.items[i].file, lines.items[i].number);
        installation->plugin = locate_plugin(arena, installation->cluster, words.items[1]);
        installation->required = text_is(words.items[0], "required");
        arguments = strings_from(words, 2);
        strings_add(
            arena, &installation->listings,
            text_format(arena, "%s (%s)", installation->source,
                        arguments.count > 0 ? strings_join(arena, arguments, " ") : "no settings"));
    }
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
