#include "runtime/hidden_mpi.h"

#include "runtime/files.h"
#include "runtime/identify.h"

/* A program that has none of these, in any of its files, can become nothing else. */
static const char *const other_code_calls[] = {
    "dlopen", "dlmopen", "execve",  "execv",       "execvp",       "execvpe", "execl",
    "execlp", "execle",  "fexecve", "posix_spawn", "posix_spawnp", "system",  "popen",
};

static bool may_run_other_code(const struct program *program)
{
    const struct closure closure = program->files->closure;

    if (!files_executable(program->files)->interpreter)
        return true;
    for (size_t i = 0; i < closure.count; i++)
        for (size_t j = 0; j < COUNT_OF(other_code_calls); j++)
            if (object_import(closure.objects[i], other_code_calls[j]))
                return true;
    return false;
}

bool program_may_hide_mpi(const struct program *program)
{
    return program->unknown || (program_is_serial(program) && may_run_other_code(program));
}

/* Options of Open MPI's mpirun that change neither which file runs nor what it loads. */
static const struct {
    const char *names;
    size_t values;
} plain_options[] = {
    {"oversubscribe pernode tag-output report-bindings use-hwthread-cpus", 0},
    {"n np c N npernode H host hostfile machinefile map-by rank-by bind-to", 1},
};

/* How many words such an option takes, with its values. 0 for any other word. */
static size_t plain_option_length(const char *word)
{
    if (word[0] != '-')
        return 0;
    for (size_t i = 0; i < COUNT_OF(plain_options); i++)
        if (text_among(word + (word[1] == '-' ? 2 : 1), plain_options[i].names))
            return 1 + plain_options[i].values;
    return 0;
}

bool mpirun_may_start_mpi(struct arena *arena, struct strings argv, struct strings env)
{
    size_t first = 1;

    while (first < argv.count && plain_option_length(argv.items[first]) > 0)
        first += plain_option_length(argv.items[first]);
    /* A colon leads on to another program. */
    if (first >= argv.count || argv.items[first][0] == '-' || strings_has(argv, ":"))
        return true;

    const struct program *program =
        program_identify(arena, &(struct command_line){strings_from(argv, first), env});
    return program_may_hide_mpi(program) || !program_is_serial(program);
}
