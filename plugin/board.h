/* The page that a node's tasks share: one makes the plan, and the others wait for it. */
#ifndef HPCCHECK_BOARD_H
#define HPCCHECK_BOARD_H

#include <stdatomic.h>

#include "inspect/plan.h"

enum board_state {
    BOARD_EMPTY,
    BOARD_PLANNING,
    /* The plan stands; its maker is still printing or probing. */
    BOARD_DECIDED,
    BOARD_READY,
    /* There will be no plan, and the tasks run as they are. */
    BOARD_ABANDONED,
};

/* What to do if a task dies of SIGBUS with /dev/shm full. */
enum {
    SIGBUS_IGNORE,
    SIGBUS_LOG,
    SIGBUS_PRINT
};

enum {
    BOARD_NOTE_BYTES = 32768
};

/* Any task can write here, so slurmstepd takes it only as hints and as text to be checked. */
struct board {
    _Atomic uint32_t state;
    uint8_t on_sigbus;
    /* Next to the state, so that a healthy launch touches one page. */
    struct plan plan;
    /* Records for a log file, which only slurmstepd can write. */
    char pending_records[BOARD_NOTE_BYTES];
    char probe_report[BOARD_NOTE_BYTES];
};

/* NULL on failure. */
struct board *board_map(void);

/* False if the state was no longer `from`. */
bool board_advance(struct board *board, enum board_state from, enum board_state to);

/* For when the planning task has died: its plan holds if it had been decided. */
void board_release(struct board *board);

/* Returns whether there is a plan. Each state may last `patience_ms`; then no task follows any. */
bool board_wait(struct board *board, uint32_t patience_ms);

#endif
