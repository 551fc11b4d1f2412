#include "watch/twins.h"

#include "base/file.h"
#include "inspect/script_signs.h"
#include "program/launcher.h"

enum {
    MAX_OTHER_TASKS = 4
};

struct twin_search {
    const char *executable;
    const char *work;
    pid_t task;
    bool is_found;
};

/* Each task has pipes of its own from Slurm, which count as the same. */
static const char *stream_of(struct arena *arena, pid_t task, pid_t launcher, const char *name)
{
    const char *own = file_link(arena, process_path(arena, launcher, name));
    const bool is_slurms = launcher == task
                               ? text_starts(own, "pipe:")
                               : text_is(own, file_link(arena, process_path(arena, task, name)));

    return is_slurms ? "" : own;
}

/* All that could tell one launcher's work from another's. */
static const char *work_of(struct arena *arena, pid_t task, pid_t launcher)
{
    const struct strings env = process_list(arena, launcher, "environ", MAX_PROCESS_LIST_BYTES);
    struct strings parts = process_list(arena, launcher, "cmdline", MAX_PROCESS_LIST_BYTES);
    const char *const files[] = {file_link(arena, process_path(arena, launcher, "cwd")),
                                 stream_of(arena, task, launcher, "fd/0"),
                                 stream_of(arena, task, launcher, "fd/1")};

    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (!files[i] || parts.count == 0)
            return NULL;
        strings_add(arena, &parts, files[i]);
    }
    /* Slurm sets TMPDIR in a node's first task alone. */
    for (size_t i = 0; i < env.count; i++)
        if (!text_starts(env.items[i], "SLURM_") && !text_starts(env.items[i], "TMPDIR=") &&
            !text_starts(env.items[i], "PMI"))
            strings_add(arena, &parts, env.items[i]);
    return strings_join(arena, parts, "\n");
}

static void compare(struct arena *arena, struct tree_entry *entry, void *context)
{
    struct twin_search *search = context;
    const pid_t pid = entry->process.pid;

    search->is_found |=
        text_is(file_link(arena, process_path(arena, pid, "exe")), search->executable) &&
        text_is(work_of(arena, search->task, pid), search->work);
}

static bool has_local_twin(struct arena *arena, pid_t task, struct twin_search search)
{
    pid_t tasks[MAX_OTHER_TASKS + 1];
    struct process slurmstepd;
    struct tree *tree = arena_alloc(arena, sizeof *tree);
    const size_t count =
        search.work && process_read(arena, process_parent(arena, task), &slurmstepd)
            ? process_children(arena, &slurmstepd, tasks, COUNT_OF(tasks))
            : 0;

    for (size_t i = 0; i < count && !search.is_found; i++) {
        search.task = tree->root = tasks[i];
        tree->count = 0;
        if (tasks[i] != task)
            tree_walk(arena, tree, compare, &search);
    }
    return search.is_found;
}

struct lasting twins_find(struct arena *arena, const struct step *step, const struct tree *tree,
                          pid_t launcher)
{
    const char *executable = file_link(arena, process_path(arena, launcher, "exe"));

    /* The daemon that an mpirun has started on each node is no copy of it. */
    if (!executable || step->argv.count == 0 || launcher_runtime(path_base(step->argv.items[0])))
        return (struct lasting){LASTING_NONE};

    const bool has_twin =
        step->local_tasks > 1
            ? has_local_twin(arena, tree->root,
                             (struct twin_search){executable, work_of(arena, tree->root, launcher)})
            : script_is_alike_in_every_task(arena, step->argv);
    return (struct lasting){has_twin ? LASTING_TWIN_LAUNCHERS : LASTING_NONE, executable};
}
