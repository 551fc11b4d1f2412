/* Memory in which the watcher leaves its notes for the inspector that runs after the tasks. The
 * user can write to it, so slurmstepd takes only hints from it, and never reads the notes. */
#ifndef HPCCHECK_OBSERVATIONS_H
#define HPCCHECK_OBSERVATIONS_H

#include <stdatomic.h>
#include <stdint.h>

enum {
    /* The inspector is given the memory as this descriptor. */
    OBSERVATIONS_FD = 3,
    NOTES_BYTES = 1 << 17,
};

struct encoded_notes {
    uint32_t size;
    char bytes[NOTES_BYTES];
};

struct observations {
    /* 1 while a watcher may still write here. It is a futex, woken when it becomes 0. */
    _Atomic uint32_t is_watched;
    /* The watcher has seen a parallel program start. */
    _Atomic uint8_t saw_start;
    /* 0 if nothing is pending. Otherwise which of the notes are whole, counted from 1. scancel can
     * kill the watcher while it writes the others. */
    _Atomic uint8_t pending;
    struct encoded_notes notes[2];
};

#endif
