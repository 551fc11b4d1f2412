/* From a command line to the file that finally runs. */
#ifndef HPCCHECK_RESOLVE_H
#define HPCCHECK_RESOLVE_H

#include "command/command.h"

/* Two questions that only the knowledge of MPI libraries can answer. */
struct resolve_hints {
    bool (*is_launcher)(const char *name);
    /* A user's own MPI program may well have a wrapper's name, such as "time". */
    bool (*starts_mpi)(struct arena *arena, const char *path);
};

/* Starts from command->argv and command->env, follows wrappers and #! lines, and fills in the
 * rest. */
struct unknown command_resolve(struct arena *arena, struct command *command,
                               const struct resolve_hints *hints);

#endif
