#include "slurm/cluster.h"

#include <glob.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/number.h"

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

static struct strings included_by(struct arena *arena, const char *file, const char *line)
{
    const size_t length = strcspn(line, " \t");

    if (length != strlen("include") || strncasecmp(line, "include", length) != 0)
        return (struct strings){0};

    glob_t *matches = arena_guard(arena, sizeof *matches, release_glob);
    const char *pattern =
        path_from(arena, path_directory(arena, file), text_trim(arena, line + length));
    if (glob(pattern, 0, NULL, matches) != 0)
        return (struct strings){0};
    return strings_of(arena, (const char *const *)matches->gl_pathv, matches->gl_pathc);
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
        const char *raw = file->lines.items[file->next++];
        const char *line = text_trim(arena, text_slice(arena, raw, strcspn(raw, "#")));
        lines->items = arena_grow(arena, lines->items, lines->count, sizeof *lines->items);
        lines->items[lines->count++] = (struct conf_line){file->path, (unsigned)file->next, line};

        const struct strings included = included_by(arena, file->path, line);
        for (size_t i = included.count; i-- > 0 && opened < MAX_INCLUDED_FILES; opened++) {
            const char *more = file_text(arena, included.items[i], MAX_CONF_BYTES);
            stack[depth++] =
                (struct pending_file){included.items[i], strings_fields(arena, more, "\n"), 0};
        }
    }
    return text != NULL;
}

static const char *conf_value(struct arena *arena, struct conf_lines lines, const char *key)
{
    const char *value = NULL;

    for (size_t i = 0; i < lines.count; i++) {
        if (!strcasestr(lines.items[i].text, key))
            continue;
        const struct strings words = strings_split(arena, lines.items[i].text, " \t=\"");
        for (size_t j = 0; j + 1 < words.count; j++)
            if (text_is_folded(words.items[j], key))
                value = words.items[j + 1];
    }
    return value;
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
                strings_add(
                    arena, &cluster->types,
                    text_slice(arena, file + strlen("mpi_"), strlen(file) - strlen("mpi_.so")));
        }
    }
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
        cluster->plugstack =
            path_from(arena, path_directory(arena, conf), plugstack ? plugstack : "plugstack.conf");
    }

    const char *configured = conf_value(arena, lines, "PluginDir");
    cluster->plugin_directories =
        strings_split(arena, configured ? configured : plugin_directory, ":");
    read_types(arena, cluster);
    return cluster;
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
