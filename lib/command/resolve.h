/* From a command line to the file that finally runs. */
#ifndef HPCCHECK_RESOLVE_H
#define HPCCHECK_RESOLVE_H

#include "command/command.h"

/* What only the knowledge of MPI libraries, or of the step, can answer. */
struct resolve_hints {
    bool (*is_launcher)(const char *name);
    /* A user's own MPI program may well have a wrapper's name, such as "time". */
    bool (*starts_mpi)(struct arena *arena, const char *path);
    bool (*is_tuning_variable)(struct arena *arena, const char *name);
    /* The most tasks that one node has; 0 if unknown. */
    uint32_t tasks_per_node;
    /* For the name of a Python script or module. */
    bool (*is_python_launcher)(const char *name);
};

/* Starts from command->argv and command->env, follows wrappers, scripts and #! lines, and fills in
 * the rest. */
struct unknown command_resolve(struct arena *arena, struct command *command,
                               const struct resolve_hints *hints);

#endif
