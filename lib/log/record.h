/* The log: one line of JSON for each step with a finding. */
#ifndef HPCCHECK_RECORD_H
#define HPCCHECK_RECORD_H

#include "base/json.h"
#include "inspect.h"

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

/* Adds the finding's ID, and what was done and withheld. Returns the new object. */
struct json record_add_finding(struct json list, const struct finding *finding);

#endif
