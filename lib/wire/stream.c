#include "wire/stream.h"

#include <string.h>

const char *stream_take(struct stream *stream, size_t size)
{
    stream->malformed |= size > stream->left;
    if (stream->malformed)
        return NULL;
    stream->input += size;
    stream->left -= size;
    return stream->input - size;
}

uint64_t transfer_number(struct stream *stream, uint64_t value, uint64_t highest)
{
    if (stream->output) {
        text_add_bytes(stream->output, (const char *)&value, sizeof value);
        return value;
    }

    const char *bytes = stream_take(stream, sizeof value);
    if (bytes)
        memcpy(&value, bytes, sizeof value);
    stream->malformed |= value > highest;
    return stream->malformed ? 0 : value;
}

uint64_t transfer_64(struct stream *stream, uint64_t value)
{
    return transfer_number(stream, value, UINT64_MAX);
}

uint32_t transfer_32(struct stream *stream, uint32_t value)
{
    return (uint32_t)transfer_number(stream, value, UINT32_MAX);
}

bool transfer_bool(struct stream *stream, bool value)
{
    return transfer_number(stream, value, 1) == 1;
}

/* Each item takes at least one number, which bounds what a false count can allocate. */
size_t transfer_count(struct stream *stream, size_t count)
{
    return transfer_number(stream, count, stream->left / sizeof(uint64_t));
}

const char *transfer_string(struct stream *stream, const char *string)
{
    const size_t size = transfer_number(stream, string ? strlen(string) + 1 : 0, SIZE_MAX);

    if (size == 0)
        return NULL;
    if (stream->output) {
        text_add_bytes(stream->output, string, size);
        return string;
    }
    string = stream_take(stream, size);
    stream->malformed |= !string || strnlen(string, size) != size - 1;
    return stream->malformed ? NULL : string;
}

struct strings transfer_strings(struct stream *stream, struct strings list)
{
    const size_t count = transfer_count(stream, list.count);
    struct strings decoded = {0};

    for (size_t i = 0; i < count && !stream->malformed; i++) {
        if (stream->output) {
            transfer_string(stream, list.items[i]);
        } else {
            strings_add(stream->arena, &decoded, transfer_string(stream, NULL));
            stream->malformed |= !decoded.items[i];
        }
    }
    return stream->output ? list : decoded;
}
