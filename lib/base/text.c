#include "base/text.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

void text_add_bytes(struct text *text, const char *bytes, size_t length)
{
    if (text->length + length >= text->capacity) {
        text->capacity = 2 * (text->length + length) + 64;
        char *larger = arena_alloc(text->arena, text->capacity);
        if (text->data)
            memcpy(larger, text->data, text->length);
        text->data = larger;
    }
    memcpy(text->data + text->length, bytes, length);
    text->length += length;
}

void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

void text_addf(struct text *text, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    text_add(text, text_vformat(text->arena, format, arguments));
    va_end(arguments);
}

const char *text_string(const struct text *text)
{
    return text->data ? text->data : "";
}

char *text_slice(struct arena *arena, const char *start, size_t length)
{
    return memcpy(arena_alloc(arena, length + 1), start, length);
}

char *text_copy(struct arena *arena, const char *string)
{
    return text_slice(arena, string, strlen(string));
}

char *text_vformat(struct arena *arena, const char *format, va_list arguments)
{
    va_list again;

    va_copy(again, arguments);
    const int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (length < 0)
        arena_exhausted(arena);
    char *string = arena_alloc(arena, (size_t)length + 1);
    (void)vsnprintf(string, (size_t)length + 1, format, arguments);
    return string;
}

char *text_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *string = text_vformat(arena, format, arguments);
    va_end(arguments);
    return string;
}

char *text_trim(struct arena *arena, const char *string)
{
    static const char blanks[] = " \t\r\n\v\f";
    const char *start = string + strspn(string, blanks);
    size_t length = strlen(start);

    while (length > 0 && strchr(blanks, start[length - 1]))
        length--;
    return text_slice(arena, start, length);
}

bool text_is(const char *string, const char *other)
{
    return string && other && strcmp(string, other) == 0;
}

bool text_is_folded(const char *string, const char *other)
{
    return string && other && strcasecmp(string, other) == 0;
}

bool text_starts(const char *string, const char *prefix)
{
    return string && strncmp(string, prefix, strlen(prefix)) == 0;
}

bool text_ends(const char *string, const char *suffix)
{
    return string && strlen(string) >= strlen(suffix) &&
           text_is(string + strlen(string) - strlen(suffix), suffix);
}

static bool among(const char *string, const char *words,
                  int (*compare)(const char *, const char *, size_t))
{
    const size_t length = string ? strlen(string) : 0;

    while (length > 0 && words && *words) {
        const size_t word = strcspn(words, " ");
        if (word == length && compare(words, string, length) == 0)
            return true;
        words += word + (words[word] == ' ');
    }
    return false;
}

bool text_among(const char *string, const char *words)
{
    return among(string, words, strncmp);
}

bool text_among_folded(const char *string, const char *words)
{
    return among(string, words, strncasecmp);
}

const char *text_plural(unsigned long long count)
{
    return count == 1 ? "" : "s";
}

void strings_add(struct arena *arena, struct strings *list, const char *string)
{
    list->items = arena_grow(arena, list->items, list->count, sizeof *list->items);
    list->items[list->count++] = string;
}

bool strings_has(struct strings list, const char *string)
{
    for (size_t i = 0; i < list.count; i++)
        if (text_is(list.items[i], string))
            return true;
    return false;
}

struct strings strings_from(struct strings list, size_t first)
{
    if (first >= list.count)
        return (struct strings){0};
    return (struct strings){list.items + first, list.count - first};
}

struct strings strings_of(struct arena *arena, const char *const *items, size_t count)
{
    struct strings list = {0};

    for (size_t i = 0; i < count; i++)
        strings_add(arena, &list, items[i]);
    return list;
}

static struct strings pieces(struct arena *arena, const char *string, const char *separators,
                             bool keep_empty)
{
    struct strings list = {0};

    while (string) {
        const size_t length = strcspn(string, separators);
        if (length > 0 || keep_empty)
            strings_add(arena, &list, text_slice(arena, string, length));
        string = string[length] ? string + length + 1 : NULL;
    }
    return list;
}

struct strings strings_split(struct arena *arena, const char *string, const char *separators)
{
    return pieces(arena, string, separators, false);
}

struct strings strings_fields(struct arena *arena, const char *string, const char *separators)
{
    return pieces(arena, string, separators, true);
}

const char *strings_join(struct arena *arena, struct strings list, const char *separator)
{
    struct text text = {.arena = arena};

    for (size_t i = 0; i < list.count; i++) {
        if (i > 0)
            text_add(&text, separator);
        text_add(&text, list.items[i]);
    }
    return text_string(&text);
}

static int fold_name(char c)
{
    if (c == '_')
        return '-';
    return c >= 'A' && c <= 'Z' ? c | 0x20 : c;
}

bool text_is_name(const char *string, const char *name)
{
    for (; string && fold_name(*string) == fold_name(*name); string++, name++)
        if (*name == '\0')
            return true;
    return false;
}
