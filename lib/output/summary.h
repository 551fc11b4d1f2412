/* Counts from the log, in memory that grows only with the number of different keys. */
#ifndef HPCCHECK_SUMMARY_H
#define HPCCHECK_SUMMARY_H

#include <stdint.h>

#include "base/index.h"
#include "base/text.h"

/* A longer line is not one of ours. */
enum {
    SUMMARY_MAX_LINE_BYTES = 65536
};

enum dimension {
    BY_FINDING,
    BY_PROGRAM,
    BY_USER,
    BY_NODE,
    DIMENSION_COUNT,
};

extern const char *const dimension_names[DIMENSION_COUNT];

struct tally {
    const char *key;
    uint64_t count;
    /* For a finding: how often it was, or would have been, warned of, fixed or refused. */
    uint64_t taken[3];
    uint64_t withheld[3];
};

struct tallies {
    struct index *index;
    struct tally **items;
    size_t count;
};

struct summary {
    struct arena *arena;
    struct json_tokener *tokener;
    struct json_object *parsed;
    uint64_t records;
    /* Records that say that hpccheck itself, or its settings, failed. */
    uint64_t errors;
    /* Records that are cut short, or of a later format. */
    uint64_t unreadable;
    uint64_t other_lines;
    struct tallies by[DIMENSION_COUNT];
};

struct summary *summary_new(struct arena *arena);

/* One line of any log, without its line end. It may hold any bytes. */
void summary_add_line(struct summary *summary, const char *line, size_t length);

/* Puts the highest counts first. */
void summary_sort(struct summary *summary);

#endif
