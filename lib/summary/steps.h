/* Which records belong to one step.
 *
 * The job id, the step id and the user do not settle that. A requeued job keeps its id, ids wrap or
 * start again, and two clusters may share a log. So records with the same ids are parted into
 * "runs" by their times, their nodes and the step's size. */
#ifndef HPCCHECK_SUMMARY_STEPS_H
#define HPCCHECK_SUMMARY_STEPS_H

#include "summary/store.h"

/* One step's records, the earliest first. */
struct step_records {
    const struct stored_record *items;
    size_t count;
};

/* Sorts the store's records, and calls `visit` for each step. The order in which the records were
 * read makes no difference. */
void steps_visit(struct store *store, void (*visit)(void *context, struct step_records step),
                 void *context);

#endif
