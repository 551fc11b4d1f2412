/* A record of the log, as one line of JSON. The plugin writes some too, and so this needs only
 * libc. */
#ifndef HPCCHECK_RECORD_TEXT_H
#define HPCCHECK_RECORD_TEXT_H

#include "policy/mode.h"

/* The value of each record's first field, "hpccheck". */
enum {
    RECORD_FORMAT = 1
};

/* What every record starts with. Any string but `scope` may be NULL. */
struct record_head {
    const char *scope;
    struct step_identity step;
    const char *mpi;
    const char *program;
    const char *runtime;
    const struct policy *policy;
};

struct text record_start(struct arena *arena, const struct record_head *head);

/* NULL becomes null, and a long value is cut. */
void record_add_string(struct text *record, const char *key, const char *value);
void record_add_number(struct text *record, const char *key, uint64_t value);

/* `findings` are JSON objects with commas between them. `error` may be NULL. */
const char *record_finish(struct text *record, const char *findings, const char *error,
                          uint64_t elapsed_us);

#endif
