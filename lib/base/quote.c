#include "base/quote.h"

#include <stdint.h>
#include <string.h>

static bool reorders_or_breaks_text(uint32_t code)
{
    return (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* The length of the printable character at `at`, or 0. Not mbrtowc(): the locale is the host
 * process's, and we may not change it. */
static size_t printable_length(const char *at)
{
    static const uint32_t lowest[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)at;

    if (bytes[0] < 0x80)
        return bytes[0] >= ' ' && bytes[0] != 0x7f;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;

    const size_t length = 2U + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    const bool surrogate = code >= 0xd800 && code <= 0xdfff;
    if (code < lowest[length] || code > 0x10ffff || surrogate || reorders_or_breaks_text(code))
        return 0;
    return length;
}

/* Returns how many bytes it took. */
static size_t add_visible(struct text *text, const char *at)
{
    const size_t length = printable_length(at);

    if (length > 0) {
        text_add_bytes(text, at, length);
        return length;
    }
    if (*at == '\n')
        text_add(text, "\\n");
    else if (*at == '\t')
        text_add(text, "\\t");
    else
        text_addf(text, "\\x%02x", (unsigned char)*at);
    return 1;
}

const char *quote_brief(struct arena *arena, const char *string, size_t limit)
{
    struct text text = {.arena = arena};

    while (*string && text.length < limit)
        string += add_visible(&text, string);
    if (*string)
        text_add(&text, "...");
    return text_string(&text);
}

const char *quote_visible(struct arena *arena, const char *string)
{
    return quote_brief(arena, string, SIZE_MAX);
}

const char *quote_json(struct arena *arena, const char *string, size_t limit)
{
    struct text text = {.arena = arena};

    text_add(&text, "\"");
    /* In printable UTF-8, JSON needs only these two escaped. */
    for (const char *at = quote_brief(arena, string, limit); *at; at++) {
        if (*at == '"' || *at == '\\')
            text_add(&text, "\\");
        text_add_bytes(&text, at, 1);
    }
    text_add(&text, "\"");
    return text_string(&text);
}

const char *quote_word(struct arena *arena, const char *string)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+=%@:,./";
    struct text text = {.arena = arena};

    /* zsh expands a leading "=". */
    if (*string && *string != '=' && string[strspn(string, plain)] == '\0')
        return string;

    const bool escaped = !text_is(quote_visible(arena, string), string);
    text_add(&text, escaped ? "$'" : "'");
    while (*string) {
        if (*string == '\'' && !escaped) {
            text_add(&text, "'\\''");
            string++;
            continue;
        }
        if (escaped && (*string == '\'' || *string == '\\'))
            text_add(&text, "\\");
        string += add_visible(&text, string);
    }
    text_add(&text, "'");
    return text_string(&text);
}
