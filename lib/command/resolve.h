/* From a command line to the file that finally runs. */
#ifndef HPCCHECK_RESOLVE_H
#define HPCCHECK_RESOLVE_H

#include "runtime/program.h"

struct resolution {
    /* A Python extension that it loads, or NULL. */
    const char *extension;
};

/* Follows wrappers and #! lines. Sets the program's name, arguments, environment, directory and
 * role, and its path or why it is unknown. */
struct resolution resolve_command(struct arena *arena, const struct command *command,
                                  struct program *program);

#endif
