/* What a command line finally runs, behind its wrappers and #! lines. */
#ifndef HPCCHECK_COMMAND_H
#define HPCCHECK_COMMAND_H

#include "base/text.h"

/* The kinds of reason why a command's program cannot be told. The log holds their slugs, so none
 * changes once released. */
enum unknown_kind {
    UNKNOWN_NONE,
    /* A shell, or a shell script, that is not proven to pass its command through. */
    UNKNOWN_SCRIPT,
    /* Python that shows no mpi4py, or a script in another language. */
    UNKNOWN_INTERPRETER,
    UNKNOWN_CONTAINER,
    /* mpirun or the like. */
    UNKNOWN_LAUNCHER,
    /* A known wrapper, used in a way that is not understood. */
    UNKNOWN_WRAPPER,
    UNKNOWN_NOT_FOUND,
    /* The executable, or a library that it needs, cannot be read or found. */
    UNKNOWN_UNREADABLE,
    /* Its files were read, but they do not tell how its MPI behaves. */
    UNKNOWN_RUNTIME,
    /* There are too many wrappers or programs. */
    UNKNOWN_LIMIT,
};

/* NULL for UNKNOWN_NONE. */
static inline const char *unknown_slug(enum unknown_kind kind)
{
    static const char *const slugs[] = {
        [UNKNOWN_SCRIPT] = "script",         [UNKNOWN_INTERPRETER] = "interpreter",
        [UNKNOWN_CONTAINER] = "container",   [UNKNOWN_LAUNCHER] = "launcher",
        [UNKNOWN_WRAPPER] = "wrapper",       [UNKNOWN_NOT_FOUND] = "not_found",
        [UNKNOWN_UNREADABLE] = "unreadable", [UNKNOWN_RUNTIME] = "runtime",
        [UNKNOWN_LIMIT] = "limit",
    };

    return slugs[kind];
}

/* Why a program cannot be told. It is all zeros if it can. */
struct unknown {
    enum unknown_kind kind;
    const char *why;
};

/* A NULL `why` means that the program can be told. */
static inline struct unknown unknown_if(enum unknown_kind kind, const char *why)
{
    return (struct unknown){why ? kind : UNKNOWN_NONE, why};
}

struct command {
    /* The kind of reason that program->unknown puts into words. */
    enum unknown_kind unknown_kind;
    /* It is mpirun or the like, and no script starts it. */
    bool is_launcher;
    /* It is Python, running a script or module that has the name of a runtime's launcher. */
    bool is_python_launcher;
    /* A script uses a variable by which Slurm describes the job. A prediction may lack it. */
    bool uses_job_variable;
    /* The program as it was named, and its arguments. */
    const char *name;
    struct strings argv;
    struct strings wrappers;
    /* NULL if it was not found. */
    const char *path;
    /* Where its relative paths start; NULL for the working directory. */
    const char *directory;
    /* The file that Slurm itself tries to run, before any wrapper or interpreter. */
    const char *first_file;
    /* Why that file, a script, will not start; else NULL. */
    const struct script_flaws *script_flaws;

    /* The environment as the program gets it. */
    struct strings env;
    /* The variables that a wrapper sets or unsets, and whether one removes them all. A change
     * that is made outside the command cannot reach those. */
    struct strings overridden;
    bool env_cleared;
    /* Those of them to which a script gives a value that is unknown, or differs by task. They are
     * left out of `env`. */
    struct strings uncertain;

    /* The shell scripts among the wrappers: their files, and the code given with -c. */
    struct strings scripts;
    struct strings shell_code;
    /* A variable that differs by task and that they read, or NULL. */
    const char *task_source;
    /* How they use one for more than choosing a device or CPU, as a clause; or NULL. */
    const char *task_difference;

    /* For Python: the files that were read to see what it imports, and mpi4py's module. */
    struct strings python_sources;
    const char *python_extension;
};

static inline bool command_has_script(const struct command *command)
{
    return command->scripts.count > 0 || command->shell_code.count > 0;
}

/* Whether its only argument asks for help or the version, which most programs print before they
 * start MPI. Not -v, which as often means verbose. */
static inline bool command_only_asks(const struct command *command)
{
    return command->argv.count == 2 &&
           text_among(command->argv.items[1],
                      "--help -help -h -? --usage -usage --version -version -V");
}

static inline const char *command_asking_doubt(struct arena *arena, const struct command *command)
{
    return text_format(arena,
                       "its only argument is %s, so it may end before it starts any parallel work",
                       command->argv.items[1]);
}

/* Whether a wrapper decides the variable's value, whatever the task is given. */
static inline bool command_overrides(const struct command *command, const char *variable)
{
    return command->env_cleared || strings_has(command->overridden, variable);
}

/* What a command is worked out from. */
struct command_line {
    struct strings argv;
    struct strings env;
    /* The user's word on what the command really runs, or NULL. */
    const char *real_program;
    /* Set if this node's files are known not to be the task's. */
    struct unknown unknown;
    /* The most tasks that one node has; 0 if unknown. */
    uint32_t tasks_per_node;
    /* PATH and LD_LIBRARY_PATH as srun had them, or NULL. */
    const char *srun_path;
    const char *srun_library_path;
};

#endif
