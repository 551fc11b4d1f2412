/* What keeps a script from starting when it is the task's own command. slurmstepd calls execve(),
 * and unlike a shell it has no fallback for a file that the kernel turns down. */
#ifndef HPCCHECK_SCRIPT_FLAWS_H
#define HPCCHECK_SCRIPT_FLAWS_H

#include "base/text.h"

struct script_flaws {
    const char *path;
    bool not_executable;
    /* What stands before the #!, which must be the file's first two bytes. */
    bool byte_order_mark;
    bool leading_space;
    bool no_interpreter_line;
    /* The first line ends in CRLF. */
    bool carriage_return;
    /* The task's exit status; 0 if the interpreter chooses it. */
    uint8_t status;
};

/* NULL if the file is no script, cannot be read, or has no flaw that stops it. */
const struct script_flaws *script_flaws_find(struct arena *arena, const char *path);

#endif
