/* The log's records, cut down to what a summary needs. One step's records may be in any files and
 * in any order, so all are kept until the last has been read. */
#ifndef HPCCHECK_SUMMARY_STORE_H
#define HPCCHECK_SUMMARY_STORE_H

#include <stdint.h>

#include "base/index.h"

/* These bound the memory. hpccheck(1) states them. */
enum {
    STORE_MAX_RECORDS = 2000000,
    STORE_MAX_FINDINGS = 4 * STORE_MAX_RECORDS,
    STORE_MAX_NAMES = 100000,
    /* The plugin cuts its strings at 320 bytes. */
    STORE_MAX_NAME_BYTES = 400,
};

/* A program, user, node, finding ID or reason, as its place in store.names. */
typedef uint32_t name_id;

/* The name of what a record does not say. */
enum {
    NO_NAME = 0
};

/* In the order in which one node writes them. */
enum record_kind {
    KIND_NODE_AT_LAUNCH,
    KIND_LAUNCH,
    KIND_NODE_AFTER_DEATH,
    KIND_OUTCOME,
    KIND_COUNT,
};

struct stored_finding {
    unsigned id : 24;
    /* Each is an enum action. */
    unsigned action : 4;
    unsigned withheld : 4;
};

struct stored_record {
    uint32_t job;
    uint32_t step;
    uint32_t uid;
    uint32_t time;
    uint32_t tasks;
    uint32_t nodes;
    /* The step's CPUs times its seconds so far; 0 if the record does not say. */
    float cpu_seconds;
    name_id node;
    name_id user;
    name_id program;
    name_id unseen;
    /* Its findings' place in store.findings. */
    uint32_t first_finding;
    /* Which of the steps with these ids it belongs to. steps_visit() works that out. */
    uint32_t run;
    unsigned finding_count : 16;
    /* An enum record_kind, an enum coverage and an enum step_outcome. */
    unsigned kind : 2;
    unsigned coverage : 3;
    unsigned outcome : 2;
    bool has_step_id : 1;
    bool has_error : 1;
    bool is_dry_run : 1;
    bool exited_zero : 1;
};

struct store {
    struct arena *arena;
    struct stored_record *records;
    size_t record_count;
    struct stored_finding *findings;
    size_t finding_count;
    const char **names;
    size_t name_count;
    struct index *id_of_name;
    /* Which limit has been passed, in words; or NULL. What came after that is lost. */
    const char *overflow;
};

struct store *store_new(struct arena *arena);

name_id store_name(struct store *store, const char *name);

/* Add a record's findings first, and then the record. */
void store_add_finding(struct store *store, struct stored_finding finding);
void store_add_record(struct store *store, const struct stored_record *record);

/* Gives back the memory of the records and their findings. The names stay. */
void store_drop_records(struct store *store);

#endif
