/* What a summary reads of one record. docs/formats.md describes the fields. */
#ifndef HPCCHECK_SUMMARY_RECORD_FIELDS_H
#define HPCCHECK_SUMMARY_RECORD_FIELDS_H

#include "summary/store.h"

struct json_object;

/* False if it is no record, or of another format. */
bool record_is_readable(struct json_object *record);

/* NULL unless the field is a string. */
const char *record_string(struct json_object *record, const char *key);

/* `otherwise` unless the field is a whole number that fits. */
uint32_t record_number(struct json_object *record, const char *key, uint32_t otherwise);

void record_store(struct json_object *record, struct store *store);

#endif
