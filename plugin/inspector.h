/* Starting the inspector, and reading its reply. */
#ifndef HPCCHECK_INSPECTOR_H
#define HPCCHECK_INSPECTOR_H

#include "child.h"
#include "wire/plan.h"
#include "wire/request.h"

enum inspector_result {
    INSPECTOR_PLANNED,
    /* Another plugin has changed the task's root, and the node's own files are out of reach. */
    INSPECTOR_OUT_OF_REACH,
    /* The installation is at fault, not the step. */
    INSPECTOR_MISSING,
    INSPECTOR_OTHER_VERSION,
    INSPECTOR_NOT_STARTED,
    INSPECTOR_CRASHED,
    INSPECTOR_LATE,
    INSPECTOR_NO_MEMORY,
    INSPECTOR_TOO_LARGE,
};

struct inspector {
    const struct inspector_request *request;
    /* For a caller that is root: the inspector becomes the step's user first. */
    bool drops_root;
    /* Then it has the job's groups, through which it may reach the job's files. */
    gid_t gid;
    gid_t *groups;
    int group_count;
    /* For a task whose root has been changed: a descriptor of the node's own root, or -1. */
    bool in_other_root;
    int node_root;
    /* For a request that has observations. */
    int observations_fd;

    /* inspector_ask() sets the rest. */
    int request_file;
    struct child child;
    bool started;
    /* It has more to send, or has gone wrong; so it may not end soon by itself. */
    bool busy;
    /* Why the exec failed, for INSPECTOR_MISSING. */
    int error;
};

/* Waits no longer than the settings' timeout. Call inspector_finish() whatever the result. */
enum inspector_result inspector_ask(struct arena *arena, struct inspector *inspector,
                                    struct plan *plan);

/* For a plan that has probes: waits for their report. NULL if none comes. */
const char *inspector_probe_report(struct arena *arena, struct inspector *inspector);

void inspector_finish(struct inspector *inspector);

#endif
