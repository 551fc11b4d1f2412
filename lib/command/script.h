/* A shell that only sets variables and then starts one program is a wrapper like the others. */
#ifndef HPCCHECK_SCRIPT_H
#define HPCCHECK_SCRIPT_H

#include "command/resolve.h"

struct shell_call {
    /* The shell's file, and its command line. */
    const char *path;
    struct strings argv;
    /* What to call the script if it was started by its #! line; else NULL. */
    const char *script_name;
    /* The work on a command's scripts so far, which has one limit. */
    size_t *work_done;
};

/* Whether a shell of that base name may be one that we can follow. */
bool script_knows_shell(const char *name);

/* Replaces command->argv with the command that the script starts, and applies what it does to the
 * environment. Gives the wrappers such as numactl that it passed over, which are yet to be looked
 * up. Returns NULL; or why not, as a clause, and then the command is unchanged. */
const char *script_pass_through(struct arena *arena, const struct shell_call *call,
                                const struct resolve_hints *hints, struct command *command,
                                struct strings *binders);

#endif
