/* The runner. A file is a suite: CK_RUN_SUITE=loader runs only loader.c. */
#include "unit.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"

enum {
    MAX_TESTS = 512,
    TIMEOUT_SECONDS = 120,
};

struct arena *test_arena;

static struct registration {
    const char *file;
    const TTest *test;
    size_t times;
} tests[MAX_TESTS];
static size_t test_count;

void unit_register(const char *file, const TTest *test, size_t times)
{
    if (test_count == MAX_TESTS)
        abort();
    tests[test_count++] = (struct registration){file, test, times};
}

struct call {
    void (*body)(size_t);
    size_t round;
};

static void call_body(struct arena *arena, void *context)
{
    const struct call *call = context;

    test_arena = arena;
    call->body(call->round);
}

void unit_run(void (*body)(size_t), int index)
{
    char directory[] = "XXXXXX";
    struct call call = {body, (size_t)index};

    ck_assert(mkdtemp(directory) && chdir(directory) == 0);
    ck_assert_msg(arena_run(call_body, &call), "memory ran out");
}

bool holds(const char *text, const char *part)
{
    return text && strstr(text, part);
}

const char *shown(const char *text)
{
    /* Check drops a message of more than a few KiB. */
    return text ? text_format(test_arena, "%.1500s", text) : "(null)";
}

struct strings words_of(const char *text)
{
    return strings_split(test_arena, text, " ");
}

const char *repeated(const char *piece, size_t times)
{
    struct text text = {.arena = test_arena};

    for (size_t i = 0; i < times; i++)
        text_add(&text, piece);
    return text_string(&text);
}

void put_bytes(const char *path, const void *bytes, size_t size)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        (void)mkdir(text_slice(test_arena, path, (size_t)(slash - path)), 0755);

    FILE *file = fopen(path, "we");
    ck_assert_msg(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0,
                  "cannot write %s", path);
}

void put_file(const char *path, const char *text)
{
    put_bytes(path, text, strlen(text));
}

struct text shell(const char *format, ...)
{
    struct text output = {.arena = test_arena};
    char buffer[BUFSIZ];
    va_list arguments;

    va_start(arguments, format);
    const char *script = text_vformat(test_arena, format, arguments);
    va_end(arguments);
    put_file(".script", script);

    FILE *pipe = popen("bash -e .script 2>.errors", "re"); /* NOLINT(cert-env33-c) */
    ck_assert_ptr_nonnull(pipe);
    for (size_t got = 0; (got = fread(buffer, 1, sizeof buffer, pipe)) > 0;)
        text_add_bytes(&output, buffer, got);
    const int status = pclose(pipe);
    ck_assert_msg(status == 0, "%s\nfailed: %s", shown(script),
                  shown(file_text(test_arena, ".errors", BUFSIZ)));
    return output;
}

struct strings shell_split(const char *line)
{
    const struct text output = shell("printf '%%s\\0' %s", line);
    struct strings words = {0};

    for (size_t at = 0; at < output.length; at += strlen(output.data + at) + 1)
        strings_add(test_arena, &words, output.data + at);
    return words;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void run_suites(struct arena *arena, void *passed)
{
    SRunner *runner = srunner_create(NULL);
    TCase *cases = NULL;

    for (size_t i = 0; i < test_count; i++) {
        if (i == 0 || !text_is(tests[i].file, tests[i - 1].file)) {
            const char *base = path_base(tests[i].file);
            const char *name = text_slice(arena, base, strcspn(base, "."));
            Suite *suite = suite_create(name);
            cases = tcase_create(name);
            tcase_set_timeout(cases, TIMEOUT_SECONDS);
            suite_add_tcase(suite, cases);
            srunner_add_suite(runner, suite);
        }
        tcase_add_loop_test(cases, tests[i].test, 0, (int)tests[i].times);
    }
    srunner_set_fork_status(runner, CK_FORK);
    srunner_run_all(runner, CK_ENV);
    *(bool *)passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
}

int main(void)
{
    /* Not in /tmp, where a site may forbid running the fixtures. */
    char scratch[] = "unit-scratch.XXXXXX";
    bool passed = false;

    umask(022);
    if (!mkdtemp(scratch) || chdir(scratch) != 0) {
        perror(scratch);
        return EXIT_FAILURE;
    }
    arena_run(run_suites, &passed);
    if (chdir("..") != 0 || nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS) != 0)
        perror(scratch);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
