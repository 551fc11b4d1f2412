/* Finding the processes that are worth following, among the first task's descendants. */
#ifndef HPCCHECK_DISCOVER_H
#define HPCCHECK_DISCOVER_H

#include "process/screen.h"
#include "process/tree.h"
#include "watch/meeting.h"
#include "watch/pace.h"
#include "watch/subject.h"

enum {
    MAX_SUBJECTS = 8
};

struct subjects {
    const struct request *request;
    struct tree tree;
    struct screen screen;
    struct subject *items[MAX_SUBJECTS];
    size_t count;
    struct meeting meeting;
};

/* Adds the subjects that have appeared, and notes in `look` what that took. */
void subjects_discover(struct arena *arena, struct subjects *subjects, struct look *look);

#endif
