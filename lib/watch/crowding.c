#include "watch/crowding.h"

#include <stdlib.h>

#include "base/env.h"
#include "base/file.h"
#include "process/cpus.h"
#include "process/maps.h"
#include "program/launcher.h"

enum {
    /* Of a tree's processes, and of its launchers. */
    MAX_LOOKED_AT = 8,
    CPUS_OF_CORE = 2,
};

/* NULL unless its launcher binds by default, and has bound it to one of several cores. */
static const char *unbind_option(struct arena *arena, const struct tree_entry *rank)
{
    const char *launcher = file_link(arena, process_path(arena, rank->launcher, "exe"));
    const struct runtime *runtime = launcher ? launcher_runtime(path_base(launcher)) : NULL;
    const uint32_t cpus = process_cpus(arena, rank->process.pid);

    return runtime && cpus > 0 && cpus <= CPUS_OF_CORE && cpus < process_cpus(arena, rank->launcher)
               ? runtime->launch.unbind_option
               : NULL;
}

struct lasting crowding_of_ranks(struct arena *arena, const struct tree *tree)
{
    const struct tree_entry *firsts[MAX_LOOKED_AT];
    size_t count = 0;

    /* A launcher's children are next to each other. */
    for (size_t i = 0; i < tree->count && count < MAX_LOOKED_AT; i++) {
        const struct tree_entry *rank = &tree->entries[i];
        if (rank->launcher && !rank->is_launcher && !rank->is_finished &&
            (count == 0 || firsts[count - 1]->launcher != rank->launcher))
            firsts[count++] = rank;
    }
    for (size_t i = 1; i < count; i++) {
        const char *option = unbind_option(arena, firsts[i]);
        const pid_t pid = firsts[i]->process.pid;
        for (size_t j = 0; option && j < i; j++)
            if (firsts[j]->launcher != firsts[i]->launcher &&
                process_cpus_are_same(arena, pid, firsts[j]->process.pid))
                return (struct lasting){LASTING_SHARED_CORE, .cpu = process_first_cpu(arena, pid),
                                        .unbind_option = option};
    }
    return (struct lasting){LASTING_NONE};
}

/* Its OMP_NUM_THREADS, if that is more than its CPUs; else NULL. */
static const char *excess_threads(struct arena *arena, const struct tree_entry *entry)
{
    const pid_t pid = entry->process.pid;
    const char *value = entry->launcher
                            ? NULL
                            : env_get(process_list(arena, pid, "environ", MAX_PROCESS_LIST_BYTES),
                                      "OMP_NUM_THREADS");

    return value && strtoul(value, NULL, 10) > process_cpus(arena, pid) ? value : NULL;
}

static bool has_openmp(struct arena *arena, pid_t pid)
{
    struct code_files files = {0};

    maps_read(arena, pid, &files);
    for (size_t i = 0; i < files.count; i++) {
        const char *name = path_base(files.items[i].path);
        if (text_starts(name, "libgomp") || text_starts(name, "libomp.") ||
            text_starts(name, "libiomp"))
            return true;
    }
    return false;
}

struct lasting crowding_of_threads(struct arena *arena, const struct tree *tree)
{
    for (size_t i = 0; i < tree->count && i < MAX_LOOKED_AT; i++) {
        const struct process *process = &tree->entries[i].process;
        if (process->threads < 2 || process->threads <= process_cpus(arena, process->pid))
            continue;

        struct lasting found = {LASTING_CROWDED_THREADS,
                                file_link(arena, process_path(arena, process->pid, "exe")),
                                .threads = excess_threads(arena, &tree->entries[i])};
        if (found.executable && found.threads &&
            process_is_crowded(arena, process->pid, &found.cpus) && has_openmp(arena, process->pid))
            return found;
    }
    return (struct lasting){LASTING_NONE};
}

bool crowding_may_come(struct arena *arena, const struct tree *tree)
{
    for (size_t i = 0; i < tree->count && i < MAX_LOOKED_AT; i++)
        if (excess_threads(arena, &tree->entries[i]))
            return true;
    return false;
}
