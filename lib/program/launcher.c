#include "program/launcher.h"

#include <string.h>

#include "base/env.h"
#include "base/file.h"
#include "base/number.h"
#include "program/mpi.h"

/* A library lies at most this far below its prefix, as in PREFIX/lib/x86_64-linux-gnu/release. */
enum {
    MAX_LIBRARY_DEPTH = 3
};

const struct runtime *launcher_runtime(const char *name)
{
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++)
        if ((*runtime)->launch.size_variable &&
            (text_among(name, (*runtime)->launchers) || text_among(name, (*runtime)->daemons)))
            return *runtime;
    return NULL;
}

bool launcher_is_daemon(const char *name)
{
    const struct runtime *runtime = launcher_runtime(name);

    return runtime && text_among(name, runtime->daemons);
}

static const struct runtime *origin_of(const struct runtime *runtime)
{
    return runtime->signature.derived_from ? runtime->signature.derived_from : runtime;
}

/* Debian keeps every MPI's launcher in one directory, where plain mpirun may be another MPI's. So
 * the MPI's own names come first, and a link that leads to another's is passed over. */
static const char *find_in_directory(struct arena *rooted, const char *directory,
                                     const struct runtime *origin)
{
    const struct strings names =
        strings_split(rooted, text_format(rooted, "mpirun mpiexec %s", origin->launchers), " ");

    for (size_t i = 0; i < names.count; i++) {
        const char *path = path_from(rooted, directory, names.items[i]);
        if (!file_is_executable(path_in_root(rooted, path)))
            continue;
        const struct runtime *owner = launcher_runtime(path_base(path_real(rooted, path)));
        if (!owner || owner == origin)
            return path;
    }
    return NULL;
}

static const char *find_own_mpirun(struct arena *rooted, const struct mpi *mpi)
{
    const char *prefix = path_directory(rooted, path_real(rooted, mpi->path));
    const char *found = NULL;

    for (int depth = 0; depth < MAX_LIBRARY_DEPTH && !found; depth++) {
        prefix = path_directory(rooted, prefix);
        found =
            find_in_directory(rooted, path_from(rooted, prefix, "bin"), origin_of(mpi->runtime));
    }
    return found;
}

struct launcher launcher_of_rank(struct arena *rooted, const char *path, const struct program *rank)
{
    const struct runtime *runtime = launcher_runtime(path_base(path));
    const struct launch_traits *traits = &runtime->launch;
    const char *own_rank = program_variable(rank, traits->rank_variable);

    return (struct launcher){
        runtime,
        path,
        .ranks = number32_or(program_variable(rank, traits->size_variable), 0),
        .local_ranks = number32_or(program_variable(rank, traits->local_size_variable), 0),
        .node_has_first_rank =
            own_rank && text_is(program_variable(rank, traits->local_rank_variable), own_rank),
        .own_mpirun = rank->mpi->runtime ? find_own_mpirun(rooted, rank->mpi) : NULL,
    };
}

static const char *find_on_path(struct arena *arena, const char *name, struct strings env)
{
    const struct strings directories = strings_split(arena, env_get(env, "PATH"), ":");

    if (strchr(name, '/'))
        return name;
    for (size_t i = 0; i < directories.count; i++) {
        const char *path = path_from(arena, directories.items[i], name);
        if (path[0] == '/' && file_is_executable(path))
            return path;
    }
    return NULL;
}

struct launcher launcher_of_self(struct arena *arena, const char *path, struct strings srun_argv,
                                 struct strings srun_env)
{
    struct launcher launcher = {launcher_runtime(path_base(path)), path, .is_self = true};

    for (size_t i = 1; i < srun_argv.count && launcher.runtime; i++) {
        if (!text_among(path_base(srun_argv.items[i]), launcher.runtime->daemons))
            continue;
        const char *daemon = find_on_path(arena, srun_argv.items[i], srun_env);
        if (daemon &&
            !text_is(path_directory(arena, path_real(arena, daemon)), path_directory(arena, path)))
            launcher.foreign_daemon = daemon;
        break;
    }
    return launcher;
}
