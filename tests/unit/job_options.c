#include "policy/job_options.h"
#include "unit.h"

static const struct {
    const char *text;
    struct job_options job_options;
} meanings[] = {
    {NULL, {.report = true}},
    {"", {.report = true}},
    {"(null)", {.report = true}},
    {"Dry_Run", {.report = true, .dry_run = true}},
    {"off", {.has_mode = true, .mode = MODE_OFF}},
    {"off, WARN,", {.has_mode = true, .mode = MODE_WARN}},
    {"skip=shm-space,pmi_mapping,report",
     {.report = true, .skipped = {[CHECK_SHM_SPACE] = true, [CHECK_PMI_MAPPING] = true}}},
    {"program=./A=b", {.real_program = "./A=b"}},
};

TEST_ROWS(words_are_understood, meanings)
{
    struct job_options job_options;

    assert_text(job_options_parse(test_arena, row->text, &job_options), NULL);
    ck_assert(job_options.has_mode == row->job_options.has_mode &&
              job_options.mode == row->job_options.mode);
    ck_assert(job_options.report == row->job_options.report &&
              job_options.dry_run == row->job_options.dry_run);
    ck_assert_mem_eq(job_options.skipped, row->job_options.skipped, sizeof job_options.skipped);
    assert_text(job_options.real_program, row->job_options.real_program);
}

static const struct {
    const char *text;
    const char *error;
} mistakes[] = {
    {"off,wran", "\"wran\" is not a word"},
    {"off,skip=pmi", "no finding \"pmi\" to skip; the IDs are pmi-mismatch,"},
    {"skip=", "no finding \"\""},
    {"skip=shm-space,off,pmi-mapping", "\"pmi-mapping\" is not a word"},
    {"program=", "is not a word"},
    {"a\nb", "\"a\\nb\""},
};

TEST_ROWS(one_bad_word_voids_them_all, mistakes)
{
    struct job_options job_options;
    const char *error = job_options_parse(test_arena, row->text, &job_options);

    assert_has(error, row->error);
    ck_assert(!job_options.has_mode && !job_options.skipped[CHECK_SHM_SPACE]);
}
