/* The page that a node's tasks share: one makes the plan, and the others wait for it. */
#ifndef HPCCHECK_SHARED_PAGE_H
#define HPCCHECK_SHARED_PAGE_H

#include <limits.h>
#include <stdatomic.h>

#include "wire/plan.h"
#include "wire/request.h"

enum page_state {
    PAGE_EMPTY,
    PAGE_PLANNING,
    /* The plan stands; the first task is still printing or probing. */
    PAGE_DECIDED,
    PAGE_READY,
    /* There will be no plan, and the tasks run as they are. */
    PAGE_ABANDONED,
};

/* What slurmstepd must do in the first task's place, if that is killed while it refuses. */
enum {
    OWES_RECORD = 1,
    OWES_MESSAGE = 2,
};

enum {
    PENDING_RECORDS_BYTES = 32768
};

struct output_file {
    uint64_t start;
    char path[PATH_MAX];
};

/* Any task can write here, so slurmstepd takes it only as hints and as text to be checked. */
struct shared_page {
    _Atomic uint32_t state;
    _Atomic uint8_t owed;
    /* Each local task's PMI_FD, if the plan says that it is used. */
    uint16_t pmi_sockets[DEATH_MAX_TASKS];
    /* Next to the state, so that a healthy launch touches one page. */
    struct plan plan;
    /* A batch script's standard output and error, if they are regular files and not the same. */
    struct output_file outputs[BATCH_OUTPUTS];
    /* Records for a log file, which only slurmstepd can write. */
    char pending_records[PENDING_RECORDS_BYTES];
};

/* NULL on failure. */
struct shared_page *shared_page_map(void);

/* False if the state was no longer `from`. */
bool shared_page_advance(struct shared_page *page, enum page_state from, enum page_state to);

/* For when the first task is done or dead: its plan holds if it had been decided. */
void shared_page_release(struct shared_page *page);

/* Returns whether there is a plan. Each state may last `patience_ms`; then no task follows any. */
bool shared_page_wait(struct shared_page *page, uint32_t patience_ms);

#endif
