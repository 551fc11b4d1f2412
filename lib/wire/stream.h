/* The fields of a request as bytes. A number is eight bytes in the node's byte order. A string is
 * its size with the NUL, or 0 for NULL, and then its bytes. A list is its count and its items. */
#ifndef HPCCHECK_STREAM_H
#define HPCCHECK_STREAM_H

#include "base/text.h"

/* The same functions encode and decode, so that the two cannot disagree. Each takes a field's
 * value, which decoding ignores, and returns the value that the field should now have. */
struct stream {
    struct arena *arena;
    /* NULL while decoding. */
    struct text *output;
    const char *input;
    size_t left;
    bool malformed;
};

/* The next bytes of the input; NULL if it is too short. */
const char *stream_take(struct stream *stream, size_t size);

uint64_t transfer_number(struct stream *stream, uint64_t value, uint64_t highest);
uint64_t transfer_64(struct stream *stream, uint64_t value);
uint32_t transfer_32(struct stream *stream, uint32_t value);
bool transfer_bool(struct stream *stream, bool value);
size_t transfer_count(struct stream *stream, size_t count);
const char *transfer_string(struct stream *stream, const char *string);
struct strings transfer_strings(struct stream *stream, struct strings list);

#endif
