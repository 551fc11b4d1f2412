#include "summary/json_scan.h"

#include <string.h>

static const char *skip_blanks(const char *at, const char *end)
{
    while (at < end && (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n'))
        at++;
    return at;
}

/* Each of these takes the start of a value, and returns the place after it or NULL. */

static const char *skip_string(const char *start, const char *end)
{
    for (const char *at = start + 1; at < end; at++) {
        if (*at == '"')
            return at + 1;
        if (*at == '\\' && ++at == end)
            break;
    }
    return NULL;
}

static const char *skip_brackets(const char *at, const char *end)
{
    size_t depth = 0;

    while (at && at < end) {
        if (*at == '"') {
            at = skip_string(at, end);
            continue;
        }
        if (*at == '{' || *at == '[')
            depth++;
        else if ((*at == '}' || *at == ']') && --depth == 0)
            return at + 1;
        at++;
    }
    return NULL;
}

static const char *skip_word(const char *at, const char *end, const char *word)
{
    const size_t length = strlen(word);

    return (size_t)(end - at) >= length && memcmp(at, word, length) == 0 ? at + length : NULL;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static const char *skip_number(const char *at, const char *end)
{
    if (!is_digit(*at) && *at != '-')
        return NULL;
    while (at < end &&
           (is_digit(*at) || *at == '-' || *at == '+' || *at == '.' || *at == 'e' || *at == 'E'))
        at++;
    return at;
}

static const char *take_value(const char *at, const char *end, struct scanned *value)
{
    const char *after = NULL;

    at = skip_blanks(at, end);
    if (at == end)
        return NULL;
    switch (*at) {
    case '"':
        after = skip_string(at, end);
        if (after)
            *value = (struct scanned){SCANNED_STRING, at + 1, (size_t)(after - at) - 2};
        return after;
    case '{':
    case '[':
        value->type = *at == '{' ? SCANNED_OBJECT : SCANNED_ARRAY;
        after = skip_brackets(at, end);
        break;
    case 'n':
        value->type = SCANNED_NULL;
        after = skip_word(at, end, "null");
        break;
    case 't':
        value->type = SCANNED_TRUE;
        after = skip_word(at, end, "true");
        break;
    case 'f':
        value->type = SCANNED_FALSE;
        after = skip_word(at, end, "false");
        break;
    default:
        value->type = SCANNED_NUMBER;
        after = skip_number(at, end);
    }
    value->start = at;
    value->length = after ? (size_t)(after - at) : 0;
    return after;
}

bool scan_value(const char *text, size_t length, struct scanned *value)
{
    return take_value(text, text + length, value) != NULL;
}

struct scanner scan_open(const char *text, size_t length)
{
    return (struct scanner){text + 1, text + length, *text == '{' ? '}' : ']', .is_at_first = true};
}

static bool take_mark(struct scanner *scanner, char mark)
{
    scanner->at = skip_blanks(scanner->at, scanner->end);
    if (scanner->at == scanner->end || *scanner->at != mark)
        return false;
    scanner->at++;
    return true;
}

static bool take_after(struct scanner *scanner, bool is_separated, struct scanned *value)
{
    const char *after = is_separated ? take_value(scanner->at, scanner->end, value) : NULL;

    if (after)
        scanner->at = after;
    scanner->failed = !after;
    return after != NULL;
}

bool scan_element(struct scanner *array, struct scanned *value)
{
    const bool is_first = array->is_at_first;

    if (array->failed || take_mark(array, array->closer))
        return false;
    array->is_at_first = false;
    return take_after(array, is_first || take_mark(array, ','), value);
}

bool scan_member(struct scanner *object, struct scanned *key, struct scanned *value)
{
    return scan_element(object, key) &&
           take_after(object, key->type == SCANNED_STRING && take_mark(object, ':'), value);
}

bool scanned_is(struct scanned value, const char *string)
{
    return value.type == SCANNED_STRING && value.length == strlen(string) &&
           memcmp(value.start, string, value.length) == 0;
}

bool scanned_number(struct scanned value, uint64_t most, uint64_t *number)
{
    uint64_t sum = 0;

    if (value.type != SCANNED_NUMBER)
        return false;
    for (size_t i = 0; i < value.length; i++)
        if (!is_digit(value.start[i]) || __builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, value.start[i] - '0', &sum) || sum > most)
            return false;
    *number = sum;
    return true;
}

enum {
    /* The length of \uXXXX. */
    UNIT_BYTES = 6,
    /* For a surrogate without its partner. */
    REPLACEMENT_CHARACTER = 0xfffd,
};

/* The UTF-16 unit of the \uXXXX at `at`. */
static bool read_unit(const char *at, const char *end, uint32_t *unit)
{
    if (end - at < UNIT_BYTES || at[0] != '\\' || at[1] != 'u')
        return false;
    *unit = 0;
    for (size_t i = 2; i < UNIT_BYTES; i++) {
        const int lower = at[i] | 0x20;
        if (!is_digit(at[i]) && (lower < 'a' || lower > 'f'))
            return false;
        *unit = *unit << 4 | (uint32_t)(is_digit(at[i]) ? at[i] - '0' : lower - 'a' + 10);
    }
    return true;
}

static char *put_utf8(char *out, uint32_t code)
{
    static const uint32_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    unsigned following = 0U + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

    *out++ = (char)(leads[following] | code >> 6 * following);
    while (following-- > 0)
        *out++ = (char)(0x80 | (code >> 6 * following & 0x3f));
    return out;
}

static char unescaped(char letter)
{
    switch (letter) {
    case 'b':
        return '\b';
    case 'f':
        return '\f';
    case 'n':
        return '\n';
    case 'r':
        return '\r';
    case 't':
        return '\t';
    default:
        return letter;
    }
}

size_t scanned_decode(struct scanned value, char *out)
{
    const char *const start = out;
    const char *const end = value.start + value.length;

    for (const char *at = value.start; at < end;) {
        uint32_t code = 0;
        uint32_t low = 0;
        if (*at != '\\') {
            *out++ = *at++;
        } else if (!read_unit(at, end, &code)) {
            *out++ = unescaped(at[1]);
            at += 2;
        } else {
            at += UNIT_BYTES;
            /* A character past U+FFFF is written as a pair of surrogates. */
            if (code >> 10 == 0xd800 >> 10 && read_unit(at, end, &low) &&
                low >> 10 == 0xdc00 >> 10) {
                code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
                at += UNIT_BYTES;
            }
            out = put_utf8(out, code >> 11 == 0xd800 >> 11 ? REPLACEMENT_CHARACTER : code);
        }
    }
    *out = '\0';
    return (size_t)(out - start);
}
