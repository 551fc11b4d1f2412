/* The log: one line of JSON for each step with a finding. */
#ifndef HPCCHECK_RECORD_H
#define HPCCHECK_RECORD_H

#include "inspect/inspect.h"

/* The value of each record's first field, "hpccheck". */
enum {
    RECORD_FORMAT = 1
};

enum record_scope {
    /* All that was found, by the node that speaks for the step. */
    RECORD_STEP,
    /* Only what was found of this node's own state. */
    RECORD_NODE,
};

/* NULL if there is nothing to record. `error` is what went wrong inside hpccheck, or NULL. */
const char *record_make(struct arena *arena, const struct inspection *inspection,
                        enum record_scope scope, uint64_t elapsed_us, const char *error);

/* A finding's "action" and "withheld" fields. The second is NULL if nothing was withheld. */
const char *record_action(const struct finding *finding);
const char *record_withheld(const struct finding *finding);

#endif
