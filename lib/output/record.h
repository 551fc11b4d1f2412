/* The log: one line of JSON for each step with a finding. */
#ifndef HPCCHECK_RECORD_H
#define HPCCHECK_RECORD_H

#include "inspect/inspect.h"

/* The value of each record's first field, "hpccheck". */
enum {
    RECORD_FORMAT = 1
};

enum record_scope {
    /* All that was found, by the node that prints the step's messages. */
    RECORD_STEP,
    /* Only what was found of this node's own state. */
    RECORD_NODE,
};

/* Whether there is a finding or an error in the settings, and the site wants it logged. */
bool record_is_due(const struct inspection *inspection, enum record_scope scope);

/* NULL if no record is due, or json-c cannot be loaded. */
const char *record_make(struct arena *arena, const struct inspection *inspection,
                        enum record_scope scope, uint64_t elapsed_us);

/* A finding's "action" and "withheld" fields. The second is NULL if nothing was withheld. */
const char *record_action(const struct finding *finding);
const char *record_withheld(const struct finding *finding);

#endif
