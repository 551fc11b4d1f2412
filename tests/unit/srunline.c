#include "slurm/srunline.h"
#include "unit.h"

static struct srunline line_of(const char *line, const char *argv)
{
    return srunline_of(test_arena, words_of(line), words_of(argv));
}

static const struct {
    const char *line;
    const char *argv;
    const char *mpi;
    const char *typed;
} types[] = {
    {"srun a", "a"},
    {"srun -n2 --mpi=pmix a", "/bin/a", "pmix", "--mpi=pmix"},
    {"srun --mpi none --mp=pmi2 a", "a", "pmi2", "--mp=pmi2"},
    {"srun --mem=1G --mpi-x a", "a"},
    {"srun --plugin a --mpi=own", "a --mpi=own"},
    {"srun --hpccheck --mpi=none a", "a", "none", "--mpi=none"},
    {"srun -- a --mpi own", "a --mpi own"},
    {"srun --mu f --mpi=own", "f TEXT --mpi=own"},
    /* Another component's arguments are not srun's either. */
    {"srun -n1 a --mpi=own : -n1 b", "b"},
    {"srun -n 1 a : -l b --mpi own", "a"},
    {"srun -lc 2 --mpi none a : --exact b --mp", "a", "none", "--mpi none"},
    {"srun --mpi", "", "", "--mpi"},
    {"", "a"},
};

TEST_ROWS(the_type_is_read_as_it_was_typed, types)
{
    const struct srunline line = line_of(row->line, row->argv);

    assert_text(srunline_value(&line, &srun_mpi), row->mpi);
    assert_text(srunline_as_typed(test_arena, &line, &srun_mpi), row->typed);
}

static const char *const distributions[][2] = {
    {"-m cyclic", "-m cyclic"},         {"-mcyclic", "-mcyclic"},
    {"--dist cyclic", "--dist cyclic"}, {"-lm cyclic", "-m cyclic"},
    {"-vvmcyclic", "-mcyclic"},         {"-Jm --distribution=cyclic", "--distribution=cyclic"},
};

TEST_TIMES(a_letter_is_read_in_each_form, COUNT_OF(distributions))
{
    const struct srunline line =
        line_of(text_format(test_arena, "srun %s a -m own", distributions[round][0]), "a -m own");

    assert_text(srunline_value(&line, &srun_distribution), "cyclic");
    assert_text(srunline_as_typed(test_arena, &line, &srun_distribution), distributions[round][1]);
}

TEST(the_first_component_to_run_a_command_is_found)
{
    ck_assert_uint_eq(line_of("srun -n1 a : -n1 b", "a").component, 0);
    ck_assert_uint_eq(line_of("srun -n1 a : -n1 b", "b").component, 1);
    ck_assert_uint_eq(line_of("srun -l a : -l b : c", "c").component, 2);
    ck_assert_uint_eq(line_of("srun -n 1 : -n1 b", "b").component, 0);
    ck_assert_uint_eq(line_of("srun a : a", "a").component, 0);
}

TEST(any_words_survive_the_variable)
{
    static const char cmdline[] = "srun\0\0003:x\0...\0a\nb";
    const char *encoded = srunline_encode(test_arena, cmdline, sizeof cmdline);
    const struct srunline line = srunline_decode(test_arena, encoded, words_of("a"));

    assert_text(strings_join(test_arena, line.words, "|"), "srun||3:x|...|a\nb");
    ck_assert(!line.cut);
}

TEST(a_cut_line_keeps_its_options)
{
    static const char start[] = "srun\0--mpi=none\0-n2\0a\0--mpi=own";
    struct text cmdline = {.arena = test_arena};

    text_add_bytes(&cmdline, start, sizeof start);
    text_add(&cmdline, repeated("x", SRUNLINE_MAX_BYTES));

    const char *encoded = srunline_encode(test_arena, cmdline.data, cmdline.length);
    const struct srunline line = srunline_decode(test_arena, encoded, words_of("a"));
    ck_assert(line.cut);
    assert_text(srunline_value(&line, &srun_mpi), "none");
}

/* execve() fails if one variable is longer than 32 pages. */
TEST(the_variable_stays_small_with_many_empty_words)
{
    const char *cmdline = arena_alloc(test_arena, 1 << 20);

    ck_assert_uint_lt(strlen(srunline_encode(test_arena, cmdline, 1 << 20)), 100000);
}

static const char *const malformed[] = {NULL,
                                        "4",
                                        "4:sru",
                                        "srun",
                                        "4:srun1",
                                        "-1:x",
                                        "18446744073709551615:x",
                                        "99999999999999999999:x"};

TEST_ROWS(a_malformed_variable_is_no_line, malformed)
{
    ck_assert_uint_eq(srunline_decode(test_arena, *row, words_of("a")).words.count, 0);
}
