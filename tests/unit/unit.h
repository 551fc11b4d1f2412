/* What every unit test has: a process, an arena and an empty working directory of its own. */
#ifndef HPCCHECK_UNIT_H
#define HPCCHECK_UNIT_H

#include <check.h>
#include <string.h>

#include "base/text.h"

extern struct arena *test_arena;

void unit_register(const char *file, const TTest *test, size_t times);
void unit_run(void (*body)(size_t), int index);

/* A test that runs `times` times, with `round` counting from 0. It registers itself. */
#define TEST_TIMES(name, times)                                                                    \
    static void name##_body(size_t round);                                                         \
    START_TEST(name)                                                                               \
    {                                                                                              \
        unit_run(name##_body, _i);                                                                 \
    }                                                                                              \
    END_TEST                                                                                       \
    __attribute__((constructor)) static void name##_register(void)                                 \
    {                                                                                              \
        unit_register(__FILE__, name, times);                                                      \
    }                                                                                              \
    static void name##_body(__attribute__((unused)) size_t round)

#define TEST(name) TEST_TIMES(name, 1)

/* A test for each element of an array, which it gets as `row`. */
#define TEST_ROWS(name, rows)                                                                      \
    static void name##_row(const __typeof__((rows)[0]) *row);                                      \
    TEST_TIMES(name, COUNT_OF(rows))                                                               \
    {                                                                                              \
        name##_row(&(rows)[round]);                                                                \
    }                                                                                              \
    static void name##_row(const __typeof__((rows)[0]) *row)

/* NULL is in no text, and equals only NULL. */
#define assert_has(text, part)                                                                     \
    ck_assert_msg(holds(text, part), "'%s' lacks '%s'", shown(text), part)
#define assert_text(text, expected) ck_assert_pstr_eq(text, expected)

bool holds(const char *text, const char *part);
const char *shown(const char *text);

/* Split at spaces. */
struct strings words_of(const char *text);
const char *repeated(const char *piece, size_t times);

/* Creates the directories above the file too. */
void put_bytes(const char *path, const void *bytes, size_t size);
void put_file(const char *path, const char *text);

/* Runs a bash script, which must succeed, and gives what it printed. */
struct text shell(const char *format, ...) PRINTF_LIKE(1, 2);
/* The words that bash makes of a command line. */
struct strings shell_split(const char *line);

#endif
