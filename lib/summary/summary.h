/* The figures of a log. All but `lines` count steps, however many records each step has. */
#ifndef HPCCHECK_SUMMARY_H
#define HPCCHECK_SUMMARY_H

#include "base/text.h"
#include "rules/ids.h"
#include "summary/reader.h"
#include "summary/terms.h"

enum dimension {
    BY_FINDING,
    BY_PROGRAM,
    BY_USER,
    BY_NODE,
    DIMENSION_COUNT,
};

extern const char *const dimension_names[DIMENSION_COUNT];

struct finding_figures {
    /* By enum action: what was done, and what mode=enforce would have done if that is more. */
    uint64_t taken[ACTION_REFUSE + 1];
    uint64_t withheld[ACTION_REFUSE + 1];
    /* Of the steps that ran, and in which the finding was not fixed. */
    uint64_t outcomes[STEP_OUTCOME_COUNT];
    /* The steps that it would have refused, and that exited 0. */
    uint64_t to_review;
    /* Of its steps, as far as their records tell. */
    uint64_t cpu_seconds;
};

enum {
    MAX_REVIEW_USERS = 8
};

/* One program's steps that would have been refused or fixed, but exited 0. */
struct review_figures {
    /* The IDs that would have done that, sorted. */
    struct strings findings;
    /* Sorted. If there are more than MAX_REVIEW_USERS, these are some of them. */
    struct strings users;
    bool has_more_users;
    uint64_t outcomes[STEP_OUTCOME_COUNT];
    /* The latest of these steps, so that the admin has someone to ask. */
    uint32_t time;
    uint32_t job;
    uint32_t step;
    const char *user;
};

struct tally {
    const char *key;
    uint64_t count;
    /* The first is set in by[BY_FINDING], and the second in the two reviews. */
    struct finding_figures *finding;
    struct review_figures *review;
};

/* The highest counts come first. */
struct tallies {
    struct tally **items;
    size_t count;
};

struct summary {
    struct line_counts lines;
    uint64_t since;
    uint64_t steps;
    uint64_t steps_with_findings;
    uint64_t dry_runs;
    uint64_t coverage[COVERAGE_COUNT];
    /* Why the programs of coverage[COVERAGE_UNKNOWN] stayed unknown. */
    struct tallies unknown_reasons;
    /* Of the steps with a finding or an error. A node counts if it logged one itself. */
    struct tallies by[DIMENSION_COUNT];
    /* The steps that ran although mode=enforce would have refused them. */
    struct {
        uint64_t steps;
        uint64_t exited_zero;
        /* They have no outcome record. */
        uint64_t end_unknown;
    } would_be_refused;
    /* Those that exited 0, by program. */
    struct tallies review;
    /* Likewise those that mode=fix would have changed. */
    struct tallies fix_review;
};

/* This uses up the reader's records. */
struct summary *summary_make(struct reader *reader);

/* Whether healthy steps were logged too, so that `steps` and `coverage` are of all steps. */
bool summary_covers_all_steps(const struct summary *summary);

#endif
