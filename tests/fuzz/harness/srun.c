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
    /* A larger layout only takes longer. */
    if (step.layout.nodes == 0 || step.layout.tasks > 2048)
        return;
    for (enum distribution_kind kind = 0; kind < DISTRIBUTION_ARBITRARY; kind++)
        layout_process_map(arena, &step.layout, &(struct distribution){kind, 3}, 2205);
}

static struct strings words_of(struct arena *arena, struct span bytes)
{
    struct strings words = {0};

    for (size_t at = 0; at < bytes.size; at += strlen(words.items[words.count - 1]) + 1)
        strings_add(arena, &words, text_slice(arena, bytes.bytes + at, bytes.size - at));
    return words;
}

void fuzz(struct arena *arena, const struct input *input)
{
    const struct strings env = strings_split(arena, input->text, "\n");
    const struct strings words = words_of(arena, input->rest);
    const char *encoded = srun_command_encode(arena, words);
    const struct strings decoded = srun_command_decode(arena, encoded);
    const struct strings argv = strings_from(words, words.count - number_min(words.count, 2));

    assert(decoded.count == words.count || input->rest.size >= SRUN_COMMAND_MAX_BYTES / 2);
    for (size_t i = 0; i < decoded.count; i++)
        assert(text_is(decoded.items[i], words.items[i]));
    describe(arena, env, argv);
    describe(arena, env_with(arena, env, SRUN_VARIABLE_COMMAND, encoded), argv);
}
