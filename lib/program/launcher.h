/* An MPI's own launcher: its mpirun, and the daemons through which that starts ranks. */
#ifndef HPCCHECK_LAUNCHER_H
#define HPCCHECK_LAUNCHER_H

#include "program/program.h"
#include "program/runtime.h"

/* A running launcher, as it concerns one process: a rank that it has started, or itself. */
struct launcher {
    /* The MPI that the launcher comes from. Derived MPIs keep the names of their origin's. */
    const struct runtime *runtime;
    /* Its executable. For a rank this is its nearest launcher, which may be a daemon. */
    const char *path;
    /* The process that is judged is the launcher itself. */
    bool is_self;

    /* For a rank: the size of its job, and of this node's part. Both are 0 if it was not told. */
    uint32_t ranks;
    uint32_t local_ranks;
    bool node_has_first_rank;
    /* For a rank: how many CPUs its launcher has inherited from the task. 0 if that is unknown, or
     * if something such as taskset has bound the launcher anew. */
    uint32_t cpus;
    /* For a rank: the mpirun that is installed with its MPI library, or NULL. */
    const char *own_mpirun;

    /* For the launcher itself: the daemon that it has asked srun for, if that is not the one
     * installed beside it; else NULL. */
    const char *foreign_daemon;
};

/* The MPI that has a launcher or a daemon with this base name, or NULL. */
const struct runtime *launcher_runtime(const char *name);

bool launcher_is_daemon(const char *name);

/* `rooted` reads files as the rank does. */
struct launcher launcher_of_rank(struct arena *rooted, const char *path,
                                 const struct program *rank);

/* `srun_argv` and `srun_env` are those of an srun that the launcher has started, or empty. */
struct launcher launcher_of_self(struct arena *arena, const char *path, struct strings srun_argv,
                                 struct strings srun_env);

#endif
