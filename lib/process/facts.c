#include "process/facts.h"

#include <sys/resource.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/number.h"
#include "command/command.h"
#include "process/process.h"
#include "process/root.h"
#include "program/files.h"
#include "program/identify.h"
#include "program/mpi.h"
#include "program/mpi_library.h"
#include "program/pmi.h"

static uint64_t limit_bytes(rlim_t limit)
{
    return limit == RLIM_INFINITY ? UNLIMITED : limit;
}

bool snapshot_complete(struct arena *rooted, struct snapshot *snapshot)
{
    const pid_t pid = snapshot->pid;
    struct rlimit memlock;

    /* An empty environment cannot be told from that of a process that is ending. The command line,
     * which is read after it, can. */
    snapshot->env = process_list(rooted, pid, "environ", MAX_PROCESS_LIST_BYTES);

    const bool has_env =
        snapshot->env.count > 0 || file_text(rooted, process_path(rooted, pid, "environ"), 0);
    snapshot->directory = file_link(rooted, process_path(rooted, pid, "cwd"));
    snapshot->argv = process_list(rooted, pid, "cmdline", MAX_PROCESS_LIST_BYTES);
    if (!has_env || !snapshot->directory || prlimit(pid, RLIMIT_MEMLOCK, NULL, &memlock) != 0 ||
        snapshot->argv.count == 0 ||
        !text_is(file_link(rooted, process_path(rooted, pid, "exe")), snapshot->executable))
        return false;
    snapshot->memlock_soft = limit_bytes(memlock.rlim_cur);
    snapshot->memlock_hard = limit_bytes(memlock.rlim_max);
    return root_enter(rooted, pid);
}

static struct program *program_of(struct arena *rooted, const struct snapshot *snapshot)
{
    struct program *program = program_new(rooted);
    struct command *command = program->command;

    program->is_running = true;
    command->path = root_own_path(rooted, snapshot->executable);
    command->name = *snapshot->argv.items[0] ? snapshot->argv.items[0] : command->path;
    command->argv = snapshot->argv;
    command->env = snapshot->env;
    command->directory = root_own_path(rooted, snapshot->directory);
    return program;
}

static bool holds_mpi_candidate(struct closure closure)
{
    for (size_t i = 0; i < closure.count; i++)
        if (mpi_library_is_candidate(closure.objects[i]))
            return true;
    return false;
}

/* Adds the MPI libraries that the process has opened itself. Returns as loader_add() does. */
static const char *add_opened_mpi(struct program_files *files, struct strings paths)
{
    const char *unknown = NULL;

    for (size_t i = 0; i < paths.count && !unknown; i++) {
        const struct object *library =
            loader_peek(files->loader, files_executable(files), paths.items[i]);
        if (library && mpi_library_is_candidate(library)) {
            unknown = loader_add(files->loader, paths.items[i]);
            files->closure = loader_closure(files->loader);
            files->mpi_was_opened = true;
        }
    }
    return unknown;
}

/* The loader still follows the executable's dependencies, since their order decides which library
 * gets a call. But each name stands for the file that the process really has. */
static const char *load(struct arena *rooted, const struct snapshot *snapshot,
                        struct program *program)
{
    const struct command *command = program->command;
    struct loader *loader = loader_new(rooted, command->env, command->directory);
    struct strings libraries = {0};

    for (size_t i = 0; i < snapshot->files.count; i++) {
        const char *path = root_own_path(rooted, snapshot->files.items[i].path);
        if (text_is(path, command->path))
            continue;
        strings_add(rooted, &libraries, path);
        loader_assume(loader, path);
        if (text_is(path_base(path_directory(rooted, path)), "mpi4py"))
            program->command->python_extension = path;
    }

    const char *unknown = loader_run(loader, command->path);
    program->files->loader = loader;
    program->files->closure = loader_closure(loader);
    if (unknown || holds_mpi_candidate(program->files->closure))
        return unknown;
    return add_opened_mpi(program->files, libraries);
}

struct program *snapshot_program(struct arena *rooted, const struct snapshot *snapshot)
{
    struct program *program = program_of(rooted, snapshot);

    program->unknown = load(rooted, snapshot, program);
    program->command->unknown_kind = program->unknown ? UNKNOWN_UNREADABLE : UNKNOWN_NONE;
    if (program->unknown)
        return program;
    program->unknown = program_describe(rooted, program);
    program->command->unknown_kind = program->unknown ? UNKNOWN_RUNTIME : UNKNOWN_NONE;
    program->mpi->doubt = NULL;
    return program;
}

struct program *snapshot_launcher(struct arena *rooted, const struct snapshot *snapshot)
{
    struct program *program = program_of(rooted, snapshot);

    program->command->is_launcher = true;
    program->command->unknown_kind = UNKNOWN_LAUNCHER;
    program->unknown = text_format(rooted, "%s is a launcher", program_name(program));
    return program;
}

struct program *snapshot_python(struct arena *rooted, const struct snapshot *snapshot)
{
    struct program *program = program_of(rooted, snapshot);

    program->command->unknown_kind = UNKNOWN_INTERPRETER;
    program->unknown = "its workers may run anything";
    program_describe_python(rooted, program);
    return program;
}

bool snapshot_has_pmi_library(struct arena *rooted, const struct snapshot *snapshot,
                              const struct program *program)
{
    const struct program_files *files = program->files;

    for (size_t i = 0; i < snapshot->files.count; i++) {
        const char *path = root_own_path(rooted, snapshot->files.items[i].path);
        const struct object *library = loader_peek(files->loader, files_executable(files), path);
        if (library && pmi_is_library(library))
            return true;
    }
    return false;
}
