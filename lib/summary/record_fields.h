/* What a summary reads of one record. docs/formats.md describes the fields. */
#ifndef HPCCHECK_SUMMARY_RECORD_FIELDS_H
#define HPCCHECK_SUMMARY_RECORD_FIELDS_H

#include "summary/json_scan.h"
#include "summary/store.h"

enum record_field {
    FIELD_FORMAT,
    FIELD_SCOPE,
    FIELD_TIME,
    FIELD_JOB,
    FIELD_STEP,
    FIELD_NODE,
    FIELD_USER,
    FIELD_UID,
    FIELD_TASKS,
    FIELD_NODES,
    FIELD_PROGRAM,
    FIELD_DRY_RUN,
    FIELD_FINDINGS,
    FIELD_ERROR,
    FIELD_ELAPSED,
    FIELD_LOG_STEPS,
    FIELD_SEEN,
    FIELD_UNSEEN,
    FIELD_ENDED,
    FIELD_OUTCOME,
    FIELD_COUNT,
};

/* They point into the record's text. A missing field is null. */
struct record_fields {
    struct scanned of[FIELD_COUNT];
};

/* `text` starts with the record's "{". False if the record is torn, or of another format. */
bool record_fields_read(const char *text, size_t length, struct record_fields *fields);

/* 0 if the record has none. */
uint32_t record_fields_time(const struct record_fields *fields);

/* `scratch` must have room for the record's text. */
void record_fields_store(const struct record_fields *fields, struct store *store, char *scratch);

#endif
