/* The directory below which an MPI's mpirun and daemons keep their sockets and shared files. */
#ifndef HPCCHECK_SESSION_H
#define HPCCHECK_SESSION_H

#include "node/space.h"

struct command;

struct session_directory {
    const char *path;
    /* The setting that chose it, or else the one to set; and that as a variable. */
    const char *setting;
    const char *variable;
    /* What the smallest job has been seen to need. */
    struct free_space needed;
    struct free_space free;
};

/* Whether the command is some MPI's launch daemon. */
bool session_is_daemon(const struct command *command);

/* For a launcher or a daemon. NULL if it keeps no such files, as far as we know. */
const struct session_directory *session_directory_find(struct arena *arena,
                                                       const struct command *command);

#endif
