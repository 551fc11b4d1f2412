/* The inspector's life after its reply: it follows the node's first task, and ends with it. */
#ifndef HPCCHECK_WATCHER_H
#define HPCCHECK_WATCHER_H

#include "watch/watch.h"
#include "wire/observations.h"
#include "wire/request.h"

struct watcher {
    const struct inspector_request *request;
    /* Of the task; -1 if it cannot be followed. */
    int task_pidfd;
    /* NULL if nothing is left to do after the reply. */
    struct watch *watch;
    struct observations *observations;
};

/* Before the reply, while the task waits for it. Returns the task, or 0 if it cannot be followed.
 */
pid_t watcher_open_task(struct arena *arena, struct watcher *watcher);

/* Before the reply: leaves the first notes, in case the watcher never gets any further. */
void watcher_prepare(struct arena *arena, struct watcher *watcher, struct watch *watch);

/* After the reply. Returns when there is nothing more to see. */
void watcher_run(struct watcher *watcher);

#endif
