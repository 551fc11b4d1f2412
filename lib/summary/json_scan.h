/* Reads JSON where it lies, without building a tree.
 *
 * A summary of a million records must take under 5 s, also from `journalctl -o json`, and no C
 * library of Debian 12's that we tried leaves time for that. These are the CPU seconds only to
 * parse the million records of tests/bench/busy_log.py, on a 2.6 GHz AMD EPYC core:
 *
 *                     plain    inside journal entries
 *     jansson 2.14     12
 *     json-c 0.16      7.7
 *     yajl 2.1         1.8     4.6 to 5.5
 *     this scanner     0.9
 *
 * The rest of a summary adds about 1.4 s. tests/unit/json_scan.c compares the scanner with json-c.
 */
#ifndef HPCCHECK_SUMMARY_JSON_SCAN_H
#define HPCCHECK_SUMMARY_JSON_SCAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum scanned_type {
    SCANNED_NULL,
    SCANNED_FALSE,
    SCANNED_TRUE,
    SCANNED_NUMBER,
    SCANNED_STRING,
    SCANNED_ARRAY,
    SCANNED_OBJECT,
};

/* A value's text. A string's is what stands between its quotes, with the escapes still in it. */
struct scanned {
    enum scanned_type type;
    const char *start;
    size_t length;
};

/* A place inside an object or an array. */
struct scanner {
    const char *at;
    const char *end;
    char closer;
    bool is_at_first;
    /* The text is not JSON, or it ends too early. */
    bool failed;
};

/* The one value at the start of the text. Of an array or an object, it checks only that the
 * brackets close; the rest is checked when a scanner walks through it. */
bool scan_value(const char *text, size_t length, struct scanned *value);

/* `text` starts with the bracket that opens the object or array, and may go on past its end. */
struct scanner scan_open(const char *text, size_t length);

/* These return false after the last one, or on a failure. */
bool scan_member(struct scanner *object, struct scanned *key, struct scanned *value);
bool scan_element(struct scanner *array, struct scanned *value);

/* Whether the value is this string, written without escapes. */
bool scanned_is(struct scanned value, const char *string);

/* False unless the value is a whole number from 0 to `most`. */
bool scanned_number(struct scanned value, uint64_t most, uint64_t *number);

/* Writes a string's bytes and a NUL to `out`, which needs room for value.length + 1. Returns how
 * many bytes the string has. */
size_t scanned_decode(struct scanned value, char *out);

#endif
