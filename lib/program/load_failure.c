#include "program/load_failure.h"

#include <string.h>

#include "base/env.h"
#include "base/file.h"
#include "elf/blind_spots.h"
#include "program/initialiser.h"

enum {
    /* Each trial follows the loader again. Only small closures are worth that many. */
    MAX_TRIALS = 16,
    MAX_TRIED_LIBRARIES = 2048,
    MAX_HINTED_DIRECTORIES = 64,
};

/* These give their command the environment that they were given, or that the line shows. */
static const char plain_wrappers[] =
    "env nice ionice nohup taskset chrt numactl time timeout stdbuf hwloc-bind";

struct cure_search {
    struct arena *arena;
    const struct command *command;
    struct load_failure *failure;
    /* As the task has them. */
    struct closure closure;
    struct strings path;
    size_t trials;
    size_t libraries;
};

struct trial {
    struct load_fault fault;
    struct closure closure;
    bool works;
};

static struct trial try_path(struct cure_search *search, const char *path)
{
    const struct command *command = search->command;
    struct trial trial = {0};

    if (search->trials++ >= MAX_TRIALS || search->libraries > MAX_TRIED_LIBRARIES)
        return trial;

    struct loader *loader =
        loader_new(search->arena, env_with(search->arena, command->env, "LD_LIBRARY_PATH", path),
                   command->directory);
    const char *problem = loader_run(loader, command->path);
    trial.fault = loader_fault(loader);
    trial.closure = loader_closure(loader);
    trial.works = !problem && !trial.fault.kind;
    search->libraries += trial.closure.count;
    return trial;
}

static bool closure_holds(struct closure closure, const char *path)
{
    for (size_t i = 0; i < closure.count; i++)
        if (text_is(closure.objects[i]->path, path))
            return true;
    return false;
}

/* The file that a trial has for the library at fault, or else the first that is new. */
static const char *new_file(const struct cure_search *search, struct closure closure)
{
    const char *first = NULL;

    for (size_t i = 0; i < closure.count; i++) {
        const char *path = closure.objects[i]->path;
        if (text_is(path_base(path), search->failure->fault.name))
            return path;
        if (!first && !closure_holds(search->closure, path))
            first = path;
    }
    return first;
}

static bool accept(struct cure_search *search, enum path_cure cure, const char *path,
                   const char *difference)
{
    search->failure->cure = cure;
    search->failure->library_path = path;
    search->failure->difference = difference;
    return true;
}

static bool try_sruns(struct cure_search *search, const char *path)
{
    if (!path || text_is(env_get(search->command->env, "LD_LIBRARY_PATH"), path))
        return false;

    const struct trial trial = try_path(search, path);
    return trial.works && accept(search, PATH_CURE_SRUNS, path, new_file(search, trial.closure));
}

/* Whether the directory has a file in the place of one that the program needs. */
static bool supplies_any(const struct cure_search *search, const char *directory)
{
    const char *at_fault = search->failure->fault.path;
    const char *prefix = path_from(search->arena, search->command->directory, directory);
    bool supplies = text_starts(at_fault, prefix);

    for (size_t i = 1; i < search->closure.count && !supplies; i++)
        supplies = text_starts(search->closure.objects[i]->path, prefix);
    return supplies;
}

/* An old library, such as a conda environment's libstdc++, often hides a newer one. */
static bool try_removals(struct cure_search *search)
{
    const struct strings path = search->path;

    for (size_t i = 0; i < path.count && i < MAX_HINTED_DIRECTORIES; i++) {
        struct strings rest = {0};
        if (!supplies_any(search, path.items[i]))
            continue;
        for (size_t j = 0; j < path.count; j++)
            if (!text_is(path.items[j], path.items[i]))
                strings_add(search->arena, &rest, path.items[j]);

        const char *shorter = strings_join(search->arena, rest, ":");
        if (try_path(search, shorter).works)
            return accept(search, PATH_CURE_REMOVAL, shorter, path.items[i]);
    }
    return false;
}

static void add_hints(struct arena *arena, struct strings *hints, const char *list)
{
    const struct strings directories = strings_split(arena, list, ":;");

    for (size_t i = 0; i < directories.count && hints->count < MAX_HINTED_DIRECTORIES; i++)
        if (!strchr(directories.items[i], '$') && !strings_has(*hints, directories.items[i]))
            strings_add(arena, hints, directories.items[i]);
}

/* Where a copy may lie: in the variables' directories, and beside the files that were found. */
static struct strings hinted_directories(const struct cure_search *search, const char *sruns)
{
    struct arena *arena = search->arena;
    const struct strings env = search->command->env;
    const char *home = path_directory(arena, path_real(arena, search->command->path));
    const char *conda = env_value(env, "CONDA_PREFIX");
    struct strings hints = {0};

