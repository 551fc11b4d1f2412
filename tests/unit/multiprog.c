#include "slurm/multiprog.h"
#include "unit.h"

static const struct {
    const char *text;
    uint32_t rank;
    /* NULL if it is no such file. */
    const char *argv;
} commands[] = {
    {"0 a\n1-3 b x\n", 2, "b|x"},
    {"# c\n\n  0\ta\r\n", 0, "a"},
    {"1 a\n* b\n", 1, "a"},
    {"1 a\n* b %o\n", 7, "b|7"},
    {"1,4-6 a %t-%o", 5, "a|5-2"},
    {"0 a 'x %t' y\\ z ''", 0, "a|x %t|y z|"},
    {"0 a \\\n b", 0, "a|b"},
    {"0 a 'x", 0, ""},
    {"0 a", 1, ""},
    {"0"},
    {"x a"},
    {"3-1 a"},
    {"1- a"},
    {"4294967296 a"},
    {"# only\n"},
    {"\177ELF a"},
};

TEST_ROWS(a_rank_gets_its_command, commands)
{
    struct multiprog file;

    ck_assert_msg(multiprog_parse(test_arena, row->text, &file) == !!row->argv, "%s", row->text);
    if (row->argv)
        assert_text(strings_join(test_arena,
                                 multiprog_argv(test_arena, &file, row->rank, (struct strings){0}),
                                 "|"),
                    row->argv);
}

TEST(a_line_runs_first_on_a_rank_that_no_earlier_one_took)
{
    struct multiprog file;
    uint32_t rank = 0;

    ck_assert(multiprog_parse(test_arena, "0-2 a\n1 b\n* c", &file));
    ck_assert(!multiprog_first_ranks(&file, &file.lines[1], 9, &rank, 1));
    ck_assert(!multiprog_first_ranks(&file, &file.lines[2], 3, &rank, 1));
    ck_assert(multiprog_first_ranks(&file, &file.lines[2], 4, &rank, 1) && rank == 3);
}
