/* What is kept of a step after its launch: the findings that wait for evidence, and, on its first
 * node, the processes that may give it. */
#ifndef HPCCHECK_WATCH_H
#define HPCCHECK_WATCH_H

#include "watch/discover.h"
#include "watch/sampler.h"

struct watch {
    struct arena *arena;
    struct request request;
    struct policy policy;
    /* The task's descendants are to be followed. */
    bool follows_task;
    struct subjects subjects;
    struct sampler sampler;

    /* Found at launch, and held back. A failure of the task is evidence for them. */
    struct suspicions deferred;
    /* Borne out while the step ran. */
    struct suspicions confirmed;
    /* Some are yet to be printed, but not before that time, so that a failing runtime's own text
     * comes first. */
    bool has_news;
    int64_t print_after_us;
    /* A running process whose standard error leads to the user where the task's does not; or 0. */
    pid_t carrier;

    /* For the step's outcome. */
    struct logged_program logged;
    bool known_at_launch[CHECK_COUNT];
    /* The launch was logged with a finding, and ran. */
    bool owes_outcome;
    /* One about PMI was neither refused nor fixed. */
    bool has_open_pmi_finding;
    bool saw_start;
};

/* Call it before the launch's plan is made: it takes the findings that wait for evidence out of
 * those that are printed now. The result is in `arena` and needs only `request`, not the
 * inspection. `task` is the node's first task, or 0 if that cannot be followed. */
struct watch *watch_launch(struct arena *arena, const struct request *request,
                           struct inspection *inspection, pid_t task);

/* For a batch script, which is not inspected. */
struct watch *watch_batch(struct arena *arena, const struct request *request, pid_t task);

/* One look at the task's descendants. Without `discovers`, only at those that are being followed.
 */
void watch_look(struct arena *scratch, struct watch *watch, bool discovers, struct look *look);

void watch_note_printed(struct watch *watch);

/* All that the end of the tasks may bring to light. False if there is nothing. */
bool watch_take_notes(struct arena *scratch, const struct watch *watch, struct notes *notes);

/* Whether it is known what runs and how that went, so that there is nothing more to look for. */
bool watch_has_verdict(const struct watch *watch);

/* For when the watcher stops before the task has ended: drops what still awaits evidence. */
void watch_give_up(struct watch *watch);

#endif
