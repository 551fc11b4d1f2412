/* The words with which a record says what hpccheck saw of a step, and how the step ended. */
#ifndef HPCCHECK_SUMMARY_TERMS_H
#define HPCCHECK_SUMMARY_TERMS_H

enum coverage {
    COVERAGE_BEFORE_LAUNCH,
    COVERAGE_WHILE_RUNNING,
    COVERAGE_NO_MPI,
    COVERAGE_UNKNOWN,
    /* No record of the step says, as in a log from before records had the field. */
    COVERAGE_NOT_RECORDED,
    COVERAGE_COUNT,
};

/* Where a step's nodes disagree, the later one in this list is the step's. */
enum logged_outcome {
    OUTCOME_SUCCEEDED,
    OUTCOME_UNKNOWN,
    OUTCOME_SINGLETONS,
    OUTCOME_FAILED,
    OUTCOME_COUNT,
};

extern const char *const coverage_names[COVERAGE_COUNT];
extern const char *const outcome_names[OUTCOME_COUNT];

#endif
