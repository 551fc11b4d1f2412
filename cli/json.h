/* json-c objects that last as long as an arena, with valid strings whatever their bytes. */
#ifndef HPCCHECK_JSON_H
#define HPCCHECK_JSON_H

#include <stdint.h>

#include "base/text.h"

/* A place to add values. In an array, keys are NULL. */
struct json {
    struct arena *arena;
    struct json_object *object;
};

struct json json_start(struct arena *arena);
struct json json_add_object(struct json parent, const char *key);
struct json json_add_array(struct json parent, const char *key);

/* NULL becomes null. Control characters and stray bytes become text, as in quote_visible(). */
void json_add_string(struct json parent, const char *key, const char *value);
void json_add_strings(struct json parent, const char *key, struct strings values);
/* What does not fit 63 bits, such as UNLIMITED, becomes the string "unlimited". */
void json_add_number(struct json parent, const char *key, uint64_t value);
/* Likewise, but 0 becomes null. */
void json_add_known(struct json parent, const char *key, uint64_t value);
void json_add_bool(struct json parent, const char *key, bool value);

/* Indented, and on one line without spaces. */
const char *json_text(struct json json);
const char *json_line(struct json json);

#endif
