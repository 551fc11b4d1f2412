/* What srun and Slurm tell a node. Each line is a variable; the rest is srun's command line, and
 * the task's command is its last two words. */
#include "../fuzz.h"
#include "base/env.h"
#include "base/number.h"
#include "slurm/step.h"

static void describe(struct arena *arena, struct strings env, struct strings argv)
{
    struct step step = {.argv = argv, .env = env, .leads = true, .memlock = {true, MIB, GIB}};

    step_describe(arena, &step, env);
    assert(step.memlock.soft <= step.memlock.hard);
    srunline_as_typed(arena, &step.line, &srun_distribution);
    /* A larger layout only takes longer. */
    if (step.layout.nodes == 0 || step.layout.tasks > 2048)
        return;
    for (enum distribution_kind kind = 0; kind < DISTRIBUTION_ARBITRARY; kind++)
        layout_process_map(arena, &step.layout, &(struct distribution){kind, 3}, 2205);
}

void fuzz(struct arena *arena, const struct input *input)
{
    const struct strings env = strings_split(arena, input->text, "\n");
    const char *encoded = srunline_encode(arena, input->rest.bytes, input->rest.size);
    const struct strings words = srunline_decode(arena, encoded, (struct strings){0}).words;
    const struct strings argv = strings_from(words, words.count - number_min(words.count, 2));
    size_t at = 0;

    for (size_t i = 0; i < words.count; at += strlen(words.items[i++]) + 1)
        assert(memcmp(input->rest.bytes + at, words.items[i], strlen(words.items[i])) == 0);
    assert(at >= input->rest.size || input->rest.size >= SRUNLINE_MAX_BYTES);
    describe(arena, env, argv);
    describe(arena, env_with(arena, env, SRUN_VARIABLE_COMMAND, encoded), argv);
}
