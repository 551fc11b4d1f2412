/* From a running process to the same facts that a command line gives. */
#ifndef HPCCHECK_PROCESS_FACTS_H
#define HPCCHECK_PROCESS_FACTS_H

#include "process/maps.h"
#include "program/program.h"

/* All that must be read while the process lives. It may be gone a few milliseconds later. */
struct snapshot {
    pid_t pid;
    /* Both as /proc shows them. */
    const char *executable;
    const char *directory;
    struct strings argv;
    /* As at its exec. What it has set since is not here. */
    struct strings env;
    struct code_files files;
    uint64_t memlock_soft;
    uint64_t memlock_hard;
};

/* Adds the rest to a snapshot that has its pid, executable and files. Then `rooted` enters the
 * process's root. False if the process has ended, or cannot be read. */
bool snapshot_complete(struct arena *rooted, struct snapshot *snapshot);

/* Its program. An MPI that it has mapped counts as one that it starts: mpi_start.h tells whether
 * it does. */
struct program *snapshot_program(struct arena *rooted, const struct snapshot *snapshot);

/* snapshot_program() for a process that is mpirun or one of its daemons. */
struct program *snapshot_launcher(struct arena *rooted, const struct snapshot *snapshot);

/* Likewise for a Python that may run a runtime's launcher. The snapshot needs no files. */
struct program *snapshot_python(struct arena *rooted, const struct snapshot *snapshot);

/* Whether it has mapped a PMI library. `program` is what snapshot_program() has made of it. */
bool snapshot_has_pmi_library(struct arena *rooted, const struct snapshot *snapshot,
                              const struct program *program);

#endif
