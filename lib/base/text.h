/* Building, comparing and splitting strings. */
#ifndef HPCCHECK_TEXT_H
#define HPCCHECK_TEXT_H

#include <stdarg.h>
#include <stdint.h>

#include "base/arena.h"

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* A growing string. Start it as {.arena = arena}. */
struct text {
    struct arena *arena;
    char *data;
    size_t length;
    size_t capacity;
};

void text_add_bytes(struct text *text, const char *bytes, size_t length);
void text_add(struct text *text, const char *string);
void text_addf(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
/* Never NULL. */
const char *text_string(const struct text *text);

char *text_copy(struct arena *arena, const char *string);
char *text_slice(struct arena *arena, const char *start, size_t length);
char *text_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
char *text_vformat(struct arena *arena, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
/* A copy without white space at either end. */
char *text_trim(struct arena *arena, const char *string);

/* These are false for a NULL string. */
bool text_is(const char *string, const char *other);
bool text_is_folded(const char *string, const char *other);
/* In any letter case, and with "-" and "_" alike. */
bool text_is_name(const char *string, const char *name);
bool text_starts(const char *string, const char *prefix);
bool text_ends(const char *string, const char *suffix);
/* Whether the string is one of the space-separated `words`. */
bool text_among(const char *string, const char *words);
bool text_among_folded(const char *string, const char *words);

/* "s" unless the count is one. */
const char *text_plural(unsigned long long count);

/* A list of strings. Start it zeroed. Once it has items, a NULL follows the last. */
struct strings {
    const char **items;
    size_t count;
};

void strings_add(struct arena *arena, struct strings *list, const char *string);
bool strings_has(struct strings list, const char *string);
/* The items from `first` on, shared with the list. Do not add to the result. */
struct strings strings_from(struct strings list, size_t first);
struct strings strings_of(struct arena *arena, const char *const *items, size_t count);
/* The non-empty pieces between any of `separators`. A NULL string has none. */
struct strings strings_split(struct arena *arena, const char *string, const char *separators);
/* Likewise, with the empty pieces. */
struct strings strings_fields(struct arena *arena, const char *string, const char *separators);
const char *strings_join(struct arena *arena, struct strings list, const char *separator);

#endif
