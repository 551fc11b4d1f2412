/* A printed cure, split by a real bash, gives back the user's arguments. */
#include "random.h"
#include "scenario.h"
#include "slurm/step.h"

static const char *random_word(uint64_t *state)
{
    struct text word = {.arena = test_arena};

    for (size_t pieces = random_below(state, 5); pieces > 0; pieces--) {
        const char byte = (char)(1 + random_below(state, 255));
        if (random_below(state, 3) == 0)
            text_add_bytes(&word, &byte, 1);
        else
            text_add(&word,
                     random_choice(state, "a|f| |'|\"|\\|\n|$X|`|*|~|#|!|{a,b}|=|%s|--mpi=|-m|"
                                          "\xc3\xa9|\xe2\x80\xa8|\\x41"));
    }
    /* srun itself splits its line there. */
    return text_is(word.data, ":") ? "" : text_string(&word);
}

static void add_all(struct strings *list, struct strings words)
{
    for (size_t i = 0; i < words.count; i++)
        strings_add(test_arena, list, words.items[i]);
}

static bool cure_gives_back_the_arguments(uint64_t *state)
{
    struct scenario *scenario = scenario_new("mpich");
    struct strings typed = words_of(random_choice(state, "srun|srun --mpi=pmix|srun --mpi pmix"));
    struct strings wanted = words_of("srun --mpi=pmi2");
    struct strings kept = words_of(random_choice(state, "-N2|-n 4 -l|--exact|--"));
    struct strings argv = words_of("./app");
    struct text cmdline = {.arena = test_arena};

    for (size_t count = random_below(state, 8); count > 0; count--)
        strings_add(test_arena, &argv, random_word(state));
    add_all(&kept, argv);
    if (random_below(state, 3) == 0)
        add_all(&kept, words_of(": -n1 ./other --mpi=own"));
    add_all(&typed, kept);
    add_all(&wanted, kept);
    for (size_t i = 0; i < typed.count; i++)
        text_add_bytes(&cmdline, typed.items[i], strlen(typed.items[i]) + 1);
    scenario->step.line = srunline_decode(
        test_arena, srunline_encode(test_arena, cmdline.data, cmdline.length), argv);

    const char *cure = scenario_check(scenario).items[0]->cure;
    const struct strings pasted = shell_split(cure);
    ck_assert_msg(pasted.count == wanted.count, "%s", cure);
    for (size_t i = 0; i < wanted.count; i++)
        ck_assert_msg(text_is(pasted.items[i], wanted.items[i]), "word %zu of %s", i, cure);
    return true;
}

TEST(a_cure_gives_back_the_arguments)
{
    random_trials(300, 300, cure_gives_back_the_arguments);
}
