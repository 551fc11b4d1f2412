/* Turns an inspection into a plan: this node's fixes, messages and records. */
#ifndef HPCCHECK_PLANNER_H
#define HPCCHECK_PLANNER_H

#include "inspect/inspect.h"
#include "wire/plan.h"

/* Fills in a zeroed plan. False if it does not fit. */
bool plan_make(struct arena *arena, const struct inspection *inspection, uint64_t elapsed_us,
               struct plan *plan);

#endif
