#include "slurm/cluster.h"

#include <ctype.h>
#include <glob.h>
#include <pwd.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/number.h"
#include "elf/object.h"

enum {
    MAX_INCLUDED_FILES = 256
};
#define MAX_CONF_BYTES (16 * MIB)

/* The last is where a configless slurmd keeps its copy. */
static const char *const usual_confs[] = {SLURM_CONF_DIRECTORY "/slurm.conf",
                                          "/etc/slurm/slurm.conf", "/run/slurm/conf/slurm.conf"};

struct pending_file {
    const char *path;
    struct strings lines;
    size_t next;
};

static void release_glob(void *matches)
{
    globfree(matches);
}

/* The value of KEY=VALUE on the line, or NULL. */
static const char *line_value(struct arena *arena, const char *line, const char *key)
{
    const struct strings words =
        strings_split(arena, strcasestr(line, key) ? line : NULL, " \t=\"");

    for (size_t i = 0; i + 1 < words.count; i++)
        if (text_is_folded(words.items[i], key))
            return words.items[i + 1];
    return NULL;
}

/* The last line that has the key wins. */
static const char *conf_value(struct arena *arena, struct conf_lines lines, const char *key)
{
    const char *value = NULL;

    for (size_t i = lines.count; i-- > 0 && !value;)
        value = line_value(arena, lines.items[i].text, key);
    return value;
}

/* Slurm replaces %c in an included path with the cluster's name, in lower case. */
static const char *with_cluster_name(struct arena *arena, const char *path,
                                     struct conf_lines before)
{
    const char *given = strstr(path, "%c") ? conf_value(arena, before, "ClusterName") : NULL;
    struct text text = {.arena = arena};

    if (!given)
        return path;
    char *name = text_copy(arena, given);
    for (char *at = name; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    for (const char *at = strstr(path, "%c"); at; at = strstr(path, "%c")) {
        text_add_bytes(&text, path, (size_t)(at - path));
        text_add(&text, name);
        path = at + strlen("%c");
    }
    text_add(&text, path);
    return text_string(&text);
}

/* The files that the last of `lines` includes. Patterns are allowed in plugstack.conf. */
static struct strings included_by(struct arena *arena, struct conf_lines lines)
{
    const char *file = lines.items[lines.count - 1].file;
    const char *line = lines.items[lines.count - 1].text;
    const size_t length = strcspn(line, " \t");

    if (length != strlen("include") || strncasecmp(line, "include", length) != 0)
        return (struct strings){0};

    glob_t *matches = arena_guard(arena, sizeof *matches, release_glob);
    const char *pattern =
        path_from(arena, path_directory(arena, file),
                  with_cluster_name(arena, text_trim(arena, line + length), lines));
    if (glob(pattern, 0, NULL, matches) != 0)
        return (struct strings){0};
    return strings_of(arena, (const char *const *)matches->gl_pathv, matches->gl_pathc);
}

/* A backslash at the end joins the next line to this one. */
static const char *take_line(struct arena *arena, struct pending_file *file)
{
    struct text line = {.arena = arena};

    for (bool goes_on = true; goes_on && file->next < file->lines.count;) {
        const char *raw = file->lines.items[file->next++];
        const char *part = text_trim(arena, text_slice(arena, raw, strcspn(raw, "#")));
        goes_on = text_ends(part, "\\");
        text_add_bytes(&line, part, strlen(part) - goes_on);
        text_add(&line, goes_on ? " " : "");
    }
    return text_string(&line);
}

bool cluster_read_lines(struct arena *arena, const char *path, struct conf_lines *lines)
{
    struct pending_file *stack = arena_array(arena, MAX_INCLUDED_FILES, sizeof *stack);
    const char *text = file_text(arena, path, MAX_CONF_BYTES);
    size_t depth = 1;
    size_t opened = 1;

    *lines = (struct conf_lines){0};
    stack[0] = (struct pending_file){path, strings_fields(arena, text, "\n"), 0};
    while (depth > 0) {
        struct pending_file *file = &stack[depth - 1];
        if (file->next == file->lines.count) {
            depth--;
            continue;
        }
        const unsigned number = (unsigned)file->next + 1;
        const char *line = take_line(arena, file);
        lines->items = arena_grow(arena, lines->items, lines->count, sizeof *lines->items);
        lines->items[lines->count++] = (struct conf_line){file->path, number, line};

        const struct strings included = included_by(arena, *lines);
        for (size_t i = included.count; i-- > 0 && opened < MAX_INCLUDED_FILES; opened++) {
            const char *more = file_text(arena, included.items[i], MAX_CONF_BYTES);
            stack[depth++] =
                (struct pending_file){included.items[i], strings_fields(arena, more, "\n"), 0};
        }
    }
    return text != NULL;
}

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
        const char *name = line_value(arena, lines.items[i].text, "PartitionName");
        if (name &&
            text_among_folded(line_value(arena, lines.items[i].text, "Default"), "yes up true 1"))
            partition = text_is_folded(name, "DEFAULT") ? NULL : name;
    }
    return partition;
}

/* pyxis does nothing for a step that names no container. */
static const char *find_later_plugin(struct arena *arena, const char *plugstack)
{
    struct conf_lines lines = {0};
    bool is_later = false;

    cluster_read_lines(arena, plugstack, &lines);
    for (size_t i = 0; i < lines.count; i++) {
        const struct strings words = strings_split(arena, lines.items[i].text, " \t");
        if (words.count < 2 || text_is_folded(words.items[0], "include"))
            continue;
        if (text_is(path_base(words.items[1]), "spank_hpccheck.so"))
            is_later = true;
        else if (is_later && !text_is(path_base(words.items[1]), "spank_pyxis.so"))
            return words.items[1];
    }
    return NULL;
}

struct cluster *cluster_read(struct arena *arena, const char *conf, const char *plugin_directory)
{
    struct cluster *cluster = arena_alloc(arena, sizeof *cluster);
    struct conf_lines lines = {0};

    for (size_t i = 0; i < COUNT_OF(usual_confs) && !conf; i++)
        if (file_exists(usual_confs[i]))
            conf = usual_confs[i];
    cluster->configured = conf && cluster_read_lines(arena, conf, &lines);
    if (cluster->configured) {
        const char *mpi_default = conf_value(arena, lines, "MpiDefault");
        const char *plugstack = conf_value(arena, lines, "PlugStackConfig");
        cluster->mpi_default = mpi_default ? mpi_default : "none";
        cluster->default_partition = find_default_partition(arena, lines);
        cluster->slurm_user = conf_value(arena, lines, "SlurmUser");
        cluster->task_prolog = conf_value(arena, lines, "TaskProlog");
        cluster->kill_on_bad_exit = conf_value(arena, lines, "KillOnBadExit");
        cluster->wait_time = conf_value(arena, lines, "WaitTime");
        cluster->plugstack =
            path_from(arena, path_directory(arena, conf), plugstack ? plugstack : "plugstack.conf");
        cluster->later_plugin = find_later_plugin(arena, cluster->plugstack);
    }

    const char *configured = conf_value(arena, lines, "PluginDir");
    cluster->plugin_directories =
        strings_split(arena, configured ? configured : plugin_directory, ":");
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
