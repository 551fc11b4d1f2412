#include "site/words.h"
#include "unit.h"

static const struct {
    const char *text;
    struct words words;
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
    struct words words;

    assert_text(words_parse(test_arena, row->text, &words), NULL);
    ck_assert(words.has_mode == row->words.has_mode && words.mode == row->words.mode);
    ck_assert(words.report == row->words.report && words.dry_run == row->words.dry_run);
    ck_assert_mem_eq(words.skipped, row->words.skipped, sizeof words.skipped);
    assert_text(words.real_program, row->words.real_program);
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
    struct words words;
    const char *error = words_parse(test_arena, row->text, &words);

    assert_has(error, row->error);
    ck_assert(!words.has_mode && !words.skipped[CHECK_SHM_SPACE]);
}
