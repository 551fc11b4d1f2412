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

enum file_kind {
    FILE_UNREAD,
    FILE_PLAIN,
    /* It may hold an MPI. */
    FILE_MPI,
    FILE_PMI,
};

struct screened_process {
    pid_t pid;
    /* As /proc/PID/exe shows it. */
    const char *executable;
    struct code_files files;
};

struct screen screen_new(struct arena *arena);

/* How many of its files are of that kind. No more are read once `at_most` have been found. */
size_t screen_count(struct screen *screen, const struct screened_process *process,
                    enum file_kind kind, size_t at_most);

#endif
