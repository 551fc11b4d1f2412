/* A quick test of a process's files, which spares nearly every process a full identification. */
#ifndef HPCCHECK_SCREEN_H
#define HPCCHECK_SCREEN_H

#include "base/index.h"
#include "process/maps.h"

/* What has been learnt of files, so that each is read once. */
struct screen {
    struct arena *arena;
    struct index *files;
    size_t count;
};

struct screening {
    /* How many of the files may hold an MPI. */
    size_t mpi_files;
    bool has_pmi_library;
};

struct screen screen_new(struct arena *arena);

/* `executable` is the path that /proc/PID/exe shows. */
struct screening screen_files(struct screen *screen, pid_t pid, const char *executable,
                              struct code_files files);

#endif
