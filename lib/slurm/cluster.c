#include "slurm/cluster.h"

#include <pwd.h>
#include <string.h>

#include "base/file.h"
#include "base/number.h"
#include "elf/object.h"
#include "slurm/conf.h"

/* The last is where a configless slurmd keeps its copy. */
static const char *const usual_confs[] = {SLURM_CONF_DIRECTORY "/slurm.conf",
                                          "/etc/slurm/slurm.conf", "/run/slurm/conf/slurm.conf"};

/* Slurm lists pmix even where the plugin cannot open the PMIx library. The library's directory and
 * name are two of the plugin's constants. Returns their path if there is no such file. Without a
 * directory the plugin asks the loader, in an environment that we cannot see. */
static const char *missing_pmix_library(struct arena *arena, const char *plugin)
{
    struct object object = {0};
    struct file file;
    const char *directory = NULL;
    const char *name = NULL;

    if (!file_map(arena, plugin, &file) ||
        object_parse(arena, (struct span){file.bytes, file.size}, &object) != OBJECT_OK)
        return NULL;

    const struct span constants = object_section(&object, ".rodata");
    for (size_t at = 0; at < constants.size;) {
        const size_t length = strnlen(constants.bytes + at, constants.size - at);
        const char *string = text_slice(arena, constants.bytes + at, length);
        if (text_starts(string, "libpmix.so"))
            name = string;
        else if (string[0] == '/' && strstr(string, "/lib") && !strchr(string, '%'))
            directory = string;
        at += length + 1;
    }

    const char *library = directory && name ? path_from(arena, directory, name) : NULL;
    return library && !file_exists(library) ? library : NULL;
}

static void add_type(struct arena *arena, struct cluster *cluster, const char *plugin)
{
    const char *file = path_base(plugin);
    const char *type = text_slice(arena, file + strlen("mpi_"), strlen(file) - strlen("mpi_.so"));
    const char *missing = text_starts(type, "pmix") ? missing_pmix_library(arena, plugin) : NULL;

    if (missing)
        cluster->missing_pmix_library = missing;
    else
        strings_add(arena, &cluster->types, type);
}

static void read_types(struct arena *arena, struct cluster *cluster)
{
    for (size_t i = 0; i < cluster->plugin_directories.count; i++) {
        const char *directory = cluster->plugin_directories.items[i];
        struct strings files;
        cluster->types_known |= file_list(arena, directory, &files);
        for (size_t j = 0; j < files.count; j++) {
            const char *file = files.items[j];
            if (text_starts(file, "mpi_") && text_ends(file, ".so") &&
                file_exists(path_from(arena, directory, file)))
                add_type(arena, cluster, path_from(arena, directory, file));
        }
    }
}

static const char *find_default_partition(struct arena *arena, struct conf_lines lines)
{
    const char *partition = NULL;

    /* Such a plugin can send a job anywhere. */
    if (conf_value(arena, lines, "JobSubmitPlugins"))
        return NULL;
    for (size_t i = 0; i < lines.count; i++) {
        const char *name = conf_line_value(arena, lines.items[i].text, "PartitionName");
        if (name && text_among_folded(conf_line_value(arena, lines.items[i].text, "Default"),
                                      "yes up true 1"))
            partition = text_is_folded(name, "DEFAULT") ? NULL : name;
    }
    return partition;
}

struct cluster *cluster_read(struct arena *arena, const char *conf, const char *plugin_directory)
{
    struct cluster *cluster = arena_alloc(arena, sizeof *cluster);

    for (size_t i = 0; i < COUNT_OF(usual_confs) && !conf; i++)
        if (file_exists(usual_confs[i]))
            conf = usual_confs[i];

    const struct conf_lines lines = conf_read(arena, conf);
    const char *mpi_default = conf_value(arena, lines, "MpiDefault");
    const char *plugstack = conf_value(arena, lines, "PlugStackConfig");
    const char *directories = conf_value(arena, lines, "PluginDir");
    cluster->configured = lines.exists && !lines.unread;
    cluster->unread = lines.unread;
    cluster->mpi_default = mpi_default || !cluster->configured ? mpi_default : "none";
    cluster->default_partition = cluster->configured ? find_default_partition(arena, lines) : NULL;
    cluster->slurm_user = conf_value(arena, lines, "SlurmUser");
    cluster->task_prolog = conf_value(arena, lines, "TaskProlog");
    cluster->kill_on_bad_exit = conf_value(arena, lines, "KillOnBadExit");
    cluster->wait_time = conf_value(arena, lines, "WaitTime");
    cluster->plugin_directories =
        strings_split(arena, directories ? directories : plugin_directory, ":");
    if (lines.exists)
        cluster->plugstack = plugstack_read(
            arena,
            path_from(arena, path_directory(arena, conf), plugstack ? plugstack : "plugstack.conf"),
            cluster->plugin_directories);
    read_types(arena, cluster);
    return cluster;
}

uid_t cluster_slurm_uid(const struct cluster *cluster)
{
    const struct passwd *user = cluster->slurm_user ? getpwnam(cluster->slurm_user) : NULL;

    return user ? user->pw_uid : number32_or(cluster->slurm_user, 0);
}

const char *cluster_type_for(const struct cluster *cluster, unsigned types)
{
    const char *versioned = NULL;

    if ((types & PMI_BIT(PMI_PMI2)) &&
        (!cluster->types_known || strings_has(cluster->types, "pmi2")))
        return "pmi2";
    if (!(types & PMI_BIT(PMI_PMIX)))
        return NULL;
    if (!cluster->types_known || strings_has(cluster->types, "pmix"))
        return "pmix";
    for (size_t i = 0; i < cluster->types.count; i++)
        if (text_starts(cluster->types.items[i], "pmix_v"))
            versioned = cluster->types.items[i];
    return versioned;
}

struct strings cluster_library_directories(struct arena *arena, const struct cluster *cluster)
{
    struct strings directories = {0};

    for (size_t i = 0; i < cluster->plugin_directories.count; i++)
        strings_add(arena, &directories,
                    path_directory(arena, cluster->plugin_directories.items[i]));
    return directories;
}
