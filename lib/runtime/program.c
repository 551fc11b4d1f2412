#include "runtime/program.h"

#include "base/env.h"
#include "command/command.h"
#include "runtime/files.h"
#include "runtime/gasnet.h"
#include "runtime/libraries.h"
#include "runtime/mpi.h"
#include "runtime/parameters.h"
#include "runtime/runtime.h"

struct program *program_new(struct arena *arena)
{
    struct program *program = arena_alloc(arena, sizeof *program);

    program->command = arena_alloc(arena, sizeof *program->command);
    program->mpi = arena_alloc(arena, sizeof *program->mpi);
    program->gasnet = arena_alloc(arena, sizeof *program->gasnet);
    program->libraries = arena_alloc(arena, sizeof *program->libraries);
    program->parameters = arena_alloc(arena, sizeof(struct parameters));
    program->files = arena_alloc(arena, sizeof(struct program_files));
    return program;
}

struct program *program_with_env(struct arena *arena, const struct program *program,
                                 struct strings env)
{
    struct program *copy = arena_alloc(arena, sizeof *copy);

    *copy = *program;
    copy->command = arena_alloc(arena, sizeof *copy->command);
    *copy->command = *program->command;
    copy->command->env = env;
    return copy;
}

const char *program_name(const struct program *program)
{
    return program->command->name;
}

const char *program_mpi_user(const struct program *program)
{
    return program->command->python_extension ? "mpi4py" : program_name(program);
}

struct strings program_env(const struct program *program)
{
    return program->command->env;
}

const char *program_variable(const struct program *program, const char *name)
{
    return env_value(program->command->env, name);
}

const char *program_runtime(struct arena *arena, const struct program *program)
{
    struct strings names = {0};

    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
        const char *name = (*runtime)->label ? (*runtime)->label(arena, program) : NULL;
        if (*runtime == program->mpi->runtime)
            name = program->mpi->name;
        if (name)
            strings_add(arena, &names, name);
    }
    return names.count > 0 ? strings_join(arena, names, " and ") : NULL;
}

bool program_starts_mpi(const struct program *program)
{
    const char *variable = NULL;
    const enum gasnet_spawner spawner = gasnet_spawner_in_use(program, &variable);

    if (spawner == SPAWNER_FORK)
        return gasnet_shares_mpi(program) == TRI_YES;
    return program->mpi->initialised &&
           (spawner == SPAWNER_MPI || (spawner == SPAWNER_KINDS && !variable));
}

bool program_is_serial(const struct program *program)
{
    return !program->unknown && !program->mpi->initialised && !program->gasnet->conduit;
}

bool program_is_parallel(const struct program *program)
{
    return program->mpi->initialised || program->gasnet->conduit || program->libraries->nccl ||
           program->libraries->psm2_user || program->libraries->registers_memory;
}
