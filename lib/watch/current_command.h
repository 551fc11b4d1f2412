/* The command that a script is waiting for. When that ends, the next one may be an MPI program that
 * aborts within 25 ms, which the watcher's usual pace would miss. */
#ifndef HPCCHECK_CURRENT_COMMAND_H
#define HPCCHECK_CURRENT_COMMAND_H

#include "process/tree.h"

/* Start it as {.pidfd = -1}. */
struct current_command {
    pid_t pid;
    /* Readable once the command has ended; -1 while none is followed. */
    int pidfd;
    /* How many commands have been followed to their end. */
    unsigned ends;
};

/* After a look. A command is followed once two looks have seen it. */
void current_command_update(struct current_command *command, const struct tree *tree);

/* True once for each command that has been followed to its end. */
bool current_command_take_end(struct current_command *command);

#endif
