#include "program/program.h"

#include "base/env.h"
#include "command/command.h"
#include "program/files.h"
#include "program/libraries.h"
#include "program/mpi.h"
#include "program/parameters.h"

#define ALLOCATE_FACTS(name) program->name = arena_alloc(arena, name##_runtime.facts_size);

struct program *program_new(struct arena *arena)
{
    struct program *program = arena_alloc(arena, sizeof *program);

    program->command = arena_alloc(arena, sizeof *program->command);
    program->mpi = arena_alloc(arena, sizeof *program->mpi);
    program->libraries = arena_alloc(arena, sizeof *program->libraries);
    program->parameters = arena_alloc(arena, sizeof(struct parameters));
    program->files = arena_alloc(arena, sizeof(struct program_files));
    FOR_EACH_RUNTIME(ALLOCATE_FACTS)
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

bool program_has(const struct program *program, enum ability ability)
{
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++)
        if ((*runtime)->abilities && ((*runtime)->abilities(program) & (unsigned)ability))
            return true;
    return false;
}

bool program_starts_mpi(const struct program *program)
{
    return program->mpi->initialised && !program_has(program, LEAVES_MPI_UNSTARTED);
}

bool program_is_serial(const struct program *program)
{
    return !program->unknown && !program->mpi->initialised && !program_has(program, JOINS_TASKS);
}

bool program_is_parallel(const struct program *program)
{
    return program->mpi->initialised || program_has(program, ANY_ABILITY);
}