    add_hints(arena, &hints, sruns);
    add_hints(arena, &hints, env_get(env, "LD_LIBRARY_PATH"));
    add_hints(arena, &hints, env_get(env, "LIBRARY_PATH"));
    add_hints(arena, &hints, conda ? path_from(arena, conda, "lib") : NULL);
    add_hints(arena, &hints, home);
    add_hints(arena, &hints, path_from(arena, path_directory(arena, home), "lib"));
    add_hints(arena, &hints, path_from(arena, path_directory(arena, home), "lib64"));
    for (size_t i = 1; i < search->closure.count; i++)
        if (!search->closure.objects[i]->from_system)
            add_hints(arena, &hints, path_directory(arena, search->closure.objects[i]->path));
    return hints;
}

/* Each directory that moves the loader on to another missing library is kept. */
static bool try_additions(struct cure_search *search, struct strings hints)
{
    struct arena *arena = search->arena;
    struct load_fault fault = search->failure->fault;
    const char *path = env_value(search->command->env, "LD_LIBRARY_PATH");

    for (size_t i = 0; i < hints.count;) {
        const char *hint = hints.items[i++];
        if (strchr(fault.name, '/') || !file_exists(path_from(arena, hint, fault.name)))
            continue;

        const char *longer = path ? text_format(arena, "%s:%s", hint, path) : hint;
        const struct trial trial = try_path(search, longer);
        if (trial.works)
            return accept(search, PATH_CURE_ADDITION, longer, new_file(search, trial.closure));
        if (trial.fault.kind == FAULT_NO_LIBRARY && !text_is(trial.fault.name, fault.name)) {
            fault = trial.fault;
            path = longer;
            i = 0;
        }
    }
    return false;
}

static void find_cure(struct cure_search *search, const char *sruns)
{
    search->path =
        strings_fields(search->arena, env_value(search->command->env, "LD_LIBRARY_PATH"), ":;");
    search->libraries = search->closure.count;
    if (!try_sruns(search, sruns) &&
        (search->failure->fault.kind == FAULT_NO_LIBRARY || !try_removals(search)))
        try_additions(search, hinted_directories(search, sruns));
}

static const char *wrapper_doubt(struct arena *arena, const struct command *command)
{
    if (command_has_script(command))
        return "a shell runs first, and may change the library path";
    for (size_t i = 0; i < command->wrappers.count; i++)
        if (!text_among(command->wrappers.items[i], plain_wrappers))
            return text_format(arena, "%s runs first, and may change the library path",
                               command->wrappers.items[i]);
    return NULL;
}

struct load_failure *load_failure_find(struct arena *arena, struct loader *loader,
                                       const struct command *command,
                                       const struct command_line *line)
{
    const struct load_fault fault = loader_fault(loader);

    /* With the first variable the loader only lists the libraries, and succeeds. */
    if (!fault.kind || env_get(command->env, "LD_TRACE_LOADED_OBJECTS") ||
        strings_has(command->uncertain, "LD_LIBRARY_PATH"))
        return NULL;

    struct load_failure *failure = arena_alloc(arena, sizeof *failure);
    struct cure_search search = {arena, command, failure, loader_closure(loader)};
    failure->fault = fault;
    failure->starts_mpi = initialiser_import(search.closure.objects[0]);
    failure->doubt = wrapper_doubt(arena, command);
    if (fault.kind == FAULT_NO_INTERPRETER)
        return failure;
    if (!failure->doubt)
        failure->doubt = loader_blind_spot(arena, loader, command->env);
    find_cure(&search, line->srun_library_path);
    return failure;
}

const char *load_fault_text(struct arena *arena, const struct load_fault *fault)
{
    const char *needer = fault->needer->path;

    switch (fault->kind) {
    case FAULT_NO_INTERPRETER:
        return text_format(arena, "the loader %s, which %s needs, does not exist", fault->name,
                           needer);
    case FAULT_NO_LIBRARY:
        return text_format(arena, "%s, which %s needs, was not found", fault->name, needer);
    case FAULT_BAD_LIBRARY:
        return text_format(arena, "%s, which %s needs, %s", fault->path, needer, fault->flaw);
    case FAULT_NO_VERSION:
        return text_format(arena, "%s lacks version %s, which %s needs", fault->path,
                           fault->version, needer);
    default:
        return text_format(arena, "the processor lacks %s, which %s needs", fault->name, needer);
    }
}
