/* What the watcher's notes come to, once it is known how the node's tasks have ended. */
#ifndef HPCCHECK_CONCLUSION_H
#define HPCCHECK_CONCLUSION_H

#include "watch/notes.h"

struct conclusion {
    /* It may be empty. */
    const char *message;
    /* NULL if none is due. */
    const char *record;
};

struct conclusion conclusion_of(struct arena *arena, const struct step *step,
                                const struct policy *policy, struct notes notes, int wait_status);

#endif
