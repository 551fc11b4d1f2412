/* What a command line finally runs, behind its wrappers and #! lines. */
#ifndef HPCCHECK_COMMAND_H
#define HPCCHECK_COMMAND_H

#include "base/text.h"

struct command {
    /* The program as it was named, and its arguments. */
    const char *name;
    struct strings argv;
    struct strings wrappers;
    /* NULL if it was not found. */
    const char *path;
    /* Where its relative paths start; NULL for the working directory. */
    const char *directory;
    /* It is mpirun or the like. */
    bool is_launcher;

    /* The environment as the program gets it. */
    struct strings env;
    /* The variables that a wrapper sets or unsets, and whether one removes them all. A change
     * that is made outside the command cannot reach those. */
    struct strings overridden;
    bool env_cleared;

    /* For Python: the files that were read to see what it imports, and mpi4py's module. */
    struct strings python_sources;
    const char *python_extension;
};

/* Whether a wrapper decides the variable's value, whatever the task is given. */
static inline bool command_overrides(const struct command *command, const char *variable)
{
    return command->env_cleared || strings_has(command->overridden, variable);
}

#endif
