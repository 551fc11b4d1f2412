/* Why the loader cannot start a program, and a library path with which it can. */
#ifndef HPCCHECK_LOAD_FAILURE_H
#define HPCCHECK_LOAD_FAILURE_H

#include "command/command.h"
#include "elf/loader.h"

/* How a library path that works was come by. */
enum path_cure {
    PATH_CURE_NONE,
    /* It is srun's own, which the task did not get. */
    PATH_CURE_SRUNS,
    /* It has one directory less. */
    PATH_CURE_REMOVAL,
    /* It has more directories. */
    PATH_CURE_ADDITION,
};

struct load_failure {
    struct load_fault fault;
    /* Why the real loader might not meet the fault; or NULL. */
    const char *doubt;
    /* The executable imports an MPI initialiser. */
    bool starts_mpi;

    /* A value of LD_LIBRARY_PATH with which the fault is gone, and no other stops the start. */
    enum path_cure cure;
    const char *library_path;
    /* The directory that it lacks; or, for the other cures, a file that it brings in. */
    const char *difference;
};

/* After loader_run() of the command: NULL unless the loader has a fault. */
struct load_failure *load_failure_find(struct arena *arena, struct loader *loader,
                                       const struct command *command,
                                       const struct command_line *line);

/* "libx.so, which ./app needs, was not found" and the like. */
const char *load_fault_text(struct arena *arena, const struct load_fault *fault);

#endif
