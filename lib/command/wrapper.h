/* Commands that run another command, and commands that hide what they run. */
#ifndef HPCCHECK_WRAPPER_H
#define HPCCHECK_WRAPPER_H

#include "command/command.h"

struct wrapper;

/* By the command's base name; NULL if it is not one. */
const struct wrapper *wrapper_find(const char *name);

/* Whether the real thing is often installed as a script. */
bool wrapper_may_be_script(const struct wrapper *wrapper);

/* Replaces command->argv with the wrapped command, and applies what the wrapper does to the
 * environment and the directory. Returns NULL, or why the command cannot be told. */
const char *wrapper_strip(struct arena *arena, const struct wrapper *wrapper,
                          struct command *command);

/* Whether it only places the command, as numactl does. */
bool wrapper_is_binder(const struct wrapper *wrapper);

/* Whether one of the program's wrappers may give it other CPUs than Slurm did. */
bool wrapper_binds(const struct command *command);

/* For a shell or a container runtime: why its name says nothing of what it runs. */
struct unknown wrapper_opaque_reason(const char *name);

/* Whether the command ends in a shell that takes its commands from the user. */
bool wrapper_is_interactive_shell(struct strings argv, bool has_terminal);

#endif
