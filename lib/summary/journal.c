#include "summary/journal.h"

#include <string.h>

#include "summary/json_scan.h"

/* The text after a field's colon, or NULL. `key` has its quotes. An entry is flat, and quotes
 * inside its strings are escaped, so there is no need to walk through its other fields. */
static const char *find_field(const char *at, const char *end, const char *key)
{
    while ((at = memmem(at, (size_t)(end - at), key, strlen(key)))) {
        at += strlen(key);
        at += at < end && *at == ' ';
        if (at < end && *at == ':')
            return at + 1;
    }
    return NULL;
}

static bool is_ours(const char *entry, const char *end)
{
    const char *at = find_field(entry, end, "\"SYSLOG_IDENTIFIER\"");
    struct scanned tag;

    return at && scan_value(at, (size_t)(end - at), &tag) && scanned_is(tag, "hpccheck");
}

/* A message that the journal does not take for printable UTF-8 is an array of its bytes. */
static size_t decode_bytes(struct scanned array, char *message)
{
    struct scanner elements = scan_open(array.start, array.length);
    struct scanned element;
    uint64_t byte = 0;
    size_t length = 0;

    while (scan_element(&elements, &element) && scanned_number(element, UINT8_MAX, &byte))
        message[length++] = (char)byte;
    return length;
}

enum journal_message journal_read(const char *entry, size_t length, char *message,
                                  size_t *message_length)
{
    const char *end = entry + length;
    const char *at = find_field(entry, end, "\"MESSAGE\"");
    struct scanned value = {0};
    const bool is_whole = at && scan_value(at, (size_t)(end - at), &value);

    if (is_whole && (value.type == SCANNED_STRING || value.type == SCANNED_ARRAY)) {
        *message_length = value.type == SCANNED_STRING ? scanned_decode(value, message)
                                                       : decode_bytes(value, message);
        return JOURNAL_MESSAGE;
    }
    if (!is_ours(entry, end))
        return JOURNAL_NO_MESSAGE;
    return is_whole ? JOURNAL_MESSAGE_LEFT_OUT : JOURNAL_MESSAGE_TORN;
}
