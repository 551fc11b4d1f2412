/* The inspector's work for each kind of request. */
#ifndef HPCCHECK_INSPECTOR_H
#define HPCCHECK_INSPECTOR_H

#include "inspect/inspect.h"
#include "inspect/plan.h"
#include "inspect/request.h"
#include "watcher.h"

struct work {
    struct inspector_request request;
    /* Both are parsed from the request. */
    struct step step;
    struct job_options job_options;
    /* Zeroed at first. */
    struct plan *plan;
    /* Set by launch_plan(). The inspection has an arena of its own, which holds the user's files.
     */
    struct arena *inspection_arena;
    struct inspection *inspection;
    struct watcher watcher;
};

/* These fill in the plan, and return false if it does not fit. */
bool launch_plan(struct arena *arena, struct work *work);
bool batch_plan(struct arena *arena, struct work *work);
bool death_plan(struct arena *arena, struct work *work);

/* After launch_plan(): runs the live probes as the tasks will run, and returns their report. NULL
 * if they cannot be run. */
const char *launch_probe(struct arena *arena, const struct work *work);

#endif
