#include "slurm/srunline.h"
#include "slurm/variables.h"
#include "unit.h"

static struct srunline line_of(const char *line)
{
    return srunline_of(test_arena, words_of(line));
}

static const char *as_typed(const struct srunline *line, const char *name)
{
    return srunline_option(line, name) ? srunline_option(line, name)->typed : NULL;
}

static const struct {
    const char *line;
    const char *mpi;
    const char *typed;
} types[] = {
    {"srun a"},
    {"srun -n2 --mpi=pmix a", "pmix", "--mpi=pmix"},
    {"srun --mpi none --mp=pmi2 a", "pmi2", "--mp=pmi2"},
    {"srun --mem=1G --mpi-x a"},
    {"srun --plugin a b --mpi=own"},
    {"srun --hpccheck --mpi=none a", "none", "--mpi=none"},
    {"srun -- a --mpi own"},
    {"srun --mu f --mpi=own"},
    /* Another component's arguments are not srun's either. */
    {"srun -n1 a --mpi=own : -n1 b"},
    {"srun -n 1 a : -l b --mpi own"},
    {"srun -lc 2 --mpi none a : --exact b --mp", "none", "--mpi none"},
    {"srun --mpi", NULL, "--mpi"},
    {""},
};

TEST_ROWS(the_type_is_read_as_it_was_typed, types)
{
    const struct srunline line = line_of(row->line);

    assert_text(srunline_value(&line, "--mpi"), row->mpi);
    assert_text(as_typed(&line, "--mpi"), row->typed);
}

static const char *const distributions[][2] = {
    {"-m cyclic", "-m cyclic"},         {"-mcyclic", "-mcyclic"},
    {"--dist cyclic", "--dist cyclic"}, {"-lm cyclic", "-m cyclic"},
    {"-vvmcyclic", "-mcyclic"},         {"-Jm --distribution=cyclic", "--distribution=cyclic"},
};

TEST_TIMES(a_letter_is_read_in_each_form, COUNT_OF(distributions))
{
    const struct srunline line =
        line_of(text_format(test_arena, "srun %s a -m own", distributions[round][0]));

    assert_text(srunline_value(&line, "--distribution"), "cyclic");
    assert_text(as_typed(&line, "--distribution"), distributions[round][1]);
}

TEST(each_component_has_its_own_command)
{
    const struct srunline line = line_of("srun -n 1 : -l a -n2 : -n3 b");

    ck_assert_uint_eq(line.components, 3);
    ck_assert_uint_eq(line.commands[0].count, 0);
    assert_text(strings_join(test_arena, line.commands[1], " "), "a -n2");
    assert_text(strings_join(test_arena, srunline_values(test_arena, &line, "--ntasks"), " "),
                "1 3");
    ck_assert_uint_eq(srunline_option(&line, "--ntasks")->component, 2);
}

TEST(any_words_survive_the_variable)
{
    const char *words = "srun||3:x|...|a\nb";
    const char *encoded = srun_command_encode(test_arena, strings_fields(test_arena, words, "|"));

    assert_text(strings_join(test_arena, srun_command_decode(test_arena, encoded), "|"), words);
}

/* execve() fails if one variable is longer than 32 pages. */
TEST(a_line_that_does_not_fit_is_left_out)
{
    const struct strings empty_words = strings_fields(test_arena, repeated("|", 1 << 20), "|");
    const struct strings one_word = words_of(repeated("x", SRUN_COMMAND_MAX_BYTES));

    assert_text(srun_command_encode(test_arena, empty_words), "");
    assert_text(srun_command_encode(test_arena, one_word), "");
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
    ck_assert_uint_eq(srun_command_decode(test_arena, *row).count, 0);
}
