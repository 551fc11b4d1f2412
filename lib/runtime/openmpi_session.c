#include "runtime/openmpi_session.h"

#include "base/assignments.h"
#include "base/env.h"
#include "base/file.h"
#include "base/number.h"
#include "command/command.h"
#include "program/parameters.h"
#include "runtime/pmix_store.h"

enum {
    INODES_NEEDED = 20
};

/* The run-time environments: ORTE up to version 4, and PRRTE from 5 on. */
static const struct generation {
    const char *executables;
    /* Its MCA parameters are OMPI_MCA_orte_NAME, or PRTE_MCA_prte_NAME. */
    const char *variable_prefix;
    const char *project;
    const char *user_file;
    const char *system_file;
    uint64_t bytes_needed;
} generations[] = {
    /* PMIx reserves two segments of 4 MiB for each job. */
    {"orterun orted", "OMPI_MCA_", "orte", ".openmpi/mca-params.conf", "openmpi-mca-params.conf",
     9 * MIB},
    {"prterun prte prted", "PRTE_MCA_", "prte", ".prte/mca-params.conf", "prte-mca-params.conf",
     256 * KIB},
};

static const char *const temporary_variables[] = {"TMPDIR", "TEMP", "TMP"};

/* Version 5's mpirun is a program of its own, which becomes the prterun beside it. */
static const struct generation *generation_of(struct arena *arena, const char *path)
{
    const char *name = path_base(path);

    if (text_is(name, "mpirun") &&
        file_exists(path_from(arena, path_directory(arena, path), "ompi_info")))
        name = "prterun";
    for (size_t i = 0; i < COUNT_OF(generations); i++)
        if (text_among(name, generations[i].executables))
            return &generations[i];
    return NULL;
}

/* "--mca NAME VALUE" and "--prtemca NAME VALUE" alike. */
static const char *word_after(struct strings argv, const char *word)
{
    for (size_t i = 1; i + 1 < argv.count; i++)
        if (text_is(argv.items[i], word))
            return argv.items[i + 1];
    return NULL;
}

static const char *value_in_files(struct arena *arena, const struct generation *generation,
                                  const struct command *command, const char *path, const char *name)
{
    const char *prefix = path_directory(arena, path_directory(arena, path));
    const char *const files[][2] = {
        {env_value(command->env, "HOME"), generation->user_file},
        /* A distribution moves the directory out of /usr. */
        {text_is(prefix, "/usr") ? "/etc/openmpi" : path_from(arena, prefix, "etc"),
         generation->system_file},
    };
    const char *value = NULL;

    for (size_t i = 0; i < COUNT_OF(files) && !value; i++)
        value =
            env_value(assignments_parse(arena, parameters_read_file(arena, &(struct parameters){0},
                                                                    files[i][0], files[i][1])),
                      name);
    return value;
}

static bool take_parameter(struct arena *arena, const struct generation *generation,
                           const struct command *command, const char *suffix,
                           struct session_directory *session)
{
    const char *name = text_format(arena, "%s_%s", generation->project, suffix);

    session->setting = name;
    session->variable = text_format(arena, "%s%s", generation->variable_prefix, name);
    session->path = word_after(command->argv, name);
    if (!session->path)
        session->path = env_value(command->env, session->variable);
    if (!session->path)
        session->path =
            value_in_files(arena, generation, command, path_real(arena, command->path), name);
    return session->path != NULL;
}

static void take_temporary_directory(const struct command *command,
                                     struct session_directory *session)
{
    session->path = "/tmp";
    session->setting = session->variable = temporary_variables[0];
    for (size_t i = COUNT_OF(temporary_variables); i-- > 0;) {
        if (env_value(command->env, temporary_variables[i])) {
            session->path = env_value(command->env, temporary_variables[i]);
            session->setting = temporary_variables[i];
        }
    }
}

/* With the hash store alone, a job runs on a file system that has no blocks left. */
static bool stores_data_in_files(struct arena *arena, const struct command *command)
{
    /* Version 5 hands its daemons the variable as "--pmixmca gds VALUE". */
    const char *given = word_after(command->argv, "gds");

    return list_allows(arena, given ? given : env_value(command->env, PMIX_STORE_VARIABLE),
                       "ds12 ds21 shmem shmem2");
}

bool openmpi_find_session(struct arena *arena, const struct command *command,
                          struct session_directory *session)
{
    const struct generation *generation = generation_of(arena, path_real(arena, command->path));

    /* This option overrides all the rest, and whoever gives it knows where the files go. */
    if (!generation || word_after(command->argv, "--tmpdir") ||
        word_after(command->argv, "-tmpdir"))
        return false;
    session->needed = (struct free_space){
        stores_data_in_files(arena, command) ? generation->bytes_needed : 0, INODES_NEEDED};
    if (!take_parameter(arena, generation, command, "tmpdir_base", session) &&
        !take_parameter(arena, generation, command,
                        session_is_daemon(command) ? "remote_tmpdir_base" : "local_tmpdir_base",
                        session))
        take_temporary_directory(command, session);
    return true;
}
