/* A state in which running processes waste a step's CPUs, and print nothing. */
#ifndef HPCCHECK_LASTING_H
#define HPCCHECK_LASTING_H

#include <stdint.h>

enum lasting_kind {
    LASTING_NONE,
    /* Several tasks have given a launcher the same work. */
    LASTING_TWIN_LAUNCHERS,
    /* Two launchers have bound their ranks to the same core, while others are free. */
    LASTING_SHARED_CORE,
    /* An OpenMP program keeps more threads busy than it has CPUs. */
    LASTING_CROWDED_THREADS,
    LASTING_KINDS,
};

struct lasting {
    enum lasting_kind kind;
    /* The launcher or the program, as /proc names it. */
    const char *executable;
    /* For a shared core: its first CPU, and the launcher's option that stops the binding. */
    uint32_t cpu;
    const char *unbind_option;
    /* For crowded threads: OMP_NUM_THREADS, and how many CPUs they have. */
    const char *threads;
    uint32_t cpus;
};

#endif
