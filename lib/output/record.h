/* The log: one line of JSON for a step's launch, and one for its outcome. */
#ifndef HPCCHECK_RECORD_H
#define HPCCHECK_RECORD_H

#include "command/command.h"
#include "inspect/inspect.h"
#include "wire/record_text.h"

enum record_scope {
    /* All that was found, by the node that prints the step's messages. */
    RECORD_STEP,
    /* What another node has found. */
    RECORD_NODE,
    /* All that was found beside srun, or in a job's output. In the log its scope is "node". */
    RECORD_AFTERWARDS,
};

/* When a step's parallel program was seen. */
enum seen {
    SEEN_BEFORE_LAUNCH,
    SEEN_WHILE_RUNNING,
    SEEN_NO_MPI,
    SEEN_UNKNOWN,
};

struct logged_program {
    /* Either may be NULL. */
    const char *path;
    const char *runtime;
    enum seen seen;
    /* Why, for SEEN_UNKNOWN. */
    enum unknown_kind unseen;
};

/* How a node's tasks ended. */
enum ending {
    ENDING_SUCCESS,
    ENDING_FAILURE,
    /* By SIGTERM, SIGKILL or SIGINT, as from scancel or a time limit. */
    ENDING_CANCELLED,
};

/* Where a step's nodes disagree, the later one in this list is the step's. */
enum step_outcome {
    STEP_SUCCEEDED,
    STEP_UNKNOWN,
    STEP_SINGLETONS,
    STEP_FAILED,
    STEP_OUTCOME_COUNT,
};

extern const char *const step_outcome_names[STEP_OUTCOME_COUNT];

struct outcome_record {
    const struct step *step;
    const struct policy *policy;
    struct logged_program program;
    enum ending ending;
    enum step_outcome outcome;
    /* Those that were borne out after the launch. */
    struct findings findings;
};

/* The program that the finding is about; or the step's first, for NULL. Its text is in `arena`. */
struct logged_program logged_program_of(struct arena *arena, const struct inspection *inspection,
                                        const struct finding *finding);

/* NULL if the site keeps no log. */
const char *record_of_outcome(struct arena *arena, const struct outcome_record *outcome);

/* NULL unless the site wants it logged: for a finding, an error in the settings, or always. */
const char *record_make(struct arena *arena, const struct inspection *inspection,
                        enum record_scope scope, uint64_t elapsed_us);

/* A finding's "action" and "withheld" fields. The second is NULL if nothing was withheld. */
const char *record_action(const struct finding *finding);
const char *record_withheld(const struct finding *finding);

#endif
