/* The words with which a record says what hpccheck saw of a step, and how the step ended. */
#ifndef HPCCHECK_SUMMARY_TERMS_H
#define HPCCHECK_SUMMARY_TERMS_H

#include "output/record.h"

/* A step's enum seen, or that its records have none. */
enum coverage {
    COVERAGE_BEFORE_LAUNCH = SEEN_BEFORE_LAUNCH,
    COVERAGE_WHILE_RUNNING = SEEN_WHILE_RUNNING,
    COVERAGE_NO_MPI = SEEN_NO_MPI,
    COVERAGE_UNKNOWN = SEEN_UNKNOWN,
    /* No record of the step says, as in a log from before records had the field. */
    COVERAGE_NOT_RECORDED,
    COVERAGE_COUNT,
};

extern const char *const coverage_names[COVERAGE_COUNT];

#endif
